//! The settings, and what follows from them alone.

use serde::{Deserialize, Deserializer, Serialize};

use super::{Folds, Grid, Rule};
use crate::descent::Penalty;
use crate::lars::{Limits, Method};
use crate::memory::default_memory_limit;
use crate::path::{At, Axis, Convention, Estimate};
use crate::problem::Sign;

/// Zou and Hastie's grid.
const USUAL_LAMBDA2: [f64; 6] = [0.0, 0.01, 0.1, 1.0, 10.0, 100.0];

/// All the options, as plain data: for a program that takes them from its own users.
///
/// [`ElasticNet`](crate::ElasticNet) and [`CrossValidation`](crate::CrossValidation) are made from
/// settings, and their methods of the same names say what each means. Nothing is checked until a
/// fit. With serde, an absent field has its default and an unknown one is an error.
///
/// ```
/// use larsen::{ElasticNet, Settings};
///
/// let settings: Settings = serde_json::from_str(r#"{"lambda2": [0.1], "max_variables": 4}"#)?;
/// assert_eq!(&settings, ElasticNet::new(0.1).max_variables(4).settings());
/// assert_eq!(ElasticNet::from(settings).fit(&larsen::diabetes())?.steps(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The one λ₂ of a fit, by default 0, or those that cross-validation tries.
    pub lambda2: Option<Vec<f64>>,
    /// Another package's parameters, in place of λ₂.
    pub convention: Option<Convention>,
    /// The term that makes the model sparse.
    pub penalty: Penalty,
    /// The grid of λ₁, for a penalty that has no exact path.
    pub penalties: Option<Vec<f64>>,
    /// A group for each column, as any number.
    pub term_groups: Option<Vec<usize>>,
    /// Terms or categories by name, each with its group's name.
    pub named_groups: Vec<(String, String)>,
    /// Whether to fit an intercept.
    pub intercept: bool,
    /// Whether to scale the columns to unit norm: by default yes, unless the convention does not.
    pub normalize: Option<bool>,
    /// By default the corrected one when normalising, though cross-validation then tries both.
    pub estimate: Option<Estimate>,
    /// An early stop.
    pub max_steps: Option<usize>,
    /// An early stop.
    pub max_variables: Option<usize>,
    /// An early stop, unless it is 0.
    pub min_penalty: f64,
    /// An early stop, with s relative to the whole path.
    pub max_fraction: Option<f64>,
    /// Whether variables may leave.
    pub method: Method,
    /// Whether every penalised coefficient stays at or above 0.
    pub positive: bool,
    /// A constraint for each column.
    pub signs: Option<Vec<Sign>>,
    /// A factor for each column. JSON has `null` for ∞.
    #[serde(deserialize_with = "listed_factors")]
    pub penalty_factors: Option<Vec<f64>>,
    /// Factors by name, which override those and earlier ones.
    #[serde(deserialize_with = "named_factors")]
    pub named_factors: Vec<(String, f64)>,
    /// The exponent γ of the adaptive penalty.
    pub adaptive: Option<f64>,
    /// Whether to fit the non-negative garrote.
    pub garrote: bool,
    /// The first fit of those two.
    pub first_fit: FirstFit,
    /// σ², in place of that from least squares.
    pub noise_variance: Option<f64>,
    /// How cross-validation splits the rows.
    pub folds: Folds,
    /// What it tunes by.
    pub by: Option<Axis>,
    /// Whether a norm or penalty is rescaled to each fold's rows.
    pub rescale_folds: bool,
    /// The positions that it is held to.
    pub grid: Option<Grid>,
    /// Which of its choices it takes.
    pub rule: Rule,
    /// How many random partitions it pools.
    pub repeats: usize,
    /// Whether it also measures the error of its own choosing.
    pub nested: bool,
    /// Whether it gives out-of-fold predictions, as it always does when nested.
    pub predictions: bool,
    /// The size of each model in stability selection, which takes its seed and groups from `folds`.
    pub variables: Option<usize>,
    /// The halves of the rows that it fits.
    pub subsamples: usize,
    /// The false selections that it allows for, on average.
    pub false_positives: f64,
    /// Whether the path is to be saved.
    pub for_saving: bool,
    /// The size of a thread pool of the job's own, or 0 for a thread per core.
    pub threads: Option<usize>,
    /// In bytes.
    pub memory_limit: Option<u64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lambda2: None,
            convention: None,
            penalty: Penalty::L1,
            penalties: None,
            term_groups: None,
            named_groups: Vec::new(),
            intercept: true,
            normalize: None,
            estimate: None,
            max_steps: None,
            max_variables: None,
            min_penalty: 0.0,
            max_fraction: None,
            method: Method::Lasso,
            positive: false,
            signs: None,
            penalty_factors: None,
            named_factors: Vec::new(),
            adaptive: None,
            garrote: false,
            first_fit: FirstFit::Auto,
            noise_variance: None,
            folds: Folds::default(),
            by: None,
            rescale_folds: true,
            grid: None,
            rule: Rule::Minimum,
            repeats: 1,
            nested: false,
            predictions: false,
            variables: None,
            subsamples: 100,
            false_positives: 1.0,
            for_saving: false,
            threads: None,
            memory_limit: None,
        }
    }
}

