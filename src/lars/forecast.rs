//! Where to cut the rest of a path into legs that take equally long.
//!
//! Late in the path the residual hardly turns, and points much as ridge regression's does. The
//! correlations with that one direction then give the order in which the variables enter.

use super::Job;
use crate::design::{Columns, Coordinates};
use crate::numeric::kernels;

/// Starting with a variable in the model takes about this share of the time of following it in.
const START_COST: f64 = 0.22;
/// The first knots take longer, since they turn the residual more and so need more screening. That
/// adds about this share to the whole.
const EARLY_COST: f64 = 0.16;
/// With more legs than this, the last would do little but start.
const MOST_LEGS: usize = 6;
/// A leg repays the factorisations of its start with so many knots per row, and so many more.
const KNOTS_PER_ROW: usize = 2;
const KNOTS_BEYOND: usize = 256;

/// A guess of the solution.
pub(super) struct Guess {
    pub t: f64,
    pub signs: Vec<i8>,
}

/// The forecast for a model of the first so many variables.
struct Stage {
    /// The correlation with the direction, per unit of penalty factor, that they are above.
    threshold: f64,
    t: f64,
}

/// The start of each leg but the first, which starts at `t` with so many variables `active`.
pub(super) fn later_starts(
    job: &Job<'_>,
    coordinates: &Coordinates,
    t: f64,
    active: usize,
) -> Vec<Guess> {
    let (data, penalty) = (job.data, &job.data.penalty);
    let legs = |last: usize| {
        let affordable =
            last.saturating_sub(active) / (KNOTS_PER_ROW * coordinates.rows() + KNOTS_BEYOND);
        job.sizes.legs.unwrap_or(affordable.min(job.context.threads.count()).min(MOST_LEGS))
    };
    // A later leg could not count its steps or the largest model so far.
    if legs(penalty.live.len()) < 2 || job.limits.reach() < usize::MAX {
        return Vec::new();
    }
    let mut direction = coordinates.response.clone();
    if let Some(spreads) = coordinates.spreads() {
        kernels::combine(&mut direction, spreads, |y, spread| y / (spread * spread + data.lambda2));
    }
    let correlations = coordinates.correlations(&direction, job.context.threads);
    let stages = stages(job, coordinates, &direction, &correlations);
    let (mut guesses, mut t) = (Vec::new(), t);
    for variables in cuts(active as f64, stages.len() as f64, legs(stages.len())) {
        let Some(stage) = stages.get(variables).filter(|stage| variables > active && stage.t < t)
        else {
            continue;
        };
        let mut signs = vec![0; data.predictors()];
        for &j in
            penalty.live.iter().filter(|&&j| penalty.entry(j, correlations[j]) > stage.threshold)
        {
            signs[j] = correlations[j].signum() as i8;
        }
        t = stage.t;
        guesses.push(Guess { t, signs });
    }
    guesses
}

/// One for each size of the model, as far as the path goes.
fn stages(
    job: &Job<'_>,
    coordinates: &Coordinates,
    direction: &[f64],
    correlations: &[f64],
) -> Vec<Stage> {
    let (lambda2, penalty) = (job.data.lambda2, &job.data.penalty);
    let entries =
        penalty.live.iter().map(|&j| (penalty.entry(j, correlations[j]), penalty.factor(j)));
    let mut entries: Vec<(f64, f64)> = entries.filter(|entry| entry.0 > 0.0).collect();
    entries.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.0.to_bits()));
    let (along, squares) =
        (kernels::dot(direction, &coordinates.response), kernels::dot(direction, direction));
    // Σ w², Σ w·|c| and Σ c² over the model.
    let mut sums = [0.0; 3];
    let stages = entries.windows(2).map_while(|pair| {
        let ((entry, factor), threshold) = (pair[0], pair[0].0.midpoint(pair[1].0));
        sums.iter_mut()
            .zip([1.0, entry, entry * entry])
            .for_each(|(sum, term)| *sum += factor * factor * term);
        // The residual's length follows from r + Zβ = y, along its direction.
        let length = along / (squares + (sums[2] - threshold * sums[1]) / lambda2);
        let (t, l1) = (length * threshold, length * (sums[1] - threshold * sums[0]) / lambda2);
        (2.0 * t > job.limits.penalty && job.limits.norm.is_none_or(|most| l1 < most))
            .then_some(Stage { threshold, t })
    });
    stages.collect()
}

/// The numbers of variables at which one of so many legs gives way to the next.
fn cuts(first: f64, last: f64, legs: usize) -> impl Iterator<Item = usize> {
    // Each leg ends with `kept` times the variables that it starts with, and `work` more.
    let (kept, mut variables) = (1.0 - START_COST, first - EARLY_COST * (last - first));
    let shrunk = kept.powi(legs as i32 - 1);
    let work = (last - variables * shrunk) * START_COST / (1.0 - shrunk * kept);
    (1..legs).map(move |leg| {
        variables = if leg == 1 { variables } else { kept * variables } + work;
        variables as usize
    })
}
