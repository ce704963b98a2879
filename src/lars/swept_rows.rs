//! The equiangular direction from the n × n matrix M = λ₂I + Z_A·Z_Aᵀ.
//!
//! The swept Gram matrix of any few variables follows from M without the other active ones. The
//! coordinates of the residual ride along in its passenger rows, as if inactive variables.

use super::Job;
use super::row_matrix::{Pivots, RowMatrix, Solver, noise};
use super::row_tableau::RowTableau;
use super::walk::{Equiangular, Member, Segment};
use crate::design::Columns;
use crate::numeric::kernels;

/// A pivot that changes the determinant of M by this factor cancels two digits and more of the
/// tableau, which is then made again.
const LEAP: f64 = 200.0;

pub(super) struct SweptRows<'a> {
    /// M as the walk began, and whether each member was active then.
    matrix: RowMatrix<'a>,
    was_active: Vec<bool>,
    rows: RowTableau<'a>,
    pivots: Pivots,
    /// Whether the inverse has followed the last walk's pivots.
    has_followed: bool,
    has_leapt: bool,
}

impl<'a> SweptRows<'a> {
    /// With no members yet.
    pub fn new(job: &'a Job<'a>, matrix: RowMatrix<'a>) -> Self {
        let rows = RowTableau::new(job, matrix.coordinates);
        Self {
            matrix,
            was_active: Vec::new(),
            rows,
            pivots: Pivots::default(),
            has_followed: false,
            has_leapt: false,
        }
    }

    /// Brings M to the end of the first `segments` of the walk.
    pub fn keep(&mut self, segments: &[Segment]) {
        let count = segments.iter().map(|segment| segment.pivots).sum();
        self.pivots.vectors.truncate_columns(count);
        self.pivots.multiples.truncate_columns(count);
        self.has_followed =
            self.matrix.change(segments.iter().flat_map(Segment::events), Some(&self.pivots));
    }

    /// Starts on new members, and gives them their noise. Returns that per unit of length, and `end`.
    pub fn choose(&mut self, members: &mut [Member]) -> (f64, Vec<f64>) {
        let coordinates = self.rows.coordinates;
        let aim = self.rows.fill(
            &self.matrix.solver(),
            members,
            self.has_followed.then_some(&self.pivots),
        );
        let noise = noise(coordinates, &aim);
        members.iter_mut().for_each(|m| m.noise = noise * coordinates.sketch_lengths[m.variable]);
        self.was_active = members.iter().map(|member| member.sign != 0).collect();
        self.pivots.vectors.reuse(coordinates.rows(), 0);
        self.pivots.multiples.reuse(coordinates.rows(), 0);
        (self.pivots.leap, self.has_leapt) = (0.0, false);
        (noise, self.values(members, &aim, 0.0))
    }

    /// The members' values for a residual at `t`, and then that residual as the passengers'.
    pub fn values(&self, members: &[Member], residual: &[f64], t: f64) -> Vec<f64> {
        let RowTableau { job, coordinates, tableau, .. } = &self.rows;
        let mut values = vec![0.0; tableau.height()];
        for (out, &Member { variable, sign, .. }) in values.iter_mut().zip(members) {
            let correlation = kernels::dot(coordinates.columns.column(variable), residual);
            let bound = f64::from(sign) * job.data.penalty.factor(variable) * t;
            *out = if sign == 0 { correlation } else { (correlation - bound) / job.data.lambda2 };
        }
        values[tableau.width()..][..residual.len()].copy_from_slice(residual);
        values
    }
}

impl Equiangular for SweptRows<'_> {
    fn pivot(&mut self, slot: usize, member: &Member, end: &mut [f64]) -> f64 {
        let RowTableau { job, coordinates, tableau, .. } = &mut self.rows;
        let (entering, lambda2, width) = (member.sign == 0, job.data.lambda2, tableau.width());
        let column = tableau.column(slot);
        let (pivot, passengers) = (column[slot], &column[width..][..coordinates.rows()]);
        // The trace of the smoother is n − λ₂·trace(M⁻¹).
        let change = kernels::dot(passengers, passengers) / pivot;
        let leap = if entering { pivot / lambda2 } else { 1.0 / (pivot * lambda2).abs() };
        self.has_leapt |= leap > LEAP;
        self.pivots.vectors.push_column(passengers);
        let (scale, last) = (1.0 / pivot / lambda2, self.pivots.multiples.cols());
        self.pivots.multiples.push_column(passengers);
        kernels::update(self.pivots.multiples.column_mut(last), |u| u * scale);
        self.pivots.leap = self.pivots.leap.max(leap);
        tableau.pivot(slot, entering, end);
        change
    }

    fn cannot_enter(&mut self, slot: usize, member: &Member, correlation: f64) -> bool {
        let pivot = self.rows.tableau.column(slot)[slot];
        pivot <= 0.0 || correlation <= member.noise * (pivot / member.curvature)
    }

    fn is_stale(&self, _is_last_piece: bool) -> bool {
        self.has_leapt
    }

    fn refresh(&mut self, members: &[Member], end: &mut [f64]) {
        let changed =
            members.iter().zip(&self.was_active).filter(|(m, was)| (m.sign != 0) != **was);
        let factor = self.matrix.factor(changed.map(|(m, _)| (m.variable, m.sign)), f64::EPSILON);
        let aim = self.rows.fill(&Solver::Factor(factor), members, None);
        end.copy_from_slice(&self.values(members, &aim, 0.0));
        self.has_leapt = false;
    }
}
