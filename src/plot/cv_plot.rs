//! Cross-validated error curves.

use super::canvas::{self, Canvas, Font, HPos, INK, PAPER, Point, Rect, SOFT_INK};
use super::frame::{Frame, TITLE_HEIGHT, axis_names};
use super::ruler::Ruler;
use super::simplify::{clip, press_into, simplify};
use crate::error::Result;
use crate::path::{Axis, Estimate};
use crate::resample::{Choice, Curve, Tuned};
use crate::text;

const LEGEND_ROW: f64 = 18.0;
const LEGEND_KEY: f64 = 36.0;
/// A minimum nearer to 0 than this share of the range calls for a logarithmic axis.
const EARLY_MINIMUM: f64 = 0.04;

/// A figure of a cross-validation: a curve per λ₂ with its standard-error band, and both choices.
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
    tuned: &'a Tuned,
    log: Option<bool>,
    zoom: Option<(f64, f64)>,
    title: String,
    size: (u32, u32),
}

impl<'a> CvPlot<'a> {
    /// The default figure, of 720 × 480 pixels.
    pub fn new(tuned: &'a Tuned) -> Self {
        let title = format!("{}-fold cross-validation", tuned.fold_count());
        Self { tuned, log: None, zoom: None, title, size: (720, 480) }
    }

    /// Whether the x axis is logarithmic.
    pub fn log(self, log: bool) -> Self {
        Self { log: Some(log), ..self }
    }

    /// Shows the part between two values on the tuning axis.
    pub fn zoom(self, from: f64, to: f64) -> Self {
        Self { zoom: Some((from, to)), ..self }
    }

