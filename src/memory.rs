//! Refusing a job that would not fit, before it allocates.

use memmap2::MmapOptions;

use crate::error::{Error, Result};

/// The memory, in bytes, that a job may take beyond the caller's data unless told otherwise: 8 GiB.
pub const DEFAULT_MEMORY_LIMIT: u64 = 8 << 30;

/// Asking the system about less than this is not worth the call.
const SMALL_JOB: u64 = 4 << 20;
/// Address space that faer and the allocator reserve for each thread, and hardly touch.
const RESERVED_PER_THREAD: usize = 96 << 20;

/// Checks that `needed` bytes are within `limit` and that the system would grant them.
///
/// Fits make this check themselves. It is public so that a program can hold its own copy of the
/// data to the same rule.
///
/// ```
/// assert!(larsen::check_memory(1 << 20, larsen::DEFAULT_MEMORY_LIMIT).is_ok());
/// assert!(larsen::check_memory(1 << 40, larsen::DEFAULT_MEMORY_LIMIT).is_err());
/// ```
pub fn check_memory(needed: u64, limit: u64) -> Result<()> {
    // Mapping touches no page, and fails cleanly where an allocation would abort.
    let granted = || {
        let reserved = (rayon::current_num_threads() + 1) * RESERVED_PER_THREAD;
        let reserved = MmapOptions::new().len(reserved).no_reserve_swap().map_anon();
        reserved.is_ok()
            && usize::try_from(needed)
                .is_ok_and(|len| MmapOptions::new().len(len).map_anon().is_ok())
    };
    if needed <= limit && (needed < SMALL_JOB || granted()) {
        return Ok(());
    }
    Err(Error::Memory { needed, limit: (needed > limit).then_some(limit), fitting_variables: None })
}

/// The bytes of so many `f64` values. The count is a float, so that no product of sizes overflows.
pub(crate) fn bytes_of(values: f64) -> u64 {
    (8.0 * values) as u64
}
