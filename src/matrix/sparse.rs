//! Compressed sparse columns.

use nalgebra_sparse::CscMatrix;

use crate::error::{Error, Result, check_count};
use crate::numeric::kernels;

/// A borrowed matrix in compressed sparse columns, checked once.
///
/// ```
/// use larsen::{At, Dataset, ElasticNet, SparseView};
///
/// // Column j has the entries from offsets[j] up to offsets[j + 1].
/// let (offsets, rows, values) = ([0, 2, 2, 3], [0, 3, 1], [1.0, 2.0, 5.0]);
/// let x = SparseView::new(4, &offsets, &rows, &values)?;
/// let path = ElasticNet::new(0.0).fit(&Dataset::from_sparse(x, &[3.0, 6.0, 1.0, 5.0])?)?;
/// assert!((path.at(At::Fraction(1.0))?.predict(x)?[3] - 5.0).abs() < 1e-12);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SparseView<'a> {
    nrows: usize,
    offsets: &'a [usize],
    rows: &'a [usize],
    values: &'a [f64],
}

impl<'a> SparseView<'a> {
    /// Borrows the three slices of a matrix of so many rows: where each column starts and the last
    /// ends, and each entry's row and value. Everything counts from 0.
    ///
    /// # Errors
    /// Unless the offsets run from 0 to the number of entries without falling, each column's rows rise and
    /// exist, and the values are finite.
    pub fn new(
        nrows: usize,
        offsets: &'a [usize],
        rows: &'a [usize],
        values: &'a [f64],
    ) -> Result<Self> {
        check_count("values in the sparse matrix, one per row index", rows.len(), values.len())?;
        let bad = |column: usize, flaw: String| Err(Error::SparseIndex { column, flaw });
        let (Some(0), Some(&end)) = (offsets.first(), offsets.last()) else {
            return bad(0, "the offsets must start with 0".into());
        };
        if let Some(column) = offsets.windows(2).position(|ends| ends[0] > ends[1]) {
            return bad(
                column,
                format!("it starts at {} and ends at {}", offsets[column], offsets[column + 1]),
            );
        }
        if end != rows.len() {
            return bad(
                offsets.len().saturating_sub(2),
                format!("it ends at {end}, but there are {} entries", rows.len()),
            );
        }
        let view = Self { nrows, offsets, rows, values };
        for column in 0..view.ncols() {
            let rows = view.column(column).0;
            if let Some(pair) = rows.windows(2).find(|pair| pair[0] >= pair[1]) {
                return bad(
                    column,
                    format!(
                        "row {} follows row {}; sort each column's rows, and merge any that repeat",
                        pair[1], pair[0]
                    ),
                );
            }
            if let Some(row) = rows.last().filter(|&&row| row >= nrows) {
                return bad(column, format!("it has row {row}, but there are {nrows} rows"));
            }
        }
        view.finite()
    }

    /// For a matrix whose values are known to be finite.
    pub(crate) fn of(matrix: &'a CscMatrix<f64>) -> Self {
        let (offsets, rows, values) = matrix.csc_data();
        Self { nrows: matrix.nrows(), offsets, rows, values }
    }

    fn finite(self) -> Result<Self> {
        let Some(entry) = kernels::first_not_finite(self.values) else { return Ok(self) };
        let column = self.offsets.partition_point(|&start| start <= entry) - 1;
        Err(Error::NotFinite {
            input: "x",
            row: self.rows[entry],
            column,
            value: self.values[entry],
        })
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.nrows
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(crate) fn entries(&self) -> usize {
        self.values.len()
    }

    /// The rows and values of a column's entries.
    #[inline]
    pub(crate) fn column(&self, j: usize) -> (&'a [usize], &'a [f64]) {
        let entries = self.offsets[j]..self.offsets[j + 1];
        (&self.rows[entries.clone()], &self.values[entries])
    }
}

impl std::fmt::Debug for SparseView<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SparseView")
            .field("nrows", &self.nrows)
            .field("ncols", &self.ncols())
            .field("entries", &self.entries())
            .finish()
    }
}

/// A [`SparseView`], or a reference to a `CscMatrix` of `nalgebra-sparse`.
pub trait IntoSparseView<'a> {
    /// The same entries, without a copy.
    ///
    /// # Errors
    /// If one is NaN or infinite.
    fn into_sparse_view(self) -> Result<SparseView<'a>>;
}

impl<'a> IntoSparseView<'a> for SparseView<'a> {
    fn into_sparse_view(self) -> Result<Self> {
        Ok(self)
    }
}

impl<'a> IntoSparseView<'a> for &'a CscMatrix<f64> {
    fn into_sparse_view(self) -> Result<SparseView<'a>> {
        SparseView::of(self).finite()
    }
}
