//! Zou and Hastie's Lemma 1: the naive elastic net is the lasso on the augmented data
//!
//! ```text
//! X* = [   Z   ]      y* = [ y ]
//!      [ √λ₂·I ]           [ 0 ]
//! ```
//!
//! The p added rows are never built, since they only add λ₂ to each column's sum of squares. The
//! paper also divides X* by √(1 + λ₂), which merely rescales the coefficients and the penalty.

use faer::MatMut;

use super::Problem;

#[derive(Clone, Copy)]
pub(crate) struct Augmented<'a> {
    pub problem: &'a Problem<'a>,
    pub lambda2: f64,
}

impl<'a> std::ops::Deref for Augmented<'a> {
    type Target = Problem<'a>;

    fn deref(&self) -> &Problem<'a> {
        self.problem
    }
}

impl Augmented<'_> {
    /// Turns a Gram block of Z into that of X*, which is G = ZᵀZ + λ₂I.
    pub fn augment_gram(&self, mut block: MatMut<'_, f64>) {
        (0..block.ncols()).for_each(|k| block[(k, k)] += self.lambda2);
    }

    /// Gⱼⱼ.
    pub fn squares(&self, j: usize) -> f64 {
        self.design.lengths[j].powi(2) + self.lambda2
    }

    /// The correlation of a column of X* with its residual, given that of the column of Z.
    pub fn correlation(&self, unaugmented: f64, coefficient: f64) -> f64 {
        unaugmented - self.lambda2 * coefficient
    }

    /// Whether so many active variables span all that X* can reach. With λ₂ > 0 it has full rank.
    pub fn is_spanned_by(&self, active: usize) -> bool {
        self.lambda2 == 0.0 && active >= self.rank_bound
    }
}
