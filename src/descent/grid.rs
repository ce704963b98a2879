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
/// Under a concave penalty the correlations also jump.
const NEAR: f64 = 0.97;
const NEAR_IF_CONCAVE: f64 = 0.85;
/// The working set grows by no more blocks at a time than are in the model, and so many more.
const FEW_BLOCKS: usize = 32;
/// Blocks whose entries differ by less join in the order of their columns. A concave penalty takes the first
/// of two twins, and the screen's single precision must not decide which that is.
const TIED: f64 = 1e-5;
/// A smaller working set's points are over before another thread has woken.
const LANE_VALUES: usize = 20_000;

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

/// The path on a falling grid of λ₁, or on the usual one. A fold need not be empty at the start of the
/// usual grid of all the rows, and then it `keeps_first` point, however large.
pub(crate) fn follow(job: &Job<'_>, grid: Option<&[f64]>, keeps_first: bool) -> Result<Trace> {
    let blocks = blocks_of(job)?;
    let entries = first_entries(job, &blocks);
    let grid =
        grid.map_or_else(|| grid_from(job, &blocks, &entries), |given| Ok(given.to_vec()))?;
    if grid[0] == 0.0 {
        return Ok(Trace { error: Some(0.0), ..Trace::empty() });
    }
    let (count, mut stop) = within_limits(&grid, job.limits);
    let ts: Vec<f64> = grid[..count].iter().map(|penalty| penalty / 2.0).collect();
    let (mut members, screen) = (Members::new(job, &blocks), Screen::new(job, &blocks));
    let (mut recorder, mut newtons) = (Recorder::new(&members), Vec::<Newton>::new());
    // The last two points that stand, and then those that are still to be verified.
    let (mut points, mut verdict) =
        (Vec::<Point>::new(), Verdict { entries, ..Verdict::default() });
    let near = if job.penalty.has_groups() { NEAR } else { NEAR_IF_CONCAVE };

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
            choose(verdict, near * blocks.level(next[next.len() - 1]), active + FEW_BLOCKS);
        if !newcomers.is_empty() {
            members.admit(&newcomers, recorder.values())?;
        }

        let standing = points.len();
        let lanes = lanes(&members, next.len());
        newtons.resize_with(lanes, Newton::default);
        let solved = job.context.threads.map(newtons.iter_mut().enumerate(), |(lane, newton)| {
            newton.threads = job.context.threads.only_if(lanes == 1);
            solve(
                &members,
                newton,
                &points,
                next[lane..].iter().copied().step_by(lanes),
                &screen.tolerances,
            )
        });
        let mut solved =
            solved.into_iter().map(|own| own.map(Vec::into_iter)).collect::<Result<Vec<_>>>()?;
        points.extend((0..next.len()).map_while(|index| solved[index % lanes].next()));
        let mut solutions = Dense::zeros(job.data.predictors(), points.len() - standing);
        for (out, point) in solutions.columns_mut().zip(&points[standing..]) {
            point.coefficients.iter().for_each(|&(j, beta)| out[j] = beta);
        }
        verdict = screen.inspect(&members, &next[..solutions.cols()], &solutions);

        for (point, &error) in points[standing..].iter().zip(&verdict.errors) {
            if is_too_large(job, point) && !(keeps_first && recorder.points() == 0) {
                stop = Stop::MaxVariables;
                break 'grid;
            }
            recorder.push(point, error);
        }
        if verdict.errors.len() < solutions.cols() && verdict.missed.is_empty() {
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

fn is_too_large(job: &Job<'_>, point: &Point) -> bool {
    job.limits.variables.is_some_and(|most| point.coefficients.len() > most)
}

/// A convex problem's points do not depend on where they start, so threads can take them in turn.
fn lanes(members: &Members<'_>, points: usize) -> usize {
    let threads = members.job.context.threads.only_if(members.matrix.values().len() >= LANE_VALUES);
    if members.job.penalty.has_groups() { threads.count().min(points) } else { 1 }
}

/// The points at these t, each from the two before it, as far as the first that is too large.
fn solve(
    members: &Members<'_>,
    newton: &mut Newton,
    before: &[Point],
    ts: impl Iterator<Item = f64>,
    tolerances: &[f64],
) -> Result<Vec<Point>> {
    let (mut points, mut state) =
        (Vec::new(), State::new(members, before.last().map_or(&[], |last| &last.beta)));
    for t in ts {
        let mut known = before.iter().chain(&points).rev();
        let (last, earlier) = (known.next(), known.next());
        if let Some((last, earlier)) = last.filter(|last| !last.is_jump).zip(earlier) {
            state.descend(members, t, &prediction(members, earlier, last, t), 0);
        }
        settle(members, &mut state, newton, t, tolerances)?;
        points.push(Point::new(
            members,
            &state,
            t,
            last.filter(|_| !members.job.penalty.has_groups()),
        ));
        if is_too_large(members.job, &points[points.len() - 1]) {
            break;
        }
    }
    Ok(points)
}

/// How many points the stops allow that do not depend on the solutions.
fn within_limits(grid: &[f64], limits: Limits) -> (usize, Stop) {
    let by_penalty = grid.partition_point(|&penalty| penalty >= limits.penalty);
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
    for tied in
        entries.chunk_by_mut(|a, b| is_missed(a.1) == is_missed(b.1) && b.0 >= (1.0 - TIED) * a.0)
    {
        tied.sort_by_key(|entry| entry.1);
    }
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
