//! Cross-validation's builder, and its run from the folds to the refit.

use std::ops::ControlFlow;

use super::Tuned;
use super::fold_curves::{FoldCurves, Whole};
use super::problems::Problems;
use super::search::Search;
use crate::control::{Context, Progress};
use crate::design::{Dataset, Predictors, Rows};
use crate::elastic_net::{ElasticNet, Route, Shape};
use crate::error::Result;
use crate::memory::bytes_of;
use crate::path::Axis;
use crate::problem::Preparation;
use crate::resample::scheduler::Scheduler;
use crate::resample::split::Split;
use crate::resample::training_sets::TrainingSets;
use crate::settings::{Folds, Grid, Rule, Settings};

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
/// | [`grid`](Self::grid) | none: the search is exact |
/// | [`rule`](Self::rule) | the minimum |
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
        let Settings { lambda2, folds, by, grid, rule, .. } = self.net.settings;
        net.settings = Settings { lambda2, folds, by, grid, rule, ..net.settings };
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
        self.net.run(&report, |context| self.tune(&rows, context))
    }

    fn tune(&self, rows: &Rows<'_>, context: Context<'_>) -> Result<Tuned> {
        let (net, settings) = (&self.net, self.settings());
        let (preparation, ridges) =
            (settings.validate_tuning(rows.names())?, settings.lambda2_list());
        let split = settings.folds.split(rows)?;
        let (route, scheduler) = self.plan(rows, &split, &preparation, context)?;

        let for_folds = preparation.for_part_of(rows.squares(settings.intercept, context.threads)?);
        let sets = TrainingSets::new(rows, &split, route, &scheduler)?;
        let stops_at_fraction = settings.max_fraction.is_some_and(|s| s < 1.0)
            && settings.tuning_axis() != Axis::Fraction;
        let (last_norms, grids) = scheduler.alone(|context| {
            // Those that are tuned by their own fraction stop at their own.
            if !(stops_at_fraction || settings.penalty.is_on_grid()) {
                return Ok(Default::default());
            }
            let (refit, ridges) =
                (Problems::new(net, sets.whole()?, &preparation, context)?, ridges.iter());
            Ok(match stops_at_fraction {
                true => (
                    ridges
                        .map(|&lambda2| Ok(refit.last_norm(lambda2, context)?.0))
                        .collect::<Result<_>>()?,
                    Vec::new(),
                ),
                false => (
                    Vec::<f64>::new(),
                    ridges.map(|&lambda2| refit.grid(lambda2, context)).collect::<Result<_>>()?,
                ),
            })
        })?;
        let largest = |(norm, &lambda2)| {
            settings.max_fraction.unwrap_or(1.0) * norm
                / settings.reported_estimate().correction(lambda2)
        };
        let whole = Whole {
            weight: rows.sample().weight,
            norms: last_norms.iter().zip(ridges).map(largest).collect(),
            grids,
        };
        let mut folds = FoldCurves::fit(net, &sets, &for_folds, &whole, &scheduler)?;

        let (path, mut summary) = scheduler.alone(|context| {
            let training = sets.whole()?;
            drop(sets);
            let refit = Problems::new(net, training, &preparation, context)?;
            // The last path that this had to follow may turn out to be the chosen one.
            let mut known = None;
            if settings.tuning_axis() == Axis::RefitFraction {
                for (index, &lambda2) in ridges.iter().enumerate() {
                    let (last_norm, path) = match last_norms.get(index) {
                        Some(&norm) => (norm, None),
                        None => refit.last_norm(lambda2, context)?,
                    };
                    folds.relate(index, last_norm);
                    known = path.or(known);
                }
            }
            let summary = Search::new(settings).summarize(
                folds,
                &whole.grids,
                split.held_out_sizes().any(|size| size == 1),
            )?;
            let known = known.filter(|path| path.lambda2() == summary.best.lambda2);
            Ok((refit.into_path(summary.best.lambda2, known, context)?, summary))
        })?;
        scheduler.finish_fit()?;
        if summary.axis == Axis::Penalty
            && !path.is_on_grid()
            && !matches!(settings.grid, Some(Grid::Values(_)))
        {
            summary.start_at(path.penalty(0));
        }
        Tuned::new(
            path.with_estimate(summary.best.estimate),
            summary,
            rows.predictors() < rows.len(),
        )
    }

    /// The route of the folds, if the run fits in memory, and the shares of its fits.
    fn plan<'a>(
        &self,
        rows: &Rows<'_>,
        split: &Split,
        preparation: &Preparation,
        context: Context<'a>,
    ) -> Result<(Route, Scheduler<'a>)> {
        let (ridges, folds) = (self.settings().lambda2_list(), split.held_out().len());
        let at_once = Scheduler::at_once(folds * ridges.len());
        let overhead = |shape: Shape, route: Route| {
            let largest = split.held_out_sizes().max().unwrap_or(0).min(if route == Route::Gram {
                shape.p
            } else {
                usize::MAX
            });
            let held_out = (at_once * largest) as f64 * (shape.p as f64 + shape.knots());
            let curves = Search::new(self.settings()).values(folds, shape.knots());
            TrainingSets::values(rows, split, route, at_once) + held_out + curves
        };
        let n = rows.len() - rows.len() / folds;
        let mut shape = Shape::new(self.settings(), ridges, n, rows.predictors());
        shape.shares_moments = true;
        let shape = shape.suited_to(rows, ridges, preparation, context)?;
        let whole =
            |shape: Shape, route| at_once as f64 * shape.values(route) + overhead(shape, route);
        let route = shape.plan(context.memory_limit, whole)?;
        Ok((route, Scheduler::new(context, folds * ridges.len(), bytes_of(overhead(shape, route)))))
    }
}
