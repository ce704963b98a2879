//! A borrowed matrix: dense by columns or by rows, or in compressed sparse columns.

mod row_major;
mod sparse;

use nalgebra::DMatrixView;

pub use row_major::RowMajorView;
pub use sparse::{IntoSparseView, SparseView};

/// A borrowed matrix in any of the layouts that fits and predictions take.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum AnyMatrix<'a> {
    /// By columns.
    Dense(DMatrixView<'a, f64>),
    /// By rows.
    RowMajor(RowMajorView<'a>),
    /// In compressed sparse columns.
    Sparse(SparseView<'a>),
}

impl AnyMatrix<'_> {
    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(x) => x.shape(),
            Self::RowMajor(x) => (x.nrows, x.ncols),
            Self::Sparse(x) => (x.nrows(), x.ncols()),
        }
    }
}
