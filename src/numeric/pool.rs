//! Starting thread pools, and telling whether a fork has left one without its threads.

use std::sync::{Arc, LazyLock, Mutex, PoisonError, mpsc};

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

/// A thread's stack, its signal stack and its first allocations, with room to spare.
const ROOM_PER_THREAD: usize = 16 << 20;

/// Rayon's global pool, as the calling process finds it.
pub(crate) enum Global {
    Running,
    /// It had so many threads in the parent.
    LostInFork(usize),
    Refused(&'static str),
}

/// Starts the global pool if nothing has, since rayon would panic on failure.
pub(crate) fn global() -> Global {
    static STARTED: LazyLock<Result<(u32, usize), String>> = LazyLock::new(|| {
        // A pool that is already running is an error without a source.
        let error = start_global(0).err();
        match error.as_ref().and_then(std::error::Error::source) {
            Some(cause) => Err(cause.to_string()),
            None => Ok((std::process::id(), rayon::current_num_threads())),
        }
    });
    match &*STARTED {
        Ok((owner, _)) if *owner == std::process::id() => Global::Running,
        Ok((_, count)) => Global::LostInFork(*count),
        Err(cause) => Global::Refused(cause),
    }
}

pub(crate) fn start_global(count: usize) -> Result<(), rayon::ThreadPoolBuildError> {
    ThreadPoolBuilder::new().num_threads(count).spawn_handler(spawn).build_global()
}

/// A pool beside the global one. The last serves again, since starting one takes longer than a small fit.
pub(crate) fn own(count: usize) -> Result<Arc<ThreadPool>, rayon::ThreadPoolBuildError> {
    static LAST: Mutex<Option<(u32, usize, Arc<ThreadPool>)>> = Mutex::new(None);
    let (mut last, process) =
        (LAST.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    // A pool from before a fork has no threads, and dropping it could wait on their locks.
    std::mem::forget(last.take_if(|(owner, ..)| *owner != process));
    if let Some((.., pool)) = last.as_ref().filter(|(_, size, _)| *size == count) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(count).spawn_handler(spawn).build()?;
    Ok(last.insert((process, count, Arc::new(pool))).2.clone())
}

/// A thread that gets its stack and then runs out of address space aborts the process. So each
/// starts only with room to spare, and after the one before is running.
fn spawn(thread: ThreadBuilder) -> std::io::Result<()> {
    drop(memmap2::MmapMut::map_anon(ROOM_PER_THREAD)?);
    let (started, has_started) = mpsc::channel::<()>();
    std::thread::Builder::new().spawn(move || {
        drop(started);
        thread.run();
    })?;
    _ = has_started.recv();
    Ok(())
}
