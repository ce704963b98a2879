//! The first test: ranking the columns by their wait, and setting most of them aside for a while.

use super::anchors::{Anchors, distance_from_chord};
use crate::numeric::{Dense, kernels};

/// No column off this list meets a bound while t ≥ `horizon` and the residual stays within
/// `margin` of the line from `from`, at `t`, to `to`, at 0.
pub(super) struct Shortlist {
    pub columns: Vec<usize>,
    from: Vec<f64>,
    to: Vec<f64>,
    t: f64,
    horizon: f64,
    margin: f64,
}

impl Shortlist {
    /// A column whose wait exceeds `reach` keeps a slack of `reach · wander` along the line for
    /// that share of the way to t = 0, given the `wander` by which they were ranked.
    pub fn new(
        (ranked, wander): (&mut Vec<Rank>, f64),
        size: usize,
        anchors: &Anchors,
        ts: &[f64],
        residuals: &Dense,
    ) -> Option<Self> {
        keep_least(ranked, size);
        let reach = f64::from(ranked.iter().max().filter(|_| !anchors.is_blind)?.wait()).min(0.9);
        let mut columns: Vec<usize> = ranked.iter().map(|rank| rank.column()).collect();
        columns.sort_unstable();
        let (t, from, to) =
            (ts[ts.len() - 1], residuals.column(ts.len() - 1), residuals.column(ts.len()));
        let rounding = 2.0 * anchors.rounding * (kernels::norm(from) + kernels::norm(to));
        let margin = reach * wander - rounding;
        Some(Self {
            columns,
            from: from.to_vec(),
            to: to.to_vec(),
            t,
            horizon: t * (1.0 - reach),
            margin,
        })
    }

    pub fn reaches(&self, ts: &[f64]) -> bool {
        ts.iter().all(|&t| t > self.horizon)
    }

    pub fn is_near(&self, ts: &[f64], residuals: &Dense) -> bool {
        let mut gap = vec![0.0; residuals.rows()];
        ts.iter().zip(residuals.columns()).rev().all(|(&t, residual)| {
            distance_from_chord(residual, &self.to, &self.from, t / self.t, &mut gap) < self.margin
        })
    }
}

/// A column with its expected wait, packed so that ranks sort as integers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u64);

impl Rank {
    #[inline(always)]
    pub fn new(wait: f32, column: usize) -> Self {
        // NaN is from a column with no bound.
        let bits = if wait <= 0.0 { 0 } else { wait.min(f32::INFINITY).to_bits() };
        Self(u64::from(bits) << 32 | column as u64)
    }

    pub fn wait(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    pub fn column(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Of the columns that can meet a bound.
pub(super) fn keep_least(ranked: &mut Vec<Rank>, count: usize) {
    if count < ranked.len() {
        ranked.select_nth_unstable(count);
        ranked.truncate(count);
    }
    ranked.retain(|rank| rank.wait().is_finite());
}
