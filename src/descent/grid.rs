//! Following a falling grid of penalties, a few points at a time.

use super::members::Members;
use super::newton::Newton;
use super::point::settle;
use super::recorder::{Point, Recorder};
use super::screen::{Screen, Verdict};
use super::state::{State, is_zero};
use super::{Blocks, Job};
use crate::control::Stage;
use crate::error::{Error, Result};
use crate::lars::{Limits, Stop, Trace};
use crate::numeric::Dense;
use crate::numeric::sketch::SKETCH_GROUP;

/// The usual grid: so many points, down to this share of the first on tall data and on wide.
pub(crate) const POINTS: usize = 100;
const TALL_END: f64 = 1e-3;
const WIDE_END: f64 = 1e-2;
/// A block joins the working set once it is within this share of entering at the next few points.
const NEAR: f64 = 0.97;
/// The working set grows by no more blocks at a time than are in the model, and so many more.
const FEW_BLOCKS: usize = 32;

fn blocks_of<'a>(job: &Job<'a>) -> Result<Blocks<'a>> {
    let (problem, design) = (job.data.problem, &job.data.problem.design);
    let gram = |some: &[usize], threads| design.unprojected_gram(some, threads);
    Blocks::new(
        (job.penalty, job.data.lambda2),
        &problem.scaling,
        (&problem.penalty.live, &design.lengths),
        &gram,
        job.context,
    )
}

/// The level of t at which each block would enter the empty model.
fn first_entries(job: &Job<'_>, blocks: &Blocks<'_>) -> Vec<(f64, usize)> {
    let mut own = Vec::new();
    let entry = |block: usize| {
        own.clear();
        own.extend(blocks.variables(block).iter().map(|&j| job.data.response.correlations[j]));
        (blocks.dual_norm(block, &own) / blocks.threshold(block, 1.0), block)
    };
    (0..blocks.len()).map(entry).collect()
}

/// The λ₁ that fall geometrically from the one at which the first block enters: just 0 if none does.
pub(crate) fn usual_grid(job: &Job<'_>) -> Result<Vec<f64>> {
    let blocks = blocks_of(job)?;
    grid_from(job, &blocks, &first_entries(job, &blocks))
}

fn grid_from(job: &Job<'_>, blocks: &Blocks<'_>, entries: &[(f64, usize)]) -> Result<Vec<f64>> {
    let level = entries.iter().fold(0.0, |top, entry| entry.0.max(top));
    let (first, sample) = (2.0 * level.powf(blocks.rule.growth().recip()), job.data.scaling.sample);
    let is_wide = job.data.predictors() as f64
        >= sample.rows.map_or(sample.count, |rows| sample.count.min(rows as f64));
    let end = if is_wide { WIDE_END } else { TALL_END };
    match first {
        _ if level == 0.0 => Ok(vec![0.0]),
        1e-300..1e300 => {
            Ok((0..POINTS).map(|k| first * end.powf(k as f64 / (POINTS - 1) as f64)).collect())
        }
        _ => Err(Error::Magnitude { what: "the first penalty".into() }),
    }
}

