//! Cross-validation's builder.

use std::ops::ControlFlow;

use super::Tuned;
use super::run::tune;
use crate::control::{Progress, UNWATCHED};
use crate::design::{Dataset, Moments, Predictors, Rows};
use crate::elastic_net::ElasticNet;
use crate::error::{Error, Result};
use crate::path::Axis;
use crate::resample::training_sets::Source;
use crate::settings::{FIXED_FOLDS, Folds, Grid, Rule, Settings};

/// K-fold cross-validation over the whole path, for each of several λ₂.
///
/// Each fold is centred, scaled and fitted on its training rows alone. The error at a position
/// is the mean over folds of the fold's mean squared error, each fold counting by its rows' mean
/// weight. That is piecewise quadratic, so by default the minimum and the one-standard-error choice are exact.
///
/// When normalising, and unless the estimator names an [estimate](ElasticNet::estimate) or there
/// is a grid, each λ₂ takes the better of the corrected and the naive estimate.
///
/// | Setting | Default |
/// |---|---|
/// | λ₂ | 0, 0.01, 0.1, 1, 10 and 100, in [`default`](Self::default); 0 for LAR and the garrote |
/// | [`folds`](Self::folds) | 10 random folds (n if smaller), with seed 1 |
/// | [`estimator`](Self::estimator) | `ElasticNet`'s defaults |
/// | [`by`](Self::by) | [`Axis::RefitFraction`]; with a grid, R's [`Axis::Fraction`]; the step for LAR; the penalty for a [`Penalty`](crate::Penalty) on a grid |
/// | [`rescale_folds`](Self::rescale_folds) | on |
/// | [`grid`](Self::grid) | none: the search is exact |
/// | [`rule`](Self::rule) | the minimum |
/// | [`repeats`](Self::repeats) | 1 |
/// | [`nested`](Self::nested), [`predictions`](Self::predictions) | off |
///
/// ```
/// use larsen::{CrossValidation, ElasticNet, Folds};
///
/// let data = larsen::diabetes();
/// let tuned = CrossValidation::new([0.0, 0.1, 1.0])
///     .estimator(ElasticNet::default().positive(true))
///     .folds(Folds::random(10, 42))
///     .run(&data)?;
/// let (best, one_se) = (tuned.best(), tuned.one_se());
/// assert!(one_se.s < best.s && one_se.error <= best.error + best.standard_error);
///
/// let predictions = tuned.model().predict(data.x())?;
/// assert_eq!(predictions.len(), 442);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CrossValidation {
    net: ElasticNet,
}

impl From<Settings> for CrossValidation {
    fn from(settings: Settings) -> Self {
        Self { net: settings.into() }
    }
}

impl CrossValidation {
    /// Cross-validation for each of these λ₂, all on the same folds.
    pub fn new(lambda2: impl IntoIterator<Item = f64>) -> Self {
        Settings { lambda2: Some(lambda2.into_iter().collect()), ..Settings::default() }.into()
    }

    /// All that has been set.
    pub fn settings(&self) -> &Settings {
        &self.net.settings
    }

    /// The settings of every fit, with the threads, cancel flag and memory limit of the whole run.
    /// Its own λ₂ is not used, so start from `ElasticNet::default()`.
    pub fn estimator(self, mut net: ElasticNet) -> Self {
        let Settings {
            lambda2,
            folds,
            by,
            rescale_folds,
            grid,
            rule,
            repeats,
            nested,
            predictions,
            ..
        } = self.net.settings;
        net.settings = Settings {
            lambda2,
            folds,
            by,
            rescale_folds,
            grid,
            rule,
            repeats,
            nested,
            predictions,
            ..net.settings
        };
        Self { net }
    }

    /// How the rows are split.
    pub fn folds(mut self, folds: Folds) -> Self {
        self.net.settings.folds = folds;
        self
    }

    /// What to tune by. A norm or penalty is rescaled to each fold's number of rows, so that it
    /// carries over to the refit.
    pub fn by(mut self, axis: Axis) -> Self {
        self.net.settings.by = Some(axis);
        self
    }

