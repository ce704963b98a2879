//! Standardised columns of which only the entries are ever touched.
//!
//! Centring is implicit: zⱼᵀr = (xⱼᵀr − x̄ⱼ·Σr)/normⱼ. That cancels for a column that is nearly
//! constant, and so dense, and such a one is copied about its mean.

mod centred;
mod products;

use std::sync::Arc;

use centred::Centred;
use faer::{MatMut, MatRef};

use super::columns::{Columns, Sketcher, are_equal_when_read};
use super::dense::DenseColumns;
use super::survey::{Survey, probe};
use super::{Mean, Rows};
use crate::matrix::SparseView;
use crate::numeric::sparse::{ByRow, Entries};
use crate::numeric::{Dense, Threads, add_product, add_symmetric_product, kernels};

/// Columns with more than one entry in so many rows are faster to multiply by as dense vectors, so many at a time.
const DENSE_CROSS: usize = 8;
const GATHERED: usize = 32;

pub(super) struct SparseColumns<'a> {
    /// Reads whole columns, and holds the means, multipliers and projection.
    pub whole: DenseColumns<'a>,
    entries: Centred<'a>,
    /// What the projection takes from each column, in orthonormal coordinates.
    explained: Dense,
}

impl<'a> SparseColumns<'a> {
    /// Centres the columns, if asked to, and surveys them.
    pub fn new(
        rows: &'a Rows<'a>,
        x: SparseView<'a>,
        centred: bool,
        threads: Threads,
    ) -> (Self, Survey) {
        let (n, p, all) = (rows.len(), rows.predictors(), rows.span(0..rows.len()));
        let (used, roots, weight) = (rows.indices().collect(), rows.all_roots(), all.sample.weight);
        let mut entries =
            Centred { x, used, roots, weight, shifts: Vec::with_capacity(p), copies: Vec::new() };
        let measured = threads
            .for_pass(4 * x.entries())
            .map_ranges(p, |columns| Vec::from_iter(columns.map(|j| entries.measure(j, centred))));
        let (unweighted, mut found) =
            (std::cell::LazyCell::new(|| rows.unweighted()), Vec::with_capacity(p));
        for (j, measured) in measured.into_iter().flatten().enumerate() {
            entries.shifts.push(measured.map_or(0.0, |own| own.0));
            found.push(match measured {
                Some((mean, squares)) => {
                    (Mean::exactly(mean), rows.unless_vanished(j, squares, centred))
                }
                None => {
                    let mut values = vec![0.0; n];
                    let (mean, squares) = rows.measure(j, &all, centred, &mut values);
                    unweighted.read(j, mean, 1.0, &mut values);
                    entries.copies.push((j, values));
                    (mean, squares)
                }
            });
        }

        let mut vectors = Dense::zeros(n, 2);
        let (response_mean, response_squares) =
            rows.measure(p, &all, centred, vectors.column_mut(0));
        vectors.column_mut(1).copy_from_slice(&probe(n));
        let products =
            products::correlate(&entries, &Vec::from_iter(0..p), vectors.view(), threads);
        let columns = found
            .into_iter()
            .zip(products.columns())
            .map(|((mean, squares), own)| (mean, [squares, own[0], own[1]]));
        let (whole, survey) = DenseColumns::surveyed(
            rows,
            columns,
            (response_mean, response_squares, vectors.column(0).to_vec()),
            None,
        );
        (Self { whole, entries, explained: Dense::zeros(0, p + 1) }, survey)
    }

    pub fn scale(&mut self, by: &[f64]) {
        self.whole.scale(by);
        self.explained
            .columns_mut()
            .zip(by)
            .for_each(|(own, &by)| kernels::update(own, |value| value * by));
    }

    pub fn project_out(&mut self, free: &[usize], regressions: &Dense, explained: &Dense) {
        self.whole.project_out(free, regressions);
        self.explained = explained.clone();
    }

    fn scaled(&self, variables: &[usize]) -> Vec<(Entries<'_>, f64)> {
        variables.iter().map(|&j| (self.entries.column(j), self.whole.multipliers[j])).collect()
    }

    /// Adds the products of `some` columns with `others`, or the lower triangle of those.
    fn add_cross(
        &self,
        some: &[usize],
        others: &[usize],
        lower: bool,
        mut out: MatMut<'_, f64>,
        threads: Threads,
    ) {
        ByRow::new(&self.scaled(some), &self.entries.roots).add_products(
            &self.scaled(others),
            lower,
            out.as_mut(),
            threads,
        );
        // Centring and projecting each take away a product of a few coordinates.
        let removed = |variables: &[usize]| {
            let mut parts = Dense::zeros(1 + self.explained.rows(), variables.len());
            for (out, &j) in parts.columns_mut().zip(variables) {
                out[0] =
                    self.entries.weight.sqrt() * self.entries.shifts[j] * self.whole.multipliers[j];
                out[1..].copy_from_slice(self.explained.column(j));
            }
            parts
        };
        let add = if lower { add_symmetric_product } else { add_product };
        add(out, -1.0, removed(some).view().transpose(), removed(others).view(), threads);
    }

    fn regressions_of(&self, variables: &[usize]) -> Dense {
        self.whole.regressions.select_columns(variables.iter().copied())
    }
}

