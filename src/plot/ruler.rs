//! A range of values laid along pixels, and its ticks.

use crate::error::{Result, check_range};
use crate::numeric::lerp;
use crate::text;

/// Runs from `from` to `to`, in either order; they are distinct and finite.
#[derive(Clone, Copy)]
pub(super) struct Ruler {
    pub from: f64,
    pub to: f64,
    pub log: bool,
}

impl Ruler {
    /// Widens a range that is too narrow to draw.
    pub fn new(from: f64, to: f64, log: bool) -> Self {
        let [from, to] =
            [from, to].map(|end| if end.is_nan() { 0.0 } else { end.clamp(-1e307, 1e307) });
        let size = from.abs().max(to.abs());
        match (size > 1e-300, (to - from).abs() > 1e-11 * size) {
            (true, true) => Self { from, to, log: log && from.min(to) > 0.0 },
            (true, false) => Self { from: from - 0.1 * size, to: to + 0.1 * size, log: false },
            (false, _) => Self { from: 0.0, to: 1.0, log: false },
        }
    }

    /// A linear range with a margin at each end.
    pub fn around(low: f64, high: f64) -> Self {
        let margin = if low == 0.0 && high == 0.0 { 1.0 } else { 0.05 * high - 0.05 * low };
        Self::new(low - margin, high + margin, false)
    }

    /// Checks a range that the user asked for against the `whole` one, and returns its lower and upper ends.
    pub fn check_zoom((a, b): (f64, f64), log: bool, whole: (f64, f64)) -> Result<(f64, f64)> {
        for end in [a, b] {
            let (is_valid, expected) = match (log, whole.0 < 0.0) {
                (true, _) => (end > 0.0, "finite and above 0 on a logarithmic axis"),
                (_, true) => (true, "finite"),
                _ => (end >= 0.0, "finite and at least 0"),
            };
            check_range("an end of the zoom", end, is_valid && end.is_finite(), expected)?;
        }
        let differ = (a - b).abs() > 1e-9 * a.abs().max(b.abs());
        check_range("an end of the zoom", b, differ, "different from the other end")?;
        let ((from, to), (low, high)) = ((a.min(b), a.max(b)), whole);
        let expected = format!("within the figure, which runs from {low} to {high}");
        check_range("the start of the zoom", from, low == high || from < high, &expected)?;
        check_range("the end of the zoom", to, low == high || to > low, &expected)?;
        Ok((from, to))
    }

    /// How far along the ruler a value lies: 0 at `from` and 1 at `to`.
    pub fn share(self, value: f64) -> f64 {
        if self.log {
            (value.max(f64::MIN_POSITIVE).ln() - self.from.ln()) / (self.to.ln() - self.from.ln())
        } else {
            (value - self.from) / (self.to - self.from)
        }
    }

    pub fn value(self, share: f64) -> f64 {
        if self.log {
            lerp(self.from.ln(), self.to.ln(), share).exp()
        } else {
            lerp(self.from, self.to, share)
        }
    }

    pub fn contains(self, value: f64) -> bool {
        (-1e-9..=1.0 + 1e-9).contains(&self.share(value))
    }

    /// Round values, at most about `room` of them, with their labels.
    pub fn ticks(self, room: f64) -> Vec<(f64, String)> {
        let (low, high, room) = (self.from.min(self.to), self.from.max(self.to), room.max(3.0));
        let decades = if self.log { high.log10() - low.log10() } else { 0.0 };
        let values: Vec<f64> = if decades >= 1.0 {
            let multiples: &[f64] = match room / decades {
                3.5.. => &[1.0, 2.0, 5.0],
                2.2.. => &[1.0, 3.0],
                _ => &[1.0],
            };
            let stride = (decades / room).ceil() as i32;
            let powers = (low.log10().floor() as i32..=high.log10().ceil() as i32)
                .filter(|power| power % stride == 0);
            powers.flat_map(|power| multiples.iter().map(move |m| m * 10_f64.powi(power))).collect()
        } else {
            let rough = (high - low) / room;
            let power = 10_f64.powf(rough.log10().floor());
            let step =
                [1.0, 2.0, 5.0].into_iter().find(|m| m * power >= rough).unwrap_or(10.0) * power;
            ((low / step).floor() as i64..=(high / step).ceil() as i64)
                .take(500)
                .map(|k| k as f64 * step)
                .collect()
        };
        let size = low.abs().max(high.abs());
        let scientific = !(1e-3..1e6).contains(&size) || (self.log && low < 1e-4);
        values
            .into_iter()
            .filter(|&v| self.contains(v))
            .map(|v| (v, text::written(v, 13, scientific)))
            .collect()
    }
}
