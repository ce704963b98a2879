//! Options that pick positions on a path, and the estimate.

use clap::Args;
use larsen::{At, Axis, Criterion, Estimate, Path, Rule, Saved};

use super::values::{number, one_of};
use crate::failure::{Failure, Result};

#[derive(Args)]
#[group(id = "position", multiple = false)]
#[command(next_help_heading = "Position")]
pub struct PositionArgs {
    /// The L1 norm as a fraction s of the last knot's, or with --max-fraction the whole path's
    #[arg(long, value_name = "S,...", value_delimiter = ',', value_parser = number::<f64>, allow_hyphen_values = true)]
    fraction: Vec<f64>,
    /// The L1 norm of the standardised coefficients
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = number::<f64>, allow_hyphen_values = true)]
    norm: Vec<f64>,
    /// The L1 penalty, lambda1
    #[arg(long, value_name = "L,...", value_delimiter = ',', value_parser = number::<f64>, allow_hyphen_values = true)]
    penalty: Vec<f64>,
    /// So many steps from the empty model
    #[arg(long, value_name = "K,...", value_delimiter = ',', value_parser = number::<f64>, allow_hyphen_values = true)]
    step: Vec<f64>,
    /// The last knot before the model first holds more variables than this
    #[arg(long, value_name = "K,...", value_delimiter = ',', value_parser = number::<usize>)]
    variables: Vec<usize>,
    /// The knot that minimises a criterion
    #[arg(long, value_parser = one_of::<Criterion>(Criterion::NAMES), value_name = "NAME,...", value_delimiter = ',')]
    criterion: Vec<Criterion>,
    /// In a file from cv, the simplest model within one standard error of the minimum
    #[arg(long)]
    one_se: bool,
}

impl PositionArgs {
    fn listed(&self) -> impl Iterator<Item = At> {
        let lists = [
            (Axis::Fraction, &self.fraction),
            (Axis::Norm, &self.norm),
            (Axis::Penalty, &self.penalty),
            (Axis::Step, &self.step),
        ];
        let continuous = lists
            .into_iter()
            .flat_map(|(axis, values)| values.iter().map(move |&value| axis.at(value)));
        continuous.chain(self.variables.iter().copied().map(At::Variables))
    }

    pub fn is_given(&self) -> bool {
        self.one_se || self.listed().next().is_some() || !self.criterion.is_empty()
    }

    /// The path of a file, with the choice that is asked for.
    pub fn path_of(&self, saved: &Saved) -> Result<Path> {
        match saved {
            _ if !self.one_se => Ok(saved.path().clone()),
            Saved::Tuned(tuned) => {
                Ok(tuned.path().with_choice(tuned.position(Rule::OneStandardError))?)
            }
            _ => Err(Failure::Usage("--one-se needs a file that `larsen cv` saved".into())),
        }
    }

    /// The positions asked for, or else the path's own choice, if it has one.
    pub fn on(&self, path: &Path) -> Result<Vec<At>> {
        if self.one_se || !self.is_given() {
            return Ok(path.choice().into_iter().collect());
        }
        let best = |&criterion: &Criterion| Ok(path.best_by(criterion)?);
        self.listed().map(Ok).chain(self.criterion.iter().map(best)).collect()
    }

    /// The same, of which there must be one.
    pub fn required_on(&self, path: &Path) -> Result<Vec<At>> {
        let message = "this file has no chosen position; give one with --fraction, --norm, --penalty, --step, \
                       --variables or --criterion, or let `larsen cv` choose";
        Some(self.on(path)?)
            .filter(|all| !all.is_empty())
            .ok_or_else(|| Failure::Usage(message.into()))
    }
}

#[derive(Args)]
#[group(multiple = false)]
pub struct EstimateArgs {
    /// The naive estimate, as glmnet and scikit-learn give
    #[arg(long)]
    naive: bool,
    /// The naive estimate times 1 + lambda2, as R's elasticnet gives: the default when normalising,
    /// though cv then compares both
    #[arg(long)]
    corrected: bool,
}

impl EstimateArgs {
    pub fn get(&self) -> Option<Estimate> {
        self.naive.then_some(Estimate::Naive).or(self.corrected.then_some(Estimate::Corrected))
    }

    pub fn apply(&self, path: &Path) -> Path {
        path.with_estimate(self.get().unwrap_or(path.estimate()))
    }
}
