//! Look-up tables that follow from a trace, made on first use.

use std::sync::Arc;

use crate::lars::{Replay, Trace};
use crate::problem::{Expansion, Scaling};

pub(crate) struct Index {
    pub expansion: Expansion,
    /// Non-zero penalised coefficients at each knot, and along the piece after it.
    pub variables: Vec<usize>,
    pub piece_variables: Vec<usize>,
    pub norms: Arc<Vec<f64>>,
}

impl Index {
    pub fn new(scaling: &Arc<Scaling>, trace: &Trace, lambda2: f64) -> Self {
        let (expansion, p) = (Expansion::new(scaling, lambda2), scaling.predictors());
        let (mut variables, mut piece_variables) = (Vec::new(), Vec::new());
        let (mut count, mut replay) = (0, Replay::new(&trace.events, p));
        let size = |variable: usize| expansion.columns_of(&variable).len();
        for knot in 0..trace.knots.len() {
            replay.arrive(knot, |j, _, sign| {
                count = if sign == 0 { count - size(j) } else { count + size(j) }
            });
            variables.push(count);
            piece_variables.push(count + replay.entering(knot).map(size).sum::<usize>());
        }
        Self { expansion, variables, piece_variables, norms: scaling.norms[..p].to_vec().into() }
    }
}
