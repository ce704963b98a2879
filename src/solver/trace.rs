//! The solver's result: the naive path of the standardised problem.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::numeric::{Buffer, Dense};

/// Why a path ends where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// It is whole: it runs to λ₁ = 0, which is ridge regression or least squares.
    Complete,
    /// It took the steps that [`max_steps`](crate::ElasticNet::max_steps) allows.
    MaxSteps,
    /// Its next piece would hold more than [`max_variables`](crate::ElasticNet::max_variables).
    MaxVariables,
    /// It reached [`min_penalty`](crate::ElasticNet::min_penalty).
    MinPenalty,
}

/// A variable takes `sign` at a knot: ±1 as it enters, 0 as it leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Event {
    pub knot: usize,
    pub variable: usize,
    pub sign: i8,
}

/// What the statistics of a knot follow from, for the naive coefficients β.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct KnotSums {
    /// λ₁/2.
    pub t: f64,
    /// Σ wⱼ|βⱼ|.
    pub l1: f64,
    /// yᵀZβ.
    pub cross: f64,
    /// ‖Zβ‖².
    pub fitted: f64,
    /// The trace of the smoother on the non-zero set.
    pub freedom: f64,
}

/// The first knots hold coefficients. Later ones, on wide data, hold the residual r in the
/// rotated coordinates, from which an active βⱼ = (zⱼᵀr − signⱼ·wⱼ·t)/λ₂.
#[derive(Clone)]
pub(crate) struct Trace {
    pub knots: Vec<KnotSums>,
    /// By knot, and at each those that leave before those that enter.
    pub events: Vec<Event>,
    pub stop: Stop,
    /// The limit, if it was the number of variables that stopped the path.
    pub variables_stopped_at: Option<usize>,
    /// The variables in the order in which they first entered.
    pub order: Vec<usize>,
    /// Knot k's coefficients are `values[starts[k]..starts[k + 1]]`, for a prefix of `order`.
    pub starts: Vec<usize>,
    pub values: Buffer,
    pub residuals: Dense,
    pub rotated: Arc<Dense>,
}

impl Trace {
    /// How many knots hold coefficients.
    pub fn explicit_knots(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn explicit(&self, knot: usize) -> &[f64] {
        &self.values[self.starts[knot]..self.starts[knot + 1]]
    }

    pub fn events_at(&self, knot: usize) -> &[Event] {
        let first = self.events.partition_point(|event| event.knot < knot);
        let count = self.events[first..].iter().take_while(|event| event.knot == knot).count();
        &self.events[first..first + count]
    }
}
