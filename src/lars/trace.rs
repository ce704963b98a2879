//! The solver's result: the naive path of the standardised problem.

mod coefficients;
mod residuals;

use serde::{Deserialize, Serialize};

pub(crate) use coefficients::{Coefficients, Stretch};
pub(crate) use residuals::Residuals;

use crate::numeric::{Dense, Threads};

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

#[derive(Clone)]
pub(crate) struct Trace {
    pub knots: Vec<KnotSums>,
    /// By knot, and at each those that leave before those that enter.
    pub events: Vec<Event>,
    pub stop: Stop,
    /// The limit, if it was the number of variables that stopped the path.
    pub variables_stopped_at: Option<usize>,
    /// The first knots hold coefficients. Later ones, on wide data, hold residuals.
    pub coefficients: Coefficients,
    pub residuals: Option<Residuals>,
    /// The columns that were left out because others reproduce them, in order.
    pub dependent: Vec<usize>,
    /// What the certificate measured. Files of format version 1 have none.
    pub error: Option<f64>,
}

/// The variables' signs, brought forward along the events.
pub(crate) struct Replay<'a> {
    events: &'a [Event],
    pub signs: Vec<i8>,
}

impl Replay<'_> {
    /// Moves on to a knot, where those that leave are out and those that enter are not yet in.
    /// Calls `changed(variable, old sign, new sign)` for each event on the way.
    pub fn arrive(&mut self, knot: usize, mut changed: impl FnMut(usize, i8, i8)) {
        while let [event, rest @ ..] = self.events
            && (event.knot, event.sign != 0) <= (knot, false)
        {
            let old = std::mem::replace(&mut self.signs[event.variable], event.sign);
            changed(event.variable, old, event.sign);
            self.events = rest;
        }
    }

    /// The variables that enter at the knot where the replay has arrived.
    pub fn entering(&self, knot: usize) -> impl Iterator<Item = usize> {
        self.events.iter().take_while(move |event| event.knot == knot).map(|event| event.variable)
    }
}

impl Trace {
    /// The whole path of a response that nothing explains.
    pub fn empty() -> Self {
        Self {
            knots: vec![KnotSums::default()],
            events: Vec::new(),
            stop: Stop::Complete,
            variables_stopped_at: None,
            coefficients: Coefficients::new(0),
            residuals: None,
            dependent: Vec::new(),
            error: None,
        }
    }

    pub fn replay(&self, variables: usize) -> Replay<'_> {
        Replay { events: &self.events, signs: vec![0; variables] }
    }

    pub fn events_at(&self, knot: usize) -> &[Event] {
        let first = self.events.partition_point(|event| event.knot < knot);
        let count = self.events[first..].iter().take_while(|event| event.knot == knot).count();
        &self.events[first..first + count]
    }

    /// The coefficients of the `wanted` variables, with a column for each of the rising `knots`.
    pub fn solutions(&self, knots: &[usize], wanted: Wanted<'_>, threads: Threads) -> Dense {
        let mut out = Dense::zeros(wanted.len(), knots.len());
        let explicit = knots.partition_point(|&knot| knot < self.coefficients.knots());
        let (early, late) = out.values_mut().split_at_mut(explicit * wanted.len());
        self.coefficients.expand(&knots[..explicit], wanted, early);
        if let Some(residuals) = self.residuals.as_ref().filter(|_| explicit < knots.len()) {
            residuals.expand(self, &knots[explicit..], wanted, late, threads);
        }
        out
    }

    /// The values at every knot of linear forms in the coefficients, which are the rows of `forms`.
    /// Costs O(n) per form and knot, and expands no coefficients.
    pub fn evaluate(&self, forms: &Dense, threads: Threads) -> Dense {
        let mut out = Dense::zeros(forms.rows(), self.knots.len());
        self.coefficients.evaluate(forms, &mut out, threads);
        self.residuals.iter().for_each(|residuals| residuals.evaluate(self, forms, &mut out));
        out
    }
}

/// Variables whose coefficients are asked for.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    /// All, of which there are so many.
    All(usize),
    Some(&'a [usize]),
}

impl Wanted<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::All(count) => count,
            Self::Some(variables) => variables.len(),
        }
    }

    pub fn variable(self, row: usize) -> usize {
        match self {
            Self::All(_) => row,
            Self::Some(variables) => variables[row],
        }
    }
}
