//! The n × n matrix M = λ₂I + Z_A·Z_Aᵀ of the active columns, as they come and go.
//!
//! While M is well conditioned its inverse is kept, and follows the walk's own pivots at the speed of
//! a matrix product. Otherwise M is factored afresh for each block, which is slower and forgets all
//! earlier rounding.

use faer::{MatMut, MatRef};

use super::Job;
use super::walk::NOISE;
use crate::design::{Columns, Coordinates};
use crate::numeric::factor::Cholesky;
use crate::numeric::{
    Dense, Threads, add_gram, add_outer, add_product, add_symmetric_product, add_symmetric_times,
    as_column, as_column_mut, kernels, product,
};

/// The inverse is kept while no Mᵢᵢ·M⁻¹ᵢᵢ is above this, nor any pivot's change of the determinant.
/// Each is about the factor by which an update magnifies its rounding.
const MOST_INFLATION: f64 = 16.0;
/// Enough columns for a product to run at full speed.
const CHUNK_COLUMNS: usize = 384;
/// A smaller inverse stays in cache, where copying its triangle costs less than working around the gap.
const LEAST_UNMIRRORED: usize = 400;

pub(super) struct RowMatrix<'a> {
    pub coordinates: &'a Coordinates,
    pub threads: Threads,
    lambda2: f64,
    /// The lower triangle of M, once it has been needed, but for the `pending` variables that have
    /// entered and left.
    lower: Option<Dense>,
    pending: [Vec<usize>; 2],
    diagonal: Vec<f64>,
    inverse: Option<Inverse>,
    /// The least pivot of the factor at which an inverse is worth trying.
    promising: f64,
}

/// The lower triangle of M⁻¹, and if that is small the upper too.
pub(super) struct Inverse(Dense);

pub(super) enum Solver<'a> {
    Inverse(&'a Inverse),
    Factor(Cholesky),
}

/// The terms that a walk's pivots take from M⁻¹.
#[derive(Default)]
pub(super) struct Pivots {
    /// Each term is the outer product of a vector and a multiple of it.
    pub vectors: Dense,
    pub multiples: Dense,
    /// The largest factor by which one changed the determinant of M.
    pub leap: f64,
}

impl Pivots {
    /// Turns M⁻¹Z from before the pivots into that after them.
    pub fn follow(&self, mut solved: MatMut<'_, f64>, z: MatRef<'_, f64>, threads: Threads) {
        let mut products = Dense::zeros(self.vectors.cols(), z.ncols());
        product(products.view_mut(), self.multiples.view().transpose(), z, threads);
        add_product(solved.as_mut(), -1.0, self.vectors.view(), products.view(), threads);
    }
}

impl Inverse {
    fn new(mut lower: Dense) -> Self {
        if lower.rows() < LEAST_UNMIRRORED {
            lower.mirror_lower();
        }
        Self(lower)
    }

    /// `out = M⁻¹ · right`.
    pub fn times(&self, mut out: MatMut<'_, f64>, right: MatRef<'_, f64>, threads: Threads) {
        if self.0.rows() < LEAST_UNMIRRORED {
            return product(out, self.0.view(), right, threads);
        }
        out.fill(0.0);
        add_symmetric_times(out, 1.0, self.0.view(), right, threads);
    }
}

impl<'a> RowMatrix<'a> {
    /// With no active column.
    pub fn new(job: &Job<'_>, coordinates: &'a Coordinates) -> Self {
        let (lambda2, threads) = (job.data.lambda2, job.context.threads);
        let (diagonal, (lower, pending, inverse)) =
            (vec![lambda2; coordinates.rows()], Default::default());
        Self {
            coordinates,
            threads,
            lambda2,
            lower,
            pending,
            diagonal,
            inverse,
            promising: 1.0 / MOST_INFLATION,
        }
    }

    /// Follows some variables to their new signs, and tells whether the inverse has followed too. That
    /// takes the `pivots` that did it.
    pub fn change(
        &mut self,
        events: impl Iterator<Item = (usize, i8)>,
        pivots: Option<&Pivots>,
    ) -> bool {
        for (j, sign) in events {
            self.pending[usize::from(sign == 0)].push(j);
            let direction = if sign == 0 { -1.0 } else { 1.0 };
            kernels::combine(&mut self.diagonal, self.coordinates.columns.column(j), |sum, z| {
                sum + direction * z * z
            });
        }
        let pivots = pivots.filter(|pivots| pivots.leap <= MOST_INFLATION);
        let Some((Inverse(mut lower), pivots)) = self.inverse.take().zip(pivots) else {
            return false;
        };
        let (vectors, multiples) = (pivots.vectors.view(), pivots.multiples.view());
        add_symmetric_product(lower.view_mut(), -1.0, vectors, multiples.transpose(), self.threads);
        self.adopt(lower) <= 1.0
    }

