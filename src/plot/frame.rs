//! The box, ticks and titles around a plot.

use super::canvas::{Canvas, Font, HPos, Point, Rect, SOFT_INK};
use super::ruler::Ruler;
use crate::error::Result;
use crate::numeric::lerp;
use crate::path::{Axis, Scale};

const TICK_LENGTH: f64 = 4.0;
pub(super) const TITLE_HEIGHT: f64 = 26.0;
/// Above a plot, with the counts of variables and without.
const COUNTS_MARGIN: f64 = 46.0;
const BARE_MARGIN: f64 = 14.0;
pub(super) const BOTTOM_MARGIN: f64 = 50.0;

pub(super) struct Frame {
    outer: Rect,
    pub inner: Rect,
    pub x: Ruler,
    pub y: Ruler,
    y_ticks: Vec<(f64, String)>,
}

impl Frame {
    /// Leaves `top` and `right` free, and what the ticks and titles need on the other sides.
    pub fn new(outer: Rect, x: Ruler, y: Ruler, top: f64, right: f64) -> Self {
        Self::with_ticks(
            outer,
            (x, y),
            y.ticks((outer.height() - top - BOTTOM_MARGIN) / 36.0),
            top,
            right,
        )
    }

    /// The same with any labels up the side.
    pub fn with_ticks(
        outer: Rect,
        (x, y): (Ruler, Ruler),
        y_ticks: Vec<(f64, String)>,
        top: f64,
        right: f64,
    ) -> Self {
        let (top, bottom) = (outer.top + top, outer.bottom - BOTTOM_MARGIN);
        let widest = y_ticks.iter().map(|(_, label)| Font::TICK.width(label)).fold(0.0, f64::max);
        let inner =
            Rect { left: outer.left + 38.0 + widest, top, right: outer.right - right, bottom };
        Self { outer, inner, x, y, y_ticks }
    }

    /// The pixel column of a share of the x range.
    pub fn across(&self, share: f64) -> f64 {
        lerp(self.inner.left, self.inner.right, share)
    }

    pub fn up(&self, value: f64) -> f64 {
        lerp(self.inner.bottom, self.inner.top, self.y.share(value).clamp(-1e6, 1e6))
    }

    /// Pixels per unit of the y axis, which is linear.
    pub fn slope(&self) -> f64 {
        -self.inner.height() / (self.y.to - self.y.from)
    }

    pub fn point(&self, x: f64, y: f64) -> Point {
        (self.across(self.x.share(x).clamp(-1e6, 1e6)), self.up(y))
    }

    pub fn vertical(&self, x: f64) -> [Point; 2] {
        [(x, self.inner.top), (x, self.inner.bottom)]
    }

    pub fn horizontal(&self, y: f64) -> [Point; 2] {
        [(self.inner.left, y), (self.inner.right, y)]
    }

    pub fn x_ticks(&self) -> Vec<(f64, String)> {
        let rough = self.x.ticks(self.inner.width() / 65.0);
        let widest = rough.iter().map(|(_, label)| Font::TICK.width(label)).fold(0.0, f64::max);
        self.x.ticks(self.inner.width() / (widest + 20.0).max(65.0))
    }

    /// Numbers of variables along the top, each with its share of the width, as far as they have room.
    pub fn draw_counts(
        &self,
        canvas: &Canvas<'_>,
        title: &str,
        mut counts: Vec<(usize, f64)>,
    ) -> Result<()> {
        counts.sort_by(|a, b| a.1.total_cmp(&b.1));
        // The last count goes first, so that it is not the one that gives way.
        let last = usize::from(!counts.is_empty());
        counts.rotate_right(last);
        let (top, mut taken) = (self.inner.top, Vec::<(f64, f64)>::new());
        for (count, share) in counts {
            let (label, x) = (count.to_string(), self.across(share));
            let half = Font::ASIDE.width(&label) / 2.0 + 2.5;
            if taken.iter().all(|&(other, other_half)| (x - other).abs() >= half + other_half) {
                canvas.line(&[(x, top - TICK_LENGTH), (x, top)], SOFT_INK, 0.8)?;
                canvas.text(&label, (x, top - 12.0), HPos::Center, Font::ASIDE)?;
                taken.push((x, half));
            }
        }
        canvas.text(title, (self.across(0.5), top - 28.0), HPos::Center, Font::ASIDE)
    }

    pub fn draw(
        &self,
        canvas: &Canvas<'_>,
        title: &str,
        x_title: &str,
        y_title: &str,
    ) -> Result<()> {
        let Rect { left, top, right, bottom } = self.inner;
        canvas.line(
            &[(left, top), (right, top), (right, bottom), (left, bottom), (left, top)],
            SOFT_INK,
            0.8,
        )?;
        for (value, label) in self.x_ticks() {
            let x = self.across(self.x.share(value));
            canvas.line(&[(x, bottom), (x, bottom + TICK_LENGTH)], SOFT_INK, 0.8)?;
            canvas.text(&label, (x, bottom + 14.0), HPos::Center, Font::TICK)?;
        }
        for (value, label) in &self.y_ticks {
            let y = self.up(*value);
            canvas.line(&[(left - TICK_LENGTH, y), (left, y)], SOFT_INK, 0.8)?;
            canvas.text(label, (left - 7.0, y), HPos::Right, Font::TICK)?;
        }
        let centre = left.midpoint(right);
        let room = 2.0 * (centre - self.outer.left).min(self.outer.right - centre) - 8.0;
        canvas.text(
            &Font::AXIS.fit(x_title, room),
            (centre, bottom + 35.0),
            HPos::Center,
            Font::AXIS,
        )?;
        let y_title = Font::AXIS.fit(y_title, self.inner.height() + 80.0);
        canvas.upright_text(
            &y_title,
            (self.outer.left + 15.0, top.midpoint(bottom)),
            Font::AXIS,
        )?;
        if title.is_empty() {
            return Ok(());
        }
        let title = Font::TITLE.fit(title, self.outer.right - left - 8.0);
        canvas.text(&title, (left, self.outer.top + 18.0), HPos::Left, Font::TITLE)
    }
}

/// An axis's title, and its symbol in a short label.
pub(super) fn axis_names(axis: Axis) -> (&'static str, &'static str) {
    match axis {
        Axis::Fraction | Axis::RefitFraction => ("Fraction s of the L1 norm", "s"),
        Axis::Norm => ("L1 norm", "norm"),
        Axis::Step => ("Step", "step"),
        Axis::Penalty => ("Penalty λ₁", "λ₁"),
    }
}

pub(super) fn scale_name(scale: Scale) -> &'static str {
    match scale {
        Scale::Original => "Coefficient in the data's units",
        Scale::UnitNorm => "Coefficient per unit column norm",
        Scale::PopulationSd => "Coefficient per SD (divisor n)",
        Scale::SampleSd => "Coefficient per SD (divisor n − 1)",
    }
}

pub(super) fn top_margin(title: &str, has_counts: bool) -> f64 {
    (if has_counts { COUNTS_MARGIN } else { BARE_MARGIN })
        + if title.is_empty() { 0.0 } else { TITLE_HEIGHT }
}
