//! From standardised columns to the solver's variables. Unpenalised columns are projected out, as
//! the intercept is by centring, and twins are merged. [`Expansion`](super::Expansion) is the inverse.

use super::{Scaling, Unpenalized, twins};
use crate::design::{Columns, Design, Survey};
use crate::numeric::factor::Cholesky;
use crate::numeric::{Dense, Threads, add_product, kernels, product};

/// A column depends on others when they leave less than this of its sum of squares: a few hundred
/// times the rounding of that sum.
pub(crate) const DEPENDENT: f64 = 1e-13;
/// Regressions on unpenalised columns that leave one of them less than this are refined.
const REFINED_PIVOT: f64 = 1e-4;
/// That reads every cell, which for a larger sparse matrix would take longer than the path.
const MOST_SPARSE_REFINED: usize = 1 << 27;

/// Records in `scaling` what it does, and returns the variables that can enter.
pub(super) fn reduce(
    design: &mut Design<'_>,
    survey: &mut Survey,
    scaling: &mut Scaling,
    merges_twins: bool,
    threads: Threads,
) -> Vec<usize> {
    let p = scaling.predictors();
    project_out_unpenalized(design, survey, scaling, threads);
    scaling.first_rss = survey.squares[p].max(0.0);
    // Only rounding is left of a group that the unpenalised columns reproduce, and a concave penalty would fit that.
    let mut live: Vec<usize> = (0..p).filter(|&j| scaling.is_penalized(j)).collect();
    let mut has_remainder = vec![false; p];
    let group = |j: usize| if merges_twins { j } else { scaling.group(j) };
    for &j in &live {
        has_remainder[group(j)] |= survey.squares[j] > DEPENDENT * design.lengths[j].powi(2);
    }
    live.retain(|&j| has_remainder[group(j)]);

    if merges_twins {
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
    let columns = design.columns().filter(|_| factor.least_pivot() < REFINED_PIVOT);
    let squares = columns.and_then(|own| refine(own, &free, &factor, &mut regressions, threads));
    design.project_out(&free, &regressions, &explained);

    let free_keys: Vec<f64> = free.iter().map(|&j| survey.keys[j]).collect();
    let response = explained.column(scaling.predictors());
    for (j, (own, regression)) in explained.columns().zip(regressions.columns()).enumerate() {
        survey.squares[j] -= kernels::dot(own, own);
        survey.correlations[j] -= kernels::dot(own, response);
        survey.keys[j] -= kernels::dot(regression, &free_keys);
    }
    if let Some(squares) = squares {
        survey.squares = squares;
    }
    let independent = free.into_iter().enumerate().filter(|(k, _)| !factor.is_dependent(*k));
    let row = |k: usize| regressions.columns().map(|all| all[k]).collect();
    scaling.unpenalized =
        independent.map(|(k, column)| Unpenalized { column, regressions: row(k) }).collect();
}

/// One step of iterative refinement. The normal equations leave a part of the `free` columns in each
/// remainder, and large regressions would multiply it into the correlations. Returns the remainders'
/// sums of squares, which a subtraction would lose in the same way.
fn refine(
    columns: &dyn Columns,
    free: &[usize],
    factor: &Cholesky,
    regressions: &mut Dense,
    threads: Threads,
) -> Option<Vec<f64>> {
    let all = Vec::from_iter(0..regressions.cols());
    if columns.is_sparse() && all.len() * columns.rows() > MOST_SPARSE_REFINED {
        return None;
    }
    let (mut basis, mut remainders, mut squares) = (Dense::default(), Dense::default(), Vec::new());
    columns.gather(free, &mut basis, threads);
    for chunk in all.chunks(columns.chunk_width()) {
        let mut own = regressions.view_mut().subcols_mut(chunk[0], chunk.len());
        columns.gather(chunk, &mut remainders, threads);
        add_product(remainders.view_mut(), -1.0, basis.view(), own.as_ref(), threads);
        let mut missed = Dense::zeros(free.len(), chunk.len());
        product(missed.view_mut(), basis.view().transpose(), remainders.view(), threads);
        factor.solve_first_half(missed.view_mut(), threads);
        factor.solve_second_half(missed.view_mut(), threads);
        own += missed.view();
        add_product(remainders.view_mut(), -1.0, basis.view(), missed.view(), threads);
        squares.extend(remainders.columns().map(|own| kernels::dot(own, own)));
    }
    Some(squares)
}
