//! Each fold's training rows and held-out rows, or their moments.

use std::ops::Range;

use super::scheduler::Scheduler;
use super::split::Split;
use crate::control::Stage;
use crate::design::{Moments, Rows, Training};
use crate::elastic_net::Route;
use crate::error::Result;
use crate::schema::Names;

/// What is cross-validated: rows, or the moments of each of at least one fold.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Rows(&'a Rows<'a>),
    Moments(&'a [Moments]),
}

impl<'a> Source<'a> {
    pub fn names(self) -> &'a Names {
        match self {
            Self::Rows(rows) => rows.names(),
            Self::Moments(folds) => &folds[0].names,
        }
    }

    pub fn rows(self) -> Option<&'a Rows<'a>> {
        if let Self::Rows(rows) = self { Some(rows) } else { None }
    }
}

/// One of the blocks.
pub(super) enum Part<'a> {
    Rows(Rows<'a>),
    /// With both triangles of the cross-products.
    Moments(&'a Moments),
}

pub(super) struct TrainingSets<'a> {
    source: Source<'a>,
    pub split: &'a Split,
    route: Route,
    scheduler: &'a Scheduler<'a>,
    /// The moments of each block, where those are kept.
    blocks: Vec<Moments>,
}

impl<'a> TrainingSets<'a> {
    /// The values that are held while so many folds are fitted `at_once`, beyond the fits' own.
    pub fn values(source: Source<'_>, split: &Split, route: Route, at_once: usize) -> f64 {
        let is_kept = source.rows().is_none_or(|rows| keeps_blocks(rows, split));
        let kept = if is_kept { split.samples.len() } else { 0 };
        // A set of moments for each level of halving, and the held-out block's in the order of a path.
        let matrices = kept + at_once * (split.samples.len().ilog2() as usize + 2);
        if route == Route::Gram && halves(source) {
            matrices as f64 * (source.names().len() as f64).powi(2)
        } else {
            0.0
        }
    }

    pub fn new(
        source: Source<'a>,
        split: &'a Split,
        route: Route,
        scheduler: &'a Scheduler<'a>,
    ) -> Result<Self> {
        let mut blocks = match source {
            Source::Moments(folds) => folds.to_vec(),
            Source::Rows(rows) => {
                let kept = if route == Route::Gram && keeps_blocks(rows, split) {
                    split.samples.len()
                } else {
                    0
                };
                let moments = |block| {
                    scheduler.alone(|context| {
                        Moments::of_part(&split.rows(rows, block..block + 1), context)
                    })
                };
                scheduler.map(0..kept, moments)?
            }
        };
        blocks.iter_mut().for_each(|block| block.products.mirror_lower());
        Ok(Self { source, split, route, scheduler, blocks })
    }

    /// The rows of some blocks, unless only their moments are known.
    pub fn rows(&self, blocks: impl Iterator<Item = usize>) -> Option<Rows<'a>> {
        Some(self.split.rows(self.source.rows()?, blocks))
    }

    /// One block, to be held out.
    pub fn block(&self, block: usize) -> Part<'_> {
        let rows = self.blocks.is_empty().then(|| self.rows(block..block + 1)).flatten();
        rows.map_or_else(|| Part::Moments(&self.blocks[block]), Part::Rows)
    }

    /// All the blocks.
    pub fn whole(&self) -> Result<Training<'a>> {
        match (self.source.rows().filter(|_| self.blocks.is_empty()), self.route) {
            (Some(rows), Route::Columns) => Ok(Training::Rows(rows)),
            (Some(rows), Route::Gram) => self
                .scheduler
                .alone(|context| Moments::of_part(rows, context))
                .map(Training::Moments),
            (None, _) => self
                .extended(Moments::empty(self.source.names()), 0..self.blocks.len())
                .map(Training::Moments),
        }
    }

    /// The results of `work(block, its training data)` for each of some folds, side by side. The block
    /// `without`, which is not one of them, trains none.
    pub fn map<T: Send>(
        &self,
        folds: Range<usize>,
        without: Option<usize>,
        work: impl Fn(usize, Training<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let training =
            |block: usize| self.split.training(block).filter(move |&other| Some(other) != without);
        match self.source.rows() {
            _ if folds.is_empty() => Ok(Vec::new()),
            Some(rows) if self.route == Route::Columns || !halves(self.source) => {
                self.scheduler.map(folds, |block| {
                    let rows = self.split.rows(rows, training(block));
                    match self.route {
                        Route::Columns => work(block, Training::Rows(&rows)),
                        Route::Gram => work(
                            block,
                            Training::Moments(
                                self.scheduler
                                    .side_by_side(|context| Moments::of_part(&rows, context))?,
                            ),
                        ),
                    }
                })
            }
            _ => {
                let outside = training(folds.start).filter(|other| !folds.contains(other));
                self.halve(
                    folds.clone(),
                    self.extended(Moments::empty(self.source.names()), outside)?,
                    &work,
                )
            }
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
            return Ok(vec![fold(blocks.start, Training::Moments(outside))?]);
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

    fn extended(
        &self,
        mut moments: Moments,
        blocks: impl Iterator<Item = usize>,
    ) -> Result<Moments> {
        match self.source.rows().filter(|_| self.blocks.is_empty()) {
            Some(all) => self.scheduler.side_by_side(|context| {
                let rows = self.split.rows(all, blocks);
                moments.add_rows(&rows, 0..rows.len(), context.threads, |_| {
                    context.report(Stage::Rows, 0, 0)
                })
            })?,
            None => blocks.for_each(|block| moments.absorb(&self.blocks[block])),
        }
        Ok(moments)
    }
}

/// Moments per block pay off, and take no more room than the rows, when blocks are taller than wide.
fn keeps_blocks(rows: &Rows<'_>, split: &Split) -> bool {
    rows.len() / split.samples.len() > rows.predictors()
}

/// On wide data a fold's own moments cost little beside its paths, and halving would hold several.
fn halves(source: Source<'_>) -> bool {
    source.rows().is_none_or(|rows| rows.predictors() <= rows.len())
}
