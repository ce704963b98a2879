//! Cross-validated error curves.

mod legend;

use std::borrow::Cow;

use legend::{BAND_OPACITY, LIMIT_WIDTH, Legend, curve_width, marker};

use super::canvas::{self, Canvas, INK, Point, Rect, SOFT_INK, Stroke};
use super::frame::{Frame, axis_names, top_margin};
use super::ruler::Ruler;
use super::simplify::{clip, press_into, simplify};
use crate::error::Result;
use crate::path::Axis;
use crate::resample::{Curve, Tuned};
use crate::text;

const COUNT_SPACING: f64 = 50.0;
/// A minimum nearer to 0 than this share of the range calls for a logarithmic axis.
const EARLY_MINIMUM: f64 = 0.04;

/// A figure of a cross-validation: a curve per λ₂, and for the best its standard-error band, its
/// numbers of variables and both choices.
///
/// The axes are set so that the minimum can be seen: curves that explode leave through the top,
/// and an axis turns logarithmic when a minimum is close to 0, or far above the others.
///
/// ```
/// use larsen::{CrossValidation, CvPlot};
///
/// let tuned = CrossValidation::default().run(&larsen::diabetes())?;
/// let svg = CvPlot::new(&tuned).title("Diabetes").size(800, 500).to_svg()?;
/// assert!(svg.contains("Minimum"));
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CvPlot<'a> {
    tuned: Cow<'a, Tuned>,
    log: Option<bool>,
    zoom: Option<(f64, f64)>,
    title: String,
    size: (u32, u32),
}

