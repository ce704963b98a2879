//! Coefficients from a trace: at knots, between them, and through linear forms.

use std::collections::HashMap;

use super::{Path, Place};
use crate::data::Share;
use crate::numeric::{Dense, Threads, kernels, lerp};
use crate::solver::Wanted;

/// Values expanded at once when going through many knots.
const BATCH_VALUES: usize = 1 << 20;

/// Look-up tables that follow from the trace, made on first use.
pub(crate) struct Index {
    pub shares: Vec<Share>,
    /// The columns that follow each variable that has twins, itself first.
    groups: HashMap<usize, Vec<usize>>,
    /// Non-zero penalised coefficients at each knot, and along the piece after it.
    pub variables: Vec<usize>,
    pub piece_variables: Vec<usize>,
    pub norms: std::sync::Arc<Vec<f64>>,
}

impl Index {
    /// The columns whose coefficients move with a variable.
    pub fn columns_of<'a>(&'a self, variable: &'a usize) -> &'a [usize] {
        self.groups.get(variable).map_or(std::slice::from_ref(variable), Vec::as_slice)
    }
}

impl Path {
    pub(crate) fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let (scaling, trace) = (&self.scaling, &self.trace);
            let mut groups: HashMap<usize, Vec<usize>> = HashMap::new();
            for twin in scaling.twins.iter().filter(|_| self.lambda2 > 0.0) {
                groups.entry(twin.leader).or_insert_with(|| vec![twin.leader]).push(twin.column);
            }
            let (mut variables, mut piece_variables) = (Vec::new(), Vec::new());
            let (mut count, mut replay) = (0, trace.replay(scaling.predictors()));
            let size = |variable: usize| groups.get(&variable).map_or(1, Vec::len);
            for knot in 0..trace.knots.len() {
                replay.arrive(knot, |j, _, sign| {
                    count = if sign == 0 { count - size(j) } else { count + size(j) };
                });
                let entering = replay.entering(knot).map(size).sum::<usize>();
                variables.push(count);
                piece_variables.push(count + entering);
            }
            Index {
                shares: scaling.shares(self.lambda2),
                norms: scaling.norms[..scaling.predictors()].to_vec().into(),
                groups,
                variables,
                piece_variables,
            }
        })
    }

    /// How many places to expand at once.
    pub(crate) fn batch(&self) -> usize {
        (BATCH_VALUES / self.scaling.predictors()).clamp(8, 256)
    }

    /// The solver's naive coefficients of some `variables`, or of all, with a column per place.
    pub(crate) fn solutions(
        &self,
        places: &[Place],
        variables: Option<&[usize]>,
        threads: Threads,
    ) -> Dense {
        let mut knots: Vec<usize> = places.iter().flat_map(|p| [p.knot, p.next_knot()]).collect();
        knots.sort_unstable();
        knots.dedup();
        let wanted = variables.map_or(Wanted::All(self.scaling.predictors()), Wanted::Some);
        let at_knots = self.trace.solutions(&knots, wanted, threads);
        if places.iter().copied().eq(knots.iter().copied().map(Place::knot)) {
            return at_knots;
        }
        let column = |knot: usize| at_knots.column(knots.partition_point(|&other| other < knot));
        let mut out = Dense::zeros(at_knots.rows(), places.len());
        for (out, place) in out.columns_mut().zip(places) {
            out.copy_from_slice(column(place.knot));
            kernels::combine(out, column(place.next_knot()), |from, to| {
                lerp(from, to, place.along)
            });
        }
        out
    }

    /// The standardised coefficients of all columns in the path's estimate, a column per place.
    pub(crate) fn standardized(&self, places: &[Place], threads: Threads) -> Dense {
        let solutions = self.solutions(places, None, threads);
        let mut out = Dense::zeros(solutions.rows(), solutions.cols());
        for (out, solution) in out.columns_mut().zip(solutions.columns()) {
            self.scaling.expand(&self.index().shares, solution, self.gain(), out);
        }
        out
    }

    /// The values at every knot of linear forms in the standardised coefficients, which are the
    /// rows of `forms`. Costs O(n) per form and knot, and expands no coefficients.
    pub(crate) fn evaluate_forms(&self, mut forms: Dense, threads: Threads) -> Dense {
        let constants = self.scaling.pull_back(&self.index().shares, &mut forms);
        let mut out = self.trace.evaluate(&forms, threads);
        for column in out.columns_mut() {
            kernels::combine(column, &constants, |value, constant| constant + self.gain() * value);
        }
        out
    }
}
