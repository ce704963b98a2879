//! Settling one point on the working set.

use super::members::{Member, Members};
use super::newton::Newton;
use super::state::{State, is_zero};
use crate::error::Result;
use crate::numeric::SplitMix;

/// Where it takes a product to look at a member that is zero, only one sweep in so many does.
const FULL_SWEEP_EVERY: usize = 4;
/// Newton's method waits until the sweeps have cost this share of it, so that their rate is known.
/// It waits less in a convex problem whose last point needed it.
const PATIENCE: f64 = 0.8;
const PATIENCE_IF_LIKELY: f64 = 0.3;
/// Later sweeps are in random order, since a fixed one crawls where the columns share a factor.
const CYCLIC_SWEEPS: usize = 6;
/// A new system must save so many times its cost, since it is seldom the last.
const SAVING: f64 = 1.5;
/// A system is kept while each of its steps, with a sweep, leaves no more than this share of the error.
const GOOD_STEP: f64 = 0.3;
/// What a block costs in a sweep beyond its column, in values read.
const BLOCK_COST: f64 = 150.0;
/// After so many Newton steps in a row that gain nothing measurable, rounding has the last word.
const MOST_IDLE: usize = 40;
/// The hardest points seen took a few hundred.
const MOST_STEPS: usize = 5000;

struct Sweep {
    /// The largest move or breach, in tolerances; 0 if nothing moved.
    error: f64,
    cost: f64,
}

/// Brings every member within its tolerance, or as near as it can; the screen judges that.
pub(super) fn settle(
    members: &Members<'_>,
    state: &mut State,
    newton: &mut Newton,
    t: f64,
    tolerances: &[f64],
) -> Result<()> {
    let is_eager = newton.start_point() && members.job.penalty.has_groups();
    let (mut steps, mut idle, mut before_step) = (0, 0, f64::INFINITY);
    // Since the last Newton step.
    let (mut errors, mut spent, mut next_look) = (Vec::<f64>::new(), 0.0, 0.0);
    let (mut order, mut random, mut sweeps) = (Vec::from_iter(&members.list), SplitMix(1), 0);
    while steps < MOST_STEPS && idle < MOST_IDLE {
        members.job.context.cancel.check()?;
        if sweeps >= CYCLIC_SWEEPS {
            random.shuffle(&mut order);
        }
        sweeps += 1;
        let is_full =
            members.has_gram || sweeps % FULL_SWEEP_EVERY == 1 || errors.last() == Some(&0.0);
        let Sweep { error, cost } = sweep(members, &order, state, t, tolerances, is_full);
        if (is_full && error == 0.0) || !error.is_finite() {
            break;
        }
        if errors.is_empty() && error > GOOD_STEP * before_step {
            newton.forget();
        }
        errors.push(error);
        spent += cost;
        if error == 0.0 || spent < next_look || (steps == 0 && errors.len() < 2) {
            continue;
        }
        let proposal = newton.propose(members, state, t);
        let remaining = if errors.len() < 2 { f64::INFINITY } else { sweeps_left(&errors) * cost };
        let patience = if is_eager { PATIENCE_IF_LIKELY } else { PATIENCE } * proposal.cost();
        if spent < patience || remaining < SAVING * proposal.cost() + 2.0 * cost {
            next_look = (2.0 * spent).max(patience);
            continue;
        }
        idle = if newton.step(members, state, t, proposal)? { 0 } else { idle + 1 };
        (steps, before_step, spent, next_look) = (steps + 1, error, 0.0, 0.0);
        errors.clear();
    }
    Ok(())
}

/// At the rate of the later half of these sweeps.
fn sweeps_left(errors: &[f64]) -> f64 {
    let (middle, last) = ((errors.len() - 1) / 2, errors.len() - 1);
    let fall = (errors[middle] / errors[last]).ln() / (last - middle) as f64;
    if fall > 0.0 { errors[last].ln().max(1.0) / fall } else { f64::INFINITY }
}

/// Minimises over each block in turn, but for those that are within their tolerance.
fn sweep(
    members: &Members<'_>,
    order: &[&Member],
    state: &mut State,
    t: f64,
    tolerances: &[f64],
    is_full: bool,
) -> Sweep {
    let (blocks, level, rows) = (members.blocks, members.blocks.level(t), state.image.len());
    let (mut error, mut reads, mut visits) = (0.0_f64, 0, 0);
    let (mut gradient, mut pull, mut moved) = (Vec::new(), Vec::new(), Vec::new());
    for member in order {
        let (slots, tolerance) = (member.slots.clone(), tolerances[member.block]);
        let (beta, metric) = (&mut state.beta[slots.clone()], &members.metric[slots.clone()]);
        let was_zero = is_zero(beta);
        if was_zero && !is_full {
            continue;
        }
        gradient.clear();
        gradient.extend(slots.clone().zip(&*beta).map(|(slot, beta)| {
            members.correlation(slot, &state.image) - members.ridge[slot] * beta
        }));
        reads += if members.has_gram { 0 } else { slots.len() };
        let excess = if was_zero {
            blocks.rule.dual_norm(&gradient) - blocks.threshold(member.block, level)
        } else {
            0.0
        };
        if was_zero && excess <= tolerance {
            continue;
        }

        let weighted = t * blocks.weights[member.block];
        pull.clear();
        pull.extend(
            gradient
                .iter()
                .zip(&*beta)
                .zip(metric)
                .map(|((gradient, beta), metric)| gradient + metric * beta),
        );
        beta.clone_into(&mut moved);
        blocks.rule.minimize(weighted, metric, &pull, &mut moved);
        visits += 1;
        let moves = moved
            .iter()
            .zip(&*beta)
            .zip(metric)
            .map(|((new, old), metric)| metric * (new - old).abs());
        let mut own = moves.fold(0.0, f64::max);
        if own <= tolerance && was_zero == is_zero(&moved) {
            own = if was_zero {
                0.0
            } else {
                blocks.rule.breach(weighted, metric[0], beta, &gradient)
            };
            if own <= tolerance || *beta == *moved {
                continue;
            }
        }
        error = error.max((own / tolerance).max(1.0));
        beta.swap_with_slice(&mut moved);
        moved.iter_mut().zip(&*beta).for_each(|(old, new)| *old = new - *old);
        members.shift(&mut state.image, slots.start, &moved);
        reads += slots.len();
    }
    Sweep { error, cost: (reads * rows) as f64 + BLOCK_COST * f64::from(visits) }
}
