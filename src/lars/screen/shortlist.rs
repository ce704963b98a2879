//! The first test: ranking the columns by their wait, and setting most of them aside for a while.

use super::anchors::Anchors;
use crate::numeric::{Dense, kernels};

/// No column off this list comes within `margin` of a bound while the residual goes from `from`, at
/// `t`, the share `reach` of the way to `to`, at 0.
pub(super) struct Shortlist {
    pub columns: Vec<usize>,
    from: Vec<f64>,
    to: Vec<f64>,
    t: f64,
    reach: f64,
    margin: f64,
}

/// Why a list no longer holds.
pub(super) enum Spent {
    Reach,
    Margin,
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
        Some(Self { columns, from: from.to_vec(), to: to.to_vec(), t, reach, margin })
    }

    /// Bounds grow in step with the residual, so any multiple of a point on the line will do. That
    /// allows for the residual's shrinking as variables enter, which is most of its straying.
    pub fn check(&self, ts: &[f64], residuals: &Dense) -> Result<(), Spent> {
        let (mut gap, squares) = (vec![0.0; residuals.rows()], kernels::dot(&self.to, &self.to));
        for (&t, residual) in ts.iter().zip(residuals.columns()).rev() {
            let behind = t / self.t;
            gap.copy_from_slice(residual);
            kernels::add_scaled(&mut gap, -behind, &self.from);
            let ahead = (kernels::dot(&gap, &self.to) / squares).max(0.0);
            kernels::add_scaled(&mut gap, -ahead, &self.to);
            let size = behind + ahead;
            (ahead < self.reach * size).then_some(()).ok_or(Spent::Reach)?;
            (kernels::norm(&gap) < self.margin * size).then_some(()).ok_or(Spent::Margin)?;
        }
        Ok(())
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
