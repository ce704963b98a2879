//! Fitting every fold and λ₂, and keeping only their error curves.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::folds::Split;
use super::held_out::HeldOut;
use super::piecewise::{Node, Piecewise};
use super::search::MOST_LISTED_FOLDS;
use crate::control::{Context, Progress, Stage, Watcher};
use crate::design::{Dataset, Moments, Rows, Training};
use crate::elastic_net::{ElasticNet, Route, check_footprint};
use crate::error::{Error, Result};
use crate::lars::Stop;
use crate::memory::{bytes_of, check_memory};
use crate::numeric::Threads;
use crate::path::{Axis, Path};
use crate::problem::{Preparation, Problem};

const NODE_VALUES: f64 = (size_of::<Node>() / 8) as f64;

/// One fold's error for one λ₂, along the tuning axis turned to rise.
pub(super) struct FoldCurve {
    pub error: Piecewise,
    pub whole: bool,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// By fold, and then by λ₂.
    pub curves: Vec<Vec<FoldCurve>>,
    /// The columns that are constant in some fold's training rows.
    pub constant_columns: BTreeSet<usize>,
}

impl Outcome {
    fn join(parts: Vec<Result<Self>>) -> Result<Self> {
        let mut all = Self::default();
        // A failure cancels the other fits, so report it and not them.
        let (cancelled, rest): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|part| matches!(part, Err(Error::Cancelled)));
        for part in rest.into_iter().chain(cancelled) {
            let part = part?;
            all.curves.extend(part.curves);
            all.constant_columns.extend(part.constant_columns);
        }
        Ok(all)
    }
}

pub(super) struct FoldFits<'a> {
    data: &'a Dataset<'a>,
    rows: &'a Rows<'a>,
    total_weight: f64,
    split: &'a Split,
    estimators: &'a [ElasticNet],
    preparation: Preparation,
    axis: Axis,
    /// The bytes that each fit may take, and the nodes of all the curves so far.
    fit_memory: u64,
    nodes: AtomicUsize,
    route: Route,
    /// Folds share the threads out among themselves, unless there are too few of them.
    inner: Threads,
    watcher: Watcher<'a>,
    finished: AtomicUsize,
    stopped: AtomicBool,
}

impl<'a> FoldFits<'a> {
    pub fn new(
        data: &'a Dataset<'a>,
        rows: &'a Rows<'a>,
        split: &'a Split,
        estimators: &'a [ElasticNet],
        preparation: &Preparation,
        axis: Axis,
        watcher: Watcher<'a>,
    ) -> Result<Self> {
        let (n, p, folds) = (rows.len(), rows.predictors(), split.held_out().len());
        let (fits, threads) = (folds * estimators.len(), Threads::All.count());
        let largest_block = split.blocks[split.held_out()].iter().map(Vec::len).max().unwrap_or(0);
        let (at_once, square) = (threads.min(fits) as f64, (p as f64).powi(2));
        let knots =
            |reach: usize| 1.3 * estimators[0].limits.reach().min(reach).min(p) as f64 + 2.0;
        // All but the fits themselves: held-out rows, moments, and curves with their sums and samples.
        let overhead = |route: Route, reach: usize| {
            let kept = if keeps_block_moments(split, n, p) { folds as f64 } else { 0.0 };
            let data = match route {
                Route::Gram => (kept + at_once * (folds.ilog2() + 2) as f64) * square,
                Route::Columns => at_once * largest_block as f64 * (p as f64 + knots(reach)),
            };
            let summed = 3 * threads.min(estimators.len()) * folds;
            let listed = if folds <= MOST_LISTED_FOLDS { 270 * fits } else { 0 };
            data + NODE_VALUES * (fits + summed) as f64 * knots(reach) + listed as f64
        };
        let footprint = |route: Route, reach: usize| {
            let fits = estimators.iter().map(|e| e.footprint(route, n, p, reach));
            at_once * fits.fold(0.0, f64::max) + overhead(route, reach)
        };
        // One pass gives every fold its moments, which beats even a short path on the columns.
        let limit = estimators[0].memory_limit;
        let route = |reach: usize| {
            let affordable = || bytes_of(footprint(Route::Gram, reach)) <= limit;
            if p <= n - n / folds && affordable() {
                Route::Gram
            } else {
                estimators[0].route(n - n / folds, p, reach)
            }
        };
        check_footprint(limit, p, |reach| footprint(route(reach), reach))?;
        let route = route(usize::MAX);
        let floors = rows.squares(preparation.intercept, Threads::All)?;
        Ok(Self {
            data,
            rows,
            total_weight: rows.sample().weight,
            split,
            estimators,
            preparation: preparation.for_part_of(floors),
            axis,
            fit_memory: (limit - bytes_of(overhead(route, usize::MAX))) / at_once as u64,
            nodes: AtomicUsize::new(0),
            route,
            inner: Threads::All.only_if(fits < threads),
            watcher,
            finished: AtomicUsize::new(0),
            stopped: AtomicBool::new(false),
        })
    }

