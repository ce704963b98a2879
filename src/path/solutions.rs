//! Coefficients from a trace: at knots, between them, and through linear forms.

use super::{Path, Place};
use crate::lars::Wanted;
use crate::numeric::{Dense, Threads, kernels, lerp};

/// Values expanded at once when going through many knots.
const BATCH_VALUES: usize = 1 << 20;

impl Path {
    /// How many places to expand at once.
    pub(crate) fn batch(&self) -> usize {
        // Residuals take a pass over the columns, which then outweigh the batch.
        let rows = self.trace.residuals.as_ref().map_or(0, |later| later.columns.rows());
        (BATCH_VALUES / self.scaling.predictors().max(1)).max(rows / 2).clamp(8, 256)
    }

    /// The solver's naive coefficients of some `variables`, or of all, with a column per place.
    pub(super) fn solutions(
        &self,
        room: Dense,
        places: &[Place],
        variables: Option<&[usize]>,
        threads: Threads,
    ) -> Dense {
        let mut knots: Vec<usize> = places.iter().flat_map(|p| [p.knot, p.next_knot()]).collect();
        knots.sort_unstable();
        knots.dedup();
        let wanted = variables.map_or(Wanted::All(self.scaling.predictors()), Wanted::Some);
        let at_knots = self.trace.solutions_in(room, &knots, wanted, threads);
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
        let mut solutions = self.solutions(Dense::default(), places, None, threads);
        solutions
            .columns_mut()
            .for_each(|beta| self.index().expansion.expand(beta, self.correction()));
        solutions
    }

    /// The columns that are unpenalised, or enter before this knot, in order.
    pub(crate) fn columns_before(&self, end: usize) -> Vec<usize> {
        let entered = self.trace.events.iter().take_while(|event| event.knot < end);
        let mut columns: Vec<usize> = entered
            .flat_map(|event| self.index().expansion.columns_of(&event.variable))
            .copied()
            .collect();
        columns.extend(self.scaling.unpenalized.iter().map(|free| free.column));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// The standardised coefficients of a few columns, with a column of values for each.
    pub(crate) fn standardized_lines(&self, columns: &[usize], places: &[Place]) -> Dense {
        let shares: Vec<_> = columns.iter().map(|&j| self.index().expansion.share(j)).collect();
        let variables: Vec<usize> = shares.iter().map(|share| share.variable).collect();
        let mut lines = Dense::zeros(places.len(), columns.len());
        lines.view_mut().copy_from(
            self.solutions(Dense::default(), places, Some(&variables), Threads::One)
                .view()
                .transpose(),
        );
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
                let scale = self.correction() * share.multiplier;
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
            kernels::combine(column, &constants, |value, constant| {
                constant + self.correction() * value
            });
        }
        out
    }
}
