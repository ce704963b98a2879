//! LARS-EN on the standardised problem.
//!
//! By Zou and Hastie's lemma the elastic net is a lasso on augmented data whose Gram matrix is
//! proportional to G = ZᵀZ + λ₂I. So the solver follows the lasso path of G, in t = λ₁/2, and the
//! augmented data is never built.
//!
//! [`walk`] is the one event loop. It runs on a [`tableau`], and the three routes differ only in
//! which variables that holds and how it is filled:
//!
//! - [`whole_gram`]: all variables, from the Gram matrix.
//! - [`working_set`]: the active variables and those nearest to entering, from the columns.
//! - [`row_space`]: those nearest to entering or leaving, from an n × n matrix.
//!
//! The last two run in [`block`]s of knots, which [`screen`] verifies against every column.
//! Whatever the route, the [`certificate`] then checks the result against the data.

mod block;
mod certificate;
mod drift;
mod ratio_test;
mod recorder;
mod row_space;
mod screen;
mod tableau;
mod trace;
mod walk;
mod whole_gram;
mod working_set;

use serde::{Deserialize, Serialize};

use crate::problem::Problem;

use crate::error::Result;
use crate::memory::bytes_of;
use crate::numeric::Threads;
use crate::progress::Watcher;
use recorder::Recorder;
pub use trace::Stop;
pub(crate) use trace::{Coefficients, Event, KnotSums, Residuals, Stretch, Trace, Wanted};

/// Whether variables may leave the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The elastic net, or the lasso at λ₂ = 0: a variable leaves when its coefficient reaches 0.
    #[default]
    Lasso,
    /// Plain least-angle regression: no variable ever leaves. It needs λ₂ = 0.
    Lar,
}

/// The early stops.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Limits {
    pub steps: Option<usize>,
    pub variables: Option<usize>,
    /// In λ₁. Zero is no limit.
    pub penalty: f64,
}

impl Limits {
    /// The most variables that the model can come to hold, ties aside.
    pub fn reach(&self) -> usize {
        self.steps.unwrap_or(usize::MAX).min(self.variables.unwrap_or(usize::MAX))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub problem: &'a Problem<'a>,
    pub lambda2: f64,
    pub method: Method,
    pub limits: Limits,
    pub memory_limit: u64,
    pub threads: Threads,
    pub watcher: Watcher<'a>,
    pub sizes: Sizes,
}

impl Job<'_> {
    /// Whether the memory allows the path without the n × n form. That takes two tableaus of all
    /// the variables, and the coefficients at every knot.
    fn fits_in_one_tableau(&self) -> bool {
        let variables = self.problem.penalty.live.len().min(self.limits.reach());
        bytes_of(3.0 * (variables as f64).powi(2)) <= self.memory_limit
    }
}

/// Sizes that change the time and never the answer. Tests shrink them to cross every boundary.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizes {
    /// Caps the knots in a block.
    pub block_knots: usize,
    /// Caps the candidates in a working set.
    pub candidates: usize,
    /// Whether a wide path may move to the n × n form.
    pub row_space: bool,
    /// Caps the pivots that settle a tie, and the looks at the data, at one knot.
    pub safeguards: usize,
    /// Whether to look at the data after every pivot, as a repair does.
    pub wary: bool,
}

impl Sizes {
    pub const USUAL: Self = Self {
        block_knots: usize::MAX,
        candidates: usize::MAX,
        row_space: true,
        safeguards: usize::MAX,
        wary: false,
    };
}

/// Follows the path and checks it against the data. One that is off is followed again with more
/// care, and the better of the two stands if it is good enough.
pub(crate) fn solve(job: &Job<'_>) -> Result<Trace> {
    let mut trace = attempt(job);
    if let Some(sizes) = certificate::repair(job, &trace) {
        trace = certificate::better(trace, attempt(&Job { sizes, ..*job }));
    }
    certificate::accept(job, trace)
}

fn attempt(job: &Job<'_>) -> Result<Trace> {
    let mut recorder = Recorder::new(job);
    match job.problem.design.columns() {
        None => whole_gram::run(job, &mut recorder)?,
        Some(columns) => {
            if let Some(row_space) = working_set::run(job, columns, &mut recorder)? {
                row_space.run(job, &mut recorder)?;
            }
        }
    }
    let (mut trace, doubts) = recorder.finish();
    trace.error = Some(certificate::measure(job, &trace, &doubts));
    Ok(trace)
}