    /// The curves, and what the refit on all rows starts from.
    pub fn run(&self) -> Result<(Outcome, Training<'a>)> {
        if self.route == Route::Columns {
            let fits = Threads::All.map(self.split.held_out(), |block| {
                let training = self.split.rows(self.data, self.split.training(block));
                let held_out = HeldOut::Rows(self.split.rows(self.data, block..block + 1));
                self.fit_fold(Training::Rows(&training), &held_out)
            });
            return Ok((Outcome::join(fits)?, Training::Rows(self.rows)));
        }
        let (blocks, progress) = (0..self.split.blocks.len(), self.progress());
        let mut kept = Vec::new();
        if keeps_block_moments(self.split, self.rows.len(), self.rows.predictors()) {
            let of_block = |block: usize| {
                Moments::of_part(
                    &self.split.rows(self.data, block..block + 1),
                    self.estimators[0].context(&progress),
                )
            };
            kept = Threads::All.map(blocks.clone(), of_block).into_iter().collect::<Result<_>>()?;
        }
        let none = Moments::empty(self.rows.names());
        let all = if kept.is_empty() {
            Moments::of_rows(self.rows, self.estimators[0].context(&progress))?
        } else {
            self.extended(none.clone(), blocks.clone(), &kept)?
        };
        Ok((self.descend(blocks, none, &kept)?, Training::Moments(all)))
    }

    /// Fits the folds in `blocks`, given the moments of their training rows outside that range.
    /// Halving takes K·log K merges, and never subtracts a fold, which could cancel.
    fn descend(&self, blocks: Range<usize>, outside: Moments, kept: &[Moments]) -> Result<Outcome> {
        if blocks.len() == 1 {
            if !self.split.held_out().contains(&blocks.start) {
                return Ok(Outcome::default());
            }
            let held_out = match kept.get(blocks.start) {
                Some(moments) => HeldOut::from_moments(moments),
                None => HeldOut::Rows(self.split.rows(self.data, blocks)),
            };
            return self.fit_fold(Training::Moments(outside), &held_out);
        }
        let middle = blocks.start.midpoint(blocks.end);
        let (early, late) = (blocks.start..middle, middle..blocks.end);
        let for_early = if self.split.chained { 0..0 } else { late.clone() };
        let halves = [(early.clone(), for_early, outside.clone()), (late, early, outside)];
        Outcome::join(Threads::All.map(halves, |(own, added, outside)| {
            self.descend(own, self.extended(outside, added, kept)?, kept)
        }))
    }

    fn extended(
        &self,
        mut moments: Moments,
        blocks: Range<usize>,
        kept: &[Moments],
    ) -> Result<Moments> {
        if kept.is_empty() {
            let rows = self.split.rows(self.data, blocks);
            moments.add_rows(&rows, 0..rows.len(), self.inner, |_| self.report())?;
        } else {
            kept[blocks].iter().for_each(|block| moments.absorb(block));
        }
        Ok(moments)
    }

