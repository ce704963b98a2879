//! Coefficients from a trace: at knots, between them, and through linear forms.

use std::collections::HashMap;

use super::{Path, Place};
use crate::data::Share;
use crate::numeric::{Dense, Threads, kernels, lerp, product};

/// Values expanded at once when going through many knots.
const BATCH_VALUES: usize = 1 << 20;

/// Look-up tables that follow from the trace, made on first use.
pub(crate) struct Index {
    pub shares: Vec<Share>,
    /// The solver's penalty factors.
    factors: Vec<f64>,
    /// Each variable's place in the order of entry, or `usize::MAX`.
    places: Vec<usize>,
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
            let mut places = vec![usize::MAX; scaling.predictors()];
            trace.order.iter().enumerate().for_each(|(place, &j)| places[j] = place);
            let mut groups: HashMap<usize, Vec<usize>> = HashMap::new();
            for twin in scaling.twins.iter().filter(|_| self.lambda2 > 0.0) {
                groups.entry(twin.leader).or_insert_with(|| vec![twin.leader]).push(twin.column);
            }
            let (mut variables, mut piece_variables) = (Vec::new(), Vec::new());
            let (mut count, mut events) = (0, trace.events.iter().peekable());
            let size = |variable: usize| groups.get(&variable).map_or(1, Vec::len);
            for knot in 0..trace.knots.len() {
                while let Some(event) = events.next_if(|e| e.knot == knot && e.sign == 0) {
                    count -= size(event.variable);
                }
                variables.push(count);
                while let Some(event) = events.next_if(|e| e.knot == knot) {
                    count += size(event.variable);
                }
                piece_variables.push(count);
            }
            Index {
                shares: scaling.shares(self.lambda2),
                factors: scaling.variable_factors(),
                norms: scaling.norms[..scaling.predictors()].to_vec().into(),
                places,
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
        let at_knots = self.knot_solutions(&knots, variables, threads);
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

    fn knot_solutions(
        &self,
        knots: &[usize],
        variables: Option<&[usize]>,
        threads: Threads,
    ) -> Dense {
        let (trace, index) = (&self.trace, self.index());
        let mut out =
            Dense::zeros(variables.map_or(self.scaling.predictors(), <[usize]>::len), knots.len());
        let explicit = knots.partition_point(|&knot| knot < trace.explicit_knots());
        for (out, &knot) in out.columns_mut().zip(&knots[..explicit]) {
            let values = trace.explicit(knot);
            match variables {
                None => trace.order.iter().zip(values).for_each(|(&j, value)| out[j] = *value),
                Some(variables) => out.iter_mut().zip(variables).for_each(|(out, &j)| {
                    *out = values.get(index.places[j]).copied().unwrap_or(0.0);
                }),
            }
        }
        let knots = &knots[explicit..];
        if knots.is_empty() {
            return out;
        }

        let residuals =
            trace.residuals.select_columns(knots.iter().map(|knot| knot - trace.explicit_knots()));
        let picked =
            variables.map(|variables| trace.rotated.select_columns(variables.iter().copied()));
        let z = picked.as_ref().unwrap_or(&trace.rotated);
        product(
            out.view_mut().subcols_mut(explicit, knots.len()),
            z.view().transpose(),
            residuals.view(),
            threads,
        );
        let (mut signs, mut events) =
            (vec![0_i8; self.scaling.predictors()], trace.events.iter().peekable());
        let inverse_ridge = 1.0 / self.lambda2;
        for (out, &knot) in out.columns_mut().skip(explicit).zip(knots) {
            while let Some(event) =
                events.next_if(|e| e.knot < knot || (e.knot == knot && e.sign == 0))
            {
                signs[event.variable] = event.sign;
            }
            let t = trace.knots[knot].t;
            for (row, value) in out.iter_mut().enumerate() {
                let j = variables.map_or(row, |variables| variables[row]);
                let sign = f64::from(signs[j]);
                *value = sign * (sign * *value - index.factors[j] * t).max(0.0) * inverse_ridge;
            }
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
        let (trace, count) = (&self.trace, forms.rows());
        let constants = self.scaling.pull_back(&self.index().shares, &mut forms);
        let mut out = Dense::zeros(count, trace.knots.len());
        let explicit = trace.explicit_knots();
        let entered =
            forms.select_columns(trace.order[..trace.explicit(explicit - 1).len()].iter().copied());
        for first in (0..explicit).step_by(128) {
            let knots = 128.min(explicit - first);
            let mut values = Dense::zeros(trace.explicit(first + knots - 1).len(), knots);
            for (knot, out) in (first..).zip(values.columns_mut()) {
                out[..trace.explicit(knot).len()].copy_from_slice(trace.explicit(knot));
            }
            let entered = entered.view().subcols(0, values.rows());
            product(out.view_mut().subcols_mut(first, knots), entered, values.view(), threads);
        }
        if trace.residuals.cols() > 0 {
            self.evaluate_on_residuals(&forms, &mut out);
        }
        for column in out.columns_mut() {
            kernels::combine(column, &constants, |value, constant| constant + self.gain() * value);
        }
        out
    }

    /// Σ aⱼβⱼ = ((Σ aⱼzⱼ)ᵀr − t·Σ aⱼ·signⱼ·wⱼ)/λ₂, and both sums change by one term per event.
    fn evaluate_on_residuals(&self, forms: &Dense, out: &mut Dense) {
        let (trace, factors) = (&self.trace, &self.index().factors);
        let (mut directions, mut offsets) =
            (Dense::zeros(trace.rotated.rows(), forms.rows()), vec![0.0; forms.rows()]);
        let (mut signs, mut events) = (vec![0_i8; factors.len()], trace.events.iter().peekable());
        for (knot, residual) in (trace.explicit_knots()..).zip(trace.residuals.columns()) {
            while let Some(event) = events.next_if(|event| event.knot < knot) {
                let (j, change) = (event.variable, if event.sign == 0 { -1.0 } else { 1.0 });
                let sign_change = event.sign - std::mem::replace(&mut signs[j], event.sign);
                kernels::add_scaled(
                    &mut offsets,
                    f64::from(sign_change) * factors[j],
                    forms.column(j),
                );
                for (direction, weight) in directions.columns_mut().zip(forms.column(j)) {
                    kernels::add_scaled(direction, change * weight, trace.rotated.column(j));
                }
            }
            let t = trace.knots[knot].t;
            for ((out, direction), offset) in
                out.column_mut(knot).iter_mut().zip(directions.columns()).zip(&offsets)
            {
                *out = (kernels::dot(direction, residual) - t * offset) / self.lambda2;
            }
        }
    }
}
