//! Penalty factors from a first fit: the adaptive lasso and elastic net, and the garrote.

use super::fraction;
use crate::control::Context;
use crate::descent::Penalty;
use crate::design::Training;
use crate::error::{Error, Result};
use crate::lars::{self, Job, Limits, Method, Sizes};
use crate::path::{At, Estimate, Path};
use crate::problem::{Augmented, Expansion, Preparation, Problem, Sign};
use crate::settings::{FACTOR_RANGE, FirstFit, Settings};

/// The problem with the factors and signs from a first fit, which go by the power `gamma`.
pub(super) fn reweight<'a>(
    settings: &Settings,
    gamma: f64,
    lambda2: f64,
    training: Training<'a>,
    given: &Preparation,
    context: Context<'_>,
) -> Result<Problem<'a>> {
    let unconstrained = Preparation { signs: Vec::new(), merges_twins: true, ..given.clone() };
    let problem = Problem::new(training.clone(), &unconstrained, context.threads)?;
    let (lambda2, at) = match settings.first_fit {
        FirstFit::ElasticNet { lambda2, at } => (lambda2, at),
        FirstFit::Auto if lambda2 > 0.0 || !problem.spans_rows() => (lambda2, At::Penalty(0.0)),
        FirstFit::Auto => {
            let (scaling, live) = (&problem.scaling, &problem.penalty.live);
            let squares = live.iter().map(|&j| (scaling.norms[j] * scaling.multiplier(j)).powi(2));
            (squares.sum::<f64>() / live.len().max(1) as f64, At::Penalty(0.0))
        }
    };
    settings.check_lambda2(lambda2)?;
    let mut first = first_fit(Augmented { problem: &problem, lambda2 }, at, context)?;
    if !given.groups.is_empty() {
        let mut norms = vec![0.0_f64; first.len()];
        given
            .groups
            .iter()
            .zip(&first)
            .for_each(|(&group, &beta)| norms[group] = norms[group].hypot(beta));
        first = given.groups.iter().map(|&group| norms[group]).collect();
    }

    let mut adapted = given.clone();
    adapted.factors = (0..first.len()).map(|j| problem.scaling.factor(j)).collect();
    for (j, factor) in adapted.factors.iter_mut().enumerate().filter(|(_, factor)| **factor > 0.0) {
        *factor /= first[j].abs().powf(gamma);
        if first[j] != 0.0 && !FACTOR_RANGE.contains(factor) {
            let name = format!("the adaptive factor of {}", problem.scaling.names.describe(j));
            return Err(Error::out_of_range(
                name,
                *factor,
                "between 1e-100 and 1e100; lower the exponent",
            ));
        }
    }
    if settings.garrote {
        let sign = |(first, factor): (&f64, &f64)| match *first {
            _ if *factor == 0.0 => Sign::Any,
            ..0.0 => Sign::NonPositive,
            _ => Sign::NonNegative,
        };
        adapted.signs = first.iter().zip(&adapted.factors).map(sign).collect();
    }
    // Only σ² needs this, and a fold has none.
    let selects = !given.is_for_part() && problem.penalty.live.iter().any(|&j| first[j] == 0.0);
    let unselected = selects.then(|| problem.into_least_squares(context.threads));
    Ok(Problem { unselected, ..Problem::new(training, &adapted, context.threads)? })
}

/// The naive standardised coefficients at a position.
fn first_fit(data: Augmented<'_>, at: At, context: Context<'_>) -> Result<Vec<f64>> {
    let is_end = at == At::Penalty(0.0) || at == At::Fraction(1.0);
    let is_wide = data.spans_rows() && data.design.columns().is_some();
    if let Some(mut solution) = (is_end && is_wide).then(|| data.ridge(context)).flatten() {
        Expansion::new(&data.scaling, data.lambda2).expand(&mut solution, 1.0);
        return Ok(solution);
    }
    let limits = match at {
        At::Variables(most) => Limits { variables: Some(most), ..Limits::default() },
        At::Penalty(penalty) if penalty > 0.0 => Limits { penalty, ..Limits::default() },
        _ => Limits::default(),
    };
    let method = Method::Lasso;
    let job = Job { data, method, limits, context, sizes: Sizes::USUAL };
    let trace = match at {
        // Where ridge regression gives the last norm, the rest of the path need not be followed.
        At::Fraction(s) if is_wide && data.lambda2 > 0.0 && s > 0.0 && s < 1.0 => {
            fraction::solve(job, s)?
        }
        _ => lars::solve(&job)?,
    };
    let path = Path::new(
        data.scaling.clone(),
        trace,
        data.lambda2,
        (method, Penalty::L1),
        Estimate::Naive,
    );
    Ok(path.standardized(&[path.locate(at)?], context.threads).values().to_vec())
}
