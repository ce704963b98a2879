//! MCP: a parabola that starts with slope t and is level from γ·t on.

use super::concave::{Concave, Piece};

pub(super) struct Mcp {
    pub gamma: f64,
}

impl Concave for Mcp {
    fn value(&self, t: f64, b: f64) -> f64 {
        let b = b.min(self.gamma * t);
        (t - 0.5 * b / self.gamma) * b
    }

    /// On a short column it is hard thresholding.
    fn threshold(&self, t: f64, metric: f64) -> f64 {
        t * (self.gamma * metric).min(1.0).sqrt()
    }

    fn minimum(&self, t: f64, metric: f64, pull: f64, _guess: f64) -> f64 {
        match pull {
            _ if pull <= self.threshold(t, metric) => 0.0,
            _ if pull >= self.gamma * t * metric => pull / metric,
            _ => ((pull - t) / (metric - 1.0 / self.gamma)).min(self.gamma * t),
        }
    }

    fn piece(&self, t: f64, _metric: f64, b: f64) -> Piece {
        match self.gamma * t {
            end if b >= end => Piece::flat(end),
            to => Piece { slope: t - b / self.gamma, curvature: -1.0 / self.gamma, from: 0.0, to },
        }
    }
}
