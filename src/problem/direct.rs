//! The fits that need no path: ridge regression and least squares.

use std::panic::UnwindSafe;

use super::reduction::DEPENDENT;
use super::{Augmented, LeastSquares, Problem};
use crate::control::Context;
use crate::design::Rotation;
use crate::numeric::factor::{Cholesky, rank_and_form};
use crate::numeric::{Dense, Threads, kernels};

/// A direct solve keeps eight digits while its pivots keep this share of the largest.
const SOLVABLE: f64 = 1e-8;
/// A product of two vectors that is under this share of their lengths is rounding.
const ROUNDING: f64 = 1e-14;
/// Least squares is sought on so many columns per row, and so many more. Its cost is their cube.
const WIDEST_PER_ROW: f64 = 1.5;
const WIDEST_BEYOND: f64 = 64.0;

/// Work that is put off until its result is wanted.
pub(crate) type Deferred<T> = Box<dyn FnOnce() -> T + Send + UnwindSafe>;

impl Augmented<'_> {
    /// The L1 norm of [`Self::ridge`].
    pub fn ridge_norm(&self, context: Context<'_>) -> Option<f64> {
        let (ridge, penalty) = (self.ridge(context)?, &self.penalty);
        Some(penalty.live.iter().map(|&j| penalty.factor(j) * ridge[j].abs()).sum())
    }

    /// Ridge regression, if the whole path ends there and one solve is about as accurate.
    pub fn ridge(&self, context: Context<'_>) -> Option<Vec<f64>> {
        let threads = context.threads;
        if self.lambda2 == 0.0 || !self.scaling.signs.is_empty() {
            return None;
        }
        if self.design.columns().is_some() {
            return diagonal_ridge(self.design.rotation(context)?, self.lambda2);
        }
        let live = &self.penalty.live;
        let mut matrix = Dense::zeros(live.len(), live.len());
        self.design.gram(live, &mut matrix, threads);
        self.augment_gram(matrix.view_mut());
        let factor = Cholesky::new(matrix, SOLVABLE, threads);
        let mut solved: Vec<f64> = live.iter().map(|&j| self.response.correlations[j]).collect();
        factor.solve(&mut solved);
        let mut solution = vec![0.0; self.predictors()];
        live.iter().zip(solved).for_each(|(&j, value)| solution[j] = value);
        (factor.rank() == live.len()).then_some(solution)
    }
}

impl Problem<'_> {
    /// The least-squares fit, to be worked out when wanted. `None` when there are far more columns
    /// than rows and the path has not needed the rotation: that fit is then all but always exact.
    pub fn into_least_squares(self, threads: Threads) -> Option<Deferred<LeastSquares>> {
        if let Some(rotation) = self.design.known_rotation() {
            let known = LeastSquares { rss: rotation.unreachable_squares, rank: rotation.rank };
            return Some(Box::new(move || known));
        }
        let is_far_wider = self.penalty.live.len() as f64
            > WIDEST_PER_ROW * self.rank_bound as f64 + WIDEST_BEYOND;
        if self.design.columns().is_some() && is_far_wider {
            return None;
        }
        let mut lengths = self.design.lengths.clone();
        lengths[self.predictors()] = 0.0;
        let (gram, covered) = self.design.into_gram(&self.penalty.live, threads);
        let [lengths, correlations] = [lengths, self.response.correlations]
            .map(|all| covered.iter().map(|&j| all[j]).collect::<Vec<_>>());
        let first_rss = self.scaling.first_rss;
        Some(Box::new(move || {
            // On one thread: a worker that waited for others might be handed a task that waits for this.
            let (rank, explained) = rank_and_form(gram, &lengths, &correlations, DEPENDENT);
            LeastSquares { rss: first_rss - explained, rank }
        }))
    }
}

fn diagonal_ridge(rotation: &Rotation, lambda2: f64) -> Option<Vec<f64>> {
    let Rotation { response, spreads, columns, .. } = rotation;
    if lambda2 < SOLVABLE * spreads.last()?.powi(2) {
        return None;
    }
    let dual: Vec<f64> = response.iter().zip(spreads).map(|(y, s)| y / (s * s + lambda2)).collect();
    let noise = ROUNDING * kernels::norm(&dual);
    let coefficient = |column: &[f64]| {
        Some(kernels::dot(column, &dual)).filter(|b| b.abs() > noise * kernels::norm(column))
    };
    Some(columns.columns().map(|column| coefficient(column).unwrap_or(0.0)).collect())
}
