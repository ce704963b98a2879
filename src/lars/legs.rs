//! A long path in the n × n form, in legs that are followed side by side.
//!
//! A later leg finds its own start, from a guess of the active set there. It is joined on only if
//! the leg before arrives with the same signs, so a poor guess costs time and changes nothing.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::certificate::Doubts;
use super::forecast::{self, Guess};
use super::recorder::Recorder;
use super::row_start::RowStart;
use super::{Job, Limits, Stop, Trace, row_space};
use crate::control::{Context, Progress};
use crate::design::Coordinates;
use crate::error::{Error, Result};
use crate::memory::bytes_of;

enum Start<'a> {
    Known(Box<RowStart<'a>>),
    Guessed(Guess),
}

struct Leg {
    first_signs: Vec<i8>,
    trace: Trace,
    doubts: Doubts,
}

/// Follows the rest of the path.
pub(super) fn follow(
    job: &Job<'_>,
    start: RowStart<'_>,
    recorder: &mut Recorder<'_>,
) -> Result<()> {
    let coordinates = start.matrix.coordinates;
    recorder.switch_to(coordinates);
    let guesses = forecast::later_starts(job, coordinates, start.t, recorder.active);
    if guesses.is_empty() {
        return row_space::follow(job, start, recorder);
    }
    let ends: Vec<f64> =
        guesses.iter().map(|guess| 2.0 * guess.t).chain([job.limits.penalty]).collect();
    let starts =
        [Start::Known(Box::new(start))].into_iter().chain(guesses.into_iter().map(Start::Guessed));
    let legs =
        side_by_side(job, coordinates, starts.zip(ends.clone()).collect(), recorder.columns)?;
    for (leg, end) in legs.into_iter().zip(ends) {
        let joins = |leg: &Leg| {
            leg.first_signs == recorder.signs
                && leg.trace.events_at(0).is_empty()
                && leg.trace.knots.len() > 1
        };
        if let Some(Leg { trace, doubts, .. }) = leg.filter(joins) {
            recorder.append(trace, doubts);
            recorder.check_memory(0)?;
        } else {
            let start = RowStart::new(job, coordinates, recorder.signs.clone(), recorder.t());
            recorder.go_on();
            row_space::follow(&until(*job, end), start, recorder)?;
        }
        if recorder.stop() != Stop::MinPenalty {
            break;
        }
    }
    Ok(())
}

/// Follows each leg to its least penalty, with a share of the memory. One that fails is left for the
/// caller to follow again. Their reports count on from so many columns.
fn side_by_side(
    job: &Job<'_>,
    coordinates: &Coordinates,
    legs: Vec<(Start<'_>, f64)>,
    columns: usize,
) -> Result<Vec<Option<Leg>>> {
    let (whole, held) = (job.context, bytes_of(job.data.design.held_values() as f64));
    let memory_limit = held + whole.memory_limit.saturating_sub(held) / legs.len() as u64;
    let threads = whole.threads.only_if(legs.len() < whole.threads.count());
    let added: Vec<AtomicUsize> = legs.iter().map(|_| AtomicUsize::new(0)).collect();
    let is_broken = AtomicBool::new(false);
    let followed = whole.threads.map(legs.into_iter().zip(&added), |((start, end), own)| {
        let fewest = AtomicUsize::new(usize::MAX);
        let watcher = |Progress { stage, done, total }| {
            own.store(done.saturating_sub(fewest.fetch_min(done, Relaxed)), Relaxed);
            let done = columns + added.iter().map(|count| count.load(Relaxed)).sum::<usize>();
            let breaks = is_broken.load(Relaxed) || whole.report(stage, done, total).is_err();
            is_broken.fetch_or(breaks, Relaxed);
            if breaks { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let context = Context { threads, memory_limit, watcher: &watcher, ..whole };
        follow_leg(&until(Job { context, ..*job }, end), coordinates, start)
    });
    whole.cancel.check()?;
    if is_broken.into_inner() { Err(Error::Cancelled) } else { Ok(followed) }
}

fn follow_leg(job: &Job<'_>, coordinates: &Coordinates, start: Start<'_>) -> Option<Leg> {
    let start = match start {
        Start::Known(start) => *start,
        Start::Guessed(Guess { t, signs }) => {
            RowStart::new(job, coordinates, signs, t).settled(job)?
        }
    };
    let (first_signs, mut recorder) =
        (start.signs.clone(), Recorder::partway(job, coordinates, &start.signs, start.t));
    row_space::follow(job, start, &mut recorder).ok()?;
    let (trace, doubts) = recorder.finish();
    Some(Leg { first_signs, trace, doubts })
}

fn until(job: Job<'_>, penalty: f64) -> Job<'_> {
    Job { limits: Limits { penalty, ..job.limits }, ..job }
}
