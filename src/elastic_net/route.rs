//! Choosing a route from the shape of the job, and estimating its memory. Sizes are counts of
//! `f64` values, as floats so that no product overflows.

use crate::control::Context;
use crate::descent;
use crate::design::{Rows, Training, is_worth_copying, keeps_sketch, rotation_values};
use crate::error::{Error, Result};
use crate::lars::{self, Limits};
use crate::memory::{bytes_of, check_memory};
use crate::problem::{Augmented, Preparation, Problem};
use crate::settings::Settings;

/// A fit that stops within a quarter of the columns is faster without the whole Gram matrix, unless
/// they are so few that the matrix costs less than its passes over the data.
const EARLY_STOP_SHARE: usize = 4;
const EARLY_STOP_COLUMNS: usize = 400;
/// A whole path takes p³ on the Gram matrix and about 4n²p on the columns, with more overhead there.
/// The matrix is the faster, and takes no more memory, up to so many columns per row, and one
/// more for each of the first hundred rows.
const GRAM_COLUMNS_PER_ROW: f64 = 2.0;
const GRAM_COLUMNS_BEYOND: f64 = 100.0;
/// Less where the columns are quick: for the lasso, which ends at n variables, and where the n × n form
/// starts early. More where one matrix serves several λ₂.
const GRAM_COLUMNS_IF_QUICK: f64 = 1.5;
const GRAM_COLUMNS_IF_SHARED: f64 = 2.4;
/// With fewer rows, the n × n form's overhead outweighs an early start.
const QUICK_ROWS: usize = 400;
/// The Gram matrix of wide data is singular but for λ₂. A λ₂ that is smaller than this, and not 0, would cost three digits.
const GRAM_RIDGE: f64 = 1e-3;
/// Sparse columns that stop at a penalty go without their Gram matrix once there are more than so many.
const MOST_SPARSE_GRAM: usize = 2000;
/// Such a path must have room for so many variables at the start. It checks the rest as it goes.
const OPEN_ENDED_VARIABLES: usize = 1000;
/// Beyond this fraction, a wide path has taken in a fair share of all the columns.
const SMALL_FRACTION: f64 = 0.5;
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
    /// Through the columns, forming no p × p matrix unless the path has to be repaired.
    Columns,
}

/// What decides the cost of one fit.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub n: usize,
    pub p: usize,
    /// The most variables that the early stops allow.
    reach: usize,
    /// Of the grid, if there is one.
    points: Option<usize>,
    /// Whether the model can come to hold more variables than rows.
    outgrows_rows: bool,
    has_first_fit: bool,
    has_fraction: bool,
    /// The columns per row up to which the Gram matrix suits wide data; 0 if it never does.
    gram_columns: f64,
    must_rotate: bool,
    /// Whether it stops at a penalty, so that only the fit itself shows how large the model gets.
    is_open_ended: bool,
    is_sparse: bool,
    /// Whether one pass gives many fits their moments, which beats even a short path on the columns.
    pub shares_moments: bool,
}

impl Shape {
    /// For the largest of these λ₂. A least penalty or a small fraction is taken to stop a wide path soon.
    pub fn new(settings: &Settings, ridges: &[f64], n: usize, p: usize) -> Self {
        let has_ridge =
            settings.convention.is_some() || ridges.iter().any(|&lambda2| lambda2 > 0.0);
        let has_first_fit = settings.adaptive_exponent().is_some();
        // A step along a grid can take in any number of variables.
        let limits = Limits {
            steps: settings.max_steps.filter(|_| !settings.penalty.is_on_grid()),
            ..settings.limits()
        };
        let (reach, has_fraction) = (limits.reach().min(p), settings.max_fraction.is_some());
        // Under a sign constraint, it takes the whole path to find the last norm.
        let is_signed = settings.positive || settings.signs.is_some();
        let points = settings
            .penalty
            .is_on_grid()
            .then(|| settings.penalties.as_ref().map_or(descent::POINTS, Vec::len));
        let runs_on = points.is_none()
            && settings.min_penalty == 0.0
            && settings.max_fraction.is_none_or(|s| s > SMALL_FRACTION || is_signed);
        let is_steady = settings.normalizes()
            && settings.convention.is_none()
            && ridges.iter().all(|&lambda2| lambda2 == 0.0 || lambda2 >= GRAM_RIDGE);
        let gram_columns = match ridges {
            _ if !(is_steady && runs_on && reach == p) || has_first_fit => 0.0,
            _ if !has_ridge => GRAM_COLUMNS_IF_QUICK,
            [_] => GRAM_COLUMNS_PER_ROW,
            _ => GRAM_COLUMNS_IF_SHARED,
        };
        Self {
            n,
            p,
            reach,
            points,
            outgrows_rows: has_ridge && runs_on,
            has_first_fit,
            has_fraction,
            gram_columns,
            must_rotate: settings.for_saving,
            is_open_ended: (points.is_some() || settings.min_penalty > 0.0) && !has_fraction,
            is_sparse: false,
            shares_moments: false,
        }
    }

    /// For a part of these rows.
    pub fn stored_as(self, rows: &Rows<'_>) -> Self {
        Self { is_sparse: rows.sparse().is_some(), ..self }
    }