    /// Keeps this as the inverse, unless its inflation is over the limit. Returns the one over the other.
    fn adopt(&mut self, lower: Dense) -> f64 {
        let inflations =
            lower.columns().zip(&self.diagonal).zip(0..).map(|((column, own), i)| column[i] * own);
        let excess = inflations.fold(0.0, f64::max) / MOST_INFLATION;
        self.inverse = (excess <= 1.0).then(|| Inverse::new(lower));
        excess
    }

    /// The factor of M after some further `events`, which are not kept.
    pub fn factor(
        &mut self,
        events: impl Iterator<Item = (usize, i8)>,
        tolerance: f64,
    ) -> Cholesky {
        let mut lower =
            self.lower.take().unwrap_or_else(|| Dense::diagonal(self.diagonal.len(), self.lambda2));
        self.add_changes(&mut lower, &self.pending);
        (self.lower, self.pending) = (Some(lower.clone()), Default::default());
        let mut changed = [Vec::new(), Vec::new()];
        events.for_each(|(j, sign)| changed[usize::from(sign == 0)].push(j));
        self.add_changes(&mut lower, &changed);
        Cholesky::new(lower, tolerance, self.threads)
    }

    fn add_changes(&self, lower: &mut Dense, changed: &[Vec<usize>; 2]) {
        let mut z = Dense::default();
        for (variables, direction) in changed.iter().zip([1.0, -1.0]) {
            for variables in variables.chunks(CHUNK_COLUMNS) {
                self.coordinates.gather(variables, &mut z, self.threads);
                add_outer(lower.view_mut(), direction, z.view(), self.threads);
            }
        }
    }

    /// The first solve. With few and unrotated columns it goes by their Gram matrix G and not by M, and leaves the
    /// inverse (I − Z_A·G⁻¹·Z_Aᵀ)/λ₂. Returns whether it did.
    pub fn solve_if_few(&mut self, right: &mut [f64]) -> bool {
        let (n, [active, left], threads) = (right.len(), &self.pending, self.threads);
        if self.coordinates.rotation.is_some()
            || self.lower.is_some()
            || !left.is_empty()
            || 2 * active.len() >= n
        {
            return false;
        }
        let (mut z, mut gram) = (Dense::default(), Dense::diagonal(active.len(), self.lambda2));
        self.coordinates.gather(active, &mut z, threads);
        add_gram(gram.view_mut(), z.view(), threads);
        let (mut half, mut lower) = (z.clone(), Dense::diagonal(n, 1.0 / self.lambda2));
        Cholesky::new(gram, f64::EPSILON, threads)
            .solve_first_half(half.view_mut().transpose_mut(), threads);
        add_outer(lower.view_mut(), -1.0 / self.lambda2, half.view(), threads);
        self.adopt(lower);
        let Some(Inverse(inverse)) = &self.inverse else { return false };
        // The solution is a small difference, so it is refined once.
        let (mut solution, mut products) = (vec![0.0; n], vec![0.0; z.cols()]);
        inverse.add_symmetric_times(1.0, right, &mut solution);
        product(
            as_column_mut(&mut products),
            z.view().transpose(),
            as_column(&solution),
            Threads::One,
        );
        add_product(as_column_mut(right), -1.0, z.view(), as_column(&products), Threads::One);
        kernels::add_scaled(right, -self.lambda2, &solution);
        inverse.add_symmetric_times(1.0, right, &mut solution);
        right.copy_from_slice(&solution);
        true
    }

    pub fn solver(&mut self) -> Solver<'_> {
        let factor = self.inverse.is_none().then(|| self.factor(std::iter::empty(), f64::EPSILON));
        if let Some(factor) =
            factor.as_ref().filter(|factor| factor.least_pivot() >= self.promising)
        {
            let excess = self.adopt(factor.inverse(self.threads));
            if excess > 1.0 {
                self.promising = factor.least_pivot() * excess.min(2.0);
            }
        }
        match (&self.inverse, factor) {
            (Some(inverse), _) => Solver::Inverse(inverse),
            (None, factor) => Solver::Factor(factor.expect("there is one or the other")),
        }
    }
}

/// The rounding in a correlation with this residual, per unit of a column's length in the sketch.
/// A rotation has added as much again as the product has.
pub(super) fn noise(coordinates: &Coordinates, residual: &[f64]) -> f64 {
    let mut whitened = residual.to_vec();
    coordinates.whiten(&mut whitened);
    2.0 * NOISE * kernels::norm(&whitened)
}
