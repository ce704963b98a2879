//! The estimator: its settings, and `fit` as standardise, follow the path, rescale.

mod adaptive;
mod footprint;
#[cfg(test)]
mod route_tests;
mod settings;

use std::ops::ControlFlow;

pub use adaptive::FirstFit;
pub(crate) use footprint::{Route, check_footprint};

use crate::control::{Cancel, Context, Progress, UNWATCHED, Watcher};
use crate::design::{Dataset, Moments, Rows, Training};
use crate::error::{Error, Result};
use crate::lars::{self, Job, Limits, Method, Sizes, Stop};
use crate::memory::{default_memory_limit, fallibly};
use crate::numeric::Threads;
use crate::path::{At, Convention, Estimate, Path};
use crate::problem::{Augmented, Deferred, LeastSquares, Preparation, Problem, Sign};
use adaptive::Reweighting;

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
/// | [`intercept`](Self::intercept), [`normalize`](Self::normalize) | on | |
/// | [`estimate`](Self::estimate) | corrected; naive without normalising | |
/// | [`max_steps`](Self::max_steps), [`max_variables`](Self::max_variables) | none | |
/// | [`min_penalty`](Self::min_penalty) | 0 | finite, ≥ 0 |
/// | [`penalty_factors`](Self::penalty_factors) | 1 | 0 to ∞ |
/// | [`positive`](Self::positive), [`signs`](Self::signs) | no constraint | |
/// | [`method`](Self::method) | variables may leave | |
/// | [`adaptive`](Self::adaptive), [`garrote`](Self::garrote) | off | γ > 0 |
/// | [`noise_variance`](Self::noise_variance) | from least squares | finite, > 0 |
/// | [`memory_limit`](Self::memory_limit) | 8 GiB, or a smaller container's | |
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
    pub(crate) lambda2: f64,
    pub(crate) convention: Option<Convention>,
    intercept: bool,
    normalize: Option<bool>,
    pub(crate) estimate: Option<Estimate>,
    pub(crate) limits: Limits,
    pub(crate) method: Method,
    positive: bool,
    signs: Option<Vec<Sign>>,
    factors: Option<Vec<f64>>,
    named_factors: Vec<(String, f64)>,
    reweighting: Reweighting,
    noise_variance: Option<f64>,
    pub(crate) memory_limit: u64,
    cancel: Cancel,
    sizes: Sizes,
}

impl ElasticNet {
    /// The elastic net with ridge penalty `lambda2`. Settings are checked when fitting.
    pub fn new(lambda2: f64) -> Self {
        Self {
            lambda2,
            convention: None,
            intercept: true,
            normalize: None,
            estimate: None,
            limits: Limits::default(),
            method: Method::Lasso,
            positive: false,
            signs: None,
            factors: None,
            named_factors: Vec::new(),
            reweighting: Reweighting::default(),
            noise_variance: None,
            memory_limit: default_memory_limit(),
            cancel: Cancel::new(),
            sizes: Sizes::USUAL,
        }
    }

    /// The elastic net whose path passes through another package's answer. The fitted path has
    /// that position as its [`choice`](Path::choice).
    pub fn from_convention(convention: Convention) -> Self {
        Self { convention: Some(convention), ..Self::new(0.0) }
    }

