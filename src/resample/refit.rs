//! The fits on all the rows: where each λ₂'s path ends, and then the chosen one's path.

use crate::control::Context;
use crate::design::Training;
use crate::elastic_net::ElasticNet;
use crate::error::Result;
use crate::path::Path;
use crate::problem::{Preparation, Problem};

pub(super) struct Refit<'a> {
    estimators: &'a [ElasticNet],
    preparation: &'a Preparation,
    context: Context<'a>,
    training: Training<'a>,
    /// The last problem that was made, and the last path that was followed, by their estimators.
    problem: Option<(usize, Problem<'a>)>,
    path: Option<(usize, Path)>,
}

impl<'a> Refit<'a> {
    pub fn new(
        estimators: &'a [ElasticNet],
        preparation: &'a Preparation,
        training: Training<'a>,
        context: Context<'a>,
    ) -> Self {
        Self { estimators, preparation, context, training, problem: None, path: None }
    }

    /// Only a first fit makes the standardised problem depend on λ₂.
    fn take_problem(&mut self, index: usize) -> Result<Problem<'a>> {
        let estimator = &self.estimators[index];
        let serves =
            |(own, _): &(usize, _)| *own == index || estimator.adaptive_exponent().is_none();
        match self.problem.take().filter(serves) {
            Some((_, problem)) => Ok(problem),
            None => estimator.standardize(self.training.clone(), self.preparation, self.context),
        }
    }

    pub fn last_norms(&mut self) -> Result<Vec<f64>> {
        let estimators = self.estimators;
        let last_norm = |(index, estimator): (usize, &ElasticNet)| {
            let problem = self.take_problem(index)?;
            let norm = match estimator.last_norm(&problem, self.context) {
                Some(norm) => norm,
                None => {
                    self.path = None;
                    let path =
                        &self.path.insert((index, estimator.follow(&problem, self.context)?)).1;
                    path.l1_norm(path.steps())
                }
            };
            self.problem = Some((index, problem));
            Ok(norm)
        };
        estimators.iter().enumerate().map(last_norm).collect()
    }

    pub fn into_path(mut self, index: usize) -> Result<Path> {
        let (estimator, problem) = (&self.estimators[index], self.take_problem(index)?);
        let path = match self.path.filter(|(own, _)| *own == index) {
            Some((_, path)) => path,
            None => estimator.follow(&problem, self.context)?,
        };
        estimator.complete(path, problem, self.context)
    }
}
