//! Following a path by the route that suits its design, and answering for the result.

use super::handover::Handover;
use super::recorder::Recorder;
use super::{Job, Sizes, Trace, certificate, legs, whole_gram, working_set};
use crate::control::Context;
use crate::error::{Error, Result};
use crate::memory::bytes_of;

/// A path that is off by more than this is an error.
const REFUSED: f64 = 1e-4;
/// Leaving out a dependent column can cost a few times 1e-7, so only more than this shows a fault
/// of the walk.
const FAULTY: f64 = 1e-6;
/// The n × n form is given up for more than this, if the variables are few.
const IMPROVABLE: f64 = 1e-8;
/// It is followed again on rotated columns for more than this.
const UNROTATED: f64 = 5e-13;
/// A tableau of so many takes a second or so.
const FEW_VARIABLES: usize = 2000;

/// Follows the path and checks it against the data. One that is off is followed again with more
/// care, and the better of the two stands if it is good enough.
pub(crate) fn solve(job: &Job<'_>) -> Result<Trace> {
    let mut result = attempt(job);
    let is_plain = job.data.design.known_coordinates().is_some_and(|own| own.rotation.is_none());
    if is_plain && error_of(&result) > Some(UNROTATED) {
        result = again(job, Sizes { plain: Some(false), ..job.sizes }, result);
    }
    if let Some(sizes) = repair(job, &result) {
        result = again(job, sizes, result);
    }
    let Some(error) = error_of(&result).filter(|&error| error > REFUSED) else { return result };
    let outsized = Handover::new(job).outsized.map(|j| job.data.scaling.names.list()[j].clone());
    match (result, outsized) {
        (Err(overflow), None) => Err(overflow),
        (_, outsized_column) => Err(Error::Inaccurate { error, outsized_column }),
    }
}

fn attempt(job: &Job<'_>) -> Result<Trace> {
    let mut recorder = Recorder::new(job);
    match job.data.design.columns() {
        None => whole_gram::follow(job, &mut recorder)?,
        Some(columns) => {
            if let Some(start) = working_set::follow(job, columns, &mut recorder)? {
                job.data.design.leave_working_set();
                legs::follow(job, start, &mut recorder)?;
            }
        }
    }
    job.context.cancel.check()?;
    let (mut trace, doubts) = recorder.finish();
    trace.error = Some(certificate::measure(job, &trace, &doubts));
    Ok(trace)
}

/// Infinite for an attempt that overflowed, and `None` for one that failed for another reason.
fn error_of(attempt: &Result<Trace>) -> Option<f64> {
    match attempt {
        Ok(trace) => trace.error,
        Err(Error::Magnitude { .. }) => Some(f64::INFINITY),
        Err(_) => None,
    }
}

/// How to follow the path again, if that is called for and can be done.
fn repair(job: &Job<'_>, attempt: &Result<Trace>) -> Option<Sizes> {
    let (error, live) = (error_of(attempt)?, job.data.penalty.live.len());
    let usual = Sizes { plain: job.sizes.plain, ..Sizes::USUAL };
    let coordinates = job.data.design.known_coordinates();
    if !attempt.as_ref().map_or(coordinates.is_some(), |trace| trace.residuals.is_some()) {
        return (error > FAULTY).then_some(Sizes { wary: true, ..usual });
    }
    let worthwhile = error > FAULTY || (error > IMPROVABLE && live <= FEW_VARIABLES);
    (worthwhile && Handover::is_optional(job)).then_some(Sizes { row_space: false, ..usual })
}

/// The better of the `first` attempt and another, in the memory that it leaves. One that leaves more
/// columns out as dependent has solved an easier problem, so it replaces only a faulty path.
fn again(job: &Job<'_>, sizes: Sizes, first: Result<Trace>) -> Result<Trace> {
    let held = bytes_of(first.as_ref().map_or(0, Trace::stored_values) as f64);
    let memory_limit = job.context.memory_limit.saturating_sub(held);
    let second = attempt(&Job { sizes, context: Context { memory_limit, ..job.context }, ..*job });
    let is_easier = |new: &Trace| matches!(&first, Ok(old) if old.error <= Some(FAULTY) && new.dependent.len() > old.dependent.len());
    match &second {
        Err(Error::Cancelled) => second,
        Ok(new) if new.error < error_of(&first) && !is_easier(new) => second,
        _ => first,
    }
}
