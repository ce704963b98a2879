//! A dense matrix by rows.

use std::ops::Range;

use crate::error::{Result, check_count};
use crate::numeric::{Dense, Threads};

/// A matrix is transposed in bands of rows that the first-level cache holds a line of each of, and
/// threads share no cache line of columns.
const TRANSPOSED_ROWS: usize = 32;
const TRANSPOSED_COLUMNS: usize = 8;

/// A borrowed dense matrix whose rows lie one after another, as C and numpy keep them.
///
/// A fit of tall data through its Gram matrix reads it in place. Any other job works on a copy by
/// columns if the memory limit has room for one.
///
/// ```
/// use larsen::{At, Dataset, ElasticNet, RowMajorView};
///
/// let x = RowMajorView::new(3, 2, &[1.5, 170.0, 2.5, 165.0, 0.5, 180.0])?;
/// let path = ElasticNet::new(0.0).fit(&Dataset::from_any(x, &[3.25, 4.5, 1.75])?)?;
/// assert!((path.at(At::Fraction(1.0))?.predict(x)?[1] - 4.5).abs() < 1e-12);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RowMajorView<'a> {
    pub(super) nrows: usize,
    pub(super) ncols: usize,
    values: &'a [f64],
}

impl<'a> RowMajorView<'a> {
    /// Borrows the values.
    ///
    /// # Errors
    /// Unless there are `nrows` × `ncols` of them.
    pub fn new(nrows: usize, ncols: usize, values: &'a [f64]) -> Result<Self> {
        check_count("values in the matrix", nrows.saturating_mul(ncols), values.len())?;
        Ok(Self { nrows, ncols, values })
    }

    /// The values of a range of rows.
    #[inline]
    pub(crate) fn rows(&self, range: Range<usize>) -> &'a [f64] {
        &self.values[range.start * self.ncols..range.end * self.ncols]
    }

    /// The values from a column's first on, and the step from one of its rows to the next.
    #[inline]
    pub(crate) fn column(&self, j: usize) -> (&'a [f64], usize) {
        (&self.values[j..], self.ncols)
    }

    pub(crate) fn by_columns(&self, threads: Threads) -> Dense {
        let (mut copy, threads) =
            (Dense::zeros(self.nrows, self.ncols), threads.for_pass(self.values.len()));
        let share = threads.share(self.ncols).next_multiple_of(TRANSPOSED_COLUMNS);
        threads.map(copy.values_mut().chunks_mut(share * self.nrows).enumerate(), |(part, out)| {
            for start in (0..self.nrows).step_by(TRANSPOSED_ROWS) {
                let rows = start..self.nrows.min(start + TRANSPOSED_ROWS);
                let band = self.rows(rows.clone());
                for (column, j) in out.chunks_mut(self.nrows).zip(part * share..) {
                    let values = band[j..].iter().step_by(self.ncols);
                    column[rows.clone()]
                        .iter_mut()
                        .zip(values)
                        .for_each(|(out, value)| *out = *value);
                }
            }
        });
        copy
    }
}
