//! Meinshausen and Bühlmann's stability selection, on complementary halves.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};

use super::halves::Halves;
use super::scheduler::Scheduler;
use crate::control::{Context, Progress};
use crate::design::{Dataset, Predictors, Rows, Training};
use crate::elastic_net::{ElasticNet, Route, Shape};
use crate::error::{Error, Result, check_range};
use crate::path::At;
use crate::problem::{Expansion, Problem};
use crate::settings::{Folds, Settings};

/// The default number of variables keeps the threshold within this.
const USUAL_THRESHOLD: f64 = 0.75;
/// A half then has two rows for each of them.
const ROWS_PER_VARIABLE: usize = 4;

/// Finds the variables that are selected in most random halves of the rows.
///
/// Each half is fitted as far as q variables. Of p columns that can enter, those that are selected in at least
/// the share ½ + q²/(2·p·E) of the halves hold no more than E false positives on average, if the noise
/// columns are exchangeable (Meinshausen and Bühlmann 2010).
///
/// | Setting | Default |
/// |---|---|
/// | [`estimator`](Self::estimator) | the lasso |
/// | [`variables`](Self::variables), q | the most that keep the threshold within 0.75, up to a quarter of the rows |
/// | [`false_positives`](Self::false_positives), E | 1 |
/// | [`subsamples`](Self::subsamples) | 100 halves |
/// | [`seed`](Self::seed), [`groups`](Self::groups) | 1; each row on its own |
///
/// ```
/// let found = larsen::StabilitySelection::default().run(&larsen::diabetes())?;
/// assert_eq!((found.variables, found.threshold), (2, 0.7));
/// assert!(found.selected.iter().map(|&j| &found.terms[j]).eq(["bmi", "ltg"]));
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct StabilitySelection {
    net: ElasticNet,
}

/// What a [`StabilitySelection`] found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stability {
    /// The names of the columns.
    pub terms: Vec<String>,
    /// For each, the share of the halves whose model holds it. An unpenalised one is in every model.
    pub frequency: Vec<f64>,
    /// q, the most penalised variables in each model.
    pub variables: usize,
    /// The frequency from which a term is selected.
    pub threshold: f64,
    /// Those terms, the most frequent first.
    pub selected: Vec<usize>,
    /// The number of halves.
    pub subsamples: usize,
    /// E, the bound on the expected number of false selections.
    pub false_positives: f64,
}

impl Stability {
    /// The terms that some half selected, the most frequent first.
    pub fn ranking(&self) -> Vec<usize> {
        let mut terms: Vec<usize> =
            (0..self.frequency.len()).filter(|&j| self.frequency[j] > 0.0).collect();
        terms.sort_by(|&a, &b| self.frequency[b].total_cmp(&self.frequency[a]));
        terms
    }
}

impl From<Settings> for StabilitySelection {
    fn from(settings: Settings) -> Self {
        Self { net: settings.into() }
    }
}

impl StabilitySelection {
    /// All that has been set.
    pub fn settings(&self) -> &Settings {
        &self.net.settings
    }

    /// The λ₂ and other settings of every fit, with the threads, cancel flag and memory limit of the whole run.
    pub fn estimator(self, mut net: ElasticNet) -> Self {
        let Settings { folds, variables, subsamples, false_positives, .. } = self.net.settings;
        net.settings = Settings { folds, variables, subsamples, false_positives, ..net.settings };
        Self { net }
    }

    /// Each half's model is that at [`At::Variables`] of this.
    pub fn variables(mut self, variables: usize) -> Self {
        self.net.settings.variables = Some(variables);
        self
    }

    /// How many halves to fit. They come in complementary pairs.
    pub fn subsamples(mut self, subsamples: usize) -> Self {
        self.net.settings.subsamples = subsamples;
        self
    }

    /// The false selections to allow for, on average.
    pub fn false_positives(mut self, false_positives: f64) -> Self {
        self.net.settings.false_positives = false_positives;
        self
    }

    /// A seed gives the same halves on every platform, and with any number of threads.
    pub fn seed(mut self, seed: u64) -> Self {
        self.net.settings.folds.seed = seed;
        self
    }

    /// A group for each row. A half then holds half of the groups, whole.
    pub fn groups<Id: Ord>(mut self, groups: impl IntoIterator<Item = Id>) -> Self {
        self.net.settings.folds = Folds::grouped(groups, None, self.net.settings.folds.seed);
        self
    }

