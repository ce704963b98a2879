//! The later knots of a wide path, each held as its residual r. An active coefficient is
//! βⱼ = (zⱼᵀr − signⱼ·wⱼ·t)/λ₂.

use std::sync::Arc;

use super::{Event, KnotSums, Replay, Wanted};
use crate::control::Context;
use crate::design::Basis;
use crate::numeric::{Dense, Threads, kernels, product};

/// Enough columns for a product to run at full speed, and few enough to stay in cache with it.
const CHUNK_COLUMNS: usize = 64;
const EVENTS_AHEAD: usize = 3;

#[derive(Clone)]
pub(crate) struct Residuals {
    /// A column per knot, in a matrix for each leg of the path.
    pub legs: Vec<Dense>,
    /// The variables' columns, in the same coordinates.
    pub columns: Arc<Dense>,
    /// If not, these are the data's own rows, which must not be saved.
    pub is_rotated: bool,
    pub factors: Vec<f64>,
    pub lambda2: f64,
}

impl Residuals {
    /// The residuals and the columns, rotated so that they show no row.
    pub fn rotated(&self) -> Option<[Dense; 2]> {
        let (basis, columns) = Basis::of(&self.columns, Context::unattended(Threads::All))?;
        Some([basis.rotate(&self.legs, Threads::All), columns])
    }

    pub fn knots(&self) -> usize {
        self.legs.iter().map(Dense::cols).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.legs.iter().flat_map(Dense::columns)
    }

    /// Writes a column for each of the rising `knots`. Only the variables that are in the model at one
    /// of them cost a product.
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
        let mut signs = Dense::<i8>::zeros(wanted.len(), knots.len());
        let mut replay = Replay::new(events, self.factors.len());
        let mut is_used = vec![0; wanted.len()];
        for (out, &knot) in signs.columns_mut().zip(knots) {
            replay.arrive(knot, |_, _, _| ());
            match wanted {
                Wanted::All(_) => out.copy_from_slice(&replay.signs),
                Wanted::Some(variables) => {
                    out.iter_mut().zip(variables).for_each(|(out, &j)| *out = replay.signs[j])
                }
            }
            is_used.iter_mut().zip(&*out).for_each(|(used, sign)| *used |= sign);
        }
        let mut across = Dense::zeros(knots.len(), residuals.rows());
        across.view_mut().copy_from(residuals.view().transpose());

        let threads = threads.for_product(out.len() * residuals.rows());
        let share = threads.share(wanted.len());
        let mut parts: Vec<Vec<&mut [f64]>> = Vec::new();
        parts.resize_with(wanted.len().div_ceil(share), Vec::new);
        for column in out.chunks_exact_mut(wanted.len().max(1)) {
            parts.iter_mut().zip(column.chunks_mut(share)).for_each(|(part, rows)| part.push(rows));
        }
        threads.map(parts.into_iter().zip((0..).step_by(share)), |(mut columns, first)| {
            let (count, (mut z, mut correlations)) =
                (columns[0].len(), <(Dense, Dense)>::default());
            let used: Vec<(usize, usize)> = (0..count)
                .map(|row| (row, wanted.variable(first + row)))
                .filter(|own| is_used[first + own.0] != 0)
                .collect();
            columns.iter_mut().for_each(|column| column.fill(0.0));
            for used in used.chunks(CHUNK_COLUMNS) {
                z.reuse(across.cols(), used.len());
                z.fill_columns(Threads::One, |k, out| {
                    out.copy_from_slice(self.columns.column(used[k].1))
                });
                correlations.reuse(knots.len(), used.len());
                product(correlations.view_mut(), across.view(), z.view(), Threads::One);
                let (correlations, inverse_ridge) = (correlations.values(), 1.0 / self.lambda2);
                for (k, (out, signs)) in columns.iter_mut().zip(signs.columns()).enumerate() {
                    let t = sums[knots[k]].t;
                    for (&(row, j), correlation) in
                        used.iter().zip(correlations[k..].iter().step_by(knots.len()))
                    {
                        let sign = f64::from(signs[first + row]);
                        out[row] = sign
                            * (sign * correlation - self.factors[j] * t).max(0.0)
                            * inverse_ridge;
                    }
                }
            }
        });
    }

    /// Σ aⱼβⱼ = ((Σ aⱼzⱼ)ᵀr − t·Σ aⱼ·signⱼ·wⱼ)/λ₂, and both sums change by one term per event.
    pub(super) fn evaluate(
        &self,
        sums: &[KnotSums],
        events: &[Event],
        forms: &Dense,
        out: &mut Dense,
    ) {
        let (n, padded) =
            (self.columns.rows(), self.columns.rows().next_multiple_of(kernels::LANES));
        let (mut directions, mut z, mut r) =
            (Dense::zeros(padded, forms.rows()), Dense::zeros(padded, 1), Dense::zeros(padded, 1));
        let mut offsets = vec![0.0; forms.rows()];
        let mut replay = Replay::new(events, self.factors.len());
        for (knot, residual) in (sums.len() - self.knots()..).zip(self.iter()) {
            // The next events' columns lie anywhere in memory.
            if let Some(j) = replay.ahead(EVENTS_AHEAD) {
                [self.columns.column(j), forms.column(j)]
                    .into_iter()
                    .for_each(kernels::prefetch_all);
            }
            r.values_mut()[..n].copy_from_slice(residual);
            // The last change shares its pass over the directions with the products.
            let (out, mut last) = (out.column_mut(knot), None);
            let mut apply = |change: Option<(usize, f64)>| {
                let (j, entered) = change.unwrap_or_default();
                z.values_mut()[..n].copy_from_slice(self.columns.column(j));
                kernels::add_outer_and_dot(
                    directions.values_mut(),
                    (entered, z.values(), forms.column(j)),
                    r.values(),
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
