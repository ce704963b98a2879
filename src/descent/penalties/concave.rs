//! What the penalties on single coefficients share.

use super::rule::Rule;
use crate::descent::face::Face;

/// A concave function of b = |β|. See [`Rule`] for the arguments.
pub(super) trait Concave: Sync {
    const CAN_BE_CONVEX: bool = true;

    fn value(&self, t: f64, b: f64) -> f64;

    fn threshold(&self, t: f64, metric: f64) -> f64;

    fn growth(&self) -> f64 {
        1.0
    }

    /// The global minimum of ½·metric·b² − pull·b + P(b), for a pull ≥ 0. It may be near `guess`.
    fn minimum(&self, t: f64, metric: f64, pull: f64, guess: f64) -> f64;

    fn piece(&self, t: f64, metric: f64, b: f64) -> Piece;
}

/// The function's derivatives at a point, and how far around it they serve.
pub(super) struct Piece {
    pub slope: f64,
    pub curvature: f64,
    pub from: f64,
    pub to: f64,
}

impl Piece {
    /// Where the penalty has levelled off.
    pub fn flat(from: f64) -> Self {
        Self { slope: 0.0, curvature: 0.0, from, to: f64::INFINITY }
    }
}

impl<P: Concave> Rule for P {
    fn weight(&self, _size: usize) -> f64 {
        1.0
    }

    fn value(&self, t: f64, beta: &[f64]) -> f64 {
        Concave::value(self, t, beta[0].abs())
    }

    fn dual_norm(&self, gradient: &[f64]) -> f64 {
        gradient[0].abs()
    }

    fn threshold(&self, t: f64, metric: f64) -> f64 {
        Concave::threshold(self, t, metric)
    }

    fn growth(&self) -> f64 {
        Concave::growth(self)
    }

    fn minimize(&self, t: f64, metric: &[f64], pull: &[f64], beta: &mut [f64]) {
        beta[0] = self.minimum(t, metric[0], pull[0].abs(), beta[0].abs()).copysign(pull[0]);
    }

    /// A coefficient whose pull is under the threshold is at best a local minimum.
    fn breach(&self, t: f64, metric: f64, beta: &[f64], gradient: &[f64]) -> f64 {
        let (b, gradient) = (beta[0].abs(), gradient[0] * beta[0].signum());
        let (breach, pull) =
            ((gradient - self.piece(t, metric, b).slope).abs(), gradient + metric * b);
        breach.max(Concave::threshold(self, t, metric) - pull)
    }

    fn describe(&self, t: f64, metric: f64, beta: &[f64], ridge: &[f64], face: &mut Face) {
        let (sign, piece) = (beta[0].signum(), self.piece(t, metric, beta[0].abs()));
        face.slope(0, sign * piece.slope);
        face.direction([(0, 1.0)], ridge[0] + piece.curvature);
        face.wall([(0, sign)], piece.from);
        if piece.to.is_finite() {
            face.wall([(0, -sign)], -piece.to);
        }
    }

    fn freedom(&self, _t: f64, _metric: f64, _beta: &[f64]) -> f64 {
        1.0
    }

    fn jumps(&self, metric: f64) -> bool {
        !P::CAN_BE_CONVEX || Concave::threshold(self, 1.0, metric) < 1.0
    }
}
