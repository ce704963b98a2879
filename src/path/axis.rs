//! The measures of progress along a path, by which it is tuned and drawn.

use serde::{Deserialize, Serialize};

use super::At;
use crate::choices::named;
use crate::descent::Penalty;
use crate::error::{Error, Result};
use crate::lars::Method;

/// A measure of progress along a path; see [`At`] for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Axis {
    /// The L1 fraction s. In cross-validation it is each fold's own, as in R.
    Fraction,
    /// The L1 norm.
    Norm,
    /// The number of steps.
    Step,
    /// The penalty λ₁, which falls along the path.
    Penalty,
    /// For cross-validation, the fraction s of the last norm of the path on all the rows. Each
    /// fold is evaluated at that norm, rescaled to its rows. On one path it is the fraction.
    RefitFraction,
}

named!(Axis, "axis", {
    Fraction => "fraction",
    Norm => "norm",
    Step => "step",
    Penalty => "penalty",
    RefitFraction => "refit-fraction",
});

impl Axis {
    /// The position with this value on the axis.
    ///
    /// ```
    /// assert_eq!(larsen::Axis::Step.at(3.0), larsen::At::Step(3.0));
    /// ```
    pub fn at(self, value: f64) -> At {
        match self {
            Self::Fraction | Self::RefitFraction => At::Fraction(value),
            Self::Norm => At::Norm(value),
            Self::Step => At::Step(value),
            Self::Penalty => At::Penalty(value),
        }
    }

    pub(crate) fn default_for(method: Method, penalty: Penalty) -> Self {
        match method {
            _ if penalty.is_on_grid() => Self::Penalty,
            Method::Lasso => Self::Fraction,
            Method::Lar => Self::Step,
        }
    }

    pub(crate) fn is_fraction(self) -> bool {
        matches!(self, Self::Fraction | Self::RefitFraction)
    }

    pub(crate) fn check(self, method: Method) -> Result<()> {
        if method == Method::Lar && (self.is_fraction() || self == Self::Norm) {
            return Err(Error::NormCanFall);
        }
        Ok(())
    }

    /// Turns a value into one that rises along the path, and back.
    pub(crate) fn rising(self, value: f64) -> f64 {
        if self == Self::Penalty { 0.0 - value } else { value }
    }
}
