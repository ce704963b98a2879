//! Lq: t·b^q, whose slope at zero is infinite, so that a coefficient enters by a jump.

use super::concave::{Concave, Piece};
use super::rule::{LAST_STEP, MOST_STEPS};

pub(super) struct Lq {
    pub q: f64,
}

impl Lq {
    /// The size at which a coefficient enters.
    fn least(&self, t: f64, metric: f64) -> f64 {
        (2.0 * t * (1.0 - self.q) / metric).powf(self.growth())
    }
}

impl Concave for Lq {
    const CAN_BE_CONVEX: bool = false;

    fn value(&self, t: f64, b: f64) -> f64 {
        t * b.powf(self.q)
    }

    fn threshold(&self, t: f64, metric: f64) -> f64 {
        metric * self.least(t, metric) * (2.0 - self.q) / (2.0 * (1.0 - self.q))
    }

    fn growth(&self) -> f64 {
        1.0 / (2.0 - self.q)
    }

    /// The objective's slope is convex, so Newton's method finds its larger root or shows that there is none.
    fn minimum(&self, t: f64, metric: f64, pull: f64, guess: f64) -> f64 {
        let (q, unpenalized) = (self.q, pull / metric);
        // A global minimum keeps at least this share of that.
        let least = unpenalized * 2.0 * (1.0 - q) / (2.0 - q);
        let mut b = if guess > least && guess < unpenalized { guess } else { unpenalized };
        for _ in 0..MOST_STEPS {
            let chord = t * b.powf(q - 1.0);
            let curvature = metric - q * (1.0 - q) * chord / b;
            let step = (metric * b - pull + q * chord) / curvature;
            if !(curvature > 0.0 && b - step > least) {
                // From a guess on the near side of the ridge, start again.
                return if b == guess && b < unpenalized {
                    self.minimum(t, metric, pull, 0.0)
                } else {
                    0.0
                };
            }
            b -= step;
            if step.abs() <= LAST_STEP * b {
                break;
            }
        }
        b
    }

    fn piece(&self, t: f64, metric: f64, b: f64) -> Piece {
        let slope = t * self.q * b.powf(self.q - 1.0);
        Piece {
            slope,
            curvature: (self.q - 1.0) * slope / b,
            from: self.least(t, metric),
            to: f64::INFINITY,
        }
    }
}
