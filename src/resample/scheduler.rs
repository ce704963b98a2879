//! Sharing a job's threads and memory among its many fits, with one count of progress.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::control::{Context, Stage};
use crate::error::{Error, Result};
use crate::numeric::Threads;

pub(super) struct Scheduler<'a> {
    context: Context<'a>,
    /// What each of the fits that run side by side gets. They keep to one thread unless they are
    /// too few to use them all.
    fit_threads: Threads,
    fit_memory: u64,
    finished: AtomicUsize,
    total: usize,
    failed: AtomicBool,
}

impl<'a> Scheduler<'a> {
    /// How many of so many fits run at once.
    pub fn at_once(fits: usize) -> usize {
        Threads::All.count().min(fits)
    }

    /// For `fits` side by side, of a `total` that also counts those that run alone, with `overhead`
    /// bytes held beside them.
    pub fn new(context: Context<'a>, fits: usize, total: usize, overhead: u64) -> Self {
        Self {
            context,
            fit_threads: context.threads.only_if(fits < context.threads.count()),
            fit_memory: context.memory_limit.saturating_sub(overhead) / Self::at_once(fits) as u64,
            finished: AtomicUsize::new(0),
            total,
            failed: AtomicBool::new(false),
        }
    }

    /// The results of tasks that run side by side. The first to fail cancels the others.
    pub fn map<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.map_on(self.context.threads, tasks, work)
    }

    /// The same for fits that share a problem. One that waited for threads inside that problem's
    /// one-time work could be handed its sibling, and wait for itself; so they run side by side
    /// only when each keeps to one thread.
    pub fn map_sharing<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.map_on(self.context.threads.only_if(self.fit_threads == Threads::One), tasks, work)
    }

    fn map_on<T: Send, R: Send>(
        &self,
        threads: Threads,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results = threads.map(tasks, |task| {
            let result = self.report().and_then(|()| work(task));
            result.inspect_err(|_| self.failed.store(true, Ordering::Relaxed))
        });
        // Report the failure, and not those that it cancelled.
        results.sort_by_key(|result| matches!(result, Err(Error::Cancelled)));
        results.into_iter().collect()
    }

    /// Work with one fit's share of the threads and memory.
    pub fn side_by_side<R>(&self, work: impl FnOnce(Context<'_>) -> Result<R>) -> Result<R> {
        let (threads, memory_limit) = (self.fit_threads, self.fit_memory);
        self.alone(|context| work(Context { threads, memory_limit, ..context })).map_err(|error| {
            // The user knows only the whole limit.
            let Error::Memory { fitting_variables, .. } = error else { return error };
            let limit = self.context.memory_limit;
            Error::Memory { needed: limit + 1, limit: Some(limit), fitting_variables }
        })
    }

    /// Work with all of them. Its own reports become reports of the whole job.
    pub fn alone<R>(&self, work: impl FnOnce(Context<'_>) -> Result<R>) -> Result<R> {
        let watcher = |_| self.report().map_or(ControlFlow::Break(()), ControlFlow::Continue);
        work(Context { watcher: &watcher, ..self.context })
    }

    pub fn finish_fit(&self) -> Result<()> {
        self.finished.fetch_add(1, Ordering::Relaxed);
        self.report()
    }

    fn report(&self) -> Result<()> {
        if self.failed.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        self.context.report(Stage::Fits, self.finished.load(Ordering::Relaxed), self.total)
    }
}
