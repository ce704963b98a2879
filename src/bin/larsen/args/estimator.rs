//! The options that `fit`, `cv` and `stability` share.

use clap::Args;
use larsen::{At, Encoded, FirstFit, Method, Settings};

use super::penalty::PenaltyArgs;
use super::position::EstimateArgs;
use super::values::{self, one_of};
use crate::design::{read_groups, terms_and_categories};
use crate::failure::Result;
use crate::table::Reading;

/// Named so that clap takes the whole list as one value.
type Factors = Vec<(String, f64)>;

#[derive(Args)]
#[command(next_help_heading = "The model")]
#[command(group = clap::ArgGroup::new("reweighted").args(["adaptive", "garrote"]))]
pub struct EstimatorArgs {
    /// Fit no intercept, and centre nothing
    #[arg(long)]
    no_intercept: bool,
    /// Penalise the coefficients in the columns' own units
    #[arg(long)]
    no_normalize: bool,
    #[command(flatten)]
    estimate: EstimateArgs,
    /// Stop after so many steps; s is then relative to the last knot, but for --max-fraction
    #[arg(long, value_name = "K")]
    max_steps: Option<usize>,
    /// Stop before the model holds more variables than this
    #[arg(long, value_name = "K")]
    max_variables: Option<usize>,
    /// Stop when lambda1 has fallen to this
    #[arg(long, value_name = "L", default_value_t = 0.0, allow_hyphen_values = true)]
    min_penalty: f64,
    /// Stop at this fraction s, which stays relative to the whole path
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    max_fraction: Option<f64>,
    /// Weight each column's L1 penalty: 0 keeps it in the model unshrunk, inf leaves it out
    #[arg(long, value_name = "NAME=W,...", value_parser = values::factors)]
    penalty_factors: Vec<Factors>,
    /// Keep every penalised coefficient at or above 0
    #[arg(long)]
    positive: bool,
    /// With lar, no variable ever leaves; it needs lambda2 = 0
    #[arg(long, value_parser = one_of::<Method>(Method::NAMES), default_value = "lasso")]
    method: Method,
    /// The adaptive lasso or elastic net: divide each penalty by |first fit| to this power
    #[arg(long, value_name = "GAMMA", allow_hyphen_values = true)]
    adaptive: Option<f64>,
    /// Breiman's non-negative garrote; it needs lambda2 = 0
    #[arg(long)]
    garrote: bool,
    /// The first fit of those two: a position on an elastic-net path [default: the end of the path]
    #[arg(long, value_name = "LAMBDA2,S", value_parser = values::pair, requires = "reweighted")]
    first_fit: Option<(f64, f64)>,
    /// The noise variance in Cp, AIC and BIC [default: from least squares]
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    noise_variance: Option<f64>,
    #[command(flatten)]
    pub penalty: PenaltyArgs,
}

impl EstimatorArgs {
    pub fn settings(&self, x: &Encoded, reading: &Reading) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.intercept = !self.no_intercept;
        settings.normalize = self.no_normalize.then_some(false);
        settings.estimate = self.estimate.get();
        settings.max_steps = self.max_steps;
        settings.max_variables = self.max_variables;
        settings.min_penalty = self.min_penalty;
        settings.max_fraction = self.max_fraction;
        settings.positive = self.positive;
        settings.method = self.method;
        settings.adaptive = self.adaptive;
        settings.garrote = self.garrote;
        settings.noise_variance = self.noise_variance;
        settings.memory_limit = Some(reading.memory_limit);
        settings.penalty = self.penalty.get();
        settings.penalties.clone_from(&self.penalty.penalties);
        if let Some((lambda2, s)) = self.first_fit {
            settings.first_fit = FirstFit::ElasticNet { lambda2, at: At::Fraction(s) };
        }
        let names = terms_and_categories(x.names(), x.columns());
        for (name, factor) in self.penalty_factors.iter().flatten() {
            settings.named_factors.extend([(names[names.require(name)?].clone(), *factor)]);
        }
        if let Some(file) = &self.penalty.term_groups {
            settings.named_groups = read_groups(file, &names, reading)?;
        }
        Ok(settings)
    }
}
