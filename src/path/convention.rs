//! Other packages' parameters, to and from (λ₁, λ₂).

use serde::{Deserialize, Serialize};

use super::{At, Path};
use crate::error::{Error, Result, check_fraction, check_non_negative};
use crate::lars::Method;
use crate::problem::Scaling;

/// A point in another package's parameters. Each of them gives the naive estimate.
///
/// ```
/// use larsen::{Convention, ElasticNet};
///
/// let wanted = Convention::Glmnet { alpha: 0.4, lambda: 3.0 };
/// let path = ElasticNet::from_convention(wanted).fit(&larsen::diabetes())?;
/// let position = path.choice().expect("a convention chooses a position");
/// println!("{}", path.at(position)?.coefficients());
///
/// let Convention::Glmnet { alpha, lambda } = path.equivalents(position)?[0] else { panic!() };
/// assert!((alpha - 0.4).abs() < 1e-12 && (lambda - 3.0).abs() < 1e-12);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Convention {
    /// R's `glmnet(x, y, alpha, lambda)`, which standardises.
    Glmnet {
        /// The share of the L1 term, from 0 to 1.
        alpha: f64,
        /// The strength of the penalty.
        lambda: f64,
    },
    /// scikit-learn's `ElasticNet(alpha, l1_ratio)`, which does not.
    Sklearn {
        /// The strength of the penalty.
        alpha: f64,
        /// The share of the L1 term, from 0 to 1.
        l1_ratio: f64,
    },
    /// The same after `StandardScaler`: the usual textbook objective.
    SklearnScaled {
        /// The strength of the penalty.
        alpha: f64,
        /// The share of the L1 term, from 0 to 1.
        l1_ratio: f64,
    },
}

impl Convention {
    pub(crate) fn normalizes(self) -> bool {
        !matches!(self, Self::Sklearn { .. })
    }

    /// The strength and the L1 share, with their names.
    fn parts(self) -> [(&'static str, f64); 2] {
        match self {
            Self::Glmnet { alpha, lambda } => {
                [("glmnet's lambda", lambda), ("glmnet's alpha", alpha)]
            }
            Self::Sklearn { alpha, l1_ratio } | Self::SklearnScaled { alpha, l1_ratio } => {
                [("scikit-learn's alpha", alpha), ("scikit-learn's l1_ratio", l1_ratio)]
            }
        }
    }

    pub(crate) fn validate(self) -> Result<()> {
        let [strength, share] = self.parts();
        check_non_negative(strength.0, strength.1).and(check_fraction(share.0, share.1))
    }

    /// λ₁ and λ₂ per unit of the package's L1 and L2 strengths.
    fn units(self, scaling: &Scaling) -> (f64, f64) {
        let n = scaling.sample.weight;
        match self {
            // A constant response has an empty path at any λ₂.
            Self::Glmnet { .. } if scaling.response_norm() == 0.0 => (2.0 * n.sqrt(), 1.0),
            Self::Glmnet { .. } => (2.0 * n.sqrt(), n.sqrt() / scaling.response_norm()),
            Self::Sklearn { .. } => (2.0 * n, n),
            Self::SklearnScaled { .. } => (2.0 * n.sqrt(), 1.0),
        }
    }

    /// (λ₁, λ₂) on the data that `scaling` describes.
    pub(crate) fn penalties(self, scaling: &Scaling) -> (f64, f64) {
        let ([(_, strength), (_, share)], units) = (self.parts(), self.units(scaling));
        (units.0 * strength * share, units.1 * strength * (1.0 - share))
    }

    /// The same package's parameters for (λ₁, λ₂).
    fn at(self, scaling: &Scaling, lambda1: f64, lambda2: f64) -> Self {
        let units = self.units(scaling);
        let strength = lambda1 / units.0 + lambda2 / units.1;
        let share = if strength > 0.0 { lambda1 / units.0 / strength } else { 1.0 };
        match self {
            Self::Glmnet { .. } => Self::Glmnet { alpha: share, lambda: strength },
            Self::Sklearn { .. } => Self::Sklearn { alpha: strength, l1_ratio: share },
            Self::SklearnScaled { .. } => Self::SklearnScaled { alpha: strength, l1_ratio: share },
        }
    }
}

impl Path {
    /// The parameters with which other packages give this path's naive estimate at a position:
    /// glmnet's and scaled scikit-learn's if it was normalised, plain scikit-learn's if not.
    ///
    /// # Errors
    /// If the position is not on the path, or the path has settings that they treat differently:
    /// another penalty, penalty factors, LAR, or normalising without an intercept.
    pub fn equivalents(&self, at: At) -> Result<Vec<Convention>> {
        self.require_kept()?;
        let scaling = &self.scaling;
        let lambda1 = match (at, self.locate(at)?) {
            (At::Penalty(penalty), _) if penalty.is_finite() => penalty,
            (_, place) => place.value(|knot| self.penalty(knot)),
        };
        if self.method == Method::Lar
            || self.is_on_grid()
            || !scaling.factors.is_empty()
            || (scaling.normalize && !scaling.intercept)
        {
            return Err(Error::NoEquivalent);
        }
        let packages = [
            Convention::Glmnet { alpha: 0.0, lambda: 0.0 },
            Convention::Sklearn { alpha: 0.0, l1_ratio: 0.0 },
            Convention::SklearnScaled { alpha: 0.0, l1_ratio: 0.0 },
        ];
        let matching =
            packages.into_iter().filter(|package| package.normalizes() == scaling.normalize);
        Ok(matching.map(|package| package.at(scaling, lambda1, self.lambda2)).collect())
    }
}
