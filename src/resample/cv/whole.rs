//! What the folds take from the rows that they are part of, and how a position carries over to them.

use super::problems::Problems;
use crate::control::Context;
use crate::elastic_net::Extent;
use crate::error::Result;
use crate::lars::Limits;
use crate::path::{At, Axis, Path};
use crate::settings::Settings;

pub(super) struct Whole {
    weight: f64,
    /// For each λ₂, the naive norm to which s is relative, if the folds are to stop at a fraction of it.
    pub last_norms: Vec<f64>,
    /// The λ₁ for each λ₂, if the paths are on a grid.
    pub grids: Vec<Vec<f64>>,
}

/// How much smaller the same model's norm and penalty are on a share of the rows than on all.
pub(super) struct Share<'a> {
    settings: &'a Settings,
    whole: &'a Whole,
    norm: f64,
    penalty: f64,
}

impl Whole {
    pub fn new(weight: f64) -> Self {
        Self { weight, last_norms: Vec::new(), grids: Vec::new() }
    }

    /// Whether the folds need more than the weight. Those that are tuned by their own fraction stop at their own.
    pub fn needs_survey(settings: &Settings) -> bool {
        settings.penalty.is_on_grid()
            || (settings.max_fraction.is_some_and(|s| s < 1.0)
                && settings.tuning_axis() != Axis::Fraction)
    }

    pub fn survey(
        &mut self,
        settings: &Settings,
        problems: &Problems<'_>,
        context: Context<'_>,
    ) -> Result<()> {
        for &lambda2 in settings.lambda2_list() {
            match settings.penalty.is_on_grid() {
                true => self.grids.push(problems.grid(lambda2, context)?),
                false => self.last_norms.push(problems.last_norm(lambda2, context)?.0),
            }
        }
        Ok(())
    }

    /// The gradient of the squared error grows with the rows. Normalising moves a square root of
    /// that into the coefficients, and adaptive factors divide by those to the power γ.
    /// The penalty makes up the rest.
    pub fn share<'a>(&'a self, settings: &'a Settings, weight: f64) -> Share<'a> {
        let share = if settings.rescale_folds { weight / self.weight } else { 1.0 };
        let coefficients = if settings.normalizes() { share.sqrt() } else { 1.0 };
        let norm = coefficients
            .powf(settings.penalty.degree() - settings.adaptive_exponent().unwrap_or(0.0));
        Share { settings, whole: self, norm, penalty: share / norm }
    }

    pub fn itself<'a>(&'a self, settings: &'a Settings) -> Share<'a> {
        self.share(settings, self.weight)
    }
}

impl Share<'_> {
    /// Of the path for the λ₂ at this index.
    pub fn extent(&self, index: usize) -> Extent {
        let (settings, largest) = (self.settings, self.settings.max_fraction.unwrap_or(1.0));
        Extent {
            limits: Limits {
                penalty: settings.min_penalty * self.penalty,
                norm: self.whole.last_norms.get(index).map(|norm| largest * norm * self.norm),
                ..settings.limits()
            },
            grid: self
                .whole
                .grids
                .get(index)
                .map(|grid| grid.iter().map(|penalty| penalty * self.penalty).collect()),
        }
    }

    /// Where a knot of that path lies on the tuning axis, turned to rise. The refit's fraction is still a
    /// norm, since the last norm of the refit may not be known yet.
    pub fn on_axis(&self, index: usize, path: &Path, knot: usize) -> f64 {
        match self.settings.tuning_axis() {
            Axis::Norm | Axis::RefitFraction => path.l1_norm(knot) / self.norm,
            Axis::Penalty => Axis::Penalty.rising(
                self.whole
                    .grids
                    .get(index)
                    .map_or_else(|| path.penalty(knot) / self.penalty, |grid| grid[knot]),
            ),
            own => path.value_on(own, knot),
        }
    }

    /// The same position on these rows.
    pub fn carry(&self, at: At) -> At {
        match at {
            At::Norm(norm) => At::Norm(norm * self.norm),
            At::Penalty(penalty) => At::Penalty(penalty * self.penalty),
            own => own,
        }
    }
}
