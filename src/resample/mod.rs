//! Choosing s and λ₂ by cross-validation.

mod fold_fits;
mod folds;
mod held_out;
mod piecewise;
mod refit;
mod saving;
mod search;
mod tuned;

use std::ops::ControlFlow;

pub use folds::Folds;
pub use saving::Saved;
pub use search::Grid;
pub use tuned::{Choice, Curve, Rule, Tuned};

use crate::control::{Progress, Watcher};
use crate::design::{Dataset, Rows};
use crate::elastic_net::{ElasticNet, run_job};
use crate::error::{Error, Result};
use crate::path::Axis;
use fold_fits::FoldFits;
use refit::Refit;
use search::Search;

/// Zou and Hastie's grid.
const USUAL_LAMBDA2: [f64; 6] = [0.0, 0.01, 0.1, 1.0, 10.0, 100.0];

/// K-fold cross-validation over the whole path, for each of several λ₂.
///
/// Each fold is centred, scaled and fitted on its training rows alone. The error at a position
/// is the mean over folds of the fold's mean squared error. That is piecewise quadratic, so by
/// default the minimum and the one-standard-error choice are exact.
///
/// When normalising, and unless the estimator names an [estimate](ElasticNet::estimate) or there
/// is a grid, each λ₂ takes the better of the corrected and the naive estimate.
///
/// | Setting | Default |
/// |---|---|
/// | λ₂ | 0, 0.01, 0.1, 1, 10 and 100, in [`default`](Self::default); 0 for LAR and the garrote |
/// | [`folds`](Self::folds) | 10 random folds (n if smaller), with seed 1 |
/// | [`estimator`](Self::estimator) | `ElasticNet`'s defaults |
/// | [`by`](Self::by) | [`Axis::RefitFraction`]; with a grid, R's [`Axis::Fraction`]; the step for LAR |
/// | [`grid`](Self::grid) | none: the search is exact |
/// | [`rule`](Self::rule) | the minimum |
///
/// ```
/// use larsen::{CrossValidation, ElasticNet, Folds};
///
/// let data = larsen::diabetes();
/// let tuned = CrossValidation::new([0.0, 0.1, 1.0])
///     .estimator(ElasticNet::new(0.0).positive(true))
///     .folds(Folds::random(10, 42))
///     .run(&data)?;
/// let (best, one_se) = (tuned.best(), tuned.one_se());
/// assert!(one_se.s < best.s && one_se.error <= best.error + best.standard_error);
///
/// let predictions = tuned.model().predict(data.x())?;
/// assert_eq!(predictions.len(), 442);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CrossValidation {
    lambda2: Option<Vec<f64>>,
    estimator: ElasticNet,
    folds: Folds,
    axis: Option<Axis>,
    grid: Option<Grid>,
    rule: Rule,
}

impl Default for CrossValidation {
    fn default() -> Self {
        let (estimator, folds) = (ElasticNet::new(0.0), Folds::default());
        Self { lambda2: None, estimator, folds, axis: None, grid: None, rule: Rule::Minimum }
    }
}

impl CrossValidation {
    /// Cross-validation for each of these λ₂, all on the same folds.
    pub fn new(lambda2: impl IntoIterator<Item = f64>) -> Self {
        Self { lambda2: Some(lambda2.into_iter().collect()), ..Self::default() }
    }

    /// The settings of every fit. Its own λ₂ is not used.
    pub fn estimator(self, estimator: ElasticNet) -> Self {
        Self { estimator, ..self }
    }

    /// How the rows are split.
    pub fn folds(self, folds: Folds) -> Self {
        Self { folds, ..self }
    }

    /// What to tune by. A norm or penalty is rescaled to each fold's number of rows, so that it
    /// carries over to the refit.
    pub fn by(self, axis: Axis) -> Self {
        Self { axis: Some(axis), ..self }
    }

    /// Chooses on a grid and not exactly. That is R's procedure, with each fold's own fraction and
    /// the estimator's one estimate, unless [`Self::by`] says otherwise.
    pub fn grid(self, grid: Grid) -> Self {
        Self { grid: Some(grid), ..self }
    }

    /// Which choice the result's path and model take.
    pub fn rule(self, rule: Rule) -> Self {
        Self { rule, ..self }
    }

    /// Fits every fold and λ₂, in parallel, and refits the best λ₂ on all the data.
    ///
    /// # Errors
    /// If the folds cannot be made, a setting is invalid, or the job would pass the estimator's
    /// memory limit.
    pub fn run(&self, data: &Dataset<'_>) -> Result<Tuned> {
        self.run_with_progress(data, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::run`], calling `report` every few steps with the number of finished fits. If
    /// that breaks, the run ends with [`Error::Cancelled`].
    ///
    /// # Errors
    /// As for [`Self::run`].
    pub fn run_with_progress(
        &self,
        data: &Dataset<'_>,
        report: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Tuned> {
        run_job(|| self.tune(data, &report))
    }

    fn tune(&self, data: &Dataset<'_>, watcher: Watcher<'_>) -> Result<Tuned> {
        let estimators = self.estimators()?;
        let mut preparations = estimators.iter().map(|estimator| estimator.validate(&data.names));
        let preparation = preparations.try_fold(None, |_, checked| checked.map(Some))?;
        let Some(preparation) = preparation else {
            return Err(Error::Conflict("cross-validation needs at least one lambda2".into()));
        };
        // Asking for a grid means R's procedure.
        let axis = self.axis.unwrap_or(match Axis::default_for(self.estimator.method) {
            Axis::Fraction if self.grid.is_none() => Axis::RefitFraction,
            usual => usual,
        });
        let compares =
            self.grid.is_none() && self.estimator.estimate.is_none() && self.estimator.normalizes();
        axis.check(self.estimator.method)?;
        self.grid.as_ref().map_or(Ok(()), |grid| grid.validate(axis))?;

        let rows = Rows::all(data);
        let split = self.folds.split(data, &rows)?;
        let fits = FoldFits::new(data, &rows, &split, &estimators, &preparation, axis, watcher)?;
        let (mut outcome, all_rows) = fits.run()?;

        let progress = fits.progress();
        let context = self.estimator.context(&progress);
        let mut refit = Refit::new(&estimators, &preparation, all_rows, context);
        if axis == Axis::RefitFraction {
            outcome.relate_to(&refit.last_norms()?);
        }
        let has_lone_row = split.blocks[split.held_out()].iter().any(|block| block.len() == 1);
        let search = Search {
            axis,
            grid: self.grid.as_ref(),
            estimators: &estimators,
            compares,
            has_lone_row,
        };
        let (mut summary, best) = search.summarize(outcome, self.rule)?;
        let path = refit.into_path(best)?.with_estimate(summary.best.estimate);
        fits.finish_one()?;
        if axis == Axis::Penalty && !matches!(self.grid, Some(Grid::Values(_))) {
            summary.start_at(path.penalty(0));
        }
        Tuned::new(path, summary, rows.predictors() < rows.len())
    }

    fn estimators(&self) -> Result<Vec<ElasticNet>> {
        if self.estimator.convention.is_some() {
            return Err(Error::Conflict(
                "a convention fixes both penalties, which leaves nothing to tune".into(),
            ));
        }
        let usual =
            &USUAL_LAMBDA2[..if self.estimator.is_lasso_only() { 1 } else { USUAL_LAMBDA2.len() }];
        let with_ridge = |&lambda2: &f64| {
            let mut estimator = self.estimator.clone();
            estimator.lambda2 = lambda2;
            estimator
        };
        Ok(self.lambda2.as_deref().unwrap_or(usual).iter().map(with_ridge).collect())
    }
}