impl Columns for SparseColumns<'_> {
    fn response(&self) -> &[f64] {
        self.whole.response()
    }

    fn read(&self, j: usize, out: &mut [f64]) {
        self.whole.read(j, out);
    }

    fn sketch(&self) -> Option<Arc<Dense<f32>>> {
        None
    }

    fn is_sparse(&self) -> bool {
        true
    }

    fn sketcher<'a>(
        &'a self,
        vectors: &'a Dense<f32>,
        lengths: &'a [f64],
        threads: Threads,
    ) -> Sketcher<'a> {
        let mut widened = Dense::zeros(self.rows(), vectors.cols());
        for (out, vector) in widened.columns_mut().zip(vectors.columns()) {
            out.iter_mut().zip(vector).for_each(|(out, &value)| *out = value.into());
        }
        let correlate = products::prepare(&self.entries, widened.view(), usize::MAX, threads);
        Box::new(move |variables, _, out| {
            let mut products = Dense::zeros(vectors.cols(), variables.len());
            correlate(variables, products.values_mut());
            let (count, out) = (out.rows(), out.values_mut());
            for (k, (products, &j)) in products.columns().zip(variables).enumerate() {
                let scale =
                    if lengths[j] > 0.0 { self.whole.multipliers[j] / lengths[j] } else { 0.0 };
                products
                    .iter()
                    .enumerate()
                    .for_each(|(lane, product)| out[lane * count + k] = (product * scale) as f32);
            }
        })
    }

    fn correlate(&self, variables: &[usize], vectors: MatRef<'_, f64>, threads: Threads) -> Dense {
        // The response rides along as a last column, and has no entries.
        let (predictors, response) = variables.split_at(
            variables.len() - usize::from(variables.last() == Some(&self.entries.shifts.len())),
        );
        let mut out = products::correlate(&self.entries, predictors, vectors, threads);
        for (own, &j) in out.columns_mut().zip(predictors) {
            own.iter_mut().for_each(|value| *value *= self.whole.multipliers[j]);
        }
        if self.whole.free.cols() > 0 {
            let mut with_free = Dense::zeros(vectors.ncols(), self.whole.free.cols());
            add_product(
                with_free.view_mut(),
                1.0,
                vectors.transpose(),
                self.whole.free.view(),
                threads,
            );
            add_product(
                out.view_mut(),
                -1.0,
                with_free.view(),
                self.regressions_of(predictors).view(),
                threads,
            );
        }
        if !response.is_empty() {
            out.push_column(self.whole.correlate(response, vectors, threads).values());
        }
        out
    }

    fn subtract_fits(
        &self,
        variables: &[usize],
        coefficients: &Dense,
        out: &mut Dense,
        threads: Threads,
    ) {
        products::subtract_fits(
            &self.entries,
            variables,
            &self.whole.multipliers,
            coefficients,
            out,
            threads,
        );
        if self.whole.free.cols() > 0 {
            let mut of_free = Dense::zeros(self.whole.free.cols(), coefficients.cols());
            add_product(
                of_free.view_mut(),
                1.0,
                self.regressions_of(variables).view(),
                coefficients.view(),
                threads,
            );
            add_product(out.view_mut(), 1.0, self.whole.free.view(), of_free.view(), threads);
        }
    }

    fn cross(&self, some: &[usize], others: &[usize], threads: Threads) -> Dense {
        let entries = products::entries_of(&self.entries, some);
        if some.len() <= kernels::LANES
            || entries * DENSE_CROSS > some.len() * self.entries.roots.len()
            || others.last() == Some(&self.entries.shifts.len())
        {
            let parts = some.chunks(GATHERED).map(|some| {
                let mut z = Dense::default();
                self.gather(some, &mut z, threads);
                self.correlate(others, z.view(), threads)
            });
            let mut out = Dense::zeros(some.len(), others.len());
            for (part, first) in parts.zip((0..).step_by(GATHERED)) {
                out.view_mut().subrows_mut(first, part.rows()).copy_from(part.view());
            }
            return out;
        }
        let mut out = Dense::zeros(some.len(), others.len());
        self.add_cross(some, others, false, out.view_mut(), threads);
        out
    }

    fn add_gram(&self, variables: &[usize], out: MatMut<'_, f64>, threads: Threads) {
        self.add_cross(variables, variables, true, out, threads);
    }

    /// Nearly all twins have the same entries. Others, such as an indicator and its complement, are read whole.
    fn are_equal(&self, a: usize, b: usize, sign: f64, tolerance: f64) -> bool {
        let (entries, [of_a, of_b]) =
            (&self.entries, [self.whole.multipliers[a], sign * self.whole.multipliers[b]]);
        let mut others = entries.used_entries(b);
        let is_matched = |(row, value, root): (usize, f64, f64)| {
            others.next().is_some_and(|other| {
                other.0 == row && root * (value * of_a - other.1 * of_b).abs() <= tolerance
            })
        };
        let have_same_entries = entries.used_entries(a).all(is_matched) && others.next().is_none();
        let shift = entries.weight.sqrt() * (entries.shifts[a] * of_a - entries.shifts[b] * of_b);
        (have_same_entries && shift.abs() <= tolerance)
            || are_equal_when_read(self, a, b, sign, tolerance)
    }
}
