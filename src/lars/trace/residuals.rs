//! The later knots of a wide path, each held as its residual r. An active coefficient is
//! βⱼ = (zⱼᵀr − signⱼ·wⱼ·t)/λ₂.

use std::sync::Arc;

use faer::MatMut;

use super::{Event, KnotSums, Replay, Wanted};
use crate::numeric::{Dense, Threads, kernels, product};

#[derive(Clone)]
pub(crate) struct Residuals {
    /// A column per knot, in a matrix for each leg of the path.
    pub legs: Vec<Dense>,
    /// The variables' columns, in the same coordinates.
    pub columns: Arc<Dense>,
    pub factors: Vec<f64>,
    pub lambda2: f64,
}

impl Residuals {
    pub fn knots(&self) -> usize {
        self.legs.iter().map(Dense::cols).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.legs.iter().flat_map(Dense::columns)
    }

    pub(super) fn expand(
        &self,
        sums: &[KnotSums],
        events: &[Event],
        knots: &[usize],
        wanted: Wanted<'_>,
        out: &mut [f64],
        threads: Threads,
    ) {
        let (mut later, mut passed) = (self.iter(), sums.len() - self.knots());
        let mut residuals = Dense::zeros(self.columns.rows(), 0);
        for &knot in knots {
            residuals.push_column(
                later.nth(knot - passed).expect("the knots rise, and are on the path"),
            );
            passed = knot + 1;
        }
        let picked = match wanted {
            Wanted::All(_) => None,
            Wanted::Some(variables) => Some(self.columns.select_columns(variables.iter().copied())),
        };
        let z = picked.as_ref().unwrap_or(&self.columns);
        let correlations = MatMut::from_column_major_slice_mut(out, wanted.len(), knots.len());
        product(correlations, z.view().transpose(), residuals.view(), threads);

        let (mut replay, inverse_ridge) =
            (Replay::new(events, self.factors.len()), 1.0 / self.lambda2);
        for (out, &knot) in out.chunks_exact_mut(wanted.len().max(1)).zip(knots) {
            replay.arrive(knot, |_, _, _| ());
            let t = sums[knot].t;
            for (row, value) in out.iter_mut().enumerate() {
                let j = wanted.variable(row);
                let sign = f64::from(replay.signs[j]);
                *value = sign * (sign * *value - self.factors[j] * t).max(0.0) * inverse_ridge;
            }
        }
    }

    /// Σ aⱼβⱼ = ((Σ aⱼzⱼ)ᵀr − t·Σ aⱼ·signⱼ·wⱼ)/λ₂, and both sums change by one term per event.
    pub(super) fn evaluate(
        &self,
        sums: &[KnotSums],
        events: &[Event],
        forms: &Dense,
        out: &mut Dense,
    ) {
        let mut directions = Dense::zeros(self.columns.rows(), forms.rows());
        let mut offsets = vec![0.0; forms.rows()];
        let mut replay = Replay::new(events, self.factors.len());
        for (knot, residual) in (sums.len() - self.knots()..).zip(self.iter()) {
            let (out, mut last) = (out.column_mut(knot), None);
            let mut apply = |change: Option<(usize, f64)>| {
                let (j, entered) = change.unwrap_or_default();
                let (weights, z) = (forms.column(j), self.columns.column(j));
                kernels::add_outer_and_dot(
                    directions.values_mut(),
                    (entered, z, weights),
                    residual,
                    out,
                );
            };
            replay.arrive(knot, |j, old, new| {
                kernels::add_scaled(
                    &mut offsets,
                    f64::from(new - old) * self.factors[j],
                    forms.column(j),
                );
                if let earlier @ Some(_) = last.replace((j, f64::from(new.abs() - old.abs()))) {
                    apply(earlier);
                }
            });
            apply(last);
            kernels::combine(out, &offsets, |sum, offset| {
                (sum - sums[knot].t * offset) / self.lambda2
            });
        }
    }
}
