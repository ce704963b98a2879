//! SCAD: the lasso up to t, level from a·t on, and a parabola between.

use super::concave::{Concave, Piece};

pub(super) struct Scad {
    pub a: f64,
}

impl Concave for Scad {
    fn value(&self, t: f64, b: f64) -> f64 {
        let b = b.min(self.a * t);
        t * b - (b - t).max(0.0).powi(2) / (2.0 * (self.a - 1.0))
    }

    /// On a short column, least squares beats zero before the lasso's piece does.
    fn threshold(&self, t: f64, metric: f64) -> f64 {
        t * ((self.a + 1.0) * metric).min(1.0).sqrt()
    }

    fn minimum(&self, t: f64, metric: f64, pull: f64, _guess: f64) -> f64 {
        let (a, bend) = (self.a, 1.0 / (self.a - 1.0));
        let (lasso, level) = (((pull - t) / metric).clamp(0.0, t), (pull / metric).max(a * t));
        if metric <= bend {
            let objective = |b: f64| (0.5 * metric * b - pull) * b + self.value(t, b);
            return if objective(level) < objective(lasso) { level } else { lasso };
        }
        match pull {
            _ if lasso < t => lasso,
            _ if level > a * t => level,
            _ => ((pull - a * t * bend) / (metric - bend)).max(t).min(a * t),
        }
    }

    fn piece(&self, t: f64, _metric: f64, b: f64) -> Piece {
        let (end, bend) = (self.a * t, 1.0 / (self.a - 1.0));
        match b {
            _ if b <= t => Piece { slope: t, curvature: 0.0, from: 0.0, to: t },
            _ if b < end => Piece { slope: (end - b) * bend, curvature: -bend, from: t, to: end },
            _ => Piece::flat(end),
        }
    }
}