    /// Fits the path, on rayon's current thread pool.
    ///
    /// With at least as many rows as columns this takes O(p²) memory and does not copy X; an
    /// early stop on hundreds of columns copies just the columns that it needs instead.
    /// With fewer it takes O(np), and forms no p × p matrix.
    ///
    /// # Errors
    /// If a setting is out of range or contradicts another, there are fewer than two rows, or the
    /// job would pass the [memory limit](Self::memory_limit).
    pub fn fit(&self, data: &Dataset<'_>) -> Result<Path> {
        self.fit_with_progress(data, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::fit`], calling `report` every few steps. If that breaks, the fit ends with
    /// [`Error::Cancelled`].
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
        data: &Dataset<'_>,
        report: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Path> {
        let rows = Rows::all(data);
        if self.intercept && rows.len() < 2 {
            return Err(Error::TooSmall { what: "rows", needed: 2, found: rows.len() });
        }
        let preparation = self.validate(&data.names)?;
        run_job(|| {
            let context = self.context(&report);
            self.fit_rows(&rows, self.plan(&rows, &preparation)?, &preparation, context)
        })
    }

    /// Fits the path from [`Moments`], without the rows.
    ///
    /// # Errors
    /// As for [`Self::fit`].
    pub fn fit_moments(&self, moments: &Moments) -> Result<Path> {
        let preparation = self.validate(&moments.names)?;
        let p = moments.names.len();
        check_footprint(self.memory_limit, p, |reach| self.footprint(Route::Gram, p, p, reach))?;
        let context = self.context(UNWATCHED);
        run_job(|| self.fit_training(Training::Moments(moments.clone()), &preparation, context))
    }

    pub(crate) fn context<'a>(&'a self, watcher: Watcher<'a>) -> Context<'a> {
        Context {
            threads: Threads::All,
            memory_limit: self.memory_limit,
            cancel: &self.cancel,
            watcher,
        }
    }

    fn fit_rows(
        &self,
        rows: &Rows<'_>,
        route: Route,
        preparation: &Preparation,
        context: Context<'_>,
    ) -> Result<Path> {
        let training = match route {
            Route::Gram => Training::Moments(Moments::of_rows(rows, context)?),
            Route::Columns => Training::Rows(rows),
        };
        self.fit_training(training, preparation, context)
    }

    pub(crate) fn fit_training(
        &self,
        training: Training<'_>,
        preparation: &Preparation,
        context: Context<'_>,
    ) -> Result<Path> {
        let problem = self.standardize(training, preparation, context)?;
        self.complete(self.follow(&problem, context)?, problem, context)
    }

    /// Gives a path its σ², and the choice of a convention.
    pub(crate) fn complete(
        &self,
        mut path: Path,
        problem: Problem<'_>,
        context: Context<'_>,
    ) -> Result<Path> {
        if let Some(given) = self.noise_variance {
            path.set_noise_variance(Box::new(move || Some(given)));
        } else if let Some(estimated) = residual_variance(problem, &path, context) {
            path.set_noise_variance(estimated);
        }
        match self.convention {
            Some(convention) => {
                path.with_choice(At::Penalty(convention.penalties(&path.scaling).0))
            }
            None => Ok(path),
        }
    }

    /// Centres and scales the data, after a first fit if the penalty is adaptive.
    pub(crate) fn standardize<'a>(
        &self,
        training: Training<'a>,
        preparation: &Preparation,
        context: Context<'_>,
    ) -> Result<Problem<'a>> {
        let adapted = self.adapt(&training, preparation, context)?;
        Problem::new(training, adapted.as_ref().unwrap_or(preparation), context.threads)
    }

    /// Follows the lasso path of the augmented data. The path applies the (1 + λ₂) correction as
    /// it is read.
    pub(crate) fn follow(&self, problem: &Problem<'_>, context: Context<'_>) -> Result<Path> {
        let Self { method, limits, sizes, .. } = *self;
        let lambda2 = self.convention.map_or(self.lambda2, |c| c.penalties(&problem.scaling).1);
        self.check_lambda2(lambda2)?;
        let trace = lars::solve(&Job {
            data: Augmented { problem, lambda2 },
            method,
            limits,
            context,
            sizes,
        })?;
        Ok(Path::new(problem.scaling.clone(), trace, lambda2, method, self.reported_estimate()))
    }

    pub(crate) fn reported_estimate(&self) -> Estimate {
        let corrects = self.normalizes() && self.convention.is_none();
        self.estimate.unwrap_or(if corrects { Estimate::Corrected } else { Estimate::Naive })
    }

    /// The L1 norm at the end of the path, if that is ridge regression and one solve gives it.
    pub(crate) fn last_norm(&self, problem: &Problem<'_>, context: Context<'_>) -> Option<f64> {
        let ends_at_ridge = self.lambda2 > 0.0
            && self.limits == Limits::default()
            && problem.scaling.signs.is_empty();
        let ridge = ends_at_ridge
            .then(|| Augmented { problem, lambda2: self.lambda2 }.ridge(context))??;
        let naive: f64 =
            problem.penalty.live.iter().map(|&j| problem.penalty.factor(j) * ridge[j].abs()).sum();
        Some(self.reported_estimate().correction(self.lambda2) * naive)
    }
}

/// Runs a long job, with an error where the system refuses it threads or memory.
pub(crate) fn run_job<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    Threads::start().map_err(|cause| Error::Threads(cause.into()))?;
    fallibly(job)
}

/// σ² from least squares, if the path is whole and that fit leaves more than rounding.
fn residual_variance(
    problem: Problem<'_>,
    path: &Path,
    context: Context<'_>,
) -> Option<Deferred<Option<f64>>> {
    if path.stop() != Stop::Complete {
        return None;
    }
    let ends_there =
        path.lambda2 == 0.0 && path.scaling.signs.is_empty() && problem.can_fit_exactly();
    let least_squares: Deferred<LeastSquares> = if ends_there {
        let last = path.knots().next_back()?;
        Box::new(move || LeastSquares { rss: last.rss, rank: last.variables + last.left.len() })
    } else {
        problem.into_least_squares(context.threads)?
    };
    let (rows, total) =
        (path.count() - path.scaling.fixed_freedom() as f64, path.scaling.response_norm().powi(2));
    let rescaling = path.scaling.sample.rescaling();
    Some(Box::new(move || {
        let LeastSquares { rss, rank } = least_squares();
        (rows > rank as f64 && rss > 1e-13 * total).then(|| rescaling * rss / (rows - rank as f64))
    }))
}
