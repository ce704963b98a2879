//! Choosing a route from the shape of the job, and estimating its memory.

use super::ElasticNet;
use crate::design::{Rows, Training};
use crate::error::{Error, Result};
use crate::memory::{bytes_of, check_memory};
use crate::numeric::Threads;
use crate::problem::{Preparation, Problem};

/// With fewer columns, the Gram matrix costs less than the passes of an early-stopped fit.
const EARLY_STOP_COLUMNS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// Through the p × p moments.
    Gram,
    /// Through the columns, never forming a p × p matrix.
    Columns,
}

impl ElasticNet {
    /// The route for these rows, if the job fits in memory.
    pub(super) fn plan(&self, rows: &Rows<'_>, preparation: &Preparation) -> Result<Route> {
        let (n, p) = (rows.len(), rows.predictors());

        let route = self.route(n, p, usize::MAX);
        let may_stop_early = self.limits.penalty > 0.0
            && p >= EARLY_STOP_COLUMNS
            && self.adaptive_exponent().is_none();
        if route == Route::Gram && may_stop_early {
            // A least penalty does not say how early the stop is, but one pass over the data does.
            let problem = Problem::new(Training::Rows(rows), preparation, Threads::All)?;
            let above = problem
                .penalty
                .live
                .iter()
                .filter(|&&j| 2.0 * problem.entry(j) > self.limits.penalty)
                .count();
            if above <= p / 4 {
                return check_footprint(self.memory_limit, p, |reach| {
                    self.footprint(Route::Columns, n, p, reach.min(above))
                })
                .map(|()| Route::Columns);
            }
        }
        check_footprint(self.memory_limit, p, |reach| {
            self.footprint(self.route(n, p, reach), n, p, reach)
        })?;
        Ok(route)
    }

    /// `reach` is a limit on the variables beyond the estimator's own.
    pub(crate) fn route(&self, n: usize, p: usize, reach: usize) -> Route {
        let stops_early = p >= EARLY_STOP_COLUMNS && self.limits.reach().min(reach) <= p / 4;
        // A first fit runs to the end of its path.
        if p > n || (stops_early && self.adaptive_exponent().is_none()) {
            Route::Columns
        } else {
            Route::Gram
        }
    }

    /// The numbers that a fit holds at its peak, with its result, taking 1.3 knots per variable.
    pub(crate) fn footprint(&self, route: Route, n: usize, p: usize, reach: usize) -> f64 {
        // A least penalty is taken to stop a wide path soon; the solver checks as it goes.
        let ridge = (self.lambda2 > 0.0 || self.convention.is_some()) && self.limits.penalty == 0.0;
        let reach = self.limits.reach().min(reach).min(if ridge { p } else { p.min(n) }) as f64;
        let (n, p, first_fit) =
            (n as f64, p as f64, f64::from(u8::from(self.adaptive_exponent().is_some())));
        let per_column = 32.0 * p;
        if route == Route::Gram {
            return per_column + (2.0 + first_fit) * p * p + 512.0 * p + reach * reach;
        }
        let (active, wide) = (reach.min(n), f64::from(u8::from(p >= n)));
        let members = (active + 300.0).min(p);
        let working_set = wide * 0.5 * n * p
            + n * (members + 140.0)
            + 2.0 * members * members
            + 1.3 * active * active;
        let rotation = 1.5 * n * p + 4.0 * n * n;
        per_column
            + working_set
            + if reach > n { rotation + 1.3 * n * (reach - n) } else { first_fit * rotation }
    }
}

/// Checks the job of `footprint(no limit)` numbers. If that is too large, finds the largest limit
/// on the variables, up to `p`, that would fit.
pub(crate) fn check_footprint(
    limit: u64,
    p: usize,
    footprint: impl Fn(usize) -> f64,
) -> Result<()> {
    let check = |reach: usize| check_memory(bytes_of(footprint(reach)), limit);
    let Err(Error::Memory { needed, limit, .. }) = check(usize::MAX) else { return Ok(()) };
    let (mut fits, mut fails) = (0, p + 1);
    while fails - fits > 1 {
        let middle = fits.midpoint(fails);
        if check(middle).is_ok() { fits = middle } else { fails = middle }
    }
    Err(Error::Memory { needed, limit, fitting_variables: (fits > 0).then_some(fits) })
}
