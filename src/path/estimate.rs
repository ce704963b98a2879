//! The naive estimate, and the paper's correction of it.

use serde::{Deserialize, Serialize};

use crate::choices::named;

/// Which of Zou and Hastie's two estimates a path reports. They agree at λ₂ = 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Estimate {
    /// (1 + λ₂) times the naive estimate, which undoes its double shrinkage. R's default.
    #[default]
    Corrected,
    /// The minimiser of ‖y − Xβ‖² + λ₂‖β‖² + λ₁‖β‖₁, as glmnet and scikit-learn give.
    Naive,
}

named!(Estimate, "estimate", { Corrected => "corrected", Naive => "naive" });

impl Estimate {
    /// What the naive coefficients are multiplied by.
    pub(crate) fn correction(self, lambda2: f64) -> f64 {
        match self {
            Self::Corrected => 1.0 + lambda2,
            Self::Naive => 1.0,
        }
    }
}
