//! Observations against their predictions.

use std::collections::HashSet;

use super::canvas::{self, Canvas, Color, Font, HPos, INK, Rect, SOFT_INK, Stroke};
use super::frame::{Frame, top_margin};
use super::ruler::Ruler;
use crate::design::IntoVectorView;
use crate::error::{Result, check_count};
use crate::path::Score;
use crate::resample::Tuned;
use crate::text;

/// More points than this are smaller, and those that share a pixel are drawn once.
const FEW_POINTS: usize = 2000;

/// A figure of observed values against predicted ones, with the line on which they agree.
///
/// ```
/// use larsen::{CrossValidation, PredictionPlot};
///
/// let data = larsen::diabetes();
/// let tuned = CrossValidation::new([0.1]).nested(true).run(&data)?;
/// assert!(PredictionPlot::out_of_fold(&tuned, data.y())?.to_svg()?.contains("RMSE"));
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct PredictionPlot {
    /// Predicted, and observed.
    points: Vec<(f64, f64)>,
    rmse: f64,
    r2: Option<f64>,
    response: Option<String>,
    title: String,
    size: (u32, u32),
}

canvas::figure!(PredictionPlot);

impl PredictionPlot {
    /// The default figure, of 520 × 520 pixels, which gives their [`Score`].
    ///
    /// # Errors
    /// As for [`Score::new`].
    pub fn new<'a, 'b>(
        observed: impl IntoVectorView<'a>,
        predicted: impl IntoVectorView<'b>,
    ) -> Result<Self> {
        let (observed, predicted) = (observed.into_slice(), predicted.into_slice());
        let (Score { rmse, r2, .. }, title) =
            (Score::new(observed, predicted)?, "Observed against predicted".into());
        let points = predicted.iter().copied().zip(observed.iter().copied()).collect();
        Ok(Self { points, rmse, r2, response: None, title, size: (520, 520) })
    }

    /// The same for a cross-validation's [predictions](Tuned::predictions), with its own error.
    ///
    /// # Errors
    /// Unless it has predictions, for as many rows as were observed.
    pub fn out_of_fold<'a>(tuned: &Tuned, observed: impl IntoVectorView<'a>) -> Result<Self> {
        let observed = observed.into_slice();
        check_count(
            "out-of-fold predictions, one per observation",
            observed.len(),
            tuned.predictions().len(),
        )?;
        let pairs =
            observed.iter().zip(tuned.predictions()).filter_map(|(&y, own)| Some((y, (*own)?)));
        let (observed, predicted): (Vec<f64>, Vec<f64>) = pairs.unzip();
        let (error, r2, title) = match (tuned.nested(), tuned.choice()) {
            (Some(nested), _) => {
                (nested.error, nested.r2, "Predictions of nested cross-validation")
            }
            (None, choice) => {
                (choice.error, choice.r2, "Out-of-fold predictions at the tuned choice")
            }
        };
        Ok(Self {
            rmse: error.sqrt(),
            r2,
            title: title.into(),
            ..Self::new(&observed, &predicted)?
        })
    }

    /// The name of what was observed, for the axes.
    pub fn response(self, name: impl Into<String>) -> Self {
        Self { response: Some(name.into()), ..self }
    }

    /// The figure as SVG text.
    ///
    /// # Errors
    /// If the size is out of range.
    pub fn to_svg(&self) -> Result<String> {
        canvas::render(self.size, |canvas, page| self.draw(canvas, page))
    }

    fn draw(&self, canvas: &Canvas<'_>, page: Rect) -> Result<()> {
        let values = self.points.iter().flat_map(|&(x, y)| [x, y]);
        let ruler = Ruler::around(
            values.clone().fold(f64::INFINITY, f64::min),
            values.fold(f64::NEG_INFINITY, f64::max),
        );
        let frame = Frame::new(page, ruler, ruler, top_margin(&self.title, false), 24.0);
        let Rect { left, top, right, bottom } = frame.inner;
        let (is_few, mut taken) = (self.points.len() <= FEW_POINTS, HashSet::new());
        for point in self.points.iter().map(|&(x, y)| frame.point(x, y)) {
            if is_few || taken.insert((point.0 as i32, point.1 as i32)) {
                canvas.dot(
                    point,
                    if is_few { 3.0 } else { 1.3 },
                    canvas::color(0).mix(if is_few { 0.55 } else { 0.35 }),
                )?;
            }
        }
        canvas.line(&[(left, bottom), (right, top)], Stroke::dashed(SOFT_INK), 1.0)?;
        let r2 = self.r2.map_or(String::new(), |r2| format!(", R² = {}", text::number(r2, 3)));
        let score = format!("RMSE = {}{r2}, n = {}", text::number(self.rmse, 3), self.points.len());
        canvas.text(
            &score,
            (left + 8.0, top + 13.0),
            HPos::Left,
            Font { color: INK, ..Font::TICK },
        )?;
        canvas.text(
            "Dashed: observed = predicted",
            (right - 8.0, bottom - 12.0),
            HPos::Right,
            Font::ASIDE,
        )?;
        let named = |what: &str| {
            self.response.as_ref().map_or(what.into(), |name| format!("{what} {name}"))
        };
        frame.draw(canvas, &self.title, &named("Predicted"), &named("Observed"))
    }
}