    /// The title; an empty one leaves no room for it.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// The size in pixels, from 320 × 240 to 10,000 each way.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: (width, height), ..self }
    }

    /// The figure as SVG text.
    ///
    /// # Errors
    /// If the zoom or size is out of range.
    pub fn to_svg(&self) -> Result<String> {
        let x = self.x_ruler()?;
        canvas::render(self.size, |canvas, page| self.draw(canvas, page, x))
    }

    /// Writes the figure to a file, replacing any old one in one step.
    ///
    /// # Errors
    /// As for [`Self::to_svg`], and if the file cannot be written.
    pub fn save(&self, file: impl AsRef<std::path::Path>) -> Result<()> {
        canvas::save(file.as_ref(), &self.to_svg()?)
    }

    fn x_ruler(&self) -> Result<Ruler> {
        let (tuned, falls) = (self.tuned, self.tuned.axis() == Axis::Penalty);
        let values = tuned.curves().iter().flat_map(|curve| curve.s.iter().copied());
        let (mut low, mut high) = values
            .clone()
            .fold((f64::INFINITY, 0.0_f64), |(low, high), s| (low.min(s), high.max(s)));
        let nearest = tuned.best().s.min(tuned.one_se().s);
        let is_early = |curve: &Curve| curve.best.s > 0.0 && curve.best.s < EARLY_MINIMUM * high;
        let hidden = nearest > 0.0 && tuned.curves().iter().any(is_early);
        let log = self.log.unwrap_or(hidden && self.zoom.is_none());
        if let Some(zoom) = self.zoom {
            (low, high) = Ruler::check_zoom(zoom, log)?;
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

    fn draw(&self, canvas: &Canvas<'_>, page: Rect, x: Ruler) -> Result<()> {
        let (tuned, (axis_title, symbol)) = (self.tuned, axis_names(self.tuned.axis()));
        let (best, one_se) = (tuned.best(), tuned.one_se());
        let name = |curve: &Curve| {
            let remark = if curve.lambda2 > 0.0 && curve.estimate == Estimate::Naive {
                ", naive"
            } else {
                ""
            };
            format!("λ₂ = {}{remark}", text::number(curve.lambda2, 3))
        };
        let position = |choice: Choice| format!("{symbol} = {}", text::number(choice.s, 3));
        let notes = ["Minimum".to_owned(), position(best), "One SE".to_owned(), position(one_se)];
        let names: Vec<String> = tuned.curves().iter().map(name).collect();
        let widest =
            names.iter().chain(&notes).map(|name| Font::TICK.width(name)).fold(0.0, f64::max);
        let top = 14.0 + if self.title.is_empty() { 0.0 } else { TITLE_HEIGHT };
        let frame = Frame::new(page, x, self.y_ruler(x), top, widest + LEGEND_KEY + 14.0);

        // The best curve goes on top.
        let is_best = |curve: &Curve| curve.lambda2 == best.lambda2;
        let mut order: Vec<(usize, &Curve)> = tuned.curves().iter().enumerate().collect();
        order.sort_by_key(|(_, curve)| is_best(curve));
        let width = |curve: &Curve| if is_best(curve) { 2.4 } else { 1.4 };
        for &(index, curve) in &order {
            let edge = |side: f64| {
                press_into(&points(&frame, curve, side), frame.inner)
                    .into_iter()
                    .map(|(point, _)| point)
            };
            let band: Vec<Point> = simplify(edge(1.0), 0.03)
                .into_iter()
                .chain(simplify(edge(-1.0), 0.03).into_iter().rev())
                .collect();
            canvas.polygon(&band, canvas::color(index), if is_best(curve) { 0.2 } else { 0.08 })?;
        }
        for limit in
            clip(&frame.horizontal(frame.up(best.error + best.standard_error)), frame.inner)
        {
            canvas.line(&limit, SOFT_INK, 0.6)?;
        }
        for &(index, curve) in &order {
            for piece in clip(&points(&frame, curve, 0.0), frame.inner) {
                canvas.line(&simplify(piece, 0.03), canvas::color(index), width(curve))?;
            }
        }
        let titled = |title: &str, ruler: Ruler| {
            format!("{title}{}", if ruler.log { " (log scale)" } else { "" })
        };
        frame.draw(
            canvas,
            &self.title,
            &titled(axis_title, x),
            &titled("Mean squared error", frame.y),
        )?;
        for (choice, hollow) in
            [(one_se, true), (best, false)].into_iter().filter(|(choice, _)| x.contains(choice.s))
        {
            let centre = frame.point(choice.s, choice.error);
            canvas.line(&[centre, (centre.0, frame.inner.bottom)], INK, 0.8)?;
            marker(canvas, centre, hollow)?;
        }

        let (left, mut y) = (frame.inner.right + 10.0, frame.inner.top + 8.0);
        let room = ((page.bottom - y) / LEGEND_ROW) as usize - notes.len() - 1;
        let best_index = order[order.len() - 1].0;
        let listed =
            |index: &usize| *index + usize::from(best_index >= room) < room || *index == best_index;
        for index in (0..names.len()).filter(listed) {
            let curve = &tuned.curves()[index];
            canvas.line(&[(left, y), (left + 18.0, y)], canvas::color(index), width(curve))?;
            canvas.text(
                &names[index],
                (left + 25.0, y),
                HPos::Left,
                Font { bold: is_best(curve), ..Font::TICK },
            )?;
            y += LEGEND_ROW;
        }
        for (note, hollow) in notes.chunks(2).zip([false, true]) {
            marker(canvas, (left + 9.0, y + 8.0), hollow)?;
            canvas.text(&note[0], (left + 25.0, y + 8.0), HPos::Left, Font::TICK)?;
            canvas.text(&note[1], (left + 25.0, y + 23.0), HPos::Left, Font::ASIDE)?;
            y += 2.0 * LEGEND_ROW;
        }
        Ok(())
    }
}

/// A curve, so many standard errors up.
fn points(frame: &Frame, curve: &Curve, side: f64) -> Vec<Point> {
    let values =
        curve.error.iter().zip(&curve.standard_error).map(|(error, spread)| error + side * spread);
    curve.s.iter().zip(values).map(|(&s, value)| frame.point(s, value)).collect()
}

fn marker(canvas: &Canvas<'_>, centre: Point, hollow: bool) -> Result<()> {
    canvas.dot(centre, 4.5, INK)?;
    if hollow { canvas.dot(centre, 3.0, PAPER) } else { Ok(()) }
}
