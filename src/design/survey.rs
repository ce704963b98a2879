//! What one look at the centred columns finds.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::numeric::{SplitMix, kernels};
use crate::schema::Names;

/// The sums of squares that leave room for the arithmetic of a fit.
pub(crate) const WORKING_SQUARES: Range<f64> = 1e-302..1e306;

/// Each list has the response last.
#[derive(Default)]
pub(crate) struct Survey {
    /// All zero without an intercept.
    pub means: Vec<f64>,
    /// Exactly 0 only for a column that is exactly constant, and not for one whose squares vanish.
    pub squares: Vec<f64>,
    /// Products with the response.
    pub correlations: Vec<f64>,
    /// Products with a vector of no pattern, which twins share.
    pub keys: Vec<f64>,
}

impl Survey {
    /// Follows a scaling of the columns and the response.
    pub fn scale(&mut self, by: &[f64]) {
        let response = by[by.len() - 1];
        kernels::combine(&mut self.squares, by, |squares, by| squares * by * by);
        kernels::combine(&mut self.correlations, by, |product, by| product * by * response);
        kernels::combine(&mut self.keys, by, |key, by| key * by);
    }
}

/// A fixed unit vector with no pattern.
pub(super) fn probe(len: usize) -> Vec<f64> {
    let mut random = SplitMix(2005);
    let values: Vec<f64> = (0..len).map(|_| random.next() as i64 as f64).collect();
    let scale = 1.0 / kernels::norm(&values);
    values.into_iter().map(|value| value * scale).collect()
}

/// Refuses a column whose sum of squares overflowed or underflowed.
pub(crate) fn check_squares(names: &Names, j: usize, squares: f64) -> Result<()> {
    if squares == 0.0 || WORKING_SQUARES.contains(&squares) {
        return Ok(());
    }
    Err(Error::Magnitude { what: names.describe(j) })
}