    /// Fits the halves, in parallel.
    ///
    /// # Errors
    /// If a setting is invalid, the threshold would be above 1, a half would have under two rows, or the job
    /// would pass the estimator's memory limit.
    pub fn run(&self, data: &Dataset<'_, impl Predictors>) -> Result<Stability> {
        self.run_with_progress(data, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::run`], calling `report` every few steps with the number of finished halves. If that
    /// breaks, the run ends with [`Error::Cancelled`].
    ///
    /// # Errors
    /// As for [`Self::run`].
    pub fn run_with_progress(
        &self,
        data: &Dataset<'_, impl Predictors>,
        report: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Stability> {
        let rows = Rows::all(data);
        self.net.run(&report, |context| {
            rows.by_columns(context, |rows, context| select(&self.net, rows, context))
        })
    }
}

fn select(net: &ElasticNet, rows: &Rows<'_>, context: Context<'_>) -> Result<Stability> {
    let (settings, p) = (&net.settings, rows.predictors());
    let (lambda2, preparation) = settings.validate_stability(rows.names())?;
    let halves = Halves::new(rows, settings.folds.units(rows)?)?;
    let problem = Problem::new(Training::Rows(rows), &preparation, context.threads)?;
    let expansion = Expansion::new(&problem.scaling, lambda2);
    let candidates = problem.penalty.live.iter().map(|j| expansion.columns_of(j).len()).sum();
    let for_halves =
        preparation.for_part_of(problem.scaling.norms.iter().map(|norm| norm * norm).collect());
    drop(problem);
    let (variables, threshold) = bound(settings, candidates, rows.len())?;

    let (net, subsamples) = (net.clone().max_variables(variables), settings.subsamples);
    let at_once = Scheduler::at_once(subsamples) as f64;
    let shape = Shape::new(&net.settings, &[lambda2], rows.len() / 2, p).stored_as(rows);
    let cells = |route| if route == Route::Gram { halves.values_per_pass() } else { 0.0 };
    let route = shape.plan(context.memory_limit, |shape, route| {
        at_once * (shape.values(route) + cells(route))
    })?;
    let (drawn, per_pass) = (
        Halves::draw(settings.folds.seed, subsamples),
        if route == Route::Gram { halves.per_pass() } else { 1 },
    );
    let scheduler = Scheduler::new(context, subsamples.div_ceil(per_pass), subsamples, 0);
    let counts: Vec<AtomicU32> = (0..p).map(|_| AtomicU32::new(0)).collect();
    let count = |training: Training<'_>| {
        let model = scheduler.side_by_side(|context| {
            let problem = net.standardize(training, lambda2, &for_halves, context)?;
            let path = net.path(&problem, lambda2, &net.extent(), context)?;
            path.at(At::Step(path.steps() as f64))
        })?;
        model.selected().for_each(|j| _ = counts[j].fetch_add(1, Ordering::Relaxed));
        scheduler.finish_fit()
    };
    scheduler.map(drawn.chunks(per_pass), |own| match route {
        Route::Columns => count(Training::Rows(&halves.rows(own[0]))),
        Route::Gram => scheduler
            .side_by_side(|context| halves.moments(own, context))?
            .into_iter()
            .map(Training::Moments)
            .try_for_each(&count),
    })?;

    let frequency =
        counts.into_iter().map(|count| f64::from(count.into_inner()) / subsamples as f64).collect();
    let (terms, false_positives) = (rows.names().list().to_vec(), settings.false_positives);
    let mut found = Stability {
        terms,
        frequency,
        variables,
        threshold,
        selected: Vec::new(),
        subsamples,
        false_positives,
    };
    // The threshold carries the rounding of its formula.
    found.selected =
        found.ranking().into_iter().filter(|&j| found.frequency[j] >= threshold - 1e-12).collect();
    Ok(found)
}

/// The number of variables and the threshold.
fn bound(settings: &Settings, candidates: usize, rows: usize) -> Result<(usize, f64)> {
    if candidates == 0 {
        return Err(Error::TooSmall { what: "penalised column that varies", needed: 1, found: 0 });
    }
    let room = 2.0 * candidates as f64 * settings.false_positives;
    let most = |threshold: f64| ((threshold - 0.5) * room).sqrt() as usize;
    let usual = most(USUAL_THRESHOLD).min(rows / ROWS_PER_VARIABLE).min(candidates).max(1);
    let variables = settings.variables.unwrap_or(usual);
    let expected = format!(
        "at least 1, and at most {} for the threshold to stay within 1; allow more false positives to go further",
        most(1.0)
    );
    check_range(
        "the number of variables",
        variables as f64,
        (1..=most(1.0)).contains(&variables),
        &expected,
    )?;
    Ok((variables, 0.5 + (variables as f64).powi(2) / room))
}
