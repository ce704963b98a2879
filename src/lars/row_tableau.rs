//! Filling a tableau from M. With K = ZᵀM⁻¹Z, the swept Gram matrix is λ₂(I + K) among inactive
//! variables, (K − I)/λ₂ among active ones, and K between the two.

use super::Job;
use super::row_matrix::{Inverse, Pivots, Solver};
use super::tableau::Tableau;
use super::walk::Member;
use crate::design::{Columns, Coordinates};
use crate::numeric::{Dense, add_gram, add_symmetric_product, kernels};

/// A member that stays follows the pivots, and is not solved for again, if there are so many rows
/// per pivot. At two the costs are equal.
const ROWS_PER_PIVOT: usize = 4;
/// The members lie anywhere in memory. Once so much of one has been read, the processor fetches the rest.
const FETCHED_ROWS: usize = 256;

pub(super) struct RowTableau<'a> {
    pub job: &'a Job<'a>,
    pub coordinates: &'a Coordinates,
    pub tableau: Tableau,
    /// Some columns and last the response, M⁻¹ times those, and each variable's place among them.
    z: Dense,
    solved: Dense,
    places: Vec<(usize, usize)>,
    spare: Dense,
}

impl<'a> RowTableau<'a> {
    pub fn new(job: &'a Job<'a>, coordinates: &'a Coordinates) -> Self {
        let (z, solved, places, spare) = Default::default();
        Self {
            job,
            coordinates,
            tableau: Tableau::new(job.context.threads),
            z,
            solved,
            places,
            spare,
        }
    }

    /// Returns the residual at t = 0, which is λ₂M⁻¹y. The members are in the order of their
    /// variables. `pivots` are those by which an inverse has changed since the last time.
    pub fn fill(
        &mut self,
        solver: &Solver<'_>,
        members: &[Member],
        pivots: Option<&Pivots>,
    ) -> Vec<f64> {
        let (lambda2, threads) = (self.job.data.lambda2, self.job.context.threads);
        let (n, count, root) = (self.coordinates.rows(), members.len(), lambda2.sqrt());
        let scale = |member: &Member| if member.sign == 0 { root } else { 1.0 / root };
        members.iter().for_each(|member| {
            kernels::prefetch_all(
                &self.coordinates.columns.column(member.variable)[..n.min(FETCHED_ROWS)],
            )
        });
        if let Solver::Inverse(inverse) = solver {
            self.solve(
                inverse,
                members,
                pivots.filter(|own| ROWS_PER_PIVOT * own.vectors.cols() <= n),
            );
        }
        let z = &mut self.spare;
        z.reuse(n, count + 1);
        for (out, member) in z.columns_mut().zip(members) {
            let scale = scale(member);
            kernels::combine(out, self.coordinates.columns.column(member.variable), |_, z| {
                z * scale
            });
        }
        let matrix = self.tableau.reset(count, n);
        let first = matrix.cols();
        let aim = match solver {
            Solver::Inverse(_) => {
                for ((column, member), &(_, place)) in
                    matrix.columns_mut().zip(members).zip(&self.places)
                {
                    let scale = root * scale(member);
                    kernels::combine(
                        &mut column[first..][..n],
                        self.solved.column(place),
                        |_, u| u * scale,
                    );
                }
                let (square, below) =
                    matrix.view_mut().subcols_mut(0, count).split_at_row_mut(first);
                let (z, below) =
                    (z.view().subcols(0, count).transpose(), below.as_ref().subrows(0, n));
                add_symmetric_product(square.subrows_mut(0, count), 1.0 / root, z, below, threads);
                self.solved.column(count)
            }
            Solver::Factor(factor) => {
                z.column_mut(count).copy_from_slice(&self.coordinates.response);
                factor.solve_first_half(z.view_mut(), threads);
                add_gram(matrix.corner_mut(count), z.view().subcols(0, count), threads);
                factor.solve_second_half(z.view_mut(), threads);
                for (column, solved) in matrix.columns_mut().zip(z.columns()).take(count) {
                    kernels::combine(&mut column[first..][..n], solved, |_, u| u * root);
                }
                z.column(count)
            }
        };
        for (slot, (column, member)) in matrix.columns_mut().zip(members).enumerate() {
            column[slot] += if member.sign == 0 { lambda2 } else { -1.0 / lambda2 };
        }
        aim.iter().map(|value| lambda2 * value).collect()
    }

    fn solve(&mut self, inverse: &Inverse, members: &[Member], pivots: Option<&Pivots>) {
        let (n, count, threads) =
            (self.coordinates.rows(), members.len(), self.job.context.threads);
        let old_place = |member: &Member| {
            let index =
                pivots.and(self.places.binary_search_by_key(&member.variable, |own| own.0).ok())?;
            Some(self.places[index].1)
        };
        let old: Vec<Option<usize>> = members.iter().map(old_place).collect();
        let kept = old.iter().flatten().count();
        let mut next = [0, kept];
        std::mem::swap(&mut self.solved, &mut self.spare);
        [&mut self.z, &mut self.solved].into_iter().for_each(|own| own.reuse(n, count + 1));
        self.places.clear();
        for (member, old) in members.iter().zip(old) {
            let place = &mut next[usize::from(old.is_none())];
            self.coordinates.read(member.variable, self.z.column_mut(*place));
            old.into_iter().for_each(|old| {
                self.solved.column_mut(*place).copy_from_slice(self.spare.column(old))
            });
            self.places.push((member.variable, *place));
            *place += 1;
        }
        self.z.column_mut(count).copy_from_slice(&self.coordinates.response);
        let ((z_kept, z_new), (stays, new)) =
            (self.z.view().split_at_col(kept), self.solved.view_mut().split_at_col_mut(kept));
        inverse.times(new, z_new, threads);
        if let Some(pivots) = pivots {
            pivots.follow(stays, z_kept, threads);
        }
    }
}
