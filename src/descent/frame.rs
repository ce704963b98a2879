//! The coordinates in which a block is solved.

use crate::numeric::factor::eigen;
use crate::numeric::{Dense, Threads, kernels};

/// An eigenvalue is known to this share of the largest.
const ROUNDING: f64 = 1e-13;

#[derive(Clone)]
pub(super) struct Frame {
    /// The block's coefficients for a unit of each coordinate, unless they are the coordinates.
    /// Its columns are orthogonal.
    pub basis: Option<Dense>,
    /// A diagonal matrix that is no less than the coordinates' Gram matrix.
    pub metric: Vec<f64>,
    /// The sum of squares of each column of the basis.
    pub stretch: Vec<f64>,
}

impl Frame {
    pub fn plain(metric: Vec<f64>) -> Self {
        Self { basis: None, stretch: vec![1.0; metric.len()], metric }
    }

    /// Bounds the largest eigenvalue of the columns' correlations, by Gershgorin's discs or Frobenius's norm.
    pub fn bounding(gram: &Dense) -> Self {
        let (size, squares) = (gram.rows(), |j: usize| gram.symmetric(j, j));
        let (mut disc, mut total) = (0.0_f64, 0.0);
        for j in 0..size {
            let row: Vec<f64> = (0..size)
                .map(|i| gram.symmetric(i, j).abs() / squares(i).sqrt() / squares(j).sqrt())
                .collect();
            (disc, total) = (disc.max(row.iter().sum()), total + kernels::dot(&row, &row));
        }
        Self::plain((0..size).map(|j| disc.min(total.sqrt()) * squares(j)).collect())
    }

    /// The eigenvectors, in which the proximal step of a penalty that ignores rotation is exact.
    pub fn rotated(gram: &Dense) -> Self {
        let Some((values, vectors)) = eigen(gram, Threads::One) else {
            return Self::bounding(gram);
        };
        let rounding = ROUNDING * values[values.len() - 1];
        Self {
            basis: Some(vectors),
            ..Self::plain(values.iter().map(|value| value.max(0.0) + rounding).collect())
        }
    }

    /// Those that the columns span, scaled so that the fit has the coordinates' norm.
    pub fn orthonormal(gram: &Dense) -> Self {
        let Self { basis: Some(vectors), metric, .. } = Self::rotated(gram) else {
            return Self::bounding(gram);
        };
        let rounding = ROUNDING * metric[metric.len() - 1];
        let spanned = metric.partition_point(|&value| value <= 2.0 * rounding)..metric.len();
        let stretch: Vec<f64> =
            metric[spanned.clone()].iter().map(|value| 1.0 / (value - rounding)).collect();
        let mut basis = vectors.select_columns(spanned);
        basis
            .columns_mut()
            .zip(&stretch)
            .for_each(|(vector, by)| kernels::update(vector, |value| value * by.sqrt()));
        Self { basis: Some(basis), metric: vec![1.0; stretch.len()], stretch }
    }

    pub fn len(&self) -> usize {
        self.metric.len()
    }

    /// Turns a gradient in the block's coefficients into one in the coordinates.
    pub fn gradient(&self, gradient: &[f64]) -> Vec<f64> {
        self.basis.as_ref().map_or_else(
            || gradient.to_vec(),
            |basis| basis.columns().map(|vector| kernels::dot(vector, gradient)).collect(),
        )
    }

    pub fn coordinates(&self, beta: &[f64]) -> Vec<f64> {
        self.gradient(beta)
            .iter()
            .zip(&self.stretch)
            .map(|(value, stretch)| value / stretch)
            .collect()
    }

    pub fn coefficients(&self, coordinates: &[f64], out: &mut Vec<f64>) {
        out.clear();
        let Some(basis) = &self.basis else { return out.extend(coordinates) };
        out.resize(basis.rows(), 0.0);
        basis
            .columns()
            .zip(coordinates)
            .for_each(|(vector, &value)| kernels::add_scaled(out, value, vector));
    }
}
