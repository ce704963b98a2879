//! One set of rows as a standardised problem for each λ₂.

use crate::control::Context;
use crate::design::Training;
use crate::elastic_net::{ElasticNet, Extent};
use crate::error::Result;
use crate::path::{At, Path};
use crate::problem::{Augmented, Preparation, Problem};
use crate::settings::FirstFit;

pub(super) struct Problems<'a> {
    net: &'a ElasticNet,
    preparation: &'a Preparation,
    source: Source<'a>,
}

/// Only the default first fit makes the problem depend on λ₂.
enum Source<'a> {
    Shared(Box<Problem<'a>>),
    Adaptive(Training<'a>),
}

impl<'a> Problems<'a> {
    pub fn new(
        net: &'a ElasticNet,
        training: Training<'a>,
        preparation: &'a Preparation,
        context: Context<'_>,
    ) -> Result<Self> {
        let source = match net
            .settings
            .adaptive_exponent()
            .filter(|_| net.settings.first_fit == FirstFit::Auto)
        {
            None => {
                let mut problem = Box::new(net.standardize(training, 0.0, preparation, context)?);
                problem.design.is_shared = true;
                Source::Shared(problem)
            }
            Some(_) => Source::Adaptive(training),
        };
        Ok(Self { net, preparation, source })
    }

    pub fn path(&self, lambda2: f64, extent: &Extent, context: Context<'_>) -> Result<Path> {
        self.with(lambda2, context, |problem| self.net.path(problem, lambda2, extent, context))
    }

    pub fn grid(&self, lambda2: f64, context: Context<'_>) -> Result<Vec<f64>> {
        self.with(lambda2, context, |problem| {
            self.net.grid(Augmented { problem, lambda2 }, context)
        })
    }

    /// The naive L1 norm to which s is relative, and the path too if it took that to find it.
    pub fn last_norm(&self, lambda2: f64, context: Context<'_>) -> Result<(f64, Option<Path>)> {
        self.with(lambda2, context, |problem| {
            if let Some(naive) =
                self.net.known_last_norm(Augmented { problem, lambda2 }, context)?
            {
                return Ok((naive, None));
            }
            let path = self.net.path(problem, lambda2, &self.net.extent(), context)?;
            Ok((path.trace.knots[path.steps()].l1, Some(path)))
        })
    }

    /// The path as far as a position on the naive one, or to its end if that comes first, and that position on it.
    pub fn reach(
        &self,
        lambda2: f64,
        at: At,
        mut extent: Extent,
        context: Context<'_>,
    ) -> Result<(Path, At)> {
        let limits = &mut extent.limits;
        let at = match at {
            At::Fraction(s) if s < 1.0 => At::Norm(s * self.last_norm(lambda2, context)?.0),
            other => other,
        };
        match at {
            At::Norm(norm) => limits.norm = Some(limits.norm.map_or(norm, |most| most.min(norm))),
            At::Penalty(penalty) => limits.penalty = limits.penalty.max(penalty),
            At::Step(step) => {
                limits.steps = Some(limits.steps.unwrap_or(usize::MAX).min(step.ceil() as usize))
            }
            _ => {}
        }
        let path = self.path(lambda2, &extent, context)?;
        let last = path.steps() as f64;
        Ok((path, At::Step(if let At::Step(step) = at { step.min(last) } else { last })))
    }

    /// The finished path for one λ₂, which may be `known` already.
    pub fn into_path(
        self,
        lambda2: f64,
        known: Option<Path>,
        context: Context<'_>,
    ) -> Result<Path> {
        let net = self.net;
        let problem = match self.source {
            Source::Shared(problem) => *problem,
            Source::Adaptive(training) => {
                net.standardize(training, lambda2, self.preparation, context)?
            }
        };
        let path = known.map_or_else(|| net.path(&problem, lambda2, &net.extent(), context), Ok)?;
        net.annotate(path, problem, context)
    }

    fn with<T>(
        &self,
        lambda2: f64,
        context: Context<'_>,
        work: impl FnOnce(&Problem<'_>) -> Result<T>,
    ) -> Result<T> {
        match &self.source {
            Source::Shared(problem) => work(problem),
            Source::Adaptive(training) => {
                work(&self.net.standardize(training.clone(), lambda2, self.preparation, context)?)
            }
        }
    }
}
