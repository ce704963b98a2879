//! Choosing a route from the shape of the job, and estimating its memory. Sizes are counts of
//! `f64` values, as floats so that no product overflows.

use crate::design::{Rows, Training};
use crate::error::{Error, Result};
use crate::memory::{bytes_of, check_memory};
use crate::numeric::Threads;
use crate::problem::{Preparation, Problem};
use crate::settings::Settings;

/// A fit that stops within a quarter of the columns is faster without the whole Gram matrix, unless
/// they are so few that the matrix costs less than its passes over the data.
const EARLY_STOP_SHARE: usize = 4;
const EARLY_STOP_COLUMNS: usize = 400;
/// A whole path that outgrows the rows is up to four times faster on the Gram matrix up to this many
/// columns per row. It stays faster up to about four, but then takes more memory than the columns.
const GRAM_COLUMNS_PER_ROW: usize = 2;
/// That matrix is singular but for λ₂, which must be this large to cost no more than three digits.
const GRAM_RIDGE: f64 = 1e-3;
/// Variables also leave and return. Nearly dependent columns do so far more often, and the solver
/// checks the memory for that as it goes.
const KNOTS_PER_VARIABLE: f64 = 1.3;
/// Means, norms, bounds, signs, ranks and the like.
const VALUES_PER_COLUMN: f64 = 32.0;
/// The rows that are centred at once for the Gram matrix.
const CENTRED_ROWS: f64 = 512.0;
/// A working set's most candidates, and the residuals of its block with a chunk of the screen's.
const CANDIDATES: f64 = 300.0;
const BLOCK_VECTORS: f64 = 140.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// Through the p × p moments.
    Gram,
    /// Through the columns, never forming a p × p matrix.
    Columns,
}

/// What decides the cost of one fit.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub n: usize,
    pub p: usize,
    /// The most variables that the early stops allow.
    reach: usize,
    /// Whether the model can come to hold more variables than rows.
    outgrows_rows: bool,
    has_first_fit: bool,
    /// Whether λ₂ keeps a Gram matrix of more columns than rows well conditioned.
    is_steadied: bool,
    /// Whether one pass gives many fits their moments, which beats even a short path on the columns.
    pub shares_moments: bool,
}

impl Shape {
    /// For the largest of these λ₂. A least penalty is taken to stop a wide path soon.
    pub fn new(settings: &Settings, ridges: &[f64], n: usize, p: usize) -> Self {
        let has_ridge =
            settings.convention.is_some() || ridges.iter().any(|&lambda2| lambda2 > 0.0);
        Self {
            n,
            p,
            reach: settings.limits().reach().min(p),
            outgrows_rows: has_ridge && settings.min_penalty == 0.0,
            has_first_fit: settings.adaptive_exponent().is_some(),
            is_steadied: settings.normalizes()
                && ridges.iter().all(|&lambda2| lambda2 >= GRAM_RIDGE),
            shares_moments: false,
        }
    }

    /// The route, if the `whole` job that it makes of such fits is within the limit. If not, the
    /// error has the largest limit on the variables that would be.
    pub fn plan(self, limit: u64, whole: impl Fn(Self, Route) -> f64) -> Result<Route> {
        let check = |shape: Self| {
            let fits = |route| check_memory(bytes_of(whole(shape, route)), limit).map(|()| route);
            let preferred = shape.prefers_gram().then(|| fits(Route::Gram).ok());
            preferred.flatten().map_or_else(|| fits(shape.route()), Ok)
        };
        check(self).map_err(|mut error| {
            let (mut fits, mut fails) = (0, self.reach);
            while fails - fits > 1 {
                let reach = fits.midpoint(fails);
                if check(Self { reach, ..self }).is_ok() { fits = reach } else { fails = reach }
            }
            if let Error::Memory { fitting_variables, .. } = &mut error {
                *fitting_variables = (fits > 0).then_some(fits);
            }
            error
        })
    }

    /// A first fit runs to the end of its path.
    fn can_stop_early(self) -> bool {
        self.p >= EARLY_STOP_COLUMNS && !self.has_first_fit
    }

    /// Whether the Gram matrix is the faster route if there is room for it.
    fn prefers_gram(self) -> bool {
        if self.shares_moments {
            return self.p <= self.n;
        }
        let takes_all = self.outgrows_rows && self.reach == self.p && !self.has_first_fit;
        takes_all && self.is_steadied && self.p <= GRAM_COLUMNS_PER_ROW * self.n
    }

    fn route(self) -> Route {
        let stops_early = self.can_stop_early() && self.reach <= self.p / EARLY_STOP_SHARE;
        if self.p > self.n || stops_early { Route::Columns } else { Route::Gram }
    }

    fn variables(self) -> f64 {
        (if self.outgrows_rows { self.reach } else { self.reach.min(self.n) }) as f64
    }

    pub fn knots(self) -> f64 {
        KNOTS_PER_VARIABLE * self.variables() + 2.0
    }

    /// What one fit holds at its peak, with its result.
    pub fn values(self, route: Route) -> f64 {
        let (n, p, variables) = (self.n as f64, self.p as f64, self.variables());
        let first_fit = f64::from(self.has_first_fit);
        if route == Route::Gram {
            // The moments and the tableau, and at each knot about half of the variables.
            let matrices = (2.0 + first_fit) * p * p;
            return (VALUES_PER_COLUMN + CENTRED_ROWS) * p + matrices + variables * variables;
        }
        let (active, sketch) = (variables.min(n), if p >= n { 0.5 * n * p } else { 0.0 });
        let members = (active + CANDIDATES).min(p);
        // The members' columns, two tableaus and the coefficients.
        let working_set = n * (members + BLOCK_VECTORS)
            + 2.0 * members * members
            + KNOTS_PER_VARIABLE * active * active;
        // The rotated columns with their sketch, and the eigendecomposition.
        let rotation = 1.5 * n * p + 4.0 * n * n;
        let rest = if variables > n {
            rotation + KNOTS_PER_VARIABLE * n * (variables - n)
        } else {
            first_fit * rotation
        };
        VALUES_PER_COLUMN * p + sketch + working_set + rest
    }
}

/// The route of a single fit.
pub(super) fn for_rows(
    settings: &Settings,
    lambda2: f64,
    rows: &Rows<'_>,
    preparation: &Preparation,
) -> Result<Route> {
    let mut shape = Shape::new(settings, &[lambda2], rows.len(), rows.predictors());
    if settings.min_penalty > 0.0 && shape.can_stop_early() && shape.route() == Route::Gram {
        // A least penalty does not say how early the stop is, but one pass over the data does.
        let problem = Problem::new(Training::Rows(rows), preparation, Threads::All)?;
        let is_above = |&&j: &&usize| 2.0 * problem.entry(j) > settings.min_penalty;
        let stopped =
            Shape { reach: problem.penalty.live.iter().filter(is_above).count(), ..shape };
        if stopped.route() == Route::Columns {
            shape = stopped;
        }
    }
    shape.plan(settings.memory(), Shape::values)
}

/// Moments leave no choice of route.
pub(super) fn check_moments(settings: &Settings, lambda2: f64, p: usize) -> Result<()> {
    let shape = Shape::new(settings, &[lambda2], p, p);
    shape.plan(settings.memory(), |shape, _| shape.values(Route::Gram)).map(drop)
}