    /// With `false`, every fold is evaluated at the very norm or penalty, as in R's `cv.enet`. The same
    /// value then means a little more shrinkage, or less, in the refit.
    pub fn rescale_folds(mut self, rescale: bool) -> Self {
        self.net.settings.rescale_folds = rescale;
        self
    }

    /// Chooses on a grid and not exactly. That is R's procedure, with each fold's own fraction and
    /// the estimator's one estimate, unless [`Self::by`] says otherwise.
    pub fn grid(mut self, grid: Grid) -> Self {
        self.net.settings.grid = Some(grid);
        self
    }

    /// Which choice the result's path and model take.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.net.settings.rule = rule;
        self
    }

    /// Pools the folds of so many random partitions, which steadies the choice. The standard error still
    /// divides by √K, since the partitions share their rows.
    pub fn repeats(mut self, repeats: usize) -> Self {
        self.net.settings.repeats = repeats;
        self
    }

    /// Also predicts each fold with a model that was tuned on the other folds alone, or in a chain on
    /// the earlier ones. That error is free of the optimism of the minimum. It needs three folds, and
    /// takes about (K + 1)/2 times as long, or K times on a grid of penalties.
    ///
    /// ```
    /// let tuned = larsen::CrossValidation::default().nested(true).run(&larsen::diabetes())?;
    /// assert!(tuned.nested().is_some_and(|nested| nested.error > tuned.best().error));
    /// assert_eq!(tuned.predictions().len(), 442);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn nested(mut self, nested: bool) -> Self {
        self.net.settings.nested = nested;
        self
    }

    /// Gives [out-of-fold predictions](Tuned::predictions) without nesting, for one more fit per fold.
    pub fn predictions(mut self, predictions: bool) -> Self {
        self.net.settings.predictions = predictions;
        self
    }

    /// Fits every fold and λ₂, in parallel, and refits the best λ₂ on all the data.
    ///
    /// # Errors
    /// If the folds cannot be made, a setting is invalid, or the job would pass the estimator's
    /// memory limit.
    pub fn run(&self, data: &Dataset<'_, impl Predictors>) -> Result<Tuned> {
        self.run_with_progress(data, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::run`], calling `report` every few steps with the number of finished fits. If
    /// that breaks, the run ends with [`Error::Cancelled`](crate::Error::Cancelled).
    ///
    /// # Errors
    /// As for [`Self::run`].
    pub fn run_with_progress(
        &self,
        data: &Dataset<'_, impl Predictors>,
        report: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Tuned> {
        let rows = Rows::all(data);
        self.net.run(&report, |context| {
            rows.by_columns(context, |rows, context| tune(&self.net, Source::Rows(rows), context))
        })
    }

    /// Like [`Self::run`], from the [`Moments`] of each fold and without the rows. Of the
    /// [folds](Self::folds), only whether they are a chain matters. There are no predictions.
    ///
    /// # Errors
    /// As for [`Self::run`], and if the folds' columns differ.
    ///
    /// ```
    /// use larsen::{CrossValidation, Dataset, Moments};
    ///
    /// let data = larsen::diabetes();
    /// let block = |first| Moments::new(&Dataset::new(data.x().rows(first, 34), &data.y()[first..first + 34])?);
    /// let folds = (0..442).step_by(34).map(block).collect::<larsen::Result<Vec<_>>>()?;
    /// assert_eq!(CrossValidation::default().run_moments(&folds)?.fold_count(), 13);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn run_moments(&self, folds: &[Moments]) -> Result<Tuned> {
        let [first, others @ ..] = folds else {
            return Err(Error::TooSmall { what: "folds", needed: 2, found: 0 });
        };
        others.iter().try_for_each(|other| first.check_alike(other))?;
        if self.settings().repeats > 1 {
            return Err(Error::Conflict(FIXED_FOLDS.into()));
        }
        self.net.run(UNWATCHED, |context| tune(&self.net, Source::Moments(folds), context))
    }
}
