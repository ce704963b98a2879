//! The group lasso: t·‖β‖₂.

use super::rule::{LAST_STEP, MOST_STEPS, Rule};
use crate::descent::face::Face;

pub(super) struct GroupLasso;

/// Groups are too short for the vector kernels to pay.
fn norm(values: impl IntoIterator<Item = impl std::borrow::Borrow<f64>>) -> f64 {
    values.into_iter().map(|value| value.borrow().powi(2)).sum::<f64>().sqrt()
}

impl Rule for GroupLasso {
    fn weight(&self, size: usize) -> f64 {
        (size as f64).sqrt()
    }

    fn value(&self, t: f64, beta: &[f64]) -> f64 {
        t * norm(beta)
    }

    fn dual_norm(&self, gradient: &[f64]) -> f64 {
        norm(gradient)
    }

    /// The minimum is xᵢ = size·pullᵢ/(metricᵢ·size + t), where size = ‖x‖. So those quotients have
    /// norm 1, and the inverse of their norm is concave in the size and nearly linear.
    fn minimize(&self, t: f64, metric: &[f64], pull: &[f64], beta: &mut [f64]) {
        let least = (norm(pull) - t) / metric.iter().fold(0.0, |top, own| own.max(top));
        if least <= 0.0 {
            return beta.fill(0.0);
        }
        let mut size = norm(&*beta).max(least);
        for _ in 0..MOST_STEPS {
            let (mut squares, mut fall) = (0.0, 0.0);
            for (metric, pull) in metric.iter().zip(pull) {
                let inverse = 1.0 / (metric * size + t);
                let square = (pull * inverse).powi(2);
                (squares, fall) = (squares + square, fall + square * metric * inverse);
            }
            let old = size;
            size = (size + (squares.sqrt() - 1.0) * squares / fall).max(least);
            if (size - old).abs() <= LAST_STEP * size {
                break;
            }
        }
        for ((beta, metric), pull) in beta.iter_mut().zip(metric).zip(pull) {
            *beta = size * (pull / (metric * size + t));
        }
    }

    fn breach(&self, t: f64, _metric: f64, beta: &[f64], gradient: &[f64]) -> f64 {
        let bend = t / norm(beta);
        norm(gradient.iter().zip(beta).map(|(gradient, beta)| gradient - bend * beta))
    }

    /// The Hessian is bend·(I − uuᵀ) for the unit vector u. By Sherman and Morrison, that is a direction
    /// for each coordinate, and one more, along which the bend is undone.
    fn describe(&self, t: f64, _metric: f64, beta: &[f64], ridge: &[f64], face: &mut Face) {
        let size = norm(beta);
        let (bend, unit) = (t / size, || beta.iter().map(move |beta| beta / size).enumerate());
        unit().for_each(|(i, u)| face.slope(i, t * u));
        face.wall(unit(), 0.0);
        if let [ridge] = ridge {
            return face.direction([(0, 1.0)], *ridge);
        }
        (0..beta.len()).for_each(|i| face.direction([(i, 1.0)], ridge[i] + bend));
        let radial = || unit().map(|(i, u)| (i, u * bend / (ridge[i] + bend)));
        face.direction(radial(), radial().map(|(i, own)| own * ridge[i] * beta[i] / size).sum());
    }

    /// Yuan and Lin's.
    fn freedom(&self, t: f64, metric: f64, beta: &[f64]) -> f64 {
        1.0 + (beta.len() - 1) as f64 / (1.0 + t / (metric * norm(beta)))
    }
}
