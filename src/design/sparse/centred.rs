//! Sparse columns about their means.

use crate::matrix::SparseView;
use crate::numeric::sparse::Entries;

/// A column is copied if its mean has more than so many times the sum of squares of the rest.
const MOST_CANCELLED: f64 = 3.0;

/// The columns in their own units.
pub(super) struct Centred<'a> {
    pub x: SparseView<'a>,
    /// The data set's rows that are used, and the root of each one's weight, or 0.
    pub used: Vec<usize>,
    pub roots: Vec<f64>,
    pub weight: f64,
    /// What is still to be subtracted from each column.
    pub shifts: Vec<f64>,
    /// By column, with a value for each used row.
    pub copies: Vec<(usize, Vec<f64>)>,
}

impl Centred<'_> {
    #[inline(always)]
    pub fn column(&self, j: usize) -> Entries<'_> {
        match self.copies.binary_search_by_key(&j, |copy| copy.0) {
            Ok(index) => (&self.used, &self.copies[index].1),
            Err(_) => self.x.column(j),
        }
    }

    /// Those in the used rows, each with its row's root.
    pub fn used_entries(&self, j: usize) -> impl Iterator<Item = (usize, f64, f64)> + Clone {
        let (rows, values) = self.column(j);
        rows.iter()
            .zip(values)
            .map(|(&row, &value)| (row, value, self.roots[row]))
            .filter(|entry| entry.2 > 0.0)
    }

    /// A column's mean and its sum of squares about that, unless it should be copied.
    pub fn measure(&self, j: usize, centred: bool) -> Option<(f64, f64)> {
        let entries = self.used_entries(j).map(|(_, value, root)| (value, root));
        let (sum, weight) = entries.clone().fold((0.0, 0.0), |sums, (value, root)| {
            (sums.0 + value * root * root, sums.1 + root * root)
        });
        let mean = if centred { sum / self.weight } else { 0.0 };
        let squares = entries.map(|(value, root)| (root * (value - mean)).powi(2)).sum::<f64>()
            + mean * mean * (self.weight - weight);
        (mean * mean * self.weight <= MOST_CANCELLED * squares).then_some((mean, squares))
    }
}
