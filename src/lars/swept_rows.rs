//! The equiangular direction from the n × n matrix M = λ₂I + Z_A·Z_Aᵀ.
//!
//! The swept Gram matrix of any few variables follows from M without the other active ones. The
//! coordinates of the residual ride along in its passenger rows, as if inactive variables.

use super::Job;
use super::row_matrix::{Pivots, RowMatrix, Solver, noise};
use super::tableau::Tableau;
use super::walk::{Equiangular, Member, Segment};
use crate::design::{Columns, Rotation};
use crate::numeric::{Dense, add_gram, add_symmetric_product, kernels, product};

/// A pivot that changes the determinant of M by this factor cancels two digits and more of the
/// tableau, which is then made again.
const LEAP: f64 = 200.0;

pub(super) struct SweptRows<'a> {
    /// M as the walk began, and whether each member was active then.
    matrix: RowMatrix<'a>,
    was_active: Vec<bool>,
    sheet: Sheet<'a>,
    pivots: Pivots,
    has_leapt: bool,
}

/// The tableau, and what fills it.
struct Sheet<'a> {
    job: &'a Job<'a>,
    rotation: &'a Rotation,
    tableau: Tableau,
    z: Dense,
}

impl<'a> SweptRows<'a> {
    /// With no members yet.
    pub fn new(job: &'a Job<'a>, matrix: RowMatrix<'a>) -> Self {
        let (rotation, tableau) = (matrix.rotation, Tableau::new(job.context.threads));
        let sheet = Sheet { job, rotation, tableau, z: Dense::default() };
        Self { matrix, was_active: Vec::new(), sheet, pivots: Pivots::default(), has_leapt: false }
    }

    /// Brings M to the end of the first `segments` of the walk.
    pub fn keep(&mut self, segments: &[Segment]) {
        let count = segments.iter().map(|segment| segment.pivots).sum();
        self.pivots.vectors.truncate_columns(count);
        self.matrix.change(segments.iter().flat_map(Segment::events), Some(&self.pivots));
    }

    /// Starts on new members, and gives them their noise. Returns that per unit of length, and `end`.
    pub fn choose(&mut self, members: &mut [Member]) -> (f64, Vec<f64>) {
        let rotation = self.sheet.rotation;
        let aim = self.sheet.fill(&self.matrix.solver(), members);
        let noise = noise(rotation, &aim);
        members.iter_mut().for_each(|m| m.noise = noise * rotation.sketch_lengths[m.variable]);
        self.was_active = members.iter().map(|member| member.sign != 0).collect();
        self.pivots.vectors.reuse(rotation.rows(), 0);
        self.pivots.scales.clear();
        (self.pivots.leap, self.has_leapt) = (0.0, false);
        (noise, self.values(members, &aim, 0.0))
    }

    /// The members' values for a residual at `t`, and then that residual as the passengers'.
    pub fn values(&self, members: &[Member], residual: &[f64], t: f64) -> Vec<f64> {
        let Sheet { job, rotation, tableau, .. } = &self.sheet;
        let mut values = vec![0.0; tableau.height()];
        for (out, &Member { variable, sign, .. }) in values.iter_mut().zip(members) {
            let correlation = kernels::dot(rotation.columns.column(variable), residual);
            let bound = f64::from(sign) * job.data.penalty.factor(variable) * t;
            *out = if sign == 0 { correlation } else { (correlation - bound) / job.data.lambda2 };
        }
        values[tableau.width()..][..residual.len()].copy_from_slice(residual);
        values
    }
}

impl Sheet<'_> {
    /// With K = ZᵀM⁻¹Z, the swept Gram matrix is λ₂(I + K) among inactive variables, (K − I)/λ₂
    /// among active ones, and K between the two. Returns the residual at t = 0.
    fn fill(&mut self, solver: &Solver<'_>, members: &[Member]) -> Vec<f64> {
        let (lambda2, threads) = (self.job.data.lambda2, self.job.context.threads);
        let (root, n, count, z) =
            (lambda2.sqrt(), self.rotation.rows(), members.len(), &mut self.z);
        z.reuse(n, count);
        for (out, member) in z.columns_mut().zip(members) {
            let scale = if member.sign == 0 { root } else { 1.0 / root };
            kernels::combine(out, self.rotation.columns.column(member.variable), |_, z| z * scale);
        }
        let matrix = self.tableau.reset(count, n);
        let first = matrix.cols();
        let (square, below) = matrix.view_mut().split_at_row_mut(first);
        let (square, mut solved) =
            (square.submatrix_mut(0, 0, count, count), below.submatrix_mut(0, 0, n, count));
        match solver {
            Solver::Inverse(inverse) => {
                product(solved.as_mut(), inverse.view(), z.view(), threads);
                add_symmetric_product(square, 1.0, z.view().transpose(), solved.as_ref(), threads);
            }
            Solver::Factor(factor) => {
                factor.solve_first_half(z.view_mut(), threads);
                add_gram(square, z.view(), threads);
                factor.solve_second_half(z.view_mut(), threads);
                solved.copy_from(z.view());
            }
        }
        for (slot, (column, member)) in matrix.columns_mut().zip(members).enumerate() {
            column[slot] += if member.sign == 0 { lambda2 } else { -1.0 / lambda2 };
            kernels::update(&mut column[first..], |solved| solved * root);
        }
        solver.aim(&self.rotation.response, lambda2)
    }
}

impl Equiangular for SweptRows<'_> {
    fn pivot(&mut self, slot: usize, member: &Member, end: &mut [f64]) -> f64 {
        let Sheet { job, rotation, tableau, .. } = &mut self.sheet;
        let (entering, lambda2, width) = (member.sign == 0, job.data.lambda2, tableau.width());
        let column = tableau.column(slot);
        let (pivot, passengers) = (column[slot], &column[width..][..rotation.rows()]);
        // The trace of the smoother is n − λ₂·trace(M⁻¹).
        let change = kernels::dot(passengers, passengers) / pivot;
        let leap = if entering { pivot / lambda2 } else { 1.0 / (pivot * lambda2).abs() };
        self.has_leapt |= leap > LEAP;
        self.pivots.vectors.push_column(passengers);
        self.pivots.scales.push(1.0 / pivot / lambda2);
        self.pivots.leap = self.pivots.leap.max(leap);
        tableau.pivot(slot, entering, end);
        change
    }

    fn cannot_enter(&mut self, slot: usize, member: &Member, correlation: f64) -> bool {
        let pivot = self.sheet.tableau.column(slot)[slot];
        pivot <= 0.0 || correlation <= member.noise * (pivot / member.curvature)
    }

    fn is_stale(&self, _is_last_piece: bool) -> bool {
        self.has_leapt
    }

    fn refresh(&mut self, members: &[Member], end: &mut [f64]) {
        let changed =
            members.iter().zip(&self.was_active).filter(|(m, was)| (m.sign != 0) != **was);
        let factor = self.matrix.factor(changed.map(|(m, _)| (m.variable, m.sign)), f64::EPSILON);
        let aim = self.sheet.fill(&Solver::Factor(factor), members);
        end.copy_from_slice(&self.values(members, &aim, 0.0));
        self.has_leapt = false;
    }
}
