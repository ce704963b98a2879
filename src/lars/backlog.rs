//! The updates that a large tableau puts off for as long as they are not needed.
//!
//! The block among the active variables is read only when one of them leaves, yet it takes a third
//! of the work. So with those variables first, the terms for that corner are merely kept, above the
//! diagonal, and are summed for a column when it is asked for.

use crate::numeric::{Dense, Threads, add_symmetric_product, kernels};

/// Reading a kept value for one column takes as long as so many of a matrix product's multiplications.
const READING_COST: usize = 8;
/// Enough terms for a product to run at full speed.
const TERMS_AT_ONCE: usize = 96;

/// The term uuᵀ/d on the leading corner of this height. u is in a column of the tableau.
struct Term {
    column: usize,
    height: usize,
    inverse_pivot: f64,
}

#[derive(Default)]
pub(super) struct Backlog {
    /// The size of the corner that new terms pass over.
    pub corner: usize,
    terms: Vec<Term>,
    /// The multiplications that have been saved, less those that reading has cost.
    credit: isize,
}

impl Backlog {
    /// Keeps the corner's part of these terms, and returns its size: 0 if there is no room.
    pub fn keep(&mut self, matrix: &mut Dense, held: &Dense, inverse_pivots: &[f64]) -> usize {
        let height = self.corner;
        let first = self.terms.last().map_or(0, |term| term.column + 1).max(height);
        if height == 0 || first + inverse_pivots.len() > matrix.cols() {
            return 0;
        }
        for ((column, u), &inverse_pivot) in (first..).zip(held.columns()).zip(inverse_pivots) {
            matrix.column_mut(column)[..height].copy_from_slice(&u[..height]);
            self.terms.push(Term { column, height, inverse_pivot });
        }
        self.credit += (inverse_pivots.len() * height * height / 2) as isize;
        height
    }

    /// The terms that reach row `j`.
    fn reaching(&self, j: usize) -> &[Term] {
        &self.terms[self.terms.partition_point(|term| term.height <= j)..]
    }

    /// Brings a copy of column `j` up to date.
    pub fn apply(&mut self, matrix: &Dense, j: usize, out: &mut [f64], threads: Threads) {
        let terms = self.reaching(j);
        let Some(tallest) = terms.last().map(|term| term.height) else { return };
        let read: usize = terms.iter().map(|term| term.height).sum();
        let threads = threads.for_pass(read);
        let sums = threads.map(terms.chunks(threads.share(terms.len())), |terms| {
            let mut sum = vec![0.0; tallest];
            for &Term { column, height, inverse_pivot } in terms {
                let u = &matrix.column(column)[..height];
                kernels::add_scaled(&mut sum[..height], inverse_pivot * u[j], u);
            }
            sum
        });
        sums.iter().for_each(|sum| kernels::add_scaled(&mut out[..tallest], -1.0, sum));
        self.credit -= (READING_COST * read) as isize;
    }

    /// Takes row and column `j` out of the terms.
    pub fn clear(&self, matrix: &mut Dense, j: usize) {
        self.reaching(j).iter().for_each(|term| matrix.column_mut(term.column)[j] = 0.0);
    }

    /// Each term's vector and 1/d.
    pub fn terms<'a>(&'a self, matrix: &'a Dense) -> impl Iterator<Item = (&'a [f64], f64)> {
        self.terms
            .iter()
            .map(|term| (&matrix.column(term.column)[..term.height], term.inverse_pivot))
    }

    /// Whether so many variables have left that putting off has cost more than it saved.
    pub fn is_in_debt(&self) -> bool {
        self.credit < 0
    }

    /// Applies all the terms.
    pub fn settle(self, matrix: &mut Dense, threads: Threads) {
        for terms in self.terms.chunks(TERMS_AT_ONCE) {
            let height = terms[terms.len() - 1].height;
            let [mut vectors, mut scaled] = [(); 2].map(|()| Dense::zeros(height, terms.len()));
            for (k, &Term { column, height, inverse_pivot }) in terms.iter().enumerate() {
                let u = &matrix.column(column)[..height];
                vectors.column_mut(k)[..height].copy_from_slice(u);
                kernels::add_scaled(&mut scaled.column_mut(k)[..height], inverse_pivot, u);
            }
            add_symmetric_product(
                matrix.corner_mut(height),
                -1.0,
                vectors.view(),
                scaled.view().transpose(),
                threads,
            );
        }
    }
}
