//! The check of the settings, against each other and against the data's columns.

use super::{FirstFit, Settings};
use crate::error::{
    Error, Result, check_count, check_fraction, check_non_negative, check_positive, check_range,
};
use crate::lars::Method;
use crate::path::{Axis, Convention, Estimate};
use crate::problem::{Preparation, Sign};
use crate::schema::Names;

/// Factors are ratios of penalties, and beyond these they overflow.
pub(crate) const FACTOR_RANGE: std::ops::RangeInclusive<f64> = 1e-100..=1e100;
/// The correction multiplies the rounding in RSS and df by λ₂. By this one, the corrected path is
/// soft thresholding to ten digits.
const LARGEST_CORRECTED_LAMBDA2: f64 = 1e10;
/// This leaves room for any units.
const LARGEST_LAMBDA2: f64 = 1e150;
/// A thousand times what steadies a choice, and a frequency.
const MOST_REPEATS: usize = 10_000;
const MOST_SUBSAMPLES: usize = 1_000_000;
pub(crate) const FIXED_FOLDS: &str =
    "these folds are fixed, so repeats would all be the same; use random folds, or no repeats";
const RIDGE_COUNT: &str = "the number of lambda2 values";

impl Settings {
    /// The λ₂ of a single fit, and how to prepare its data.
    pub(crate) fn validate_fit(&self, names: &Names) -> Result<(f64, Preparation)> {
        let ridges = self.lambda2.as_deref().unwrap_or(&[0.0]);
        check_range(RIDGE_COUNT, ridges.len() as f64, ridges.len() == 1, "1 in a fit")?;
        Ok((ridges[0], self.validate(ridges, false, names)?))
    }

    pub(crate) fn validate_tuning(&self, names: &Names) -> Result<Preparation> {
        check_range(RIDGE_COUNT, 0.0, !self.lambda2_list().is_empty(), "at least 1")?;
        let preparation = self.validate(self.lambda2_list(), true, names)?;
        check_range(
            "the number of repeats",
            self.repeats as f64,
            (1..=MOST_REPEATS).contains(&self.repeats),
            "from 1 to 10000",
        )?;
        if self.repeats > 1 && !self.folds.is_random() {
            return Err(Error::Conflict(FIXED_FOLDS.into()));
        }
        self.tuning_axis().check(self.method)?;
        self.grid.iter().try_for_each(|grid| grid.validate(self.tuning_axis()))?;
        Ok(preparation)
    }

    pub(crate) fn validate_stability(&self, names: &Names) -> Result<(f64, Preparation)> {
        let count = self.subsamples;
        check_range(
            "the number of subsamples",
            count as f64,
            (2..=MOST_SUBSAMPLES).contains(&count),
            "from 2 to 1000000",
        )?;
        check_positive("the number of false positives", self.false_positives)?;
        let conflict = match self {
            _ if !self.limits().is_whole() || self.max_fraction.is_some() => {
                "stability selection stops each path at its number of variables, so it takes no other stop"
            }
            _ if self.convention.is_some() => {
                "a convention fixes both penalties, which leaves no path to select on"
            }
            _ if !self.folds.is_random() => {
                "stability selection draws its halves at random, so it takes groups and a seed, and no other folds"
            }
            _ => return self.validate_fit(names),
        };
        Err(Error::Conflict(conflict.into()))
    }

    pub(crate) fn check_lambda2(&self, lambda2: f64) -> Result<()> {
        let corrects = self.normalizes() || self.estimate == Some(Estimate::Corrected);
        let largest = if corrects { LARGEST_CORRECTED_LAMBDA2 } else { LARGEST_LAMBDA2 };
        if (0.0..=largest).contains(&lambda2) {
            return Ok(());
        }
        Err(Error::out_of_range("lambda2", lambda2, format!("at least 0, and at most {largest:e}")))
    }

    fn validate(&self, ridges: &[f64], tunes: bool, names: &Names) -> Result<Preparation> {
        ridges.iter().try_for_each(|&lambda2| self.check_lambda2(lambda2))?;
        self.validate_penalty(tunes)?;
        check_non_negative("the minimum penalty", self.min_penalty)?;
        if let Some(fraction) = self.max_fraction {
            check_fraction("the largest fraction", fraction)?;
            Axis::Fraction.check(self.method)?;
        }
        check_positive("the noise variance", self.noise_variance.unwrap_or(1.0))?;
        check_positive("the adaptive exponent", self.adaptive.unwrap_or(1.0))?;
        self.convention.into_iter().try_for_each(Convention::validate)?;
        if let FirstFit::ElasticNet { lambda2, .. } = self.first_fit {
            check_non_negative("the first fit's lambda2", lambda2)?;
        }
        let factors = self.resolve_factors(names)?;
        let signs = self.resolve_signs(names, &factors)?;
        let (intercept, normalize) = (self.intercept, self.normalizes());
        let (groups, merges_twins) =
            (self.resolve_groups(names, &factors)?, !self.penalty.is_on_grid());
        let preparation = Preparation {
            intercept,
            normalize,
            factors,
            signs,
            groups,
            merges_twins,
            floors: Vec::new(),
        };
        match self.conflict(ridges.iter().any(|&lambda2| lambda2 > 0.0), tunes, &preparation) {
            Some(conflict) => Err(Error::Conflict(conflict.into())),
            None => Ok(preparation),
        }
    }

