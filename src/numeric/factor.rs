//! Factorisations of symmetric matrices, on faer.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{self as llt, LltRegularization};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{ColMut, MatMut};

use super::{Dense, Threads, as_column_mut, kernels};

/// Standing in for a pivot, this takes its column out of everything that follows.
const SKIPPED_PIVOT: f64 = 1e60;

/// A Cholesky factor that passes over columns which depend on earlier ones.
pub(crate) struct Cholesky {
    lower: Dense,
    /// The matrix is factored with a unit diagonal, so that `tolerance` is relative.
    inverse_lengths: Vec<f64>,
}

impl Cholesky {
    /// Factors a lower triangle. A column is dependent when less than `tolerance` of its
    /// diagonal entry is left.
    pub fn new(matrix: Dense, tolerance: f64, threads: Threads) -> Self {
        let lengths: Vec<f64> = (0..matrix.rows()).map(|j| matrix.column(j)[j].sqrt()).collect();
        Self::relative_to(matrix, &lengths, tolerance, threads)
    }

    /// The same, with `lengths²` in place of the diagonal as the measure of what is left.
    pub fn relative_to(
        mut lower: Dense,
        lengths: &[f64],
        tolerance: f64,
        threads: Threads,
    ) -> Self {
        let size = lower.rows();
        let inverse_lengths: Vec<f64> =
            lengths.iter().map(|&length| if length > 0.0 { 1.0 / length } else { 0.0 }).collect();
        for (j, column) in lower.columns_mut().enumerate() {
            let own = inverse_lengths[j];
            kernels::combine(&mut column[j..], &inverse_lengths[j..], |x, other| x * own * other);
        }
        let par = threads.for_product(size.pow(3) / 24).par();
        let skip = LltRegularization {
            dynamic_regularization_delta: SKIPPED_PIVOT,
            dynamic_regularization_epsilon: tolerance,
        };
        let scratch = llt::cholesky_in_place_scratch::<f64>(size, par, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut scratch);
        if llt::cholesky_in_place(lower.view_mut(), skip, par, stack, Default::default()).is_err() {
            // Only overflow gets here, and then nothing is known about any column.
            lower = Dense::zeros(size, size);
            (0..size).for_each(|j| lower.column_mut(j)[j] = SKIPPED_PIVOT.sqrt());
        }
        Self { lower, inverse_lengths }
    }

    pub fn is_dependent(&self, j: usize) -> bool {
        self.lower.column(j)[j].powi(2) > 0.5 * SKIPPED_PIVOT
    }

    pub fn rank(&self) -> usize {
        (0..self.lower.rows()).filter(|&j| !self.is_dependent(j)).count()
    }

    /// Multiplies `right` by the inverse of the factor. The Gram matrix of the result is
    /// `rightᵀ · matrix⁻¹ · right`.
    pub fn solve_first_half(&self, mut right: MatMut<'_, f64>, threads: Threads) {
        self.rescale(right.as_mut());
        let par = self.worthwhile(threads, right.ncols());
        solve_lower_triangular_in_place(self.lower.view(), right, par);
    }

    /// Completes [`Self::solve_first_half`] to a multiplication by the matrix's inverse.
    pub fn solve_second_half(&self, mut right: MatMut<'_, f64>, threads: Threads) {
        let par = self.worthwhile(threads, right.ncols());
        solve_upper_triangular_in_place(self.lower.view().transpose(), right.as_mut(), par);
        self.rescale(right);
    }

    pub fn solve(&self, right: &mut [f64]) {
        self.solve_first_half(as_column_mut(right), Threads::One);
        self.solve_second_half(as_column_mut(right), Threads::One);
    }

    fn worthwhile(&self, threads: Threads, columns: usize) -> faer::Par {
        threads.for_product(self.lower.rows().pow(2) * columns / 2).par()
    }

    fn rescale(&self, right: MatMut<'_, f64>) {
        for column in right.col_iter_mut() {
            column.iter_mut().zip(&self.inverse_lengths).for_each(|(x, scale)| *x *= scale);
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
