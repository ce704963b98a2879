//! The coefficient path: its settings, and what they come to for a given path.

mod naming;
mod panel;

use super::canvas;
use super::lines::Lines;
use super::ruler::Ruler;
use crate::error::{Error, Result};
use crate::path::{At, Axis, Path, Place, Scale};
pub(super) use panel::Panel;

/// Up to this many lines are all coloured and named, and of more only the dozen that matter.
const ALL_NAMED: usize = 16;
const MOST_NAMED: usize = 12;
/// A mark nearer the start than this share of the path gets a view of the start alone.
const EARLY_MARK: f64 = 0.1;

/// A figure of a path's coefficients.
///
/// | Setting | Default |
/// |---|---|
/// | [`axis`](Self::axis) | the fraction; the step for LAR; on a grid, the penalty on a logarithmic axis |
/// | [`scale`](Self::scale) | per unit norm, as in R |
/// | [`mark`](Self::mark) | the path's [choice](Path::choice) |
/// | [`zoom`](Self::zoom) | the whole path, or its start if the mark is in the first tenth |
/// | [`highlight`](Self::highlight), [`labels`](Self::labels) | all of up to 16 lines, or else the 12 largest |
/// | [`title`](Self::title) | the method and λ₂ |
/// | [`size`](Self::size) | 720 × 480 |
///
/// For the other estimate, draw [`path.with_estimate(…)`](Path::with_estimate).
///
/// ```
/// use larsen::{At, Axis, ElasticNet, PathPlot};
///
/// let path = ElasticNet::new(0.1).fit(&larsen::diabetes())?;
/// let svg = PathPlot::new(&path).axis(Axis::Penalty).log(true).mark(At::Fraction(0.6)).to_svg()?;
/// assert!(svg.starts_with("<svg") && svg.contains("bmi"));
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct PathPlot {
    path: Path,
    axis: Axis,
    log: Option<bool>,
    scale: Scale,
    mark: Option<At>,
    zoom: Option<(f64, f64)>,
    highlight: Vec<String>,
    labels: Option<usize>,
    title: String,
    size: (u32, u32),
}

canvas::figure!(PathPlot);

impl PathPlot {
    /// The default figure of a path.
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.clone(),
            axis: Axis::default_for(path.method(), path.penalty_kind()),
            log: None,
            scale: Scale::UnitNorm,
            mark: path.choice(),
            zoom: None,
            highlight: Vec::new(),
            labels: None,
            title: path.title(),
            size: (720, 480),
        }
    }

    /// What runs along the bottom. The path always goes from left to right, so the penalty falls.
    pub fn axis(self, axis: Axis) -> Self {
        Self { axis, ..self }
    }

    /// Whether that axis is logarithmic.
    pub fn log(self, log: bool) -> Self {
        Self { log: Some(log), ..self }
    }

    /// The units of the coefficients.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// Marks a position, or none.
    pub fn mark(self, at: impl Into<Option<At>>) -> Self {
        Self { mark: at.into(), ..self }
    }

    /// Shows the part of the path between two values on the axis.
    pub fn zoom(self, from: f64, to: f64) -> Self {
        Self { zoom: Some((from, to)), ..self }
    }

    /// Colours and names these terms, or categories' indicators; the rest recede.
    pub fn highlight(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { highlight: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Colours and names so many lines, as far as the height allows: any that are highlighted, then
    /// the largest at the mark, then the largest anywhere.
    pub fn labels(self, count: usize) -> Self {
        Self { labels: Some(count), ..self }
    }

    /// The figure as SVG text.
    ///
    /// # Errors
    /// If the path was not kept, a name is unknown, the axis or scale does not apply, or the mark, zoom or
    /// size is out of range.
    pub fn to_svg(&self) -> Result<String> {
        canvas::render(self.size, |canvas, page| {
            let panel = self.panel(page.height())?;
            panel.draw(canvas, page, panel.range, &Panel::colored(std::slice::from_ref(&panel)))
        })
    }

    pub(super) fn panel(&self, height: f64) -> Result<Panel<'_>> {
        let path = &self.path;
        path.require_kept()?;
        self.axis.check(path.method())?;
        let rises = |knot: usize| self.axis.rising(path.value_on(self.axis, knot));
        if path.is_on_grid() && !(0..=path.steps()).map(rises).is_sorted() {
            let remedy = "its L1 norm falls in places, so draw it against the penalty or the step";
            return Err(Error::NotApplicable {
                setting: "axis",
                penalty: path.kind.name(),
                remedy,
            });
        }
        self.scale.check(path.count())?;
        let mark = self.mark.map(|at| path.locate(at)).transpose()?;
        let (x, is_start_only) = self.window(mark)?;
        let lines = Lines { path, axis: self.axis, x, scale: self.scale };
        let named = path.scaling.names.terms_of(self.highlight.iter().map(String::as_str))?;
        let wanted: Vec<usize> = named.into_iter().flatten().collect();
        let count = |moving: usize| match self.labels {
            Some(count) => count,
            None if !wanted.is_empty() => 0,
            None if moving <= ALL_NAMED => ALL_NAMED,
            None => MOST_NAMED,
        };
        let title = self.title.clone();
        let mark = mark.filter(|&place| x.contains(lines.value(place)));
        Ok(Panel::new(lines, mark, title, is_start_only, (&wanted, count), height))
    }

    /// The range of the x axis, and whether it was narrowed to show an early mark.
    fn window(&self, mark: Option<Place>) -> Result<(Ruler, bool)> {
        let (path, axis) = (&self.path, self.axis);
        let log = self.log.unwrap_or(path.is_on_grid() && axis == Axis::Penalty);
        let values = (0..=path.steps()).map(|knot| path.value_on(axis, knot));
        let (mut low, mut high) = values
            .clone()
            .fold((f64::INFINITY, 0.0_f64), |(low, high), v| (low.min(v), high.max(v)));
        let marked = mark
            .map(|place| place.value(|knot| path.value_on(axis, knot)))
            .filter(|&value| value > 0.0);
        let mut is_start_only = false;
        if let Some(zoom) = self.zoom {
            let (from, to) = Ruler::check_zoom(zoom, log, (low, high))?;
            (low, high) = if path.steps() > 0 { (from.max(low), to.min(high)) } else { (from, to) };
        } else if log && low == 0.0 {
            let smallest = values.filter(|&value| value > 0.0).chain(marked).fold(high, f64::min);
            low = (smallest / 2.0).max(high * 1e-12);
        } else if let Some(marked) =
            marked.filter(|&value| axis != Axis::Penalty && value < EARLY_MARK * high)
        {
            (high, is_start_only) = (2.5 * marked, true);
        }
        let (from, to) = if axis == Axis::Penalty { (high, low) } else { (low, high) };
        Ok((Ruler::new(from, to, log), is_start_only))
    }
}