/// The first fit of the [adaptive penalty](crate::ElasticNet::adaptive) or the garrote. It has the
/// estimator's intercept, normalising and penalty factors, and no sign constraint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

impl Settings {
    /// The λ₂ that cross-validation tries.
    pub(crate) fn lambda2_list(&self) -> &[f64] {
        let is_lasso_only = self.method == Method::Lar || self.garrote;
        self.lambda2.as_deref().unwrap_or(if is_lasso_only { &[0.0] } else { &USUAL_LAMBDA2 })
    }

    pub(crate) fn normalizes(&self) -> bool {
        self.normalize.unwrap_or(self.convention.is_none_or(Convention::normalizes))
    }

    pub(crate) fn reported_estimate(&self) -> Estimate {
        let corrects = self.normalizes() && self.convention.is_none() && !self.penalty.is_on_grid();
        self.estimate.unwrap_or(if corrects { Estimate::Corrected } else { Estimate::Naive })
    }

    /// Whether cross-validation tries the naive estimate beside the corrected one. Asking for a
    /// grid means R's procedure, here and for the axis.
    pub(crate) fn compares_estimates(&self) -> bool {
        self.grid.is_none()
            && self.estimate.is_none()
            && self.normalizes()
            && !self.penalty.is_on_grid()
    }

    pub(crate) fn tuning_axis(&self) -> Axis {
        self.by.unwrap_or(match Axis::default_for(self.method, self.penalty) {
            Axis::Fraction if self.grid.is_none() => Axis::RefitFraction,
            usual => usual,
        })
    }

    /// The given grid of λ₁, falling.
    pub(crate) fn falling_penalties(&self) -> Option<Vec<f64>> {
        let mut penalties = self.penalties.clone()?;
        penalties.sort_by(|a, b| b.total_cmp(a));
        penalties.dedup();
        Some(penalties)
    }

    /// All but that of the fraction, which depends on the data.
    pub(crate) fn limits(&self) -> Limits {
        Limits {
            steps: self.max_steps,
            variables: self.max_variables,
            penalty: self.min_penalty,
            norm: None,
        }
    }

    /// γ, if the penalty factors come from a first fit.
    pub(crate) fn adaptive_exponent(&self) -> Option<f64> {
        if self.garrote { Some(1.0) } else { self.adaptive }
    }

    pub(crate) fn memory(&self) -> u64 {
        self.memory_limit.unwrap_or_else(default_memory_limit)
    }
}

fn listed_factors<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Vec<f64>>, D::Error> {
    let listed = Option::<Vec<Option<f64>>>::deserialize(source)?;
    Ok(listed.map(|factors| factors.into_iter().map(|w| w.unwrap_or(f64::INFINITY)).collect()))
}

fn named_factors<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<(String, f64)>, D::Error> {
    let named = Vec::<(String, Option<f64>)>::deserialize(source)?;
    Ok(named.into_iter().map(|(name, w)| (name, w.unwrap_or(f64::INFINITY))).collect())
}
