//! Each fold's training rows and held-out rows, or their moments.

use std::ops::Range;

use super::scheduler::Scheduler;
use super::split::Split;
use crate::control::Stage;
use crate::design::{Moments, Rows, Training};
use crate::elastic_net::Route;
use crate::error::Result;

pub(super) struct TrainingSets<'a> {
    rows: &'a Rows<'a>,
    split: &'a Split,
    route: Route,
    scheduler: &'a Scheduler<'a>,
    /// The moments of each block, where those are kept.
    blocks: Vec<Moments>,
}

impl<'a> TrainingSets<'a> {
    /// The values that are held while so many folds are fitted `at_once`, beyond the fits' own.
    pub fn values(rows: &Rows<'_>, split: &Split, route: Route, at_once: usize) -> f64 {
        let kept = if keeps_blocks(rows, split) { split.blocks.len() } else { 0 };
        // A set of moments for each level of halving, and the held-out block's.
        let matrices = kept + at_once * (split.blocks.len().ilog2() as usize + 2);
        if route == Route::Gram && halves(rows) {
            matrices as f64 * (rows.predictors() as f64).powi(2)
        } else {
            0.0
        }
    }

    pub fn new(
        rows: &'a Rows<'a>,
        split: &'a Split,
        route: Route,
        scheduler: &'a Scheduler<'a>,
    ) -> Result<Self> {
        let kept =
            if route == Route::Gram && keeps_blocks(rows, split) { split.blocks.len() } else { 0 };
        let blocks = scheduler.map(0..kept, |block| {
            scheduler
                .alone(|context| Moments::of_part(&split.rows(rows, block..block + 1), context))
        })?;
        Ok(Self { rows, split, route, scheduler, blocks })
    }

    /// All the rows.
    pub fn whole(&self) -> Result<Training<'a>> {
        Ok(match self.route {
            Route::Columns => Training::Rows(self.rows),
            Route::Gram if self.blocks.is_empty() => Training::Moments(
                self.scheduler.alone(|context| Moments::of_part(self.rows, context))?,
            ),
            Route::Gram => Training::Moments(
                self.extended(Moments::empty(self.rows.names()), 0..self.blocks.len())?,
            ),
        })
    }

    /// The results of `work(training, held out)` for each fold, side by side.
    pub fn map<T: Send>(
        &self,
        work: impl Fn(Training<'_>, Training<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let fold = |block: usize, training: Training<'_>| match self.blocks.get(block) {
            Some(moments) => work(training, Training::Moments(moments.clone())),
            None => work(training, Training::Rows(&self.split.rows(self.rows, block..block + 1))),
        };
        match self.route {
            Route::Gram if halves(self.rows) => {
                self.halve(0..self.split.blocks.len(), Moments::empty(self.rows.names()), &fold)
            }
            Route::Gram => self.scheduler.map(self.split.held_out(), |block| {
                let rows = self.split.rows(self.rows, self.split.training(block));
                fold(
                    block,
                    Training::Moments(
                        self.scheduler.side_by_side(|context| Moments::of_part(&rows, context))?,
                    ),
                )
            }),
            Route::Columns => self.scheduler.map(self.split.held_out(), |block| {
                fold(block, Training::Rows(&self.split.rows(self.rows, self.split.training(block))))
            }),
        }
    }

    /// The folds in `blocks`, given the moments of their training rows outside that range. Halving
    /// takes K·log K merges, and never subtracts a fold, which could cancel.
    fn halve<T: Send>(
        &self,
        blocks: Range<usize>,
        outside: Moments,
        fold: &(impl Fn(usize, Training<'_>) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        if blocks.len() == 1 {
            let is_fold = self.split.held_out().contains(&blocks.start);
            return is_fold
                .then(|| fold(blocks.start, Training::Moments(outside)))
                .into_iter()
                .collect();
        }
        let middle = blocks.start.midpoint(blocks.end);
        let (early, late) = (blocks.start..middle, middle..blocks.end);
        let for_early = if self.split.chained { 0..0 } else { late.clone() };
        let halves = [(early.clone(), for_early, outside.clone()), (late, early, outside)];
        let parts = self.scheduler.map(halves, |(own, added, outside)| {
            self.halve(own, self.extended(outside, added)?, fold)
        })?;
        Ok(parts.into_iter().flatten().collect())
    }

    fn extended(&self, mut moments: Moments, blocks: Range<usize>) -> Result<Moments> {
        if self.blocks.is_empty() {
            let rows = self.split.rows(self.rows, blocks);
            self.scheduler.side_by_side(|context| {
                moments.add_rows(&rows, 0..rows.len(), context.threads, |_| {
                    context.report(Stage::Rows, 0, 0)
                })
            })?;
        } else {
            self.blocks[blocks].iter().for_each(|block| moments.absorb(block));
        }
        Ok(moments)
    }
}

/// Moments per block pay off, and take no more room than the rows, when blocks are taller than wide.
fn keeps_blocks(rows: &Rows<'_>, split: &Split) -> bool {
    rows.len() / split.blocks.len() > rows.predictors()
}

/// On wide data a fold's own moments cost little beside its paths, and halving would hold several.
fn halves(rows: &Rows<'_>) -> bool {
    rows.predictors() <= rows.len()
}
