//! The equiangular direction from the n × n matrix M = λ₂I + Z_A·Z_Aᵀ.
//!
//! The swept Gram matrix of any few variables follows from M without the other active ones. The
//! coordinates of the residual ride along in its passenger rows, as if inactive variables.

use super::Job;
use super::tableau::Tableau;
use super::walk::{Equiangular, Member, NOISE};
use crate::design::{Columns, Rotation};
use crate::numeric::factor::Cholesky;
use crate::numeric::{Dense, Threads, add_gram, add_outer, kernels};

/// A pivot that changes the determinant of M by this factor cancels two digits and more of the
/// tableau, which is then made again.
const LEAP: f64 = 200.0;

/// The lower triangle of M.
#[derive(Clone)]
pub(super) struct RowMatrix<'a> {
    pub rotation: &'a Rotation,
    lambda2: f64,
    lower: Dense,
    threads: Threads,
}

impl<'a> RowMatrix<'a> {
    pub fn new(
        job: &Job<'_>,
        rotation: &'a Rotation,
        active: impl Iterator<Item = (usize, i8)>,
    ) -> Self {
        let mut lower = Dense::zeros(rotation.rows(), rotation.rows());
        job.data.augment_gram(lower.view_mut());
        let mut matrix =
            Self { rotation, lambda2: job.data.lambda2, lower, threads: job.context.threads };
        matrix.change(active);
        matrix
    }

    /// Follows some variables to their new signs.
    pub fn change(&mut self, events: impl Iterator<Item = (usize, i8)>) {
        let (mut z, mut changed) = (Dense::default(), [Vec::new(), Vec::new()]);
        events.for_each(|(j, sign)| changed[usize::from(sign == 0)].push(j));
        for (variables, direction) in changed.iter().zip([1.0, -1.0]) {
            self.rotation.gather(variables, &mut z, Threads::One);
            add_outer(self.lower.view_mut(), direction, z.view(), self.threads);
        }
    }

    pub fn into_factor(self, tolerance: f64) -> Cholesky {
        Cholesky::new(self.lower, tolerance, self.threads)
    }

    /// The factor of M, and the residual at t = 0, which is λ₂M⁻¹y.
    pub fn solve(self) -> (Cholesky, Vec<f64>) {
        let mut aim: Vec<f64> = self.rotation.response.iter().map(|y| self.lambda2 * y).collect();
        let factor = self.into_factor(f64::EPSILON);
        factor.solve(&mut aim);
        (factor, aim)
    }

    /// The rounding in a correlation with this residual, per unit of a column's length in the
    /// sketch. The rotation has added as much again as the product has.
    pub fn noise(&self, residual: &[f64]) -> f64 {
        let spreads = &self.rotation.spreads;
        let whitened: Vec<f64> =
            residual.iter().zip(spreads).map(|(r, spread)| r * spread).collect();
        2.0 * NOISE * kernels::norm(&whitened)
    }
}

pub(super) struct SweptRows<'a> {
    job: &'a Job<'a>,
    /// M as the walk began, and whether each member was active then.
    matrix: RowMatrix<'a>,
    was_active: Vec<bool>,
    tableau: Tableau,
    has_leapt: bool,
}

impl<'a> SweptRows<'a> {
    /// `factor` is that of `matrix`.
    pub fn new(
        job: &'a Job<'a>,
        (matrix, tableau): (RowMatrix<'a>, Tableau),
        factor: &Cholesky,
        members: &[Member],
    ) -> Self {
        let was_active = members.iter().map(|member| member.sign != 0).collect();
        let mut swept = Self { job, matrix, was_active, tableau, has_leapt: false };
        swept.fill(factor, members);
        swept
    }

    pub fn into_parts(self) -> (RowMatrix<'a>, Tableau) {
        (self.matrix, self.tableau)
    }

    /// The members' values for a residual at `t`, and then that residual as the passengers'.
    pub fn values(&self, members: &[Member], residual: &[f64], t: f64) -> Vec<f64> {
        let (data, mut values) = (self.job.data, vec![0.0; self.tableau.height()]);
        for (out, &Member { variable, sign, .. }) in values.iter_mut().zip(members) {
            let correlation = kernels::dot(self.matrix.rotation.columns.column(variable), residual);
            let bound = f64::from(sign) * data.penalty.factor(variable) * t;
            *out = if sign == 0 { correlation } else { (correlation - bound) / data.lambda2 };
        }
        values[self.tableau.width()..][..residual.len()].copy_from_slice(residual);
        values
    }

    /// With K = ZᵀM⁻¹Z, the swept Gram matrix is λ₂(I + K) among inactive variables, (K − I)/λ₂
    /// among active ones, and K between the two.
    fn fill(&mut self, factor: &Cholesky, members: &[Member]) {
        let RowMatrix { rotation, lambda2, threads, .. } = self.matrix;
        let (root, mut z) = (lambda2.sqrt(), Dense::zeros(rotation.rows(), members.len()));
        for (out, member) in z.columns_mut().zip(members) {
            let scale = if member.sign == 0 { root } else { 1.0 / root };
            kernels::add_scaled(out, scale, rotation.columns.column(member.variable));
        }
        let matrix = self.tableau.reset(members.len(), rotation.rows());
        let first = matrix.cols();
        factor.solve_first_half(z.view_mut(), threads);
        add_gram(matrix.corner_mut(members.len()), z.view(), threads);
        factor.solve_second_half(z.view_mut(), threads);
        for (slot, (column, solved)) in matrix.columns_mut().zip(z.columns()).enumerate() {
            column[slot] += if members[slot].sign == 0 { lambda2 } else { -1.0 / lambda2 };
            kernels::add_scaled(&mut column[first..first + solved.len()], root, solved);
        }
        self.has_leapt = false;
    }
}

impl Equiangular for SweptRows<'_> {
    fn pivot(&mut self, slot: usize, member: &Member, end: &mut [f64]) -> f64 {
        let (entering, lambda2, width) =
            (member.sign == 0, self.matrix.lambda2, self.tableau.width());
        let column = self.tableau.column(slot);
        let pivot = column[slot];
        // The trace of the smoother is n − λ₂·trace(M⁻¹).
        let change = kernels::dot(&column[width..], &column[width..]) / pivot;
        self.has_leapt |=
            if entering { pivot / lambda2 } else { 1.0 / (pivot * lambda2).abs() } > LEAP;
        self.tableau.pivot(slot, entering, end);
        change
    }

    fn cannot_enter(&mut self, slot: usize, member: &Member, correlation: f64) -> bool {
        let pivot = self.tableau.column(slot)[slot];
        pivot <= 0.0 || correlation <= member.noise * (pivot / member.curvature)
    }

    fn is_stale(&self, _is_last_piece: bool) -> bool {
        self.has_leapt
    }

    fn refresh(&mut self, members: &[Member], end: &mut [f64]) {
        let changed =
            members.iter().zip(&self.was_active).filter(|(m, was)| (m.sign != 0) != **was);
        let mut matrix = self.matrix.clone();
        matrix.change(changed.map(|(member, _)| (member.variable, member.sign)));
        let (factor, aim) = matrix.solve();
        self.fill(&factor, members);
        end.copy_from_slice(&self.values(members, &aim, 0.0));
    }
}
