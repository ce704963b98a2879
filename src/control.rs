//! What a long job runs with: its threads and memory, its reports, and cancelling it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use crate::error::{Error, Result, check_range};
use crate::memory::fallibly;
use crate::numeric::Threads;
use crate::numeric::pool::{self, Global};

/// More than any machine that this runs on has cores, so surely a mistake.
const MOST_THREADS: usize = 1024;

/// A flag with which any thread can end a long call, which then returns [`Error::Cancelled`].
/// Clones share the flag, and it stays set.
///
/// ```
/// use larsen::{Cancel, ElasticNet, Error};
///
/// let cancel = Cancel::new();
/// let net = ElasticNet::new(0.1).cancel_on(&cancel);
/// std::thread::spawn(move || cancel.cancel()).join().unwrap();
/// assert!(matches!(net.fit(&larsen::diabetes()), Err(Error::Cancelled)));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A flag that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the flag.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// What a long job is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Summing cross-products, counted in rows.
    Rows,
    /// Following the path, counted in variables in the model.
    Variables,
    /// Following a grid, counted in its points.
    Points,
    /// Cross-validating or subsampling, counted in fitted paths.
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

pub(crate) type Watcher<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);
pub(crate) const UNWATCHED: Watcher<'static> = &|_| ControlFlow::Continue(());

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub threads: Threads,
    pub memory_limit: u64,
    pub cancel: &'a Cancel,
    pub watcher: Watcher<'a>,
}

impl Context<'_> {
    /// For work on a finished result, which nothing watches or cancels.
    pub fn unattended(threads: Threads) -> Self {
        static NEVER: LazyLock<Cancel> = LazyLock::new(Cancel::new);
        Self { threads, memory_limit: u64::MAX, cancel: &NEVER, watcher: UNWATCHED }
    }

    pub fn report(self, stage: Stage, done: usize, total: usize) -> Result<()> {
        self.cancel.check()?;
        match (self.watcher)(Progress { stage, done: done.min(total), total }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }
}

/// Runs a long job, on a pool of so many `threads` or else on the current one, or after a fork on
/// one like it. It fails with an
/// error where the system refuses it threads or memory.
pub(crate) fn run<T: Send>(
    threads: Option<usize>,
    memory_limit: u64,
    cancel: &Cancel,
    watcher: Watcher<'_>,
    job: impl FnOnce(Context<'_>) -> Result<T> + Send,
) -> Result<T> {
    cancel.check()?;
    let job = || fallibly(|| job(Context { threads: Threads::All, memory_limit, cancel, watcher }));
    let count = match threads {
        Some(count) => count,
        None if rayon::current_thread_index().is_some() => return job(),
        None => match pool::global() {
            Global::Running => return job(),
            Global::LostInFork(count) => count,
            Global::Refused(cause) => return Err(Error::Threads(cause.into())),
        },
    };
    check_threads(count)?;
    pool::own(count).map_err(|cause| Error::Threads(cause.to_string()))?.install(job)
}

/// Starts rayon's global pool with so many threads, or with 0 one per core. Unlike rayon's own
/// builder, it cannot abort the process when address space runs out.
///
/// # Errors
/// If the system refuses the threads, or the pool is already running.
///
/// ```
/// larsen::start_threads(2)?;
/// assert!(larsen::start_threads(2).is_err());
/// # Ok::<(), larsen::Error>(())
/// ```
pub fn start_threads(count: usize) -> Result<()> {
    check_threads(count)?;
    pool::start_global(count).map_err(|cause| Error::Threads(cause.to_string()))?;
    // So that a child of a fork knows that the threads are not its own.
    pool::global();
    Ok(())
}

fn check_threads(count: usize) -> Result<()> {
    let expected = format!("at most {MOST_THREADS}");
    check_range("the number of threads", count as f64, count <= MOST_THREADS, &expected)
}
