//! The n × n matrix M = λ₂I + Z_A·Z_Aᵀ of the active columns, as they come and go.
//!
//! While M is well conditioned its inverse is kept, and follows the walk's own pivots at the speed of
//! a matrix product. Otherwise M is factored afresh for each block, which is slower and forgets all
//! earlier rounding.

use super::Job;
use super::walk::NOISE;
use crate::design::{Columns, Rotation};
use crate::numeric::factor::Cholesky;
use crate::numeric::{Dense, Threads, add_outer, add_symmetric_product, kernels};

/// The inverse is kept while no Mᵢᵢ·M⁻¹ᵢᵢ is above this, nor any pivot's change of the determinant.
/// Each is about the factor by which an update magnifies its rounding.
const MOST_INFLATION: f64 = 16.0;
/// Enough columns for a product to run at full speed.
const CHUNK_COLUMNS: usize = 256;

pub(super) struct RowMatrix<'a> {
    pub rotation: &'a Rotation,
    pub threads: Threads,
    /// The lower triangle of M, but for the `pending` variables that have entered and left.
    lower: Dense,
    pending: [Vec<usize>; 2],
    diagonal: Vec<f64>,
    inverse: Option<Dense>,
    /// The least pivot of the factor at which an inverse is worth trying.
    promising: f64,
}

pub(super) enum Solver<'a> {
    Inverse(&'a Dense),
    Factor(Cholesky),
}

/// The terms that a walk's pivots take from M⁻¹.
#[derive(Default)]
pub(super) struct Pivots {
    /// Each term is a vector's outer product times a scale.
    pub vectors: Dense,
    pub scales: Vec<f64>,
    /// The largest factor by which one changed the determinant of M.
    pub leap: f64,
}

impl<'a> RowMatrix<'a> {
    /// With no active column.
    pub fn new(job: &Job<'_>, rotation: &'a Rotation) -> Self {
        let n = rotation.rows();
        let (mut lower, diagonal) = (Dense::zeros(n, n), vec![job.data.lambda2; n]);
        job.data.augment_gram(lower.view_mut());
        let (threads, pending, promising) =
            (job.context.threads, Default::default(), 1.0 / MOST_INFLATION);
        Self { rotation, threads, lower, pending, diagonal, inverse: None, promising }
    }

    /// Follows some variables to their new signs. The inverse is lost without the `pivots` that did it.
    pub fn change(&mut self, events: impl Iterator<Item = (usize, i8)>, pivots: Option<&Pivots>) {
        for (j, sign) in events {
            self.pending[usize::from(sign == 0)].push(j);
            let direction = if sign == 0 { -1.0 } else { 1.0 };
            kernels::combine(&mut self.diagonal, self.rotation.columns.column(j), |sum, z| {
                sum + direction * z * z
            });
        }
        let updated =
            self.inverse.take().zip(pivots.filter(|pivots| pivots.leap <= MOST_INFLATION));
        let updated = updated.map(|(mut inverse, Pivots { vectors, scales, .. })| {
            let mut scaled = vectors.clone();
            scaled.columns_mut().zip(scales).for_each(|(u, &by)| kernels::update(u, |u| u * by));
            add_symmetric_product(
                inverse.view_mut(),
                -1.0,
                vectors.view(),
                scaled.view().transpose(),
                self.threads,
            );
            inverse.mirror_lower();
            inverse
        });
        self.inverse = updated.filter(|inverse| self.inflation(inverse) <= MOST_INFLATION);
    }

    fn inflation(&self, inverse: &Dense) -> f64 {
        inverse
            .columns()
            .zip(&self.diagonal)
            .zip(0..)
            .map(|((column, own), i)| column[i] * own)
            .fold(0.0, f64::max)
    }

    /// The factor of M after some further `events`, which are not kept.
    pub fn factor(
        &mut self,
        events: impl Iterator<Item = (usize, i8)>,
        tolerance: f64,
    ) -> Cholesky {
        add_changes(
            &mut self.lower,
            &std::mem::take(&mut self.pending),
            self.rotation,
            self.threads,
        );
        let (mut lower, mut changed) = (self.lower.clone(), [Vec::new(), Vec::new()]);
        events.for_each(|(j, sign)| changed[usize::from(sign == 0)].push(j));
        add_changes(&mut lower, &changed, self.rotation, self.threads);
        Cholesky::new(lower, tolerance, self.threads)
    }

    pub fn solver(&mut self) -> Solver<'_> {
        if self.inverse.is_none() {
            let factor = self.factor(std::iter::empty(), f64::EPSILON);
            if factor.least_pivot() < self.promising {
                return Solver::Factor(factor);
            }
            let inverse = factor.inverse(self.threads);
            let excess = self.inflation(&inverse) / MOST_INFLATION;
            if excess > 1.0 {
                self.promising = factor.least_pivot() * excess.min(2.0);
                return Solver::Factor(factor);
            }
            self.inverse = Some(inverse);
        }
        Solver::Inverse(self.inverse.get_or_insert_default())
    }
}

impl Solver<'_> {
    /// The residual at t = 0, which is λ₂M⁻¹y.
    pub fn aim(&self, response: &[f64], lambda2: f64) -> Vec<f64> {
        match self {
            Self::Inverse(inverse) => {
                inverse.columns().map(|row| lambda2 * kernels::dot(row, response)).collect()
            }
            Self::Factor(factor) => {
                let mut aim: Vec<f64> = response.iter().map(|y| lambda2 * y).collect();
                factor.solve(&mut aim);
                aim
            }
        }
    }
}

fn add_changes(
    lower: &mut Dense,
    changed: &[Vec<usize>; 2],
    rotation: &Rotation,
    threads: Threads,
) {
    let mut z = Dense::default();
    for (variables, direction) in changed.iter().zip([1.0, -1.0]) {
        for variables in variables.chunks(CHUNK_COLUMNS) {
            rotation.gather(variables, &mut z, Threads::One);
            add_outer(lower.view_mut(), direction, z.view(), threads);
        }
    }
}

/// The rounding in a correlation with this residual, per unit of a column's length in the sketch.
/// The rotation has added as much again as the product has.
pub(super) fn noise(rotation: &Rotation, residual: &[f64]) -> f64 {
    let mut whitened = residual.to_vec();
    kernels::combine(&mut whitened, &rotation.spreads, |r, spread| r * spread);
    2.0 * NOISE * kernels::norm(&whitened)
}
