//! Reports from long jobs, and cancelling them.

use std::ops::ControlFlow;

use crate::error::{Error, Result};

/// What a long job is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Summing cross-products, counted in rows.
    Rows,
    /// Following the path, counted in variables in the model.
    Variables,
    /// Cross-validating, counted in fitted paths.
    Fits,
}

/// A report to the callback of [`ElasticNet::fit_with_progress`](crate::ElasticNet::fit_with_progress)
/// or [`CrossValidation::run_with_progress`](crate::CrossValidation::run_with_progress).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The stage, which sets the unit of the counts.
    pub stage: Stage,
    /// How much is done. It can fall a little, since variables also leave.
    pub done: usize,
    /// The most that `done` can reach.
    pub total: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Watcher<'a>(pub &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync));

impl Watcher<'_> {
    pub const NONE: Watcher<'static> = Watcher(&|_| ControlFlow::Continue(()));

    pub fn report(self, stage: Stage, done: usize, total: usize) -> Result<()> {
        match (self.0)(Progress { stage, done: done.min(total), total }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }
}
