//! The Gram matrix that moments give.

use super::Moments;
use super::survey::{Survey, WORKING_SQUARES, probe};
use crate::numeric::{Dense, kernels};

/// The lower triangle of the cross-products, about the means if `centred` and about 0 if not.
pub(super) fn from_moments(moments: Moments, centred: bool) -> (Dense, Survey) {
    let Moments { sample, means, products: mut gram, .. } = moments;
    let (size, mut means) =
        (means.len(), means.iter().map(|mean| mean.value()).collect::<Vec<_>>());
    if !centred {
        for (j, column) in gram.columns_mut().enumerate() {
            kernels::add_scaled(&mut column[j..], sample.weight * means[j], &means[j..]);
            if means[j] != 0.0 {
                column[j] = column[j].max(f64::MIN_POSITIVE);
            }
        }
        means.fill(0.0);
    }
    let squares: Vec<f64> = (0..size).map(|j| gram.symmetric(j, j)).collect();
    // The vector behind the keys is a mix of the columns, each at unit length.
    let mut mix = probe(size);
    kernels::combine(&mut mix, &squares, |share, squares| {
        if WORKING_SQUARES.contains(&squares) { share / squares.sqrt() } else { 0.0 }
    });
    let mut keys = vec![0.0; size];
    gram.add_symmetric_times(1.0, &mix, &mut keys);
    let correlations = (0..size).map(|j| gram.symmetric(size - 1, j)).collect();
    (gram, Survey { means, squares, correlations, keys })
}
