//! The knots of a path with their solutions, in whichever way those are held.

use serde::{Deserialize, Serialize};

use super::{Coefficients, Event, KnotSums, Residuals, Wanted};
use crate::numeric::{Dense, Threads};

/// Why a path ends where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// It is whole: it runs to λ₁ = 0, which without sign constraints is ridge regression or least squares.
    /// A path on a grid has all its points.
    Complete,
    /// It took the steps that [`max_steps`](crate::ElasticNet::max_steps) allows.
    MaxSteps,
    /// Its next piece would hold more than [`max_variables`](crate::ElasticNet::max_variables).
    MaxVariables,
    /// It reached [`min_penalty`](crate::ElasticNet::min_penalty).
    MinPenalty,
    /// It reached [`max_fraction`](crate::ElasticNet::max_fraction).
    MaxFraction,
    /// The next point of its grid could not be solved to 1e-9, since the columns are too nearly dependent.
    NearlySingular,
}

#[derive(Clone)]
pub(crate) struct Trace {
    pub knots: Vec<KnotSums>,
    /// By knot, and at each those that leave before those that enter.
    pub events: Vec<Event>,
    pub stop: Stop,
    /// The limit, if it was the number of variables that stopped the path.
    pub variables_stopped_at: Option<usize>,
    /// The fraction s at the last knot: 1, unless the last norm of the whole path is known.
    pub last_fraction: f64,
    /// The first knots hold coefficients. Later ones, on wide data, hold residuals.
    pub coefficients: Coefficients,
    pub residuals: Option<Residuals>,
    /// The points of a grid that no continuous path leads to from the one before.
    pub jumps: Vec<usize>,
    /// The columns that were left out because others reproduce them, in order.
    pub dependent: Vec<usize>,
    /// What the certificate measured. Files of format version 1 have none.
    pub error: Option<f64>,
}

impl Trace {
    /// The whole path of a response that nothing explains.
    pub fn empty() -> Self {
        Self {
            knots: vec![KnotSums::default()],
            events: Vec::new(),
            stop: Stop::Complete,
            variables_stopped_at: None,
            last_fraction: 1.0,
            coefficients: Coefficients::new(0),
            residuals: None,
            jumps: Vec::new(),
            dependent: Vec::new(),
            error: None,
        }
    }

    /// How many numbers hold its solutions.
    pub fn stored_values(&self) -> usize {
        let legs = self.residuals.iter().flat_map(|own| &own.legs);
        self.coefficients.values.len() + legs.map(|leg| leg.values().len()).sum::<usize>()
    }

    pub fn last_leg(&mut self) -> Option<&mut Dense> {
        self.residuals.as_mut()?.legs.last_mut()
    }

    pub fn pop_knot(&mut self) {
        self.knots.pop();
        match self.last_leg().filter(|values| values.cols() > 0) {
            Some(values) => values.truncate_columns(values.cols() - 1),
            None => self.coefficients.pop(),
        }
    }

    pub fn events_at(&self, knot: usize) -> &[Event] {
        let first = self.events.partition_point(|event| event.knot < knot);
        let count = self.events[first..].iter().take_while(|event| event.knot == knot).count();
        &self.events[first..first + count]
    }

    /// The coefficients of the `wanted` variables, with a column for each of the rising `knots`.
    pub fn solutions(&self, knots: &[usize], wanted: Wanted<'_>, threads: Threads) -> Dense {
        self.solutions_in(Dense::default(), knots, wanted, threads)
    }

    /// The same in the room of an old matrix.
    pub fn solutions_in(
        &self,
        mut out: Dense,
        knots: &[usize],
        wanted: Wanted<'_>,
        threads: Threads,
    ) -> Dense {
        out.reuse(wanted.len(), knots.len());
        let explicit = knots.partition_point(|&knot| knot < self.coefficients.knots());
        let (early, late) = out.values_mut().split_at_mut(explicit * wanted.len());
        early.fill(0.0);
        self.coefficients.expand(&knots[..explicit], wanted, early);
        if let Some(residuals) = self.residuals.as_ref().filter(|_| explicit < knots.len()) {
            residuals.expand(&self.knots, &self.events, &knots[explicit..], wanted, late, threads);
        }
        out
    }

    /// The values at every knot of linear forms in the coefficients, which are the rows of `forms`.
    /// Costs O(n) per form and knot, and expands no coefficients.
    pub fn evaluate(&self, forms: &Dense, threads: Threads) -> Dense {
        let mut out = Dense::zeros(forms.rows(), self.knots.len());
        self.coefficients.evaluate(forms, &mut out, threads);
        self.residuals
            .iter()
            .for_each(|residuals| residuals.evaluate(&self.knots, &self.events, forms, &mut out));
        out
    }
}
