//! Coefficients from a trace: at knots, between them, and through linear forms.

use super::{Path, Place};
use crate::lars::{Replay, Wanted};
use crate::numeric::{Dense, Threads, kernels, lerp};
use crate::problem::Expansion;

/// Values expanded at once when going through many knots.
const BATCH_VALUES: usize = 1 << 20;

/// Look-up tables that follow from the trace, made on first use.
pub(crate) struct Index {
    pub expansion: Expansion,
    /// Non-zero penalised coefficients at each knot, and along the piece after it.
    pub variables: Vec<usize>,
    pub piece_variables: Vec<usize>,
    pub norms: std::sync::Arc<Vec<f64>>,
}

impl Path {
    pub(crate) fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let (scaling, trace) = (&self.scaling, &self.trace);
            let expansion = Expansion::new(scaling, self.lambda2);
            let (mut variables, mut piece_variables) = (Vec::new(), Vec::new());
            let (mut count, mut replay) = (0, Replay::new(&trace.events, scaling.predictors()));
            let size = |variable: usize| expansion.columns_of(&variable).len();
            for knot in 0..trace.knots.len() {
                replay.arrive(knot, |j, _, sign| {
                    count = if sign == 0 { count - size(j) } else { count + size(j) };
                });
                let entering = replay.entering(knot).map(size).sum::<usize>();
                variables.push(count);
                piece_variables.push(count + entering);
            }
            Index {
                expansion,
                norms: scaling.norms[..scaling.predictors()].to_vec().into(),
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
    fn solutions(&self, places: &[Place], variables: Option<&[usize]>, threads: Threads) -> Dense {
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
        let mut solutions = self.solutions(places, None, threads);
        solutions.columns_mut().for_each(|beta| self.index().expansion.expand(beta, self.gain()));
        solutions
    }

    /// The same for a few columns, with a column of values for each.
    pub(crate) fn standardized_lines(&self, columns: &[usize], places: &[Place]) -> Dense {
        let shares: Vec<_> = columns.iter().map(|&j| self.index().expansion.share(j)).collect();
        let variables: Vec<usize> = shares.iter().map(|share| share.variable).collect();
        let mut lines = Dense::zeros(places.len(), columns.len());
        lines
            .view_mut()
            .copy_from(self.solutions(places, Some(&variables), Threads::One).view().transpose());
        for ((line, &j), share) in lines.columns_mut().zip(columns).zip(shares) {
            if self.scaling.factor(j) == 0.0 {
                // An unpenalised coefficient depends on all the others.
                let mut form = Dense::zeros(1, self.scaling.predictors());
                form.column_mut(j)[0] = 1.0;
                let at_knots = self.evaluate_forms(form, Threads::One);
                line.iter_mut()
                    .zip(places)
                    .for_each(|(out, place)| *out = place.value(|knot| at_knots.values()[knot]));
            } else {
                let scale = self.gain() * share.multiplier;
                kernels::update(line, |value| value * scale);
            }
        }
        lines
    }

    /// The values at every knot of linear forms in the standardised coefficients, which are the
    /// rows of `forms`. Costs O(n) per form and knot, and expands no coefficients.
    pub(crate) fn evaluate_forms(&self, mut forms: Dense, threads: Threads) -> Dense {
        let constants = self.index().expansion.pull_back(&mut forms);
        let mut out = self.trace.evaluate(&forms, threads);
        for column in out.columns_mut() {
            kernels::combine(column, &constants, |value, constant| constant + self.gain() * value);
        }
        out
    }
}