canvas::figure!(CvPlot<'_>);

impl<'a> CvPlot<'a> {
    /// The default figure, of 720 × 480 pixels.
    pub fn new(tuned: &'a Tuned) -> Self {
        let mut title = format!("{}-fold cross-validation", tuned.fold_count());
        if tuned.repeats() > 1 {
            title += &format!(", {} repeats", tuned.repeats());
        }
        if let [only] = tuned.curves() {
            title = format!("λ₂ = {}: {title}", text::number(only.lambda2, 3));
        }
        if tuned.path().is_on_grid() {
            let separator = if tuned.curves().len() == 1 { ',' } else { ':' };
            title = format!("{}{separator} {title}", tuned.path().penalty_kind().title());
        }
        Self { tuned: Cow::Borrowed(tuned), log: None, zoom: None, title, size: (720, 480) }
    }

    /// Whether the x axis is logarithmic.
    pub fn log(self, log: bool) -> Self {
        Self { log: Some(log), ..self }
    }

    /// Shows the part between two values on the tuning axis.
    pub fn zoom(self, from: f64, to: f64) -> Self {
        Self { zoom: Some((from, to)), ..self }
    }

    /// The figure as SVG text.
    ///
    /// # Errors
    /// If the zoom or size is out of range.
    pub fn to_svg(&self) -> Result<String> {
        let rulers = self.rulers()?;
        canvas::render(self.size, |canvas, page| self.draw(canvas, page, rulers))
    }

    pub(super) fn into_owned(self) -> CvPlot<'static> {
        CvPlot {
            tuned: Cow::Owned(self.tuned.into_owned()),
            log: self.log,
            zoom: self.zoom,
            title: self.title,
            size: self.size,
        }
    }

    pub(super) fn rulers(&self) -> Result<(Ruler, Ruler)> {
        self.x_ruler().map(|x| (x, self.y_ruler(x)))
    }

    fn x_ruler(&self) -> Result<Ruler> {
        let (tuned, falls) = (&self.tuned, self.tuned.axis() == Axis::Penalty);
        let values = tuned.curves().iter().flat_map(|curve| curve.s.iter().copied());
        let (mut low, mut high) = values
            .clone()
            .fold((f64::INFINITY, 0.0_f64), |(low, high), s| (low.min(s), high.max(s)));
        let nearest = tuned.best().s.min(tuned.one_se().s);
        let is_early = |curve: &Curve| curve.best.s > 0.0 && curve.best.s < EARLY_MINIMUM * high;
        let hidden =
            nearest > 0.0 && (tuned.path().is_on_grid() || tuned.curves().iter().any(is_early));
        let log = self.log.unwrap_or(hidden && self.zoom.is_none());
        if let Some(zoom) = self.zoom {
            (low, high) = Ruler::check_zoom(zoom, log, (low, high))?;
        } else if log {
            let minima = tuned.curves().iter().map(|curve| curve.best.s).chain([nearest]);
            let earliest = minima.filter(|&s| s > 0.0).fold(high, f64::min);
            low = values.filter(|&s| s > 0.0).fold(high, f64::min).max(earliest / 10.0);
        }
        Ok(if falls { Ruler::new(high, low, log) } else { Ruler::new(low, high, log) })
    }

    /// From the lowest band up to where the curves are plainly worse than the best of them.
    fn y_ruler(&self, x: Ruler) -> Ruler {
        let bands = self.tuned.curves().iter().flat_map(|curve| {
            let points = curve.s.iter().zip(curve.error.iter().zip(&curve.standard_error));
            points.filter(|(s, _)| x.contains(**s)).map(|(_, (error, spread))| (*error, *spread))
        });
        let best = self.tuned.best();
        let (least, spread) = bands
            .clone()
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or((best.error, best.standard_error));
        let highest = bands.map(|(error, spread)| error + spread).fold(least + spread, f64::max);
        let empty_model = self.tuned.curves()[0].error[0];
        let plainly_worse =
            (least + (10.0 * spread).max(least)).min((1.1 * empty_model).max(least + 3.0 * spread));
        let (low, high) = ((least - 1.2 * spread).max(0.0), highest.min(plainly_worse));
        // A curve that would be wholly out of view comes in on a logarithmic axis, if that leaves
        // the best one's band visible.
        let minima = self.tuned.curves().iter().filter(|curve| x.contains(curve.best.s));
        let worst = minima.map(|curve| curve.best.error).fold(0.0, f64::max);
        let all = Ruler::new(0.9 * low.max(least / 3.0), 1.5 * worst, true);
        if worst > high && all.log && all.share(least + spread) - all.share(least) > 0.01 {
            all
        } else {
            Ruler::around(low, high)
        }
    }

    pub(super) fn draw(
        &self,
        canvas: &Canvas<'_>,
        page: Rect,
        (x, y): (Ruler, Ruler),
    ) -> Result<()> {
        let (tuned, best, one_se) = (&self.tuned, self.tuned.best(), self.tuned.one_se());
        let chosen =
            tuned.curves().iter().position(|curve| curve.lambda2 == best.lambda2).unwrap_or(0);
        let (curve, legend) = (&tuned.curves()[chosen], Legend::new(tuned, chosen));
        let top = top_margin(&self.title, !curve.variables.is_empty());
        let frame = Frame::new(page, x, y, top, legend.width());

        let edge = |side: f64| {
            simplify(
                press_into(&points(&frame, curve, side), frame.inner)
                    .into_iter()
                    .map(|(point, _)| point),
                0.03,
            )
        };
        let band: Vec<Point> = edge(1.0).into_iter().chain(edge(-1.0).into_iter().rev()).collect();
        canvas.polygon(&band, canvas::color(chosen), BAND_OPACITY)?;
        for limit in
            clip(&frame.horizontal(frame.up(best.error + best.standard_error)), frame.inner)
        {
            canvas.line(&limit, Stroke::dashed(SOFT_INK), LIMIT_WIDTH)?;
        }
        // The best curve goes on top.
        for index in (0..tuned.curves().len()).filter(|&index| index != chosen).chain([chosen]) {
            for piece in clip(&points(&frame, &tuned.curves()[index], 0.0), frame.inner) {
                canvas.line(
                    &simplify(piece, 0.03),
                    Stroke::new(index, 0),
                    curve_width(index == chosen),
                )?;
            }
        }
        let titled = |title: &str, ruler: Ruler| {
            format!("{title}{}", if ruler.log { " (log scale)" } else { "" })
        };
        frame.draw(
            canvas,
            &self.title,
            &titled(axis_names(tuned.axis()).0, x),
            &titled("Mean squared error", y),
        )?;
        draw_counts(canvas, &frame, curve, tuned.curves().len() > 1)?;
        for (choice, hollow) in
            [(one_se, true), (best, false)].into_iter().filter(|(choice, _)| x.contains(choice.s))
        {
            let centre = frame.point(choice.s, choice.error);
            canvas.line(&[centre, (centre.0, frame.inner.bottom)], INK, 0.8)?;
            marker(canvas, centre, hollow)?;
        }
        legend.draw(canvas, (frame.inner.right + 10.0, frame.inner.top + 8.0), page.bottom)
    }
}

/// At the curve's own positions, so that each count is exact where it stands.
fn draw_counts(canvas: &Canvas<'_>, frame: &Frame, curve: &Curve, has_rivals: bool) -> Result<()> {
    let shares = curve.s.iter().map(|&s| frame.x.share(s));
    let all: Vec<(usize, f64)> = curve
        .variables
        .iter()
        .copied()
        .zip(shares)
        .filter(|own| (-1e-9..=1.0 + 1e-9).contains(&own.1))
        .collect();
    if all.is_empty() {
        return Ok(());
    }
    let gaps = (frame.inner.width() / COUNT_SPACING).floor().max(1.0);
    let nearest = |k: usize| {
        let distance = |own: &(usize, f64)| (own.1 - k as f64 / gaps).abs();
        all.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
    };
    let at = if has_rivals {
        format!(" at λ₂ = {}", text::number(curve.lambda2, 3))
    } else {
        String::new()
    };
    frame.draw_counts(
        canvas,
        &format!("Variables in the model{at}"),
        (0..=gaps as usize).filter_map(nearest).collect(),
    )
}

/// A curve, so many standard errors up.
fn points(frame: &Frame, curve: &Curve, side: f64) -> Vec<Point> {
    let values =
        curve.error.iter().zip(&curve.standard_error).map(|(error, spread)| error + side * spread);
    curve.s.iter().zip(values).map(|(&s, value)| frame.point(s, value)).collect()
}
