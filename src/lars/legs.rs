//! A long path in the n × n form, in legs that are followed side by side.
//!
//! A later leg finds its own start, from a guess of the active set there. It is joined on only if
//! the leg before arrives with the same signs, so a poor guess costs time and changes nothing.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::recorder::Recorder;
use super::row_start::RowStart;
use super::{Job, Limits, row_space};
use crate::control::{Context, Progress};
use crate::design::{Columns, Rotation};
use crate::error::{Error, Result};
use crate::memory::bytes_of;
use crate::numeric::kernels;

/// Starting with a variable in the model takes about this share of the time of following it in.
const START_COST: f64 = 0.22;
/// The first knots take longer, since they turn the residual more and so need more screening. That
/// adds about this share to the whole.
const EARLY_COST: f64 = 0.16;
/// With more legs than this, the last would do little but start.
const MOST_LEGS: usize = 6;
/// A leg repays the factorisations of its start with so many knots per row, and so many more.
const KNOTS_PER_ROW: usize = 4;
const KNOTS_BEYOND: usize = 256;

/// Follows the rest of the path.
pub(super) fn follow(
    job: &Job<'_>,
    start: RowStart<'_>,
    recorder: &mut Recorder<'_>,
) -> Result<()> {
    let rotation = start.matrix.rotation;
    recorder.switch_to(rotation);
    let guesses = guess_starts(job, rotation, recorder);
    if guesses.is_empty() {
        return row_space::follow(job, start, recorder);
    }
    let ends: Vec<f64> = guesses.iter().map(|guess| guess.0).chain([0.0]).collect();
    let (count, first) = (ends.len(), recorder.columns);
    let added: Vec<AtomicUsize> = ends.iter().map(|_| AtomicUsize::new(0)).collect();
    let is_broken = AtomicBool::new(false);
    let held = bytes_of(job.data.design.held_values() as f64);
    let memory_limit = held + job.context.memory_limit.saturating_sub(held) / count as u64;
    let threads = job.context.threads.only_if(count < job.context.threads.count());

    let starts = [Ok(start)].into_iter().chain(guesses.into_iter().map(Err));
    let legs = job.context.threads.map(starts.zip(&ends).zip(&added), |((start, &end), own)| {
        let began = AtomicUsize::new(usize::MAX);
        let watcher = |progress: Progress| {
            own.store(
                progress.done.saturating_sub(began.fetch_min(progress.done, Relaxed)),
                Relaxed,
            );
            let done = first + added.iter().map(|count| count.load(Relaxed)).sum::<usize>();
            if is_broken.load(Relaxed)
                || job.context.report(progress.stage, done, progress.total).is_err()
            {
                is_broken.store(true, Relaxed);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        };
        let job = &until(
            &Job {
                context: Context { threads, memory_limit, watcher: &watcher, ..job.context },
                ..*job
            },
            end,
        );
        let start = start
            .map_or_else(|(t, signs)| RowStart::new(job, rotation, signs, t).settled(job), Some)?;
        let (signs, mut recorder) =
            (start.signs.clone(), Recorder::partway(job, rotation, &start.signs, start.t));
        row_space::follow(job, start, &mut recorder).ok()?;
        Some((signs, recorder.finish()))
    });
    if is_broken.into_inner() {
        return Err(Error::Cancelled);
    }
    for (leg, end) in legs.into_iter().zip(ends) {
        recorder.go_on();
        match leg
            .filter(|(signs, (trace, _))| *signs == recorder.signs && trace.events_at(0).is_empty())
        {
            Some((_, (trace, doubts))) => recorder.append(trace, doubts),
            None => {
                let start = RowStart::new(job, rotation, recorder.signs.clone(), recorder.t());
                row_space::follow(&until(job, end), start, recorder)?;
            }
        }
    }
    Ok(())
}

fn until<'a>(job: &Job<'a>, t: f64) -> Job<'a> {
    Job { limits: Limits { penalty: 2.0 * t, ..job.limits }, ..*job }
}

/// For each later leg: a t that should share the work evenly, and the likely signs there.
fn guess_starts(
    job: &Job<'_>,
    rotation: &Rotation,
    recorder: &Recorder<'_>,
) -> Vec<(f64, Vec<i8>)> {
    let (data, penalty) = (job.data, &job.data.penalty);
    let affordable =
        (penalty.live.len() - recorder.active) / (KNOTS_PER_ROW * rotation.rows() + KNOTS_BEYOND);
    let count =
        job.sizes.legs.unwrap_or(affordable.min(job.context.threads.count()).min(MOST_LEGS));
    if count < 2 || !job.limits.is_whole() {
        return Vec::new();
    }
    // Late in the path the residual hardly turns, and points much as ridge regression's does.
    let mut direction = rotation.response.clone();
    kernels::combine(&mut direction, &rotation.spreads, |y, spread| {
        y / (spread * spread + data.lambda2)
    });
    let correlations = rotation.correlations(&direction, job.context.threads);
    let entry = |j: usize| penalty.entry(j, correlations[j]);
    let mut entries: Vec<f64> =
        penalty.live.iter().map(|&j| entry(j)).filter(|&t| t > 0.0).collect();

    let (first, last, kept) = (recorder.active as f64, entries.len() as f64, 1.0 - START_COST);
    // Each leg ends with `kept` times the variables that it starts with, and `work` more.
    let shrunk = kept.powi(count as i32 - 1);
    let begun = first - EARLY_COST * (last - first);
    let work = (last - begun * shrunk) * START_COST / (1.0 - shrunk * kept);
    let (mut variables, mut t, mut starts) = (begun + work, recorder.t(), Vec::new());
    while starts.len() + 1 < count && first < variables && variables + 1.0 < last {
        let (_, &mut above, below) =
            entries.select_nth_unstable_by(variables as usize, |a, b| b.total_cmp(a));
        let threshold = above.midpoint(below.iter().copied().fold(0.0, f64::max));
        let (mut signs, mut fit) = (vec![0; data.predictors()], 0.0);
        for &j in penalty.live.iter().filter(|&&j| entry(j) > threshold) {
            signs[j] = correlations[j].signum() as i8;
            fit += correlations[j].abs() * (correlations[j].abs() - penalty.factor(j) * threshold)
                / data.lambda2;
        }
        // The residual's length follows from r + Zβ = y, along its direction.
        let length = kernels::dot(&direction, &rotation.response)
            / (kernels::dot(&direction, &direction) + fit);
        if !(length * threshold > 0.0 && length * threshold < t) {
            break;
        }
        (t, variables) = (length * threshold, kept * variables + work);
        starts.push((t, signs));
    }
    starts
}
