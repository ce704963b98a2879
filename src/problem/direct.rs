//! The fits that need no path: ridge regression and least squares.

use std::panic::UnwindSafe;

use super::reduction::DEPENDENT;
use super::{Augmented, LeastSquares, Problem};
use crate::control::Context;
use crate::design::{Basis, Columns, Coordinates, Rotation, row_products};
use crate::numeric::factor::{Cholesky, rank_and_form};
use crate::numeric::{Dense, Threads, as_column, kernels};

/// A direct solve keeps eight digits while its pivots keep this share of the largest.
const SOLVABLE: f64 = 1e-8;
/// One on wide data takes a third of the time without the rotation, and keeps twelve with this share.
const UNROTATED_PIVOT: f64 = 1e-4;
/// With less than this share in some direction, least squares has coefficients large enough to cost a
/// Gram matrix more digits than the columns.
const WELL_SPREAD: f64 = 1e-5;
/// A product of two vectors that is under this share of their lengths is rounding.
const ROUNDING: f64 = 1e-14;
/// Least squares is sought on so many columns per row, and so many more. Its cost is their cube.
const WIDEST_PER_ROW: f64 = 1.5;
const WIDEST_BEYOND: f64 = 64.0;

/// Work that is put off until its result is wanted.
pub(crate) type Deferred<T> = Box<dyn FnOnce() -> T + Send + Sync + UnwindSafe>;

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
        if let Some(columns) = self.design.columns().filter(|_| self.spans_rows()) {
            let direct = (!self.design.is_shared).then(|| self.dual_ridge(columns, context));
            return direct.flatten().or_else(|| {
                self.design.may_rotate(context.memory_limit).then_some(())?;
                diagonal_ridge(self.design.rotated(context)?, self.lambda2)
            });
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

    /// Zᵀ(ZZᵀ + λ₂I)⁻¹y, unless that matrix is so near singular that it needs the rotation.
    fn dual_ridge(&self, columns: &dyn Columns, context: Context<'_>) -> Option<Vec<f64>> {
        let (live, threads) = (&self.penalty.live, context.threads);
        let mut matrix = self.row_products(columns, context);
        self.augment_gram(matrix.view_mut());
        let (factor, mut dual) =
            (Cholesky::new(matrix, SOLVABLE, threads), columns.response().to_vec());
        (factor.least_pivot() >= UNROTATED_PIVOT && !context.cancel.is_cancelled()).then_some(())?;
        factor.solve(&mut dual);
        let (mut solution, noise) = (vec![0.0; self.predictors()], ROUNDING * kernels::norm(&dual));
        for (&j, &value) in
            live.iter().zip(columns.correlate(live, as_column(&dual), threads).values())
        {
            solution[j] = if value.abs() > noise * self.design.lengths[j] { value } else { 0.0 };
        }
        Some(solution)
    }
}

impl Problem<'_> {
    /// Whether the columns reach every direction that they could, with room to spare.
    pub fn is_well_spread(&self, context: Context<'_>) -> bool {
        self.row_rank(WELL_SPREAD, context).is_some_and(|rank| rank >= self.rank_bound)
    }

    /// How many rows keep this share beside the others, unless only their moments are known.
    pub fn row_rank(&self, share: f64, context: Context<'_>) -> Option<usize> {
        Some(row_rank(self.row_products(self.design.columns()?, context), share))
    }

    fn row_products(&self, columns: &dyn Columns, context: Context<'_>) -> Dense {
        let live = &self.penalty.live;
        row_products(columns.rows(), live.len(), &|k, out| columns.read(live[k], out), context)
    }

    /// The least-squares fit, to be worked out when wanted. `None` when there are far more columns
    /// than rows and the path has not copied them: that fit is then all but always exact.
    pub fn into_least_squares(self, threads: Threads) -> Option<Deferred<LeastSquares>> {
        if let Some(Coordinates { rotation, columns, response, .. }) =
            self.design.known_coordinates()
        {
            if let &Some(Rotation { unreachable_squares: rss, rank, .. }) = rotation {
                return Some(Box::new(move || LeastSquares { rss, rank }));
            }
            let (columns, response, most) = (columns.clone(), response.clone(), self.rank_bound);
            return Some(Box::new(move || wide_least_squares(&columns, &response, most)));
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

/// How many rows keep this share of the longest one's sum of squares beside the others, given ZZᵀ.
fn row_rank(products: Dense, share: f64) -> usize {
    let n = products.rows();
    let longest = (0..n).map(|i| products.symmetric(i, i)).fold(0.0, f64::max).sqrt();
    rank_and_form(products, &vec![longest; n], &vec![0.0; n], share).0
}

/// The rank is at `most` what the rows allow. A few of the columns nearly always show that it is that.
fn wide_least_squares(columns: &Dense, response: &[f64], most: usize) -> LeastSquares {
    let (n, p, context) = (columns.rows(), columns.cols(), Context::unattended(Threads::One));
    let (few, exact) = (p.min(n + n / 4), LeastSquares { rss: 0.0, rank: most });
    let products =
        row_products(n, few, &|k, out| out.copy_from_slice(columns.column(k * p / few)), context);
    if row_rank(products, SOLVABLE) >= most {
        return exact;
    }
    Basis::of(columns, context).map_or(exact, |(basis, _)| LeastSquares {
        rss: basis.split(response).1,
        rank: basis.rank(),
    })
}

fn diagonal_ridge(coordinates: &Coordinates, lambda2: f64) -> Option<Vec<f64>> {
    let Coordinates { response, columns, .. } = coordinates;
    let spreads = &coordinates.rotation.as_ref()?.spreads;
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
