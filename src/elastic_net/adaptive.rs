//! Penalty factors from a first fit: the adaptive lasso and elastic net, and the garrote.

use super::ElasticNet;
use super::settings::FACTOR_RANGE;
use crate::control::Context;
use crate::design::Training;
use crate::error::{Error, Result, check_non_negative, check_positive};
use crate::path::{At, Estimate};
use crate::problem::{Expansion, Preparation, Problem, Sign};

/// The first fit of [`ElasticNet::adaptive`] or [`ElasticNet::garrote`]. It has the estimator's
/// intercept, normalising and penalty factors, and no sign constraint.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum FirstFit {
    /// Ridge regression at the estimator's λ₂, which at λ₂ = 0 is least squares. If least squares
    /// would fit exactly, as when p ≥ n, λ₂ is the columns' mean sum of squares: 1 if normalised.
    #[default]
    Auto,
    /// Any position on an elastic-net path. Zou and Zhang (2009) take the tuned elastic net;
    /// `At::Fraction(1.0)` is ridge regression.
    ElasticNet {
        /// Its λ₂.
        lambda2: f64,
        /// The position, on the naive path. Cross-validation uses it as it is in every fold, so
        /// prefer a fraction or a number of variables there.
        at: At,
    },
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reweighting {
    gamma: Option<f64>,
    pub garrote: bool,
    first: FirstFit,
}

impl Reweighting {
    pub fn exponent(&self) -> Option<f64> {
        if self.garrote { Some(1.0) } else { self.gamma }
    }

    pub fn validate(&self) -> Result<()> {
        self.gamma.map_or(Ok(()), |gamma| check_positive("the adaptive exponent", gamma))?;
        if self.garrote && self.gamma.is_some() {
            return Err(Error::Conflict(
                "the garrote has its own exponent, 1; choose it or the adaptive penalty".into(),
            ));
        }
        match self.first {
            FirstFit::Auto => Ok(()),
            _ if self.exponent().is_none() => Err(Error::Conflict(
                "a first fit is used only by the adaptive penalty and the garrote".into(),
            )),
            FirstFit::ElasticNet { lambda2, .. } => {
                check_non_negative("the first fit's lambda2", lambda2)
            }
        }
    }
}

impl ElasticNet {
    /// The adaptive lasso (Zou 2006) or elastic net (Zou and Zhang 2009): each penalty factor is
    /// divided by |β̂ⱼ|^γ, for the standardised coefficients β̂ of a [first fit](FirstFit). Columns
    /// that it leaves at 0 are left out.
    ///
    /// ```
    /// use larsen::{At, ElasticNet, FirstFit};
    ///
    /// let first = FirstFit::ElasticNet { lambda2: 0.1, at: At::Variables(5) };
    /// let path = ElasticNet::new(0.1).adaptive(1.0).first_fit(first).fit(&larsen::diabetes())?;
    /// assert_eq!(path.penalty_factors().iter().filter(|w| w.is_finite()).count(), 5);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn adaptive(mut self, gamma: f64) -> Self {
        self.reweighting.gamma = Some(gamma);
        self
    }

    /// Breiman's non-negative garrote: the coefficients are cⱼ·β̂ⱼ for a [first fit](FirstFit) β̂,
    /// with cⱼ ≥ 0 and the penalty λ₁·Σcⱼ. The path's L1 norm is Σcⱼ. It needs λ₂ = 0.
    ///
    /// ```
    /// let path = larsen::ElasticNet::new(0.0).garrote().fit(&larsen::diabetes())?;
    /// let least_squares = path.at(larsen::At::Fraction(1.0))?;
    /// assert!((least_squares.l1_norm() - 10.0).abs() < 1e-9);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn garrote(mut self) -> Self {
        self.reweighting.garrote = true;
        self
    }

    /// The first fit of the adaptive penalty or the garrote.
    pub fn first_fit(mut self, first: FirstFit) -> Self {
        self.reweighting.first = first;
        self
    }

    /// γ, if the penalty factors come from a first fit.
    pub(crate) fn adaptive_exponent(&self) -> Option<f64> {
        self.reweighting.exponent()
    }

    /// The preparation with the factors and signs from the first fit, if there is to be one.
    pub(super) fn adapt(
        &self,
        training: &Training<'_>,
        given: &Preparation,
        context: Context<'_>,
    ) -> Result<Option<Preparation>> {
        let Some(gamma) = self.adaptive_exponent() else { return Ok(None) };
        let unconstrained = Preparation { signs: Vec::new(), ..given.clone() };
        let problem = Problem::new(training.clone(), &unconstrained, context.threads)?;
        let (lambda2, at) = match self.reweighting.first {
            FirstFit::ElasticNet { lambda2, at } => (lambda2, at),
            FirstFit::Auto if self.lambda2 > 0.0 || !problem.can_fit_exactly() => {
                (self.lambda2, At::Penalty(0.0))
            }
            FirstFit::Auto => {
                let squares =
                    problem.penalty.live.iter().map(|&j| {
                        (problem.scaling.norms[j] * problem.scaling.multiplier(j)).powi(2)
                    });
                (squares.sum::<f64>() / problem.penalty.live.len().max(1) as f64, At::Penalty(0.0))
            }
        };
        let is_ridge = lambda2 > 0.0 && (at == At::Penalty(0.0) || at == At::Fraction(1.0));
        let is_direct = is_ridge && problem.can_fit_exactly() && problem.design.columns().is_some();
        let first = match is_direct
            .then(|| crate::problem::Augmented { problem: &problem, lambda2 }.ridge(context))
            .flatten()
        {
            Some(mut solution) => {
                Expansion::new(&problem.scaling, lambda2).expand(&mut solution, 1.0);
                solution
            }
            None => {
                let estimator =
                    Self::new(lambda2).normalize(given.normalize).memory_limit(self.memory_limit);
                let path = estimator.estimate(Estimate::Naive).follow(&problem, context)?;
                path.standardized(&[path.locate(at)?], context.threads).values().to_vec()
            }
        };

        let mut adapted = given.clone();
        adapted.factors = (0..first.len()).map(|j| problem.scaling.factor(j)).collect();
        for (j, factor) in
            adapted.factors.iter_mut().enumerate().filter(|(_, factor)| **factor > 0.0)
        {
            *factor /= first[j].abs().powf(gamma);
            if first[j] != 0.0 && !FACTOR_RANGE.contains(factor) {
                let name = format!("the adaptive factor of {}", problem.scaling.names.describe(j));
                return Err(Error::out_of_range(
                    name,
                    *factor,
                    "between 1e-100 and 1e100; lower the exponent",
                ));
            }
        }
        if self.reweighting.garrote {
            let sign = |(first, factor): (&f64, &f64)| match *first {
                _ if *factor == 0.0 => Sign::Any,
                ..0.0 => Sign::NonPositive,
                _ => Sign::NonNegative,
            };
            adapted.signs = first.iter().zip(&adapted.factors).map(sign).collect();
        }
        Ok(Some(adapted))
    }
}
