//! The builder's setters, and the one check of them all.

use std::collections::HashMap;

use super::ElasticNet;
use crate::design::Names;
use crate::error::{Error, Result, check_count, check_non_negative, check_positive};
use crate::lars::Method;
use crate::path::{Convention, Estimate};
use crate::problem::{Preparation, Sign};

/// Factors are ratios of penalties, and beyond these they overflow.
pub(super) const FACTOR_RANGE: std::ops::RangeInclusive<f64> = 1e-100..=1e100;
/// The correction multiplies the rounding in RSS and df by λ₂. By the first of these, the
/// corrected path is soft thresholding to ten digits. The second leaves room for any units.
const LARGEST_LAMBDA2: (f64, f64) = (1e10, 1e150);

impl ElasticNet {
    /// Whether to fit an unpenalised intercept. Without one, nothing is centred.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Whether to scale the columns to unit norm before penalising them.
    pub fn normalize(self, normalize: bool) -> Self {
        Self { normalize: Some(normalize), ..self }
    }

    /// Which estimate the path reports. The correction presumes columns of unit norm, so without
    /// normalising the default is the naive one.
    pub fn estimate(self, estimate: Estimate) -> Self {
        Self { estimate: Some(estimate), ..self }
    }

    /// Stops after so many moves. The fraction s is then relative to the last knot, as in R.
    pub fn max_steps(mut self, steps: usize) -> Self {
        self.limits.steps = Some(steps);
        self
    }

    /// Stops at the last knot before the model would hold more penalised variables than this.
    pub fn max_variables(mut self, variables: usize) -> Self {
        self.limits.variables = Some(variables);
        self
    }

    /// Stops when λ₁ has fallen to this.
    pub fn min_penalty(mut self, penalty: f64) -> Self {
        self.limits.penalty = penalty;
        self
    }

    /// Whether variables may leave.
    ///
    /// ```
    /// use larsen::{ElasticNet, Method};
    ///
    /// let path = ElasticNet::new(0.0).method(Method::Lar).fit(&larsen::diabetes())?;
    /// assert_eq!(path.steps(), 10);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Whether to keep every penalised coefficient at or above 0.
    pub fn positive(self, positive: bool) -> Self {
        Self { positive, ..self }
    }

