//! The σ² of the criteria. It costs a tenth of a tall fit, so it is worked out on first use.

use crate::control::Context;
use crate::lars::Stop;
use crate::numeric::Threads;
use crate::path::Path;
use crate::problem::{DEPENDENT, Deferred, LeastSquares, Problem};

/// A residual under this share of the total sum of squares is rounding.
const NO_RESIDUAL: f64 = 1e-13;

/// Gives a path the `given` σ², or if it is whole that of least squares.
pub(super) fn attach(
    mut path: Path,
    given: Option<f64>,
    problem: Problem<'_>,
    threads: Threads,
) -> Path {
    if given.is_some() {
        path.set_noise_variance(Box::new(move || given));
    } else if let Some(least_squares) = least_squares(&path, problem, threads) {
        let scaling = path.scaling.clone();
        path.set_noise_variance(Box::new(move || {
            let LeastSquares { rss, rank } = least_squares();
            let freedom = scaling.sample.count - (scaling.fixed_freedom() + rank) as f64;
            let has_residual = freedom > 0.0 && rss > NO_RESIDUAL * scaling.response_norm().powi(2);
            has_residual.then(|| scaling.sample.rescaling() * rss / freedom)
        }));
    }
    path
}

fn least_squares(
    path: &Path,
    problem: Problem<'_>,
    threads: Threads,
) -> Option<Deferred<LeastSquares>> {
    // A grid on the columns has no other use for their whole Gram matrix.
    if path.stop() != Stop::Complete || (path.is_on_grid() && problem.design.columns().is_some()) {
        return None;
    }
    if let Some(unselected) = problem.unselected {
        return unselected;
    }
    let ends_sooner = path.lambda2 > 0.0 || !path.scaling.signs.is_empty() || path.is_on_grid();
    if ends_sooner || !problem.spans_rows() {
        return problem.into_least_squares(threads);
    }
    // A wide lasso ends at a least-squares fit, though perhaps on fewer variables than the rank.
    let last = path.knots().next_back()?;
    let (rss, least) = (last.rss, last.variables + last.left.len());
    let rank = match rss > NO_RESIDUAL * path.scaling.response_norm().powi(2) {
        true if problem.design.columns().is_none() => return problem.into_least_squares(threads),
        true => problem.row_rank(DEPENDENT, Context::unattended(threads))?.max(least),
        false => least,
    };
    Some(Box::new(move || LeastSquares { rss, rank }))
}
