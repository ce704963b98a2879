//! The options that `fit` and `cv` share.

use clap::Args;
use larsen::{At, ElasticNet, FirstFit, Method};

use super::EstimateArgs;
use super::values::{self, one_of};
use crate::design::Terms;
use crate::failure::Result;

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
    /// Stop after so many steps; s is then relative to the last knot
    #[arg(long, value_name = "K")]
    max_steps: Option<usize>,
    /// Stop before the model holds more variables than this
    #[arg(long, value_name = "K")]
    max_variables: Option<usize>,
    /// Stop when lambda1 has fallen to this
    #[arg(long, value_name = "L", default_value_t = 0.0, allow_negative_numbers = true)]
    min_penalty: f64,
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
    #[arg(long, value_name = "GAMMA", allow_negative_numbers = true)]
    adaptive: Option<f64>,
    /// Breiman's non-negative garrote; it needs lambda2 = 0
    #[arg(long)]
    garrote: bool,
    /// The first fit of those two: a position on an elastic-net path [default: the end of the path]
    #[arg(long, value_name = "LAMBDA2,S", value_parser = values::pair, requires = "reweighted")]
    first_fit: Option<(f64, f64)>,
    /// The noise variance in Cp, AIC and BIC [default: from least squares]
    #[arg(long, value_name = "V", allow_negative_numbers = true)]
    noise_variance: Option<f64>,
}

impl EstimatorArgs {
    pub fn apply(&self, base: ElasticNet, terms: &Terms, memory_limit: u64) -> Result<ElasticNet> {
        let mut net = base
            .intercept(!self.no_intercept)
            .min_penalty(self.min_penalty)
            .positive(self.positive)
            .method(self.method)
            .memory_limit(memory_limit);
        let first_fit = self
            .first_fit
            .map(|(lambda2, s)| FirstFit::ElasticNet { lambda2, at: At::Fraction(s) });
        net = set(net, self.no_normalize.then_some(false), ElasticNet::normalize);
        net = set(net, self.estimate.get(), ElasticNet::estimate);
        net = set(net, self.max_steps, ElasticNet::max_steps);
        net = set(net, self.max_variables, ElasticNet::max_variables);
        net = set(net, self.adaptive, ElasticNet::adaptive);
        net = set(net, self.garrote.then_some(()), |net, ()| net.garrote());
        net = set(net, first_fit, ElasticNet::first_fit);
        net = set(net, self.noise_variance, ElasticNet::noise_variance);
        for (name, factor) in self.penalty_factors.iter().flatten() {
            for term in terms.named(name)? {
                net = net.penalty_factor(term, *factor);
            }
        }
        Ok(net)
    }
}

fn set<T>(
    net: ElasticNet,
    value: Option<T>,
    setter: impl FnOnce(ElasticNet, T) -> ElasticNet,
) -> ElasticNet {
    match value {
        Some(value) => setter(net, value),
        None => net,
    }
}