    /// Constrains the sign of each column's coefficient.
    ///
    /// ```
    /// use larsen::{At, ElasticNet, Sign};
    ///
    /// let mut signs = [Sign::Any; 10];
    /// signs[1] = Sign::NonNegative;
    /// let path = ElasticNet::new(0.1).signs(signs).fit(&larsen::diabetes())?;
    /// assert_eq!(path.at(At::Fraction(1.0))?.coefficients()[1], 0.0);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn signs(self, signs: impl IntoIterator<Item = Sign>) -> Self {
        Self { signs: Some(signs.into_iter().collect()), ..self }
    }

    /// One factor wⱼ per column, which makes the L1 term Σ wⱼ|βⱼ|.
    ///
    /// Factor 0 treats the column like the intercept: always in the model, never shrunk or
    /// rescaled. Factor ∞ leaves it out.
    pub fn penalty_factors(self, factors: impl IntoIterator<Item = f64>) -> Self {
        Self { factors: Some(factors.into_iter().collect()), ..self }
    }

    /// The [penalty factor](Self::penalty_factors) of one column, by name.
    pub fn penalty_factor(mut self, name: impl Into<String>, factor: f64) -> Self {
        self.named_factors.push((name.into(), factor));
        self
    }

    /// The σ² for Cp, AIC and BIC, in place of that from least squares.
    pub fn noise_variance(self, variance: f64) -> Self {
        Self { noise_variance: Some(variance), ..self }
    }

    /// The most memory, in bytes, that a fit may take beyond the caller's data. A job that is
    /// estimated to need more is refused before it starts, and a path with far more knots than
    /// usual once it reaches the limit.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// Ends any fit with [`Error::Cancelled`] soon after this flag is set.
    pub fn cancel_on(self, cancel: &crate::Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    pub(crate) fn normalizes(&self) -> bool {
        self.normalize.unwrap_or(self.convention.is_none_or(Convention::normalizes))
    }

    /// Whether the settings make sense at λ₂ = 0 alone.
    pub(crate) fn is_lasso_only(&self) -> bool {
        self.method == Method::Lar || self.reweighting.garrote
    }

    pub(super) fn check_lambda2(&self, lambda2: f64) -> Result<()> {
        let corrects = self.normalizes() || self.estimate == Some(Estimate::Corrected);
        let largest = if corrects { LARGEST_LAMBDA2.0 } else { LARGEST_LAMBDA2.1 };
        if (0.0..=largest).contains(&lambda2) {
            return Ok(());
        }
        Err(Error::out_of_range("lambda2", lambda2, format!("at least 0, and at most {largest:e}")))
    }

    /// Checks the settings against each other and against the data's columns.
    pub(crate) fn validate(&self, names: &Names) -> Result<Preparation> {
        self.check_lambda2(self.lambda2)?;
        check_non_negative("the minimum penalty", self.limits.penalty)?;
        self.noise_variance
            .map_or(Ok(()), |variance| check_positive("the noise variance", variance))?;
        self.convention.map_or(Ok(()), Convention::validate)?;
        self.reweighting.validate()?;
        let factors = self.resolve_factors(names)?;
        let signs = self.resolve_signs(names, &factors)?;
        if let Some(conflict) = self.conflict(!factors.is_empty(), !signs.is_empty()) {
            return Err(Error::Conflict(conflict.into()));
        }
        Ok(Preparation {
            intercept: self.intercept,
            normalize: self.normalizes(),
            factors,
            signs,
            floors: Vec::new(),
        })
    }

    fn resolve_factors(&self, names: &Names) -> Result<Vec<f64>> {
        if self.factors.is_none() && self.named_factors.is_empty() {
            return Ok(Vec::new());
        }
        let mut factors = self.factors.clone().unwrap_or_else(|| vec![1.0; names.len()]);
        check_count("penalty factors, one per column", names.len(), factors.len())?;
        if !self.named_factors.is_empty() {
            let columns: HashMap<&String, usize> = names.list().iter().zip(0..).collect();
            for (name, factor) in &self.named_factors {
                factors[columns.get(name).map_or_else(|| names.position(name), |&j| Ok(j))?] =
                    *factor;
            }
        }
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
        if self.positive {
            return Err(Error::Conflict(
                "give either a sign per column or `positive`, not both".into(),
            ));
        }
        if let Some(j) = (0..signs.len()).find(|&j| is_free(j) && signs[j] != Sign::Any) {
            let column = names.describe(j);
            return Err(Error::Conflict(format!(
                "{column} is unpenalised, so its sign cannot be constrained"
            )));
        }
        Ok(if signs.iter().all(|&sign| sign == Sign::Any) { Vec::new() } else { signs.clone() })
    }

    fn conflict(&self, has_factors: bool, has_signs: bool) -> Option<&'static str> {
        let (lar, garrote) = (self.method == Method::Lar, self.reweighting.garrote);
        let convention = self.convention.is_some();
        let conflicts = [
            (lar && self.lambda2 > 0.0, "LAR needs lambda2 = 0"),
            (
                lar && (has_signs || garrote),
                "LAR lets coefficients change sign, so it cannot keep them positive or of a given sign",
            ),
            (garrote && self.lambda2 > 0.0, "the garrote needs lambda2 = 0"),
            (
                garrote && has_signs,
                "the garrote takes its signs from the first fit, so they cannot be constrained",
            ),
            (
                convention && lar,
                "glmnet and scikit-learn's ElasticNet have no LAR; give lambda2 = 0 instead",
            ),
            (
                convention && (has_factors || self.reweighting.exponent().is_some()),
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