    fn resolve_factors(&self, names: &Names) -> Result<Vec<f64>> {
        if self.penalty_factors.is_none() && self.named_factors.is_empty() {
            return Ok(Vec::new());
        }
        let mut factors = self.penalty_factors.clone().unwrap_or_else(|| vec![1.0; names.len()]);
        check_count("penalty factors, one per column", names.len(), factors.len())?;
        let named = names.terms_of(self.named_factors.iter().map(|own| &*own.0))?;
        named
            .into_iter()
            .zip(&self.named_factors)
            .for_each(|(terms, own)| factors[terms].fill(own.1));
        let is_valid = |w: f64| w == 0.0 || w == f64::INFINITY || FACTOR_RANGE.contains(&w);
        if let Some(j) = factors.iter().position(|&w| !is_valid(w)) {
            let name = format!("the penalty factor of {}", names.describe(j));
            return Err(Error::out_of_range(
                name,
                factors[j],
                "0, infinite, or between 1e-100 and 1e100",
            ));
        }
        Ok(if factors.iter().all(|&w| w == 1.0) { Vec::new() } else { factors })
    }

    fn resolve_signs(&self, names: &Names, factors: &[f64]) -> Result<Vec<Sign>> {
        let is_free = |j: usize| factors.get(j) == Some(&0.0);
        let Some(signs) = &self.signs else {
            let sign = |j| if is_free(j) { Sign::Any } else { Sign::NonNegative };
            return Ok((0..if self.positive { names.len() } else { 0 }).map(sign).collect());
        };
        check_count("signs, one per column", names.len(), signs.len())?;
        if let Some(j) = (0..signs.len()).find(|&j| is_free(j) && signs[j] != Sign::Any) {
            let column = names.describe(j);
            return Err(Error::Conflict(format!(
                "{column} is unpenalised, so its sign cannot be constrained"
            )));
        }
        Ok(if signs.iter().all(|&sign| sign == Sign::Any) { Vec::new() } else { signs.clone() })
    }

    fn conflict(
        &self,
        has_ridge: bool,
        tunes: bool,
        preparation: &Preparation,
    ) -> Option<&'static str> {
        let (has_factors, has_signs) =
            (!preparation.factors.is_empty(), !preparation.signs.is_empty());
        let (lar, garrote, convention) =
            (self.method == Method::Lar, self.garrote, self.convention.is_some());
        let conflicts = [
            (
                convention && tunes,
                "a convention fixes both penalties, which leaves nothing to tune",
            ),
            (convention && has_ridge, "a convention fixes lambda2; give one or the other"),
            (
                self.positive && self.signs.is_some(),
                "give either a sign per column or `positive`, not both",
            ),
            (
                garrote && self.adaptive.is_some(),
                "the garrote has its own exponent, 1; choose it or the adaptive penalty",
            ),
            (
                self.first_fit != FirstFit::Auto && self.adaptive_exponent().is_none(),
                "a first fit is used only by the adaptive penalty and the garrote",
            ),
            (lar && has_ridge, "LAR needs lambda2 = 0"),
            (
                lar && (has_signs || garrote),
                "LAR lets coefficients change sign, so it cannot keep them positive or of a given sign",
            ),
            (garrote && has_ridge, "the garrote needs lambda2 = 0"),
            (
                garrote && has_signs,
                "the garrote takes its signs from the first fit, so they cannot be constrained",
            ),
            (
                convention && lar,
                "glmnet and scikit-learn's ElasticNet have no LAR; give lambda2 = 0 instead",
            ),
            (
                convention && (has_factors || self.adaptive_exponent().is_some()),
                "glmnet rescales penalty factors and applies them to the ridge term, and scikit-learn has none, \
                 so the answer would not be theirs; give lambda2 instead",
            ),
            (
                convention && self.estimate == Some(Estimate::Corrected),
                "glmnet and scikit-learn give the naive estimate, not the corrected one",
            ),
            (
                self.convention.is_some_and(|c| c.normalizes() != self.normalizes()),
                "the convention settles normalising: glmnet and scaled scikit-learn do, plain scikit-learn does not",
            ),
            (
                convention && self.normalizes() && !self.intercept,
                "without an intercept, glmnet and StandardScaler still scale by the centred deviation, \
                 so the answer would not be theirs; keep the intercept, or give lambda2 instead",
            ),
        ];
        conflicts.into_iter().find_map(|(applies, message)| applies.then_some(message))
    }
}
