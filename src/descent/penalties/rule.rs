//! What the solver asks of a penalty.

use crate::descent::face::Face;

/// A penalty P on one block of coefficients, in the units of half the squared error.
///
/// `t` includes the block's weight. `metric` is each coordinate's curvature with λ₂, or a bound on
/// it. A `gradient` is the correlations less λ₂β, and so points downhill.
pub(in crate::descent) trait Rule: Sync {
    /// The weight of a block of so many coefficients.
    fn weight(&self, size: usize) -> f64;

    fn value(&self, t: f64, beta: &[f64]) -> f64;

    /// A block stays at zero while this norm of its gradient is within the threshold.
    fn dual_norm(&self, gradient: &[f64]) -> f64;

    /// That is in proportion to a power of t, the `growth`.
    fn threshold(&self, t: f64, _metric: f64) -> f64 {
        t
    }

    fn growth(&self) -> f64 {
        1.0
    }

    /// The proximal step: replaces `beta` by the global minimum of ½·Σ metric·x² − pull·x + P(x).
    fn minimize(&self, t: f64, metric: &[f64], pull: &[f64], beta: &mut [f64]);

    /// How far a block that is not zero is from optimal, in the units of the gradient.
    fn breach(&self, t: f64, metric: f64, beta: &[f64], gradient: &[f64]) -> f64;

    /// Adds such a block to a face. `ridge` is λ₂ in each of its coordinates.
    fn describe(&self, t: f64, metric: f64, beta: &[f64], ridge: &[f64], face: &mut Face);

    /// Its degrees of freedom without λ₂, if its columns were orthogonal to all others.
    fn freedom(&self, t: f64, metric: f64, beta: &[f64]) -> f64;

    /// Whether a block leaves zero by a jump.
    fn jumps(&self, _metric: f64) -> bool {
        false
    }
}

/// A scalar Newton step this small, relative to the root, leaves only rounding.
pub(super) const LAST_STEP: f64 = 1e-8;
/// Such steps are monotone, and a handful is usual.
pub(super) const MOST_STEPS: usize = 100;
