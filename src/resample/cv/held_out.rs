//! The mean squared error of held-out rows along a path.

use std::sync::OnceLock;

use super::piecewise::{Node, Piecewise};
use crate::design::{Mean, Moments, Rows, Sample};
use crate::numeric::{Dense, Threads, kernels, product};
use crate::path::{Path, Place};
use crate::resample::training_sets::{Part, TrainingSets};

/// Rows, or moments with their matrix of cross-products in full.
pub(super) struct HeldOut<'a> {
    data: Part<'a>,
    pub sample: Sample,
    /// The rows as the training rows were standardised, which is the same for every λ₂.
    standardized: OnceLock<Dense>,
}

impl<'a> HeldOut<'a> {
    pub fn new(sets: &TrainingSets<'a>, block: usize) -> Self {
        let mut data = sets.block(block);
        if let Part::Moments(moments) = &mut data {
            moments.products.mirror_lower();
        }
        Self { data, sample: sets.split.samples[block], standardized: OnceLock::new() }
    }

    /// A node for each knot, whose place on the axis is still to be set.
    pub fn errors(&self, path: &Path, threads: Threads) -> Vec<Node> {
        let mut nodes = match &self.data {
            Part::Rows(rows) => from_rows(
                rows,
                self.standardized.get_or_init(|| standardize(rows, path, threads)),
                path,
                threads,
            ),
            Part::Moments(moments) => from_moments(moments, path, threads),
        };
        nodes.iter_mut().for_each(|node| node.divide(self.sample.weight));
        nodes
    }

    /// The error at one place.
    pub fn error_at(&self, path: &Path, step: f64, threads: Threads) -> f64 {
        let mut nodes = self.errors(path, threads);
        nodes.iter_mut().zip(0..).for_each(|(node, knot)| node.x = f64::from(knot));
        Piecewise(nodes).at(step)
    }
}

fn standardize(rows: &Rows<'_>, path: &Path, threads: Threads) -> Dense {
    let mut z = Dense::zeros(rows.len(), rows.predictors());
    z.fill_columns(threads, |j, out| path.scaling.read(rows, j, out));
    z
}

fn from_rows(rows: &Rows<'_>, standardized: &Dense, path: &Path, threads: Threads) -> Vec<Node> {
    let (p, forms) = (rows.predictors(), standardized.clone());
    let mut response = vec![0.0; rows.len()];
    rows.read(p, Mean::exactly(path.scaling.response_mean()), 1.0, &mut response);
    let mut residuals = path.evaluate_forms(forms, threads);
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

/// With b = (β, −1), the residuals' products are bᵀ·products·b′ plus count times their means'.
fn from_moments(moments: &Moments, path: &Path, threads: Threads) -> Vec<Node> {
    let (p, knots) = (moments.names.len(), path.steps() + 1);
    let multipliers = path.scaling.multipliers();
    let means = moments.means.iter().zip(&path.scaling.means);
    let gaps: Vec<f64> = means.map(|(own, &fitted)| own.minus(Mean::exactly(fitted))).collect();
    let mut nodes: Vec<Node> = Vec::with_capacity(knots);
    let (mut b, mut images) = (Dense::default(), Dense::default());
    // The image and the mean residual at the first knot, and at the one before this.
    let (mut empty, mut previous) = ((Vec::new(), 0.0), (Vec::new(), 0.0));
    for first in (0..knots).step_by(path.batch()) {
        let places: Vec<Place> =
            (first..knots.min(first + path.batch())).map(Place::knot).collect();
        b.reuse(p + 1, places.len());
        for (b, standardized) in b.columns_mut().zip(path.standardized(&places, threads).columns())
        {
            b[..p].copy_from_slice(standardized);
            kernels::combine(b, &multipliers, |value, by| value * by);
            b[p] = -1.0;
        }
        images.reuse(p + 1, places.len());
        product(images.view_mut(), moments.products.view(), b.view(), threads);
        for (b, image) in b.columns().zip(images.columns()) {
            let mean = kernels::dot(b, &gaps);
            let product = |image: &[f64], other_mean: f64| {
                kernels::dot(b, image) + moments.sample.weight * mean * other_mean
            };
            match nodes.last_mut() {
                Some(last) => last.with_next = product(&previous.0, previous.1),
                None => empty = (image.to_vec(), mean),
            }
            let (value, with_first) = (product(image, mean), product(&empty.0, empty.1));
            nodes.push(Node { x: 0.0, value, with_next: value, with_first });
            image.clone_into(&mut previous.0);
            previous.1 = mean;
        }
    }
    nodes
}