    fn fit_fold(&self, training: Training<'_>, held_out: &HeldOut<'_>) -> Result<Outcome> {
        let progress = self.progress();
        let context = Context {
            threads: self.inner,
            memory_limit: self.fit_memory,
            ..self.estimators[0].context(&progress)
        };
        // Only a first fit makes the standardised problem depend on λ₂.
        let (shared, training) = match self.estimators[0].adaptive_exponent() {
            None => (Some(Problem::new(training, &self.preparation, context.threads)?), None),
            Some(_) => (None, Some(training)),
        };
        let fit = |estimator: &ElasticNet| {
            self.report()?;
            let own = training
                .as_ref()
                .map(|t| estimator.standardize(t.clone(), &self.preparation, context))
                .transpose()?;
            let problem = own.as_ref().or(shared.as_ref()).expect("one of the two was made");
            let (norm_scale, penalty_scale) = self.scales(estimator, problem.scaling.sample.weight);
            let path = estimator
                .clone()
                .min_penalty(estimator.limits.penalty * penalty_scale)
                .follow(problem, context)
                .map_err(|error| self.of_whole_run(error))?;
            let curve =
                self.curve(&path, held_out.errors(&path, self.inner), norm_scale, penalty_scale)?;
            self.finish_one()?;
            Ok((curve, path.constant_columns()))
        };
        // A fit that waits for threads inside a shared problem's one-time work could be handed its
        // sibling, and wait for itself; so λ₂ run side by side only when each keeps to one thread.
        let fits =
            Threads::All.only_if(self.inner == Threads::One).map(self.estimators, |estimator| {
                fit(estimator).inspect_err(|_: &Error| self.stopped.store(true, Ordering::Relaxed))
            });
        let parts = fits.into_iter().map(|fit| {
            fit.map(|(curve, constant)| Outcome {
                curves: vec![vec![curve]],
                constant_columns: constant.into_iter().collect(),
            })
        });
        let mut outcome = Outcome::join(parts.collect())?;
        outcome.curves = vec![outcome.curves.into_iter().flatten().collect()];
        Ok(outcome)
    }

    /// A fit has its share of the memory limit, but the user knows only the whole.
    fn of_whole_run(&self, error: Error) -> Error {
        let Error::Memory { fitting_variables, .. } = error else { return error };
        let limit = self.estimators[0].memory_limit;
        Error::Memory { needed: limit + 1, limit: Some(limit), fitting_variables }
    }

    /// How much smaller the same model's norm and penalty are on `count` rows than on all.
    ///
    /// The gradient of the squared error grows with the rows. Normalising moves a square root of
    /// that into the coefficients, and adaptive factors divide by those to the power γ.
    fn scales(&self, estimator: &ElasticNet, count: f64) -> (f64, f64) {
        let share = count / self.total_weight;
        let coefficients = if estimator.normalizes() { share.sqrt() } else { 1.0 };
        let norm = coefficients.powf(1.0 - estimator.adaptive_exponent().unwrap_or(0.0));
        (norm, share / norm)
    }

    fn curve(
        &self,
        path: &Path,
        mut nodes: Vec<Node>,
        norm_scale: f64,
        penalty_scale: f64,
    ) -> Result<FoldCurve> {
        let held = self.nodes.fetch_add(nodes.len(), Ordering::Relaxed) + nodes.len();
        check_memory(bytes_of(NODE_VALUES * held as f64), self.estimators[0].memory_limit)?;
        if !nodes.iter().all(|node| (node.value + node.with_next).is_finite()) {
            return Err(Error::Magnitude { what: "a held-out error".into() });
        }
        // The last norm of the refit, by which that fraction divides, is not known yet.
        let (axis, scale) = match self.axis {
            Axis::Fraction | Axis::Step => (self.axis, 1.0),
            Axis::Norm | Axis::RefitFraction => (Axis::Norm, norm_scale),
            Axis::Penalty => (self.axis, penalty_scale),
        };
        for (knot, node) in nodes.iter_mut().enumerate() {
            node.x = axis.rising(path.value_on(axis, knot) / scale);
        }
        Ok(FoldCurve { error: Piecewise(nodes), whole: path.stop() == Stop::Complete })
    }

    fn report(&self) -> Result<()> {
        if self.stopped.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        let total = self.split.held_out().len() * self.estimators.len() + 1;
        self.estimators[0].context(self.watcher).report(
            Stage::Fits,
            self.finished.load(Ordering::Relaxed),
            total,
        )
    }

    /// Passes the reports of single fits on as reports of the whole run.
    pub fn progress(&self) -> impl Fn(Progress) -> ControlFlow<()> + Sync {
        |_| if self.report().is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    pub fn finish_one(&self) -> Result<()> {
        self.finished.fetch_add(1, Ordering::Relaxed);
        self.report()
    }
}

impl Outcome {
    /// Turns the norms on the axis into fractions of the refit's last norm for each λ₂.
    pub fn relate_to(&mut self, last_norms: &[f64]) {
        for (curve, &last) in
            self.curves.iter_mut().flat_map(|fold| fold.iter_mut().zip(last_norms))
        {
            if last > 0.0 { curve.error.divide_axis(last) } else { curve.error.0.truncate(1) }
        }
    }
}

/// Moments per block pay off, and take no more room than the rows, when blocks are taller than wide.
fn keeps_block_moments(split: &Split, n: usize, p: usize) -> bool {
    n / split.blocks.len() > p
}
