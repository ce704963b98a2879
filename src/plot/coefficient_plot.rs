//! One model's coefficients along its columns.

use std::collections::BTreeMap;

use super::canvas::{self, Canvas, Font, HPos, Point, Rect, SOFT_INK};
use super::frame::{Frame, scale_name, top_margin};
use super::positions::Positions;
use super::ruler::Ruler;
use crate::error::Result;
use crate::path::{Model, Scale};
use crate::text;

/// With more stems than this, their heads would hide them.
const MOST_HEADS: usize = 200;

/// A figure of a model's coefficients against the position of their columns: the wavelength or marker,
/// if most names differ only in a number that runs one way, and otherwise their order.
///
/// ```
/// use larsen::{At, CoefficientPlot, ElasticNet};
///
/// let model = ElasticNet::new(0.1).fit(&larsen::diabetes())?.at(At::Variables(4))?;
/// assert!(CoefficientPlot::new(&model).labels(2).to_svg()?.contains("bmi"));
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CoefficientPlot {
    model: Model,
    scale: Scale,
    labels: usize,
    zoom: Option<(f64, f64)>,
    title: String,
    size: (u32, u32),
}

canvas::figure!(CoefficientPlot);

impl CoefficientPlot {
    /// The default figure, of 720 × 400 pixels, per unit norm and with ten labels.
    pub fn new(model: &Model) -> Self {
        let title = format!(
            "Coefficients at λ₁ = {}, λ₂ = {}",
            text::number(model.penalty(), 3),
            text::number(model.lambda2(), 3)
        );
        Self {
            model: model.clone(),
            scale: Scale::UnitNorm,
            labels: 10,
            zoom: None,
            title,
            size: (720, 400),
        }
    }

    /// The units of the coefficients.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// Names up to so many of the largest, as far as they have room.
    pub fn labels(self, labels: usize) -> Self {
        Self { labels, ..self }
    }

    /// Shows the columns between two positions.
    pub fn zoom(self, from: f64, to: f64) -> Self {
        Self { zoom: Some((from, to)), ..self }
    }

    /// The figure as SVG text.
    ///
    /// # Errors
    /// If the zoom or size is out of range.
    pub fn to_svg(&self) -> Result<String> {
        self.scale.check(self.model.sample.count)?;
        let positions = Positions::new(&self.model);
        let (from, to) = self
            .zoom
            .map_or(Ok(positions.range), |zoom| Ruler::check_zoom(zoom, false, positions.range))?;
        let margin = 0.02 * (to - from);
        canvas::render(self.size, |canvas, page| {
            self.draw(canvas, page, &positions, Ruler::new(from - margin, to + margin, false))
        })
    }

    fn draw(&self, canvas: &Canvas<'_>, page: Rect, positions: &Positions, x: Ruler) -> Result<()> {
        let values = self.model.coefficients_in(self.scale);
        let mut shown: Vec<(usize, f64)> = self
            .model
            .selected()
            .filter_map(|j| Some((j, positions.of[j].filter(|&own| x.contains(own))?)))
            .collect();
        shown.sort_by(|a, b| values[b.0].abs().total_cmp(&values[a.0].abs()));
        let (low, high) = shown.iter().fold((0.0_f64, 0.0_f64), |ends, own| {
            (ends.0.min(values[own.0]), ends.1.max(values[own.0]))
        });
        // The labels stand beyond the stems' ends.
        let room = 0.06 * (high - low);
        let y = Ruler::around(low - if low < 0.0 { room } else { 0.0 }, high + room);
        let frame = Frame::new(page, x, y, top_margin(&self.title, false), 24.0);
        let (zero, color) = (frame.up(0.0), canvas::color(0));
        let heads: Vec<(usize, Point)> =
            shown.into_iter().map(|(j, own)| (j, frame.point(own, values[j]))).collect();

        // The stems that share half a pixel are one.
        let mut stems = BTreeMap::<i64, (f64, f64, f64)>::new();
        for &(_, (x, y)) in &heads {
            let stem = stems.entry((2.0 * x) as i64).or_insert((x, zero, zero));
            *stem = (stem.0, stem.1.min(y), stem.2.max(y));
        }
        let has_heads = heads.len() <= MOST_HEADS;
        for (x, top, bottom) in stems.into_values() {
            canvas.line(&[(x, top), (x, bottom)], color, if has_heads { 1.4 } else { 0.8 })?;
        }
        canvas.line(&frame.horizontal(zero), SOFT_INK, 0.8)?;
        heads
            .iter()
            .filter(|_| has_heads)
            .try_for_each(|&(_, head)| canvas.dot(head, 2.4, color))?;
        self.draw_labels(canvas, &frame, &heads)?;
        let title = match self.model.selected().filter(|&j| positions.of[j].is_none()).count() {
            0 => positions.title.clone(),
            others => {
                format!("{}; not shown: {} without one", positions.title, text::variables(others))
            }
        };
        frame.draw(canvas, &self.title, &title, scale_name(self.scale))
    }

    /// Beyond a stem's head, or beside it, where that covers no other label and no other stem.
    fn draw_labels(
        &self,
        canvas: &Canvas<'_>,
        frame: &Frame,
        heads: &[(usize, Point)],
    ) -> Result<()> {
        let (zero, font, inner) = (frame.up(0.0), Font { size: 11.0, ..Font::TICK }, frame.inner);
        let mut taken: Vec<Rect> = heads
            .iter()
            .map(|&(_, (x, y))| Rect {
                left: x - 1.0,
                top: y.min(zero),
                right: x + 1.0,
                bottom: y.max(zero),
            })
            .collect();
        for &(j, (x, y)) in heads.iter().take(self.labels.min(MOST_HEADS)) {
            let name = font.fit(&self.model.names()[j], inner.width() / 4.0);
            let (width, beyond) = (font.width(&name), y + if y < zero { -10.0 } else { 10.0 });
            let places = [(x - width / 2.0, beyond), (x + 5.0, y), (x - 5.0 - width, y)];
            let boxes = places.map(|(left, y)| Rect {
                left,
                top: y - 6.0,
                right: left + width,
                bottom: y + 6.0,
            });
            let is_free = |own: &Rect| {
                own.left > inner.left
                    && own.right < inner.right
                    && !taken.iter().any(|other| own.overlaps(*other))
            };
            if let Some(own) = boxes.into_iter().find(is_free) {
                canvas.text(
                    &name,
                    (own.left.midpoint(own.right), own.top + 6.0),
                    HPos::Center,
                    font,
                )?;
                taken.push(own);
            }
        }
        Ok(())
    }
}
