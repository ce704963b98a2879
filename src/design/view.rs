//! Borrowing nalgebra's matrices without a copy.

use nalgebra::{DMatrix, DMatrixView, DVectorView, Dim, Matrix, RawStorage, U1};

use crate::error::{Error, Result};
use crate::matrix::{self, SparseView};
use crate::numeric::{Threads, kernels};
use crate::schema::Encoded;

/// What a [`Dataset`](crate::Dataset) can keep its predictors in. Its constructors choose.
pub trait Predictors: sealed::Held {}

pub(super) mod sealed {
    pub trait Held {
        fn held(&self) -> crate::matrix::Matrix<'_>;
    }
}

impl<X: sealed::Held> Predictors for X {}

impl sealed::Held for DMatrixView<'_, f64> {
    fn held(&self) -> matrix::Matrix<'_> {
        matrix::Matrix::Dense(*self)
    }
}

impl sealed::Held for DMatrix<f64> {
    fn held(&self) -> matrix::Matrix<'_> {
        matrix::Matrix::Dense(self.as_view())
    }
}

impl sealed::Held for SparseView<'_> {
    fn held(&self) -> matrix::Matrix<'_> {
        matrix::Matrix::Sparse(*self)
    }
}

impl sealed::Held for &Encoded {
    fn held(&self) -> matrix::Matrix<'_> {
        self.view()
    }
}

/// A reference to any nalgebra matrix of `f64`, or a view of one, whose columns are contiguous.
///
/// That leaves out only views that step over rows; copy those with `into_owned()`.
pub trait IntoMatrixView<'a> {
    /// The same values as a dynamically sized view.
    fn into_matrix_view(self) -> DMatrixView<'a, f64>;
}

impl<'a, R: Dim, C: Dim, S> IntoMatrixView<'a> for &'a Matrix<f64, R, C, S>
where
    S: RawStorage<f64, R, C, RStride = U1>,
    DMatrixView<'a, f64>: From<Self>,
{
    fn into_matrix_view(self) -> DMatrixView<'a, f64> {
        self.into()
    }
}

impl<'a> IntoMatrixView<'a> for DMatrixView<'a, f64> {
    fn into_matrix_view(self) -> DMatrixView<'a, f64> {
        self
    }
}

/// A reference to a nalgebra column vector, a view of one, a slice or a `Vec` of `f64`.
pub trait IntoVectorView<'a> {
    /// The values.
    fn into_slice(self) -> &'a [f64];
}

impl<'a, R: Dim, S> IntoVectorView<'a> for &'a Matrix<f64, R, U1, S>
where
    S: RawStorage<f64, R, U1, RStride = U1>,
    DVectorView<'a, f64>: From<Self>,
{
    fn into_slice(self) -> &'a [f64] {
        DVectorView::<'a, f64>::from(self).into_slice()
    }
}

impl<'a> IntoVectorView<'a> for DVectorView<'a, f64> {
    fn into_slice(self) -> &'a [f64] {
        self.data.into_slice()
    }
}

impl<'a> IntoVectorView<'a> for &'a [f64] {
    fn into_slice(self) -> &'a [f64] {
        self
    }
}

impl<'a, const N: usize> IntoVectorView<'a> for &'a [f64; N] {
    fn into_slice(self) -> &'a [f64] {
        self
    }
}

impl<'a> IntoVectorView<'a> for &'a Vec<f64> {
    fn into_slice(self) -> &'a [f64] {
        self
    }
}

#[inline]
pub(crate) fn column_of<'m>(x: &'m DMatrixView<'_, f64>, j: usize) -> &'m [f64] {
    if x.nrows() == 0 { &[] } else { x.column(j).data.into_slice() }
}

pub(crate) fn check_finite_column(
    input: &'static str,
    values: &[f64],
    column: usize,
) -> Result<()> {
    if kernels::all_finite(values) {
        return Ok(());
    }
    let row = values.iter().take_while(|value| value.is_finite()).count();
    Err(Error::NotFinite { input, row, column, value: values[row] })
}

pub(crate) fn check_finite(input: &'static str, x: &DMatrixView<'_, f64>) -> Result<()> {
    let checks = Threads::All.for_pass(x.len() / 4).map_ranges(x.ncols(), |mut columns| {
        columns.try_for_each(|j| check_finite_column(input, column_of(x, j), j))
    });
    checks.into_iter().collect()
}
