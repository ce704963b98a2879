//! The mean squared error of held-out rows along a path.

use crate::data::{Mean, Moments, Rows};
use crate::numeric::{Dense, Threads, kernels, product};
use crate::path::{Path, Place};

pub(super) enum HeldOut<'a> {
    Rows(Rows<'a>),
    /// For more rows than columns. The second is their full matrix of cross-products.
    Moments(&'a Moments, Dense),
}

/// The error at each knot, and the mean product of the residuals at each knot and the next.
pub(super) struct KnotErrors {
    pub values: Vec<f64>,
    pub controls: Vec<f64>,
}

impl<'a> HeldOut<'a> {
    pub fn from_moments(moments: &'a Moments) -> Self {
        let mut products = moments.products.clone();
        products.mirror_lower();
        Self::Moments(moments, products)
    }

    pub fn weight(&self) -> f64 {
        match self {
            Self::Rows(rows) => rows.sample().weight,
            Self::Moments(moments, _) => moments.sample.weight,
        }
    }

    pub fn errors(&self, path: &Path, threads: Threads) -> KnotErrors {
        let mut errors = match self {
            Self::Rows(rows) => from_rows(rows, path, threads),
            Self::Moments(moments, products) => from_moments(moments, products, path, threads),
        };
        let weight = self.weight();
        errors.values.iter_mut().chain(&mut errors.controls).for_each(|sum| *sum /= weight);
        errors
    }
}

fn training_mean(path: &Path, j: usize) -> Mean {
    Mean { origin: path.scaling.means[j], offset: 0.0 }
}

fn from_rows(rows: &Rows<'_>, path: &Path, threads: Threads) -> KnotErrors {
    let p = rows.predictors();
    let mut forms = Dense::zeros(rows.len(), p);
    forms.fill_columns(threads, |j, out| rows.read_standardized(&path.scaling, j, out));
    let mut response = vec![0.0; rows.len()];
    rows.read(p, 0, training_mean(path, p), &mut response);
    let mut residuals = path.evaluate_forms(forms, threads);
    residuals.columns_mut().for_each(|fitted| kernels::add_scaled(fitted, -1.0, &response));
    KnotErrors {
        values: residuals.columns().map(|r| kernels::dot(r, r)).collect(),
        controls: residuals
            .columns()
            .zip(residuals.columns().skip(1))
            .map(|(a, b)| kernels::dot(a, b))
            .collect(),
    }
}

/// With b = (β, −1), the residuals' products are bᵀ·products·b′ plus count times their means'.
fn from_moments(moments: &Moments, products: &Dense, path: &Path, threads: Threads) -> KnotErrors {
    let (p, knots) = (moments.names.len(), path.steps() + 1);
    let multipliers: Vec<f64> = (0..p).map(|j| path.scaling.multiplier(j)).collect();
    let gaps: Vec<f64> = moments
        .means
        .iter()
        .enumerate()
        .map(|(j, mean)| mean.minus(training_mean(path, j)))
        .collect();
    let mut errors = KnotErrors { values: Vec::new(), controls: Vec::new() };
    let (mut b, mut images) = (Dense::default(), Dense::default());
    let (mut last_image, mut last_mean) = (Vec::new(), 0.0);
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
        product(images.view_mut(), products.view(), b.view(), threads);
        for (b, image) in b.columns().zip(images.columns()) {
            let mean = kernels::dot(b, &gaps);
            errors.values.push(kernels::dot(b, image) + moments.sample.weight * mean * mean);
            if !last_image.is_empty() {
                errors
                    .controls
                    .push(kernels::dot(b, &last_image) + moments.sample.weight * mean * last_mean);
            }
            image.clone_into(&mut last_image);
            last_mean = mean;
        }
    }
    errors
}