    /// The same, after a look at the data if that could rule out the Gram matrix for wide data.
    pub fn suited_to(
        self,
        rows: &Rows<'_>,
        ridges: &[f64],
        preparation: &Preparation,
        context: Context<'_>,
    ) -> Result<Self> {
        let quick = Self { gram_columns: self.gram_columns.min(GRAM_COLUMNS_IF_QUICK), ..self };
        let may_be_quick = !self.shares_moments
            && !self.must_rotate
            && self.n >= QUICK_ROWS
            && !quick.prefers_gram();
        let has_room = bytes_of(self.values(Route::Gram)) <= context.memory_limit;
        if self.p <= self.n
            || !self.prefers_gram()
            || !has_room
            || !(may_be_quick || ridges.contains(&0.0))
        {
            return Ok(self);
        }
        let problem = &Problem::new(Training::Rows(rows), preparation, context.threads)?;
        let suits = match ridges.contains(&0.0) {
            true => problem.is_well_spread(context),
            false => !lars::starts_early(Augmented { problem, lambda2: ridges[0] }),
        };
        Ok(if suits { self } else { Self { gram_columns: 0.0, ..self } })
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

    /// A first fit runs to the end of its path, and a fraction needs the norm there.
    fn can_stop_early(self) -> bool {
        self.p >= EARLY_STOP_COLUMNS && !self.has_first_fit && !self.has_fraction
    }

    /// Whether the Gram matrix is the faster route if there is room for it.
    fn prefers_gram(self) -> bool {
        let widest = self.gram_columns * self.n as f64 + GRAM_COLUMNS_BEYOND.min(self.n as f64);
        let suits = self.gram_columns > 0.0 && self.reach == self.p && self.p as f64 <= widest;
        suits
            || (self.shares_moments
                && self.p <= self.n
                && !(self.is_sparse && self.route() == Route::Columns))
    }

    fn route(self) -> Route {
        let stops_early = self.can_stop_early() && self.reach <= self.p / EARLY_STOP_SHARE;
        let is_vast = self.is_sparse && self.is_open_ended && self.p > MOST_SPARSE_GRAM;
        if self.p > self.n || stops_early || is_vast { Route::Columns } else { Route::Gram }
    }

    fn variables(self) -> f64 {
        (match self.reach {
            reach if self.outgrows_rows => reach,
            reach if self.is_open_ended && self.route() == Route::Columns => {
                reach.min(self.n).min(OPEN_ENDED_VARIABLES)
            }
            reach => reach.min(self.n),
        }) as f64
    }

    /// Whether the n × n form takes over, with a copy of the columns.
    fn copies_columns(self) -> bool {
        let (n, variables) = (self.n as f64, self.variables());
        variables > n && (!self.is_sparse || is_worth_copying(n, self.p as f64, variables))
    }

    /// How many columns of held-out rows are held at once.
    pub fn held_out_columns(self) -> f64 {
        if self.is_sparse && !self.copies_columns() { CANDIDATES } else { self.p as f64 }
    }

    pub fn knots(self) -> f64 {
        self.points.map_or(KNOTS_PER_VARIABLE * self.variables() + 2.0, |points| points as f64)
    }

    /// What one fit holds at its peak, with its result.
    pub fn values(self, route: Route) -> f64 {
        let (n, p, variables) = (self.n as f64, self.p as f64, self.variables());
        let first_fit = f64::from(self.has_first_fit);
        if route == Route::Gram {
            // The moments and the tableau with its backlog, and at each knot about half of the variables.
            let matrices = (2.2 + first_fit) * p * p;
            return (VALUES_PER_COLUMN + CENTRED_ROWS) * p + matrices + variables * variables;
        }
        let active = if self.copies_columns() { n } else { variables };
        let members = (active + CANDIDATES).min(p);
        let copied = if self.is_sparse { 0.0 } else { n * members };
        let sketch =
            if keeps_sketch(self.n, self.p) && !self.is_sparse { 0.5 * n * p } else { 0.0 };
        // The members' columns, two tableaus and the coefficients.
        let working_set = copied
            + n * BLOCK_VECTORS
            + 2.0 * members * members
            + KNOTS_PER_VARIABLE * active * active;
        // Ridge regression may need the rotation too.
        let rotation = rotation_values(n, p);
        let rest = match self.has_first_fit || (self.has_fraction && self.is_sparse) {
            _ if self.copies_columns() => rotation + KNOTS_PER_VARIABLE * n * (variables - n),
            true => rotation,
            false => 0.0,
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
    context: Context<'_>,
) -> Result<Route> {
    let mut shape = Shape::new(settings, &[lambda2], rows.len(), rows.predictors()).stored_as(rows);
    if settings.min_penalty > 0.0 && shape.can_stop_early() && shape.route() == Route::Gram {
        // A least penalty does not say how early the stop is, but one pass over the data does.
        let problem = Problem::new(Training::Rows(rows), preparation, context.threads)?;
        let is_above = |&&j: &&usize| 2.0 * problem.entry(j) > settings.min_penalty;
        let stopped =
            Shape { reach: problem.penalty.live.iter().filter(is_above).count(), ..shape };
        if stopped.route() == Route::Columns {
            shape = stopped;
        }
    }
    shape
        .suited_to(rows, &[lambda2], preparation, context)?
        .plan(context.memory_limit, Shape::values)
}

/// Whether a single fit is sure to go through the Gram matrix, with no look at the data beforehand.
pub(super) fn reads_rows_once(settings: &Settings, lambda2: f64, rows: &Rows<'_>) -> bool {
    let shape = Shape::new(settings, &[lambda2], rows.len(), rows.predictors());
    shape.route() == Route::Gram && !(settings.min_penalty > 0.0 && shape.can_stop_early())
}

/// Moments leave no choice of route.
pub(super) fn check_moments(settings: &Settings, lambda2: f64, p: usize) -> Result<()> {
    let shape = Shape::new(settings, &[lambda2], p, p);
    shape.plan(settings.memory(), |shape, _| shape.values(Route::Gram)).map(drop)
}
