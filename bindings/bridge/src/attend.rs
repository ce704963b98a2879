//! Running a long job while the interpreter's own thread looks for interrupts.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use larsen::{Cancel, Error, Progress};

use crate::failure::Result;

/// Soon enough to feel at once, and rare enough to cost nothing.
const INTERVAL: Duration = Duration::from_millis(40);

/// It is told the latest progress, if there is any yet, and breaks to cancel the job.
pub type Attendant<'a> = &'a mut dyn FnMut(Option<Progress>) -> ControlFlow<()>;

#[derive(Default)]
pub(crate) struct Watch {
    pub cancel: Cancel,
    latest: Mutex<Option<Progress>>,
}

impl Watch {
    pub fn report(&self, progress: Progress) -> ControlFlow<()> {
        // A report that is lost is followed by another.
        self.latest.try_lock().into_iter().for_each(|mut latest| *latest = Some(progress));
        ControlFlow::Continue(())
    }
}

/// A `brief` job runs here, since starting a thread would take a fair share of its time.
pub(crate) fn attended<T: Send>(
    is_brief: bool,
    attendant: Attendant<'_>,
    job: impl FnOnce(&Watch) -> Result<T> + Send,
) -> Result<T> {
    let watch = &Watch::default();
    let mut attend = || {
        let latest = *watch.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if !watch.cancel.is_cancelled() && attendant(latest).is_break() {
            watch.cancel.cancel();
        }
    };
    let result = match is_brief {
        true => job(watch),
        false => std::thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _running = running;
                job(watch)
            });
            let worker = worker.map_err(|cause| Error::Threads(cause.to_string()))?;
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                attend();
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }),
    };
    if result.is_ok() {
        attend();
    }
    watch.cancel.is_cancelled().then_some(Error::Cancelled.into()).map_or(result, Err)
}

/// A line for a user who asked to see progress.
pub fn describe_progress(Progress { stage, done, total, .. }: Progress) -> String {
    format!("{done} of {total} {}", format!("{stage:?}").to_lowercase())
}
