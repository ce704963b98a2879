//! What a block of knots shows to the screen, and the screen's answer.

use crate::numeric::Dense;

/// A block ends once t has fallen to this share of its first value, which keeps its bounds well
/// within the range of single precision.
pub(super) const WIDEST_FALL: f64 = 1e-12;

/// The knots of a block.
pub(super) struct Course<'a> {
    pub ts: &'a [f64],
    /// The residual at each t, and last where it is aimed at t = 0.
    pub residuals: &'a Dense,
    /// How many knots to verify, the first being known to hold.
    pub verified: usize,
    /// The rounding in a correlation, per unit of its column's length.
    pub noise: f64,
}

pub(super) struct Verdict {
    pub first_wrong_knot: Option<usize>,
    /// The columns that break a bound, the earliest first.
    pub violators: Vec<usize>,
    /// The columns that are expected to meet a bound soonest after the last knot, in that order.
    pub nearest: Vec<usize>,
    /// The share of the way to t = 0 after which some other column might.
    pub wait: f64,
}
