//! Refusing a job that would not fit, before it allocates.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;

use crate::error::{Error, Result};
use crate::numeric::{Buffer, Refused};

/// The memory, in bytes, that a job may take beyond the caller's data unless told otherwise: 8 GiB.
/// In a smaller container, [`default_memory_limit`] is less.
pub const DEFAULT_MEMORY_LIMIT: u64 = 8 << 30;

/// [`DEFAULT_MEMORY_LIMIT`], or on Linux the memory of the container or machine if that is less.
///
/// ```
/// assert!(larsen::default_memory_limit() <= larsen::DEFAULT_MEMORY_LIMIT);
/// ```
pub fn default_memory_limit() -> u64 {
    static LIMIT: LazyLock<u64> =
        LazyLock::new(|| container_memory().unwrap_or(u64::MAX).min(DEFAULT_MEMORY_LIMIT));
    *LIMIT
}

#[cfg(target_os = "linux")]
fn container_memory() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // Without `/proc` the total is 0, and sysinfo would panic.
    let machine = Some(system.total_memory()).filter(|&total| total > 0)?;
    Some(system.cgroup_limits().map_or(machine, |limits| limits.total_memory))
}

#[cfg(not(target_os = "linux"))]
fn container_memory() -> Option<u64> {
    None
}

/// Checks that `needed` bytes are within `limit`.
///
/// Fits make this check themselves. It is public so that a program can hold its own copy of the
/// data to the same rule.
///
/// ```
/// assert!(larsen::check_memory(1 << 20, larsen::DEFAULT_MEMORY_LIMIT).is_ok());
/// assert!(larsen::check_memory(1 << 40, larsen::DEFAULT_MEMORY_LIMIT).is_err());
/// ```
pub fn check_memory(needed: u64, limit: u64) -> Result<()> {
    if needed <= limit {
        return Ok(());
    }
    Err(Error::Memory { needed, limit: Some(limit), fitting_variables: None })
}

/// A size as people write one, in powers of 1,024.
///
/// ```
/// assert_eq!(larsen::parse_bytes("1.5 GiB"), Some(3 << 29));
/// assert_eq!(larsen::parse_bytes("500M"), Some(500 << 20));
/// assert_eq!(larsen::parse_bytes("lots"), None);
/// ```
pub fn parse_bytes(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_uppercase();
    let power = ["", "K", "M", "G", "T"]
        .iter()
        .position(|known| *known == unit.trim_end_matches(['B', 'I']))?;
    let size = number.trim().parse::<f64>().ok()? * 1024_f64.powi(power as i32);
    (size >= 1.0).then_some(size as u64)
}

/// Zeros for a program to read its data into, held as larsen holds its own: a large block is on
/// huge pages where there are any, since faulting in ordinary ones takes longer than filling them.
///
/// ```
/// let mut zeros = larsen::Zeros::new(3)?;
/// zeros[1] = 2.0;
/// assert_eq!(*zeros, [0.0, 2.0, 0.0]);
/// # Ok::<(), larsen::Error>(())
/// ```
pub struct Zeros(Buffer);

impl Zeros {
    /// So many zeros.
    ///
    /// # Errors
    /// If the system refuses the memory.
    pub fn new(len: usize) -> Result<Self> {
        check_memory(bytes_of(len as f64), isize::MAX as u64 / 2)?;
        fallibly(|| Ok(Self(Buffer::zeros(len))))
    }
}

impl std::ops::Deref for Zeros {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl std::ops::DerefMut for Zeros {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.0
    }
}

/// Runs a job, which fails with an error if the system refuses one of its large buffers.
pub(crate) fn fallibly<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    // A job that fails leaves nothing half-made behind: its results are returned or dropped.
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|cause| match cause.downcast::<Refused>() {
        Ok(refused) => Err(Error::Memory {
            needed: refused.bytes as u64,
            limit: None,
            fitting_variables: None,
        }),
        Err(panic) => resume_unwind(panic),
    })
}

/// The bytes of so many `f64` values. The count is a float, so that no product of sizes overflows.
pub(crate) fn bytes_of(values: f64) -> u64 {
    (8.0 * values) as u64
}
