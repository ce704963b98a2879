//! Zou and Hastie's LARS-EN in four steps: standardise, augment, follow, rescale.

mod adaptive;
mod builder;
mod fraction;
mod noise;
mod route;
#[cfg(test)]
mod route_tests;

use std::ops::ControlFlow;

pub(crate) use route::{Route, Shape};

use crate::control::{self, Cancel, Context, Progress, UNWATCHED, Watcher};
use crate::descent;
use crate::design::{Dataset, Moments, Predictors, Rows, Training};
use crate::error::{Error, Result};
use crate::lars::{self, Job, Limits, Sizes, Trace};
use crate::memory::{bytes_of, check_memory};
use crate::path::{At, Path};
use crate::problem::{Augmented, Preparation, Problem};
use crate::settings::Settings;

/// The elastic net for one λ₂, fitted along its whole path in λ₁.
///
/// With y and the columns of X centred, and the columns scaled to unit norm, the naive estimate is
///
/// ```text
/// β(λ₁) = argmin ‖y − Xβ‖² + λ₂‖β‖² + λ₁‖β‖₁
/// ```
///
/// and the corrected estimate, the default, is (1 + λ₂)·β. At λ₂ = 0 both are the lasso.
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | λ₂, in [`new`](Self::new) | | 0 to 1e10; more without normalising |
/// | [`penalty`](Self::penalty) | the L1 term | |
/// | [`penalties`](Self::penalties), [`term_groups`](Self::term_groups) | 100 of them; a group per category | above 0 |
/// | [`intercept`](Self::intercept), [`normalize`](Self::normalize) | on | |
/// | [`estimate`](Self::estimate) | corrected; naive without normalising, or on a grid | |
/// | [`max_steps`](Self::max_steps), [`max_variables`](Self::max_variables) | none | |
/// | [`min_penalty`](Self::min_penalty) | 0 | finite, ≥ 0 |
/// | [`max_fraction`](Self::max_fraction) | none | 0 to 1 |
/// | [`penalty_factors`](Self::penalty_factors) | 1 | 0 to ∞ |
/// | [`positive`](Self::positive), [`signs`](Self::signs) | no constraint | |
/// | [`method`](Self::method) | variables may leave | |
/// | [`adaptive`](Self::adaptive), [`garrote`](Self::garrote) | off | γ > 0 |
/// | [`noise_variance`](Self::noise_variance) | from least squares | finite, > 0 |
/// | [`for_saving`](Self::for_saving) | off | |
/// | [`memory_limit`](Self::memory_limit) | 8 GiB, or a smaller container's | |
/// | [`threads`](Self::threads), [`cancel_on`](Self::cancel_on) | rayon's current pool; no flag | up to 1,024 |
///
/// ```
/// use larsen::{At, ElasticNet, Stop};
///
/// let data = larsen::diabetes();
/// let path = ElasticNet::new(0.1).penalty_factor("age", 0.0).max_variables(4).fit(&data)?;
/// assert_eq!(path.stop(), Stop::MaxVariables);
///
/// let model = path.at(At::Fraction(1.0))?;
/// let names: Vec<&str> = model.selected().map(|j| model.names()[j].as_str()).collect();
/// assert_eq!(names, ["age", "bmi", "map", "hdl", "ltg"]);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ElasticNet {
    pub(crate) settings: Settings,
    cancel: Cancel,
    sizes: Sizes,
}

/// How far a path goes, and through which λ₁ unless they are the usual ones or it is exact.
#[derive(Clone, PartialEq)]
pub(crate) struct Extent {
    pub limits: Limits,
    pub grid: Option<Vec<f64>>,
}

impl ElasticNet {
    /// The paper's algorithm, from the rows or from their moments.
    fn lars_en(
        &self,
        training: Training<'_>,
        lambda2: f64,
        preparation: &Preparation,
        context: Context<'_>,
    ) -> Result<Path> {
        let problem = self.standardize(training, lambda2, preparation, context)?;
        let path = self.path(&problem, lambda2, &self.extent(), context)?;
        self.annotate(path, problem, context)
    }

    /// The three steps that depend on λ₂.
    pub(crate) fn path(
        &self,
        problem: &Problem<'_>,
        lambda2: f64,
        extent: &Extent,
        context: Context<'_>,
    ) -> Result<Path> {
        let augmented = self.augment(problem, lambda2)?;
        let naive = self.follow(augmented, extent, context)?;
        Ok(self.rescale(augmented, naive))
    }

