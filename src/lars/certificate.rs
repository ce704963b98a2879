//! Spot checks of a trace against the data or moments, without the walk's own correlations.

use super::{Job, Method, Trace, Wanted};

/// Beside the last, a knot is checked for each so many on the path, which keeps the cost to a few percent.
const KNOTS_PER_CHECK: usize = 100;
/// On so short a path, a second check would add a twentieth to the fit.
const FEW_KNOTS: usize = 16;
/// Knots that share a pass over the data cost little more than one.
const KNOTS_PER_PASS: usize = 8;
/// More than this comes from nearly dependent columns, and then one knot can be a million times
/// further off than its neighbours. So up to so many are checked.
const SUSPECT: f64 = 1e-12;
const MOST_SUSPECT_KNOTS: usize = 64;

/// What a route knows of where its trace could be wrong.
#[derive(Default)]
pub(super) struct Doubts {
    /// Knots at a change of route, or where a safeguard ran out or barred a column that mattered.
    pub knots: Vec<usize>,
    /// The variables to check, if the screen has verified the others against the data.
    pub unverified: Option<Vec<usize>>,
}

/// The worst breach of the optimality conditions at the last knot, a few others along the path, and
/// the doubtful ones. It is relative to the lengths of the column and the response, so that no
/// column hides behind its units. An L1 norm that the n × n form got wrong counts too.
pub(super) fn measure(job: &Job<'_>, trace: &Trace, doubts: &Doubts) -> f64 {
    let last = trace.knots.len() - 1;
    let spread = |count: usize| (1..=count).map(move |k| k * last / count);
    let along = last.saturating_sub(FEW_KNOTS).div_ceil(KNOTS_PER_CHECK);
    let mut knots: Vec<usize> = spread((1 + along).min(KNOTS_PER_PASS - 2)).collect();
    knots.extend(doubts.knots.iter().map(|&knot| knot.min(last)));
    knots.sort_unstable();
    knots.dedup();
    let trusted = doubts.unverified.as_ref().filter(|_| doubts.knots.is_empty());
    let variables = trusted.unwrap_or(&job.data.penalty.live);
    let worst = worst_at(job, trace, &knots, variables);
    if worst <= SUSPECT || worst.is_infinite() {
        return worst;
    }
    worst.max(worst_at(
        job,
        trace,
        &Vec::from_iter(spread(last.min(MOST_SUSPECT_KNOTS))),
        variables,
    ))
}

fn worst_at(job: &Job<'_>, trace: &Trace, knots: &[usize], variables: &[usize]) -> f64 {
    let (problem, last) = (job.data, trace.knots.len() - 1);
    let relative = |error: f64, scale: f64| match error / scale.max(f64::MIN_POSITIVE) {
        share if share.is_nan() => f64::INFINITY,
        share => share,
    };
    let mut worst = 0.0_f64;
    for knots in knots.chunks(KNOTS_PER_PASS) {
        let solutions =
            trace.solutions(knots, Wanted::All(problem.predictors()), job.context.threads);
        let correlations = problem.design.correlations(&solutions, variables, job.context.threads);
        let ts: Vec<f64> = knots.iter().map(|&knot| trace.knots[knot].t).collect();
        let (mut norms, betas) = (vec![0.0; ts.len()], Vec::from_iter(solutions.columns()));
        for (&j, correlations) in variables.iter().zip(correlations.columns()) {
            let (mut own, factor) = (0.0_f64, problem.penalty.factor(j));
            for (k, (&t, &correlation)) in ts.iter().zip(correlations).enumerate() {
                own = own.max(breach(job, j, t, correlation, betas[k][j]));
                norms[k] += factor * betas[k][j].abs();
            }
            worst = worst.max(relative(own, problem.design.lengths[j] * problem.response.length));
        }
        for (&knot, l1) in
            knots.iter().zip(norms).filter(|own| *own.0 >= trace.coefficients.knots())
        {
            worst = worst.max(relative((l1 - trace.knots[knot].l1).abs(), trace.knots[last].l1));
        }
    }
    worst
}

#[inline(always)]
fn breach(job: &Job<'_>, j: usize, t: f64, correlation: f64, beta: f64) -> f64 {
    let gradient = job.data.correlation(correlation, beta);
    let side = if beta == 0.0 || job.method == Method::Lar { gradient } else { beta };
    let factor = if side > 0.0 { job.data.penalty.above[j] } else { job.data.penalty.below[j] };
    match (beta == 0.0, factor.is_finite()) {
        _ if gradient.is_nan() => f64::INFINITY,
        (true, true) => gradient.abs() - factor * t,
        (true, false) => 0.0,
        (false, true) => (gradient - (factor * t).copysign(side)).abs(),
        (false, false) => f64::INFINITY,
    }
}
