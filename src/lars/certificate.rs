//! Checking a trace against the data or moments, trusting nothing that the walk believed.

use super::row_space::RowSpace;
use super::{Job, Method, Sizes, Trace, Wanted};
use crate::error::{Error, Result};

/// A path that is off by more than this is an error.
const REFUSED: f64 = 1e-4;
/// Leaving out a dependent column can cost a few times 1e-7, so only more than this shows a fault
/// of the walk.
const FAULTY: f64 = 1e-6;
/// The n × n form is given up for more than this, if the variables are few enough for a tableau of
/// them all to take no more than a second or so.
const IMPROVABLE: (f64, usize) = (1e-8, 2000);
/// One more knot is checked for each so many on the path, which keeps the cost to a few percent.
const KNOTS_PER_CHECK: usize = 100;
/// Knots that share a pass over the data cost little more than one.
const KNOTS_PER_PASS: usize = 8;

/// What a route knows of where its trace could be wrong.
#[derive(Default)]
pub(super) struct Doubts {
    /// Knots at a change of route, or where a safeguard ran out.
    pub knots: Vec<usize>,
    /// The variables to check, if the screen has verified the others against the data.
    pub unverified: Option<Vec<usize>>,
}

/// The worst breach of the optimality conditions at the last knot, a few others along the path, and
/// the doubtful ones. It is relative to the lengths of the column and the response, so that no
/// column hides behind its units. An L1 norm that the n × n form got wrong counts too.
pub(super) fn measure(job: &Job<'_>, trace: &Trace, doubts: &Doubts) -> f64 {
    let (problem, last) = (job.problem, trace.knots.len() - 1);
    let count = (1 + last / KNOTS_PER_CHECK).min(KNOTS_PER_PASS - 2);
    let mut knots: Vec<usize> = (1..=count).map(|k| k * last / count).collect();
    knots.extend(doubts.knots.iter().map(|&knot| knot.min(last)));
    knots.sort_unstable();
    knots.dedup();
    let trusted = doubts.unverified.as_ref().filter(|_| doubts.knots.is_empty());
    let variables = trusted.unwrap_or(&problem.penalty.live);

    let relative = |error: f64, scale: f64| match error / scale.max(f64::MIN_POSITIVE) {
        share if share.is_nan() => f64::INFINITY,
        share => share,
    };
    let mut worst = 0.0_f64;
    for knots in knots.chunks(KNOTS_PER_PASS) {
        let solutions = trace.solutions(knots, Wanted::All(problem.predictors()), job.threads);
        let correlations = problem.design.correlations(&solutions, variables, job.threads);
        for (index, &knot) in knots.iter().enumerate() {
            let (sums, beta, mut l1) = (trace.knots[knot], solutions.column(index), 0.0);
            for (&j, correlations) in variables.iter().zip(correlations.columns()) {
                let breach = breach(job, j, sums.t, correlations[index], beta[j]);
                worst = worst
                    .max(relative(breach, problem.design.lengths[j] * problem.response.length));
                l1 += problem.penalty.factor(j) * beta[j].abs();
            }
            if knot >= trace.coefficients.knots() {
                worst = worst.max(relative((l1 - sums.l1).abs(), trace.knots[last].l1));
            }
        }
    }
    worst
}

fn breach(job: &Job<'_>, j: usize, t: f64, correlation: f64, beta: f64) -> f64 {
    let gradient = correlation - job.lambda2 * beta;
    let side = if beta == 0.0 || job.method == Method::Lar { gradient } else { beta };
    let factor =
        if side > 0.0 { job.problem.penalty.above[j] } else { job.problem.penalty.below[j] };
    match (beta == 0.0, factor.is_finite()) {
        (true, true) => gradient.abs() - factor * t,
        (true, false) => 0.0,
        (false, true) => (gradient - (factor * t).copysign(side)).abs(),
        (false, false) => f64::INFINITY,
    }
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
pub(super) fn repair(job: &Job<'_>, attempt: &Result<Trace>) -> Option<Sizes> {
    let (error, live) = (error_of(attempt)?, job.problem.penalty.live.len());
    let used_rows = attempt
        .as_ref()
        .map_or(job.problem.design.known_rotation().is_some(), |t| t.residuals.is_some());
    if !used_rows {
        return (error > FAULTY).then_some(Sizes { wary: true, ..Sizes::USUAL });
    }
    let worthwhile = error > FAULTY || (error > IMPROVABLE.0 && live <= IMPROVABLE.1);
    (worthwhile && job.fits_in_one_tableau()).then_some(Sizes { row_space: false, ..Sizes::USUAL })
}

/// A repair that leaves more columns out as dependent has solved an easier problem, so it replaces
/// only a faulty path.
pub(super) fn better(first: Result<Trace>, second: Result<Trace>) -> Result<Trace> {
    match (&first, &second) {
        (_, Err(Error::Cancelled)) => second,
        (Ok(old), Ok(new))
            if old.error <= Some(FAULTY) && new.dependent.len() > old.dependent.len() =>
        {
            first
        }
        (_, Ok(new)) if new.error < error_of(&first) => second,
        _ => first,
    }
}

pub(super) fn accept(job: &Job<'_>, attempt: Result<Trace>) -> Result<Trace> {
    let (problem, is_uneven) = (job.problem, RowSpace::is_too_uneven(job));
    match error_of(&attempt) {
        Some(error) if error > REFUSED && (attempt.is_ok() || is_uneven) => {
            let longest = || problem.scaling.names.list()[RowSpace::lengths(job).0].clone();
            Err(Error::Inaccurate { error, outsized_column: is_uneven.then(longest) })
        }
        _ => attempt,
    }
}