    /// Centres y and the columns, and scales the columns to unit norm. An adaptive penalty takes
    /// its factors from a first fit beforehand.
    pub(crate) fn standardize<'a>(
        &self,
        training: Training<'a>,
        lambda2: f64,
        preparation: &Preparation,
        context: Context<'_>,
    ) -> Result<Problem<'a>> {
        match self.settings.adaptive_exponent() {
            None => Problem::new(training, preparation, context.threads),
            Some(gamma) => {
                adaptive::reweight(&self.settings, gamma, lambda2, training, preparation, context)
            }
        }
    }

    /// Lemma 1: with √λ₂·I below the columns and zeros below y, the naive elastic net is a lasso.
    fn augment<'a>(&self, problem: &'a Problem<'a>, lambda2: f64) -> Result<Augmented<'a>> {
        // Another package's parameters give λ₂ only once the data is known.
        let lambda2 = self.settings.convention.map_or(lambda2, |c| c.penalties(&problem.scaling).1);
        self.settings.check_lambda2(lambda2)?;
        Ok(Augmented { problem, lambda2 })
    }

    /// Least-angle regression follows that lasso from the empty model, as variables enter and leave.
    /// The other penalties have no such path, and are solved on a grid.
    fn follow(&self, data: Augmented<'_>, extent: &Extent, context: Context<'_>) -> Result<Trace> {
        let (limits, penalty) = (extent.limits, self.settings.penalty);
        if penalty.is_on_grid() {
            return descent::follow(
                &descent::Job { data, penalty, limits, context },
                extent.grid.as_deref(),
                self.settings.penalties.is_none(),
            );
        }
        let job = self.job(data, limits, context);
        match self.settings.max_fraction.filter(|_| limits.norm.is_none()) {
            Some(s) => fraction::solve(job, s),
            None => lars::solve(&job),
        }
    }

    /// The elastic net is (1 + λ₂) times the naive one, in the columns' own units. A path applies
    /// both as it is read, so that it can give either estimate.
    fn rescale(&self, data: Augmented<'_>, naive: Trace) -> Path {
        let (method, estimate) = (self.settings.method, self.settings.reported_estimate());
        Path::new(
            data.scaling.clone(),
            naive,
            data.lambda2,
            (method, self.settings.penalty),
            estimate,
        )
    }

    /// Gives a path its σ², and the choice of a convention.
    pub(crate) fn annotate(
        &self,
        path: Path,
        problem: Problem<'_>,
        context: Context<'_>,
    ) -> Result<Path> {
        let path = noise::attach(path, self.settings.noise_variance, problem, context.threads);
        match self.settings.convention {
            Some(convention) => {
                path.with_choice(At::Penalty(convention.penalties(&path.scaling).0))
            }
            None => Ok(path),
        }
    }
}

