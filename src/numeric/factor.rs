//! Factorisations of symmetric matrices, on faer.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{self as llt, LltRegularization};
use faer::linalg::cholesky::llt::inverse::{inverse as llt_inverse, inverse_scratch};
use faer::linalg::cholesky::llt_pivoting::factor as pivoted;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{ColMut, MatMut, Par};

use super::{Dense, Threads, add_outer, as_column_mut, kernels};

/// Standing in for a pivot, this takes its column out of everything that follows.
const SKIPPED_PIVOT: f64 = 1e200;
/// faer factors up to this size in one piece.
const LEAF: usize = 64;

/// A Cholesky factor that passes over columns which depend on earlier ones.
pub(crate) struct Cholesky {
    lower: Dense,
    /// The matrix is factored with a unit diagonal, so that `tolerance` is relative.
    inverse_lengths: Vec<f64>,
}

impl Cholesky {
    /// Factors a lower triangle. A column is dependent when less than `tolerance` of its
    /// diagonal entry is left.
    pub fn new(mut lower: Dense, tolerance: f64, threads: Threads) -> Self {
        let inverse_lengths = inverses((0..lower.rows()).map(|j| lower.column(j)[j].sqrt()));
        lower.scale_symmetric(&inverse_lengths);
        factor_in_place(lower.view_mut(), tolerance, threads);
        Self { lower, inverse_lengths }
    }

    pub fn is_dependent(&self, j: usize) -> bool {
        self.lower.column(j)[j].powi(2) > 0.5 * SKIPPED_PIVOT
    }

    pub fn rank(&self) -> usize {
        (0..self.lower.rows()).filter(|&j| !self.is_dependent(j)).count()
    }

    /// The least share of a diagonal entry that the earlier columns leave; 0 if one is dependent.
    pub fn least_pivot(&self) -> f64 {
        let pivot = |j| if self.is_dependent(j) { 0.0 } else { self.lower.column(j)[j].powi(2) };
        (0..self.lower.rows()).map(pivot).fold(1.0, f64::min)
    }

    /// The lower triangle of the matrix's inverse.
    pub fn inverse(&self, threads: Threads) -> Dense {
        let size = self.lower.rows();
        let (mut inverse, par) = (Dense::zeros(size, size), self.worthwhile(threads, size));
        let mut scratch = MemBuffer::new(inverse_scratch::<f64>(size, par));
        llt_inverse(inverse.view_mut(), self.lower.view(), par, MemStack::new(&mut scratch));
        inverse.scale_symmetric(&self.inverse_lengths);
        inverse
    }

    /// Multiplies `right` by the inverse of the factor. The Gram matrix of the result is
    /// `rightᵀ · matrix⁻¹ · right`.
    pub fn solve_first_half(&self, mut right: MatMut<'_, f64>, threads: Threads) {
        self.undo_lengths(right.as_mut());
        let par = self.worthwhile(threads, right.ncols());
        solve_lower_triangular_in_place(self.lower.view(), right, par);
    }

    /// Completes [`Self::solve_first_half`] to a multiplication by the matrix's inverse.
    pub fn solve_second_half(&self, mut right: MatMut<'_, f64>, threads: Threads) {
        let par = self.worthwhile(threads, right.ncols());
        solve_upper_triangular_in_place(self.lower.view().transpose(), right.as_mut(), par);
        self.undo_lengths(right);
    }

    /// Both halves, for one vector. faer's set-up would outweigh the work when the matrix is tiny.
    pub fn solve(&self, right: &mut [f64]) {
        self.undo_lengths(as_column_mut(right));
        for (j, column) in self.lower.columns().enumerate() {
            right[j] /= column[j];
            let solved = right[j];
            kernels::add_scaled(&mut right[j + 1..], -solved, &column[j + 1..]);
        }
        for (j, column) in self.lower.columns().enumerate().rev() {
            right[j] = (right[j] - kernels::dot(&column[j + 1..], &right[j + 1..])) / column[j];
        }
        self.undo_lengths(as_column_mut(right));
    }

    fn worthwhile(&self, threads: Threads, columns: usize) -> Par {
        threads.for_product(self.lower.rows().pow(2) * columns / 2).par()
    }

    fn undo_lengths(&self, right: MatMut<'_, f64>) {
        for column in right.col_iter_mut() {
            column.iter_mut().zip(&self.inverse_lengths).for_each(|(x, scale)| *x *= scale);
        }
    }
}

fn inverses(lengths: impl Iterator<Item = f64>) -> Vec<f64> {
    lengths.map(|length| if length > 0.0 { 1.0 / length } else { 0.0 }).collect()
}

