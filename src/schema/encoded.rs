//! A matrix of terms, with their names.

use nalgebra::DMatrixView;
use nalgebra_sparse::CscMatrix;

use super::{Column, Names};
use crate::error::Result;
use crate::matrix::{AnyMatrix, IntoSparseView, SparseView};
use crate::numeric::Dense;

/// The terms of a [`Frame`](crate::Frame), for [`Dataset::from_encoded`](crate::Dataset::from_encoded).
/// They are held sparse if most are indicators of categories with many levels. Every value is finite.
pub struct Encoded {
    pub(super) matrix: Terms,
    pub(crate) names: Names,
}

pub(super) enum Terms {
    Dense(Dense),
    Sparse(CscMatrix<f64>),
}

impl Encoded {
    /// Terms that come as a sparse matrix, with a name for each column.
    ///
    /// # Errors
    /// If a value is not finite, or the names do not fit.
    pub fn from_sparse(
        matrix: CscMatrix<f64>,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Result<Self> {
        let names = Names::for_columns(matrix.into_sparse_view()?.ncols(), names)?;
        Ok(Self { matrix: Terms::Sparse(matrix), names })
    }

    /// A row for each of the frame's and a column for each term, unless they are held sparse.
    pub fn matrix(&self) -> Option<DMatrixView<'_, f64>> {
        if let AnyMatrix::Dense(matrix) = self.view() { Some(matrix) } else { None }
    }

    pub(crate) fn view(&self) -> AnyMatrix<'_> {
        match &self.matrix {
            Terms::Dense(own) => {
                AnyMatrix::Dense(DMatrixView::from_slice(own.values(), own.rows(), own.cols()))
            }
            Terms::Sparse(own) => AnyMatrix::Sparse(SparseView::of(own)),
        }
    }

    /// The names of the terms.
    pub fn names(&self) -> &[String] {
        self.names.list()
    }

    /// The columns that have terms, as a category of one level has not.
    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.names.columns()
    }
}