/// The path on a falling grid of λ₁, or on the usual one.
pub(crate) fn follow(job: &Job<'_>, grid: Option<&[f64]>) -> Result<Trace> {
    let blocks = blocks_of(job)?;
    let entries = first_entries(job, &blocks);
    let grid =
        grid.map_or_else(|| grid_from(job, &blocks, &entries), |given| Ok(given.to_vec()))?;
    let (count, mut stop) = within_limits(&grid, job.limits);
    let ts: Vec<f64> = grid[..count].iter().map(|penalty| penalty / 2.0).collect();
    let (mut members, screen) = (Members::new(job, &blocks), Screen::new(job, &blocks));
    let (mut recorder, mut newton) = (Recorder::new(&members), Newton::default());
    // The last two points that stand, and then those that are still to be verified.
    let (mut points, mut verdict) =
        (Vec::<Point>::new(), Verdict { entries, ..Verdict::default() });
    let is_too_large =
        |point: &Point| job.limits.variables.is_some_and(|most| point.coefficients.len() > most);

    'grid: while recorder.points() < ts.len() {
        job.context.report(Stage::Points, recorder.points(), ts.len())?;
        let next = &ts[recorder.points()..ts.len().min(recorder.points() + SKETCH_GROUP)];
        let active = points.last().map_or(0, |last| {
            members
                .list
                .iter()
                .filter(|member| {
                    last.beta.get(member.slots.clone()).is_some_and(|beta| !is_zero(beta))
                })
                .count()
        });
        let newcomers =
            choose(verdict, NEAR * blocks.level(next[next.len() - 1]), active + FEW_BLOCKS);
        if !newcomers.is_empty() && next[0] > 0.0 {
            members.admit(&newcomers, recorder.values())?;
            newton.forget();
        }

        let (standing, mut state) =
            (points.len(), State::new(&members, points.last().map_or(&[], |last| &last.beta)));
        for &t in next {
            if let [.., earlier, last] = &points[..]
                && !last.is_jump
            {
                state.descend(&members, t, &prediction(&members, earlier, last, t), 0);
            }
            settle(&members, &mut state, &mut newton, t, &screen.tolerances)?;
            points.push(Point::new(&members, &state, t, points.last()));
            if points.last().is_some_and(is_too_large) {
                break;
            }
        }
        let mut solutions = Dense::zeros(job.data.predictors(), points.len() - standing);
        for (out, point) in solutions.columns_mut().zip(&points[standing..]) {
            point.coefficients.iter().for_each(|&(j, beta)| out[j] = beta);
        }
        verdict = screen.inspect(&members, &next[..solutions.cols()], &solutions);

        for (point, &error) in points[standing..].iter().zip(&verdict.errors) {
            if is_too_large(point) {
                stop = Stop::MaxVariables;
                break 'grid;
            }
            recorder.push(point, error);
        }
        if verdict.errors.len() < solutions.cols() && verdict.missed.is_empty() && next[0] > 0.0 {
            stop = Stop::NearlySingular;
            break;
        }
        points.truncate(standing + verdict.errors.len());
        points.drain(..points.len().saturating_sub(2));
    }
    if recorder.points() == 0 {
        let expected = match stop {
            Stop::MinPenalty => "at least the minimum penalty",
            Stop::MaxVariables => "so large that its model keeps to the limit on the variables",
            _ => {
                "larger, or lambda2 must, since the columns are too nearly dependent to solve it to 1e-9"
            }
        };
        return Err(Error::out_of_range("the first penalty", grid[0], expected));
    }
    Ok(recorder.finish(stop, job.limits.variables))
}

/// How many points the stops allow that do not depend on the solutions.
fn within_limits(grid: &[f64], limits: Limits) -> (usize, Stop) {
    let by_penalty = grid.partition_point(|&penalty| penalty >= limits.penalty || penalty == 0.0);
    match limits.steps.filter(|&steps| steps < by_penalty.saturating_sub(1)) {
        Some(steps) => (steps + 1, Stop::MaxSteps),
        None if by_penalty < grid.len() => (by_penalty, Stop::MinPenalty),
        None => (grid.len(), Stop::Complete),
    }
}

/// Up to so many blocks that were missed or whose entry is above a level, the nearest first.
fn choose(Verdict { missed, mut entries, .. }: Verdict, level: f64, most: usize) -> Vec<usize> {
    let is_missed = |block: usize| missed.binary_search(&block).is_ok();
    entries.retain(|&(entry, block)| entry > level || is_missed(block));
    entries.sort_by(|a, b| is_missed(b.1).cmp(&is_missed(a.1)).then(b.0.total_cmp(&a.0)));
    entries.into_iter().take(most).map(|(_, block)| block).collect()
}

/// The step along the line through the last two points. A block that it would carry past zero stops there.
fn prediction(members: &Members<'_>, earlier: &Point, last: &Point, t: f64) -> Vec<f64> {
    let (mut step, ahead) = (vec![0.0; members.slots()], (last.t - t) / (earlier.t - last.t));
    for slots in members
        .list
        .iter()
        .map(|member| member.slots.clone())
        .filter(|slots| slots.end <= last.beta.len())
    {
        let mut along = 0.0;
        for slot in slots.clone() {
            step[slot] = ahead * (last.beta[slot] - earlier.beta.get(slot).unwrap_or(&0.0));
            along += (last.beta[slot] + step[slot]) * last.beta[slot];
        }
        if along <= 0.0 {
            slots.for_each(|slot| step[slot] = -last.beta[slot]);
        }
    }
    step
}
