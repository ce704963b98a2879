//! The mean squared error of held-out rows along a path.

use std::sync::OnceLock;

use super::piecewise::{Node, Piecewise};
use crate::design::{Mean, Moments, Rows, Sample};
use crate::numeric::{Dense, Threads, add_product, kernels, product};
use crate::path::{Path, Place};
use crate::resample::training_sets::{Part, TrainingSets};

/// A path's errors are found from moments in so many products, or in fewer of so many knots each.
const BATCHES: usize = 8;
const FEW_KNOTS: usize = 32;
/// Enough for a product to run at full speed.
const COLUMNS_AT_ONCE: usize = 256;

pub(super) struct HeldOut<'a> {
    data: Part<'a>,
    pub sample: Sample,
    /// The rows as the training rows were standardised, which is the same for every λ₂.
    standardized: OnceLock<Dense>,
}

impl<'a> HeldOut<'a> {
    pub fn new(sets: &'a TrainingSets<'_>, block: usize) -> Self {
        Self {
            data: sets.block(block),
            sample: sets.split.samples[block],
            standardized: OnceLock::new(),
        }
    }

    /// A node for each knot, whose place on the axis is still to be set.
    pub fn errors(&self, path: &Path, threads: Threads) -> Vec<Node> {
        let mut nodes = match &self.data {
            Part::Rows(rows) => from_rows(rows, self.fits(rows, path, threads), path),
            Part::Moments(moments) => from_moments(moments, path, threads),
        };
        nodes.iter_mut().for_each(|node| node.divide(self.sample.weight));
        nodes
    }

    /// The centred predictions at every knot. Sparse rows are read only in the columns that enter the path.
    fn fits(&self, rows: &Rows<'_>, path: &Path, threads: Threads) -> Dense {
        let standardize = |columns: &[usize]| {
            let mut z = Dense::zeros(rows.len(), columns.len());
            z.fill_columns(threads, |k, out| path.scaling.read(rows, columns[k], out));
            z
        };
        if path.trace.residuals.is_some() || rows.sparse().is_none() {
            let all = self
                .standardized
                .get_or_init(|| standardize(&Vec::from_iter(0..rows.predictors())));
            return path.evaluate_forms(all.clone(), threads);
        }
        let (places, mut fits) = (
            Vec::from_iter((0..=path.steps()).map(Place::knot)),
            Dense::zeros(rows.len(), path.steps() + 1),
        );
        for columns in path.columns_before(places.len()).chunks(COLUMNS_AT_ONCE) {
            add_product(
                fits.view_mut(),
                1.0,
                standardize(columns).view(),
                path.standardized_lines(columns, &places).view().transpose(),
                threads,
            );
        }
        fits
    }

    /// The error at one place.
    pub fn error_at(&self, path: &Path, step: f64, threads: Threads) -> f64 {
        let mut nodes = self.errors(path, threads);
        nodes.iter_mut().zip(0..).for_each(|(node, knot)| node.x = f64::from(knot));
        Piecewise(nodes).at(step)
    }
}

fn from_rows(rows: &Rows<'_>, mut residuals: Dense, path: &Path) -> Vec<Node> {
    let mut response = vec![0.0; rows.len()];
    rows.read(rows.predictors(), Mean::exactly(path.scaling.response_mean()), 1.0, &mut response);
    residuals.columns_mut().for_each(|fitted| kernels::add_scaled(fitted, -1.0, &response));
    let last = path.steps();
    let product = |a: usize, b: usize| kernels::dot(residuals.column(a), residuals.column(b));
    let node = |knot: usize| Node {
        x: 0.0,
        value: product(knot, knot),
        with_next: product(knot, last.min(knot + 1)),
        with_first: product(knot, 0),
    };
    (0..=last).map(node).collect()
}

/// With b = (β, −1), the residuals' products are bᵀ·products·b′ plus count times their means'. The
/// columns are taken in the order in which they enter, so that early knots cost little.
fn from_moments(moments: &Moments, path: &Path, threads: Threads) -> Vec<Node> {
    let (p, knots, multipliers) =
        (moments.names.len(), path.steps() + 1, path.scaling.multipliers());
    let gap = |j: usize| moments.means[j].minus(Mean::exactly(path.scaling.means[j]));
    let (mut order, mut outside, mut gaps) = (Vec::new(), Vec::from_iter(0..p), Vec::new());
    let (mut products, mut b, mut images) =
        (Dense::zeros(p + 1, p + 1), Dense::default(), Dense::default());
    // b and the mean residual at the first knot, and at the one before this.
    let (mut nodes, mut empty, mut previous) =
        (Vec::<Node>::with_capacity(knots), (Vec::new(), 0.0), (Vec::new(), 0.0));
    let batch = path.batch().min(FEW_KNOTS.max(knots / BATCHES));
    for first in (0..knots).step_by(batch) {
        let solutions = path.standardized(
            &Vec::from_iter((first..knots.min(first + batch)).map(Place::knot)),
            threads,
        );
        let (known, is_used) =
            (order.len(), |j: &mut usize| solutions.columns().any(|beta| beta[*j] != 0.0));
        order.extend((first == 0).then_some(p).into_iter().chain(outside.extract_if(.., is_used)));
        gaps.extend(order[known..].iter().map(|&j| gap(j)));
        for (k, (out, &j)) in products.columns_mut().zip(&order).enumerate() {
            let (from, column) = (if k < known { known } else { 0 }, moments.products.column(j));
            out[from..].iter_mut().zip(&order[from..]).for_each(|(out, &i)| *out = column[i]);
        }
        b.reuse(order.len(), solutions.cols());
        for (b, beta) in b.columns_mut().zip(solutions.columns()) {
            b[0] = -1.0;
            b[1..]
                .iter_mut()
                .zip(&order[1..])
                .for_each(|(out, &j)| *out = beta[j] * multipliers[j]);
        }
        images.reuse(order.len(), b.cols());
        product(images.view_mut(), products.corner_mut(order.len()).as_ref(), b.view(), threads);
        for (b, image) in b.columns().zip(images.columns()) {
            let mean = kernels::dot(b, &gaps);
            let product = |other: &[f64], other_mean: f64| {
                kernels::dot(other, image) + moments.sample.weight * mean * other_mean
            };
            match nodes.last_mut() {
                Some(last) => last.with_next = product(&previous.0, previous.1),
                None => empty = (b.to_vec(), mean),
            }
            let (value, with_first) = (product(b, mean), product(&empty.0, empty.1));
            nodes.push(Node { x: 0.0, value, with_next: value, with_first });
            b.clone_into(&mut previous.0);
            previous.1 = mean;
        }
    }
    nodes
}
