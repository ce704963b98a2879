//! The sup-norm: t·max|βⱼ|.

use super::rule::Rule;
use crate::descent::face::Face;

/// Coefficients within this share of the largest are tied with it.
const TIED: f64 = 1e-11;

pub(super) struct SupNorm;

fn largest(beta: &[f64]) -> f64 {
    beta.iter().fold(0.0, |top, beta| beta.abs().max(top))
}

/// The coordinates that are tied for the largest, or the others, with their signs.
fn those(beta: &[f64], are_tied: bool) -> impl Iterator<Item = (usize, f64)> + Clone {
    let least = (1.0 - TIED) * largest(beta);
    let wanted = beta.iter().enumerate().filter(move |(_, beta)| (beta.abs() >= least) == are_tied);
    wanted.map(|(i, beta)| (i, beta.signum()))
}

impl Rule for SupNorm {
    fn weight(&self, size: usize) -> f64 {
        size as f64
    }

    fn value(&self, t: f64, beta: &[f64]) -> f64 {
        t * largest(beta)
    }

    fn dual_norm(&self, gradient: &[f64]) -> f64 {
        gradient.iter().map(|gradient| gradient.abs()).sum()
    }

    /// Clips the coefficients at the level where what is cut off adds up to t. Michelot's iteration
    /// raises the level until the clipped set stops shrinking.
    fn minimize(&self, t: f64, metric: &[f64], pull: &[f64], beta: &mut [f64]) {
        let mut level = 0.0;
        loop {
            let clipped =
                metric.iter().zip(pull).filter(|(metric, pull)| pull.abs() >= *metric * level);
            let (pulls, metrics) = clipped
                .fold((0.0, 0.0), |sums, (metric, pull)| (sums.0 + pull.abs(), sums.1 + metric));
            match (pulls - t) / metrics {
                higher if higher > level => level = higher,
                _ => break,
            }
        }
        for ((beta, metric), pull) in beta.iter_mut().zip(metric).zip(pull) {
            *beta = (pull / metric).max(-level).min(level);
        }
    }

    fn breach(&self, t: f64, _metric: f64, beta: &[f64], gradient: &[f64]) -> f64 {
        let along: f64 = gradient.iter().zip(beta).map(|(gradient, beta)| gradient * beta).sum();
        (self.dual_norm(gradient) - t).max(t - along / largest(beta))
    }

    /// The tied coefficients move as one, and the others freely until they meet those.
    fn describe(&self, t: f64, _metric: f64, beta: &[f64], ridge: &[f64], face: &mut Face) {
        let tied = those(beta, true);
        let Some(first) = tied.clone().next() else { return };
        face.slope(first.0, t * first.1);
        face.direction(tied.clone(), tied.map(|(i, _)| ridge[i]).sum());
        face.wall([first], 0.0);
        for (i, _) in those(beta, false) {
            face.direction([(i, 1.0)], ridge[i]);
            face.wall([first, (i, -1.0)], 0.0);
            face.wall([first, (i, 1.0)], 0.0);
        }
    }

    fn freedom(&self, _t: f64, _metric: f64, beta: &[f64]) -> f64 {
        1.0 + those(beta, false).count() as f64
    }
}
