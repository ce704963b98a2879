//! The standardised problem. It does not depend on λ₂, so one serves a whole list of them.

use std::sync::Arc;

use super::{Deferred, Preparation, Scaling, reduction};
use crate::design::{Design, Training};
use crate::error::Result;
use crate::numeric::Threads;

pub(crate) struct Problem<'a> {
    pub design: Design<'a>,
    pub response: Response,
    pub penalty: Penalty,
    /// No more variables than this are independent.
    pub rank_bound: usize,
    /// The way back to the user's columns.
    pub scaling: Arc<Scaling>,
    /// If a first fit has dropped columns, least squares on them all. The rest were chosen by the
    /// response, so that their own residual would understate σ².
    pub unselected: Option<Option<Deferred<LeastSquares>>>,
}

/// The residual sum of squares and the rank of an unpenalised fit on the live variables.
#[derive(Clone, Copy)]
pub(crate) struct LeastSquares {
    pub rss: f64,
    pub rank: usize,
}

pub(crate) struct Response {
    /// Zᵀy.
    pub correlations: Vec<f64>,
    /// ‖y‖, before any projection.
    pub length: f64,
}

/// An inactive variable's correlation stays within `-below · t ..= above · t`. A bound is the
/// penalty factor, or infinite on a side where the variable may not enter.
pub(crate) struct Penalty {
    /// The variables that can enter.
    pub live: Vec<usize>,
    pub above: Vec<f64>,
    pub below: Vec<f64>,
}

impl Penalty {
    fn new(scaling: &Scaling, live: Vec<usize>) -> Self {
        let [mut above, mut below] = [(); 2].map(|()| vec![f64::INFINITY; scaling.predictors()]);
        let roots = scaling.roots();
        for &j in &live {
            [above[j], below[j]] = scaling.bounds(j).map(|bound| bound * roots[j]);
        }
        Self { live, above, below }
    }

    /// The t at which this correlation of a live variable is on a bound.
    pub fn entry(&self, j: usize, correlation: f64) -> f64 {
        (correlation / self.above[j]).max(-correlation / self.below[j])
    }

    /// The penalty factor of a live variable.
    pub fn factor(&self, j: usize) -> f64 {
        self.above[j].min(self.below[j])
    }
}

impl<'a> Problem<'a> {
    /// Centres and scales the data, and reduces it to distinct penalised variables.
    pub fn new(
        training: Training<'a>,
        preparation: &Preparation,
        threads: Threads,
    ) -> Result<Self> {
        let (names, sample) = training.describe();
        let (mut design, mut survey) = Design::new(training, preparation.intercept, threads);
        let mut scaling = preparation.scaling(names, sample, &survey)?;
        let multipliers = scaling.multipliers();
        design.scale(&multipliers);
        survey.scale(&multipliers);

        let live = reduction::reduce(
            &mut design,
            &mut survey,
            &mut scaling,
            preparation.merges_twins,
            threads,
        );
        Ok(Self {
            design,
            response: Response {
                correlations: survey.correlations,
                length: scaling.response_norm(),
            },
            rank_bound: scaling.free_rows().min(live.len()),
            penalty: Penalty::new(&scaling, live),
            scaling: Arc::new(scaling),
            unselected: None,
        })
    }

    pub fn predictors(&self) -> usize {
        self.penalty.above.len()
    }

    /// The t at which a live variable would enter the empty model.
    pub fn entry(&self, j: usize) -> f64 {
        self.penalty.entry(j, self.response.correlations[j])
    }

    /// Whether the live variables are as many as the free rows, whatever those rows' counts.
    pub fn spans_rows(&self) -> bool {
        self.penalty.live.len() >= self.scaling.free_rows()
    }
}