/// The rank of a lower triangle, and `rightᵀ · matrix⁻¹ · right` on its independent columns: those
/// of which more than `tolerance · lengths²` is left. It pivots, since in any fixed order nearly
/// dependent columns can magnify the rounding until a dependent one passes.
pub(crate) fn rank_and_form(
    mut lower: Dense,
    lengths: &[f64],
    right: &[f64],
    tolerance: f64,
) -> (usize, f64) {
    let (size, scales) = (lower.rows(), inverses(lengths.iter().copied()));
    lower.scale_symmetric(&scales);
    (0..size).for_each(|j| lower.column_mut(j)[j] = lower.column(j)[j].max(0.0));
    let (mut order, mut places) = (vec![0_usize; size], vec![0; size]);
    let needed =
        pivoted::cholesky_in_place_scratch::<usize, f64>(size, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(needed);
    let stack = MemStack::new(&mut scratch);
    let factored = pivoted::cholesky_in_place(
        lower.view_mut(),
        &mut order,
        &mut places,
        Par::Seq,
        stack,
        Default::default(),
    );
    // Only a matrix of zeros fails.
    let most = factored.map_or(0, |(found, _)| found.rank);
    let rank = (0..most).take_while(|&j| lower.column(j)[j].powi(2) > tolerance).count();
    let mut solved: Vec<f64> = order[..rank].iter().map(|&j| right[j] * scales[j]).collect();
    let factor = lower.view().submatrix(0, 0, rank, rank);
    solve_lower_triangular_in_place(factor, as_column_mut(&mut solved), Par::Seq);
    (rank, kernels::dot(&solved, &solved))
}

/// faer can replace a small pivot, but then leaves the wrong diagonal entry for its own later
/// blocks. So it factors the leaves only.
fn factor_in_place(mut lower: MatMut<'_, f64>, tolerance: f64, threads: Threads) {
    let size = lower.nrows();
    if size > LEAF {
        let half = (size / 2).next_multiple_of(16);
        let (mut first, _, mut below, mut second) = lower.split_at_mut(half, half);
        factor_in_place(first.as_mut(), tolerance, threads);
        let par = threads.for_product(half.pow(3) / 2).par();
        solve_lower_triangular_in_place(first.as_ref(), below.as_mut().transpose_mut(), par);
        add_outer(second.as_mut(), -1.0, below.as_ref(), threads);
        return factor_in_place(second, tolerance, threads);
    }
    let skip = LltRegularization {
        dynamic_regularization_delta: SKIPPED_PIVOT,
        dynamic_regularization_epsilon: tolerance,
    };
    let mut scratch =
        MemBuffer::new(llt::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
    let stack = MemStack::new(&mut scratch);
    let overflowed =
        llt::cholesky_in_place(lower.as_mut(), skip, Par::Seq, stack, Default::default()).is_err();
    for j in 0..size {
        if overflowed || lower[(j, j)] < 0.5 * tolerance.sqrt() {
            lower[(j, j)] = SKIPPED_PIVOT.sqrt();
        }
    }
}

/// The eigenvalues, ascending, and eigenvectors of a matrix given by its lower triangle.
pub(crate) fn eigen(matrix: &Dense, threads: Threads) -> Option<(Vec<f64>, Dense)> {
    let size = matrix.rows();
    let par = threads.for_product(size.pow(3) / 16).par();
    let (mut values, mut vectors) = (vec![0.0; size], Dense::zeros(size, size));
    let wanted = ComputeEigenvectors::Yes;
    let scratch = evd::self_adjoint_evd_scratch::<f64>(size, wanted, par, Default::default());
    evd::self_adjoint_evd(
        matrix.view(),
        ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
        Some(vectors.view_mut()),
        par,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .ok()?;
    Some((values, vectors))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{SplitMix, add_gram};

    #[test]
    fn dependent_columns_are_passed_over_in_every_block() {
        for size in [3, 7, 63, 64, 65, 200] {
            let (mut z, mut random) = (Dense::zeros(size + 20, size), SplitMix(1));
            z.values_mut().iter_mut().for_each(|value| *value = random.below(9) as f64 - 4.0);
            for j in (2..size).step_by(5) {
                let sum: Vec<f64> =
                    z.column(j - 1).iter().zip(z.column(j - 2)).map(|(a, b)| a + b).collect();
                z.column_mut(j).copy_from_slice(&sum);
            }
            let mut gram = Dense::zeros(size, size);
            add_gram(gram.view_mut(), z.view(), Threads::One);
            let factor = Cholesky::new(gram.clone(), 1e-12, Threads::One);
            assert!((0..size).all(|j| factor.is_dependent(j) == (j % 5 == 2)));

            let mut solution: Vec<f64> = (0..size).map(|i| gram.symmetric(i, 2)).collect();
            factor.solve(&mut solution);
            assert!(
                solution
                    .iter()
                    .enumerate()
                    .all(|(j, x)| (x - f64::from(u8::from(j < 2))).abs() < 1e-9)
            );
        }
    }
}
