//! The settings that shape a problem.

use super::{Scaling, Sign};
use crate::design::{Sample, Survey, WORKING_SQUARES, check_squares};
use crate::error::Result;
use crate::schema::Names;

/// Empty lists mean factor 1 and no constraint.
#[derive(Clone, Debug)]
pub(crate) struct Preparation {
    pub intercept: bool,
    pub normalize: bool,
    pub factors: Vec<f64>,
    pub signs: Vec<Sign>,
    /// See [`Scaling::groups`].
    pub groups: Vec<usize>,
    /// Only the L1 penalty allows that.
    pub merges_twins: bool,
    /// For a fold: the sums of squares below which a column, or last the response, is constant.
    pub floors: Vec<f64>,
}

impl Preparation {
    /// For a fold of rows whose columns have these sums of `squares`. A column that varies there by
    /// less than the rounding of its whole spread is constant: the refit cannot see that variation,
    /// and scaling it up would make nonsense of the held-out rows.
    pub fn for_part_of(&self, mut squares: Vec<f64>) -> Self {
        squares.last_mut().into_iter().for_each(|response| *response = 0.0);
        let floor = |squares: f64| (f64::EPSILON.powi(2) * squares).max(WORKING_SQUARES.start);
        Self { floors: squares.into_iter().map(floor).collect(), ..self.clone() }
    }

    pub fn is_for_part(&self) -> bool {
        !self.floors.is_empty()
    }

    /// How to standardise the surveyed columns.
    pub(super) fn scaling(&self, names: Names, sample: Sample, survey: &Survey) -> Result<Scaling> {
        let norm = |(j, (&squares, mean)): (usize, (&f64, &f64))| {
            if self.floors.get(j).is_some_and(|&floor| squares < floor) {
                return Ok(0.0);
            }
            check_squares(&names, j, squares)?;
            // A column that varies by no more than the last bit of its values is constant.
            let last_bit = f64::EPSILON * mean.abs() * sample.weight.sqrt();
            Ok(Some(squares.sqrt()).filter(|&norm| norm > last_bit).unwrap_or(0.0))
        };
        Ok(Scaling {
            intercept: self.intercept,
            normalize: self.normalize,
            means: survey.means.clone(),
            norms: survey
                .squares
                .iter()
                .zip(&survey.means)
                .enumerate()
                .map(norm)
                .collect::<Result<_>>()?,
            factors: self.factors.clone(),
            signs: self.signs.clone(),
            groups: self.groups.clone(),
            ..Scaling::unmeasured(names, sample)
        })
    }
}