impl ElasticNet {
    /// Fits the path.
    ///
    /// With at least as many rows as columns this takes O(p²) memory and does not copy X; an
    /// early stop on hundreds of columns copies just the columns that it needs instead.
    /// With fewer it takes O(np), and forms no p × p matrix once p is over 2n + min(n, 100),
    /// unless the path has to be repaired.
    ///
    /// # Errors
    /// If a setting is out of range or contradicts another, there are fewer than two rows, or the
    /// job would pass the [memory limit](Self::memory_limit).
    pub fn fit(&self, data: &Dataset<'_, impl Predictors>) -> Result<Path> {
        self.fit_with_progress(data, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::fit`], calling `report` every few steps. If that breaks, the fit ends with
    /// [`Error::Cancelled`]. The calls may come from any thread; see also [`Self::cancel_on`].
    ///
    /// # Errors
    /// As for [`Self::fit`].
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use std::time::{Duration, Instant};
    ///
    /// let deadline = Instant::now() + Duration::from_secs(600);
    /// let path = larsen::ElasticNet::new(0.1).fit_with_progress(&larsen::diabetes(), |progress| {
    ///     eprintln!("{:?}: {} of {}", progress.stage, progress.done, progress.total);
    ///     if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    /// })?;
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn fit_with_progress(
        &self,
        data: &Dataset<'_, impl Predictors>,
        report: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Path> {
        self.fit_rows(&Rows::all(data), None, &report)
    }

    /// Fits the path from [`Moments`], without the rows.
    ///
    /// # Errors
    /// As for [`Self::fit`].
    pub fn fit_moments(&self, moments: &Moments) -> Result<Path> {
        let (lambda2, preparation) = self.settings.validate_fit(&moments.names)?;
        self.run(UNWATCHED, |context| {
            route::check_moments(&self.settings, lambda2, moments.names.len())?;
            self.lars_en(Training::Moments(moments.clone()), lambda2, &preparation, context)
        })
    }

    /// Like [`Moments::new`], with this estimator's threads, cancel flag and memory limit.
    ///
    /// # Errors
    /// As for [`Moments::new`].
    pub fn moments(&self, data: &Dataset<'_, impl Predictors>) -> Result<Moments> {
        let rows = Rows::all(data);
        self.run(UNWATCHED, |context| Moments::of_rows(&rows, context))
    }

    /// The moments of each part of the rows, given each row's part, in the order of the parts' ids. A part
    /// without a row of positive weight is left out.
    ///
    /// # Errors
    /// As for [`Moments::new`], and unless there is one id per row.
    pub fn moments_by(
        &self,
        data: &Dataset<'_, impl Predictors>,
        ids: &[usize],
    ) -> Result<Vec<(usize, Moments)>> {
        let rows = Rows::all(data);
        let parts = rows.by_id(ids)?;
        self.run(UNWATCHED, |context| {
            let each = (rows.predictors() as f64 + 1.0).powi(2);
            check_memory(bytes_of(parts.len() as f64 * each), context.memory_limit)?;
            parts
                .into_iter()
                .map(|(id, own)| Ok((id, Moments::of_rows(&rows.select(own), context)?)))
                .collect()
        })
    }

    /// Only tests force a `route`.
    fn fit_rows(
        &self,
        rows: &Rows<'_>,
        route: Option<Route>,
        watcher: Watcher<'_>,
    ) -> Result<Path> {
        if self.settings.intercept && rows.len() < 2 {
            return Err(Error::TooSmall { what: "rows", needed: 2, found: rows.len() });
        }
        let (lambda2, preparation) = self.settings.validate_fit(rows.names())?;
        let fit = |rows: &Rows<'_>, context: Context<'_>| {
            let planned = || route::for_rows(&self.settings, lambda2, rows, &preparation, context);
            let training = match route.map_or_else(planned, Ok)? {
                Route::Gram => Training::Moments(Moments::of_rows(rows, context)?),
                Route::Columns => Training::Rows(rows),
            };
            self.lars_en(training, lambda2, &preparation, context)
        };
        self.run(watcher, |context| match route::reads_rows_once(&self.settings, lambda2, rows) {
            true => fit(rows, context),
            false => rows.by_columns(context, fit),
        })
    }

    pub(crate) fn extent(&self) -> Extent {
        Extent { limits: self.settings.limits(), grid: self.settings.falling_penalties() }
    }

    /// The λ₁ of a path on a grid.
    pub(crate) fn grid(&self, data: Augmented<'_>, context: Context<'_>) -> Result<Vec<f64>> {
        let Extent { limits, grid } = self.extent();
        grid.map_or_else(
            || {
                descent::usual_grid(&descent::Job {
                    data,
                    penalty: self.settings.penalty,
                    limits,
                    context,
                })
            },
            Ok,
        )
    }

    /// The naive L1 norm to which s is relative, unless it takes the path itself to find that.
    pub(crate) fn known_last_norm(
        &self,
        data: Augmented<'_>,
        context: Context<'_>,
    ) -> Result<Option<f64>> {
        let job = self.job(data, self.settings.limits(), context);
        match self.settings.max_fraction {
            Some(_) => fraction::whole_norm(job).map(Some),
            None => Ok(job.limits.is_whole().then(|| data.ridge_norm(context)).flatten()),
        }
    }

    fn job<'a>(&self, data: Augmented<'a>, limits: Limits, context: Context<'a>) -> Job<'a> {
        let plain = if self.settings.for_saving { Some(false) } else { self.sizes.plain };
        Job {
            data,
            method: self.settings.method,
            limits,
            context,
            sizes: Sizes { plain, ..self.sizes },
        }
    }

    pub(crate) fn run<T: Send>(
        &self,
        watcher: Watcher<'_>,
        job: impl FnOnce(Context<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        control::run(self.settings.threads, self.settings.memory(), &self.cancel, watcher, job)
    }
}
