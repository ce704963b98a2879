//! From standardised columns to the solver's variables. Unpenalised columns are projected out, as
//! the intercept is by centring, and twins are merged. [`Expansion`](super::Expansion) is the inverse.

use super::{Scaling, Unpenalized, twins};
use crate::design::{Design, Survey};
use crate::numeric::factor::Cholesky;
use crate::numeric::{Threads, kernels};

/// A column depends on others when they leave less than this of its sum of squares: a few hundred
/// times the rounding of that sum.
pub(super) const DEPENDENT: f64 = 1e-13;

/// Records in `scaling` what it does, and returns the variables that can enter.
pub(super) fn reduce(
    design: &mut Design<'_>,
    survey: &mut Survey,
    scaling: &mut Scaling,
    drops_redundant: bool,
    threads: Threads,
) -> Vec<usize> {
    let p = scaling.predictors();
    project_out_unpenalized(design, survey, scaling, threads);
    scaling.first_rss = survey.squares[p].max(0.0);
    let mut live: Vec<usize> = (0..p)
        .filter(|&j| {
            scaling.is_penalized(j)
                && (!drops_redundant || survey.squares[j] > DEPENDENT * design.lengths[j].powi(2))
        })
        .collect();

    if drops_redundant {
        scaling.twins = twins::find(design, &survey.keys, scaling, &live);
    }
    if !scaling.twins.is_empty() {
        let roots = scaling.roots();
        design.scale(&roots);
        survey.scale(&roots);
        live.retain(|&j| roots[j] > 0.0);
    }
    let mut kept = live.iter().peekable();
    (0..p).filter(|j| kept.next_if_eq(&j).is_none()).for_each(|j| design.lengths[j] = 0.0);
    live
}

fn project_out_unpenalized(
    design: &mut Design<'_>,
    survey: &mut Survey,
    scaling: &mut Scaling,
    threads: Threads,
) {
    let free: Vec<usize> =
        (0..scaling.factors.len()).filter(|&j| scaling.factor(j) == 0.0).collect();
    if free.is_empty() {
        return;
    }
    let mut explained = design.cross(&free, &Vec::from_iter(0..=scaling.predictors()), threads);
    let factor = Cholesky::new(explained.select_columns(free.iter().copied()), DEPENDENT, threads);
    factor.solve_first_half(explained.view_mut(), threads);
    let mut regressions = explained.clone();
    factor.solve_second_half(regressions.view_mut(), threads);
    design.project_out(&free, &regressions, &explained);

    let free_keys: Vec<f64> = free.iter().map(|&j| survey.keys[j]).collect();
    let response = explained.column(scaling.predictors());
    for (j, (own, regression)) in explained.columns().zip(regressions.columns()).enumerate() {
        survey.squares[j] -= kernels::dot(own, own);
        survey.correlations[j] -= kernels::dot(own, response);
        survey.keys[j] -= kernels::dot(regression, &free_keys);
    }
    let independent = free.into_iter().enumerate().filter(|(k, _)| !factor.is_dependent(*k));
    let row = |k: usize| regressions.columns().map(|all| all[k]).collect();
    scaling.unpenalized =
        independent.map(|(k, column)| Unpenalized { column, regressions: row(k) }).collect();
}
