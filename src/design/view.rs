//! Borrowing nalgebra's matrices without a copy.

use nalgebra::{DMatrix, DMatrixView, DVectorView, Dim, Matrix, RawStorage, U1};
use nalgebra_sparse::CscMatrix;

use crate::error::{Error, Result};
use crate::matrix::{AnyMatrix, IntoSparseView, RowMajorView, SparseView};
use crate::numeric::{Threads, kernels};

/// What a [`Dataset`](crate::Dataset) can keep its predictors in. Its constructors choose.
pub trait Predictors: sealed::Held {}

pub(super) mod sealed {
    pub trait Held {
        fn held(&self) -> crate::matrix::AnyMatrix<'_>;
    }
}

impl<X: sealed::Held> Predictors for X {}

impl sealed::Held for DMatrixView<'_, f64> {
    fn held(&self) -> AnyMatrix<'_> {
        AnyMatrix::Dense(*self)
    }
}

impl sealed::Held for DMatrix<f64> {
    fn held(&self) -> AnyMatrix<'_> {
        AnyMatrix::Dense(self.as_view())
    }
}

impl sealed::Held for SparseView<'_> {
    fn held(&self) -> AnyMatrix<'_> {
        AnyMatrix::Sparse(*self)
    }
}

impl sealed::Held for AnyMatrix<'_> {
    fn held(&self) -> AnyMatrix<'_> {
        *self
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

/// Whatever gives a dense or a sparse view, a [`RowMajorView`], or an [`AnyMatrix`].
pub trait IntoAnyMatrix<'a> {
    /// The same values, without a copy.
    ///
    /// # Errors
    /// If an entry of a sparse matrix is NaN or infinite.
    fn into_any_matrix(self) -> Result<AnyMatrix<'a>>;
}

impl<'a, X: IntoMatrixView<'a>> IntoAnyMatrix<'a> for X {
    fn into_any_matrix(self) -> Result<AnyMatrix<'a>> {
        Ok(AnyMatrix::Dense(self.into_matrix_view()))
    }
}

impl<'a> IntoAnyMatrix<'a> for RowMajorView<'a> {
    fn into_any_matrix(self) -> Result<AnyMatrix<'a>> {
        Ok(AnyMatrix::RowMajor(self))
    }
}

impl<'a> IntoAnyMatrix<'a> for SparseView<'a> {
    fn into_any_matrix(self) -> Result<AnyMatrix<'a>> {
        Ok(AnyMatrix::Sparse(self))
    }
}

impl<'a> IntoAnyMatrix<'a> for &'a CscMatrix<f64> {
    fn into_any_matrix(self) -> Result<AnyMatrix<'a>> {
        self.into_sparse_view().map(AnyMatrix::Sparse)
    }
}

impl<'a> IntoAnyMatrix<'a> for AnyMatrix<'a> {
    fn into_any_matrix(self) -> Result<Self> {
        Ok(self)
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
    kernels::first_not_finite(values)
        .map_or(Ok(()), |row| Err(Error::NotFinite { input, row, column, value: values[row] }))
}

pub(crate) fn check_finite(input: &'static str, x: &DMatrixView<'_, f64>) -> Result<()> {
    let checks = Threads::All.for_pass(x.len() / 4).map_ranges(x.ncols(), |mut columns| {
        columns.try_for_each(|j| check_finite_column(input, column_of(x, j), j))
    });
    checks.into_iter().collect()
}

/// A sparse view was checked when it was made.
pub(crate) fn check_finite_predictors(x: AnyMatrix<'_>) -> Result<()> {
    let (rows, columns) = x.shape();
    match x {
        AnyMatrix::Dense(x) => check_finite("x", &x),
        AnyMatrix::Sparse(_) => Ok(()),
        AnyMatrix::RowMajor(x) => {
            let checks = Threads::All.for_pass(rows * columns / 4).map_ranges(rows, |range| {
                let (first, values) = (range.start, x.rows(range));
                kernels::first_not_finite(values).map_or(Ok(()), |at| {
                    let (row, column) = (first + at / columns, at % columns);
                    Err(Error::NotFinite { input: "x", row, column, value: values[at] })
                })
            });
            checks.into_iter().collect()
        }
    }
}
