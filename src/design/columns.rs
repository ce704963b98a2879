//! The block operations on a matrix that has rows, as moments have not.

use std::ops::Range;
use std::sync::Arc;

use faer::MatRef;

use crate::numeric::sketch::{self, SKETCH_GROUP};
use crate::numeric::{Dense, Threads, add_product, kernels, product};

/// Columns are copied out in chunks of about this many values, which stay in the second-level cache.
const CHUNK_VALUES: usize = 1 << 15;

/// The standardised columns Z, in some coordinates of their rows.
pub(crate) trait Columns: Sync {
    /// The standardised response, in the same coordinates.
    fn response(&self) -> &[f64];

    /// For the operations below. A solver asks for blocks.
    fn read(&self, j: usize, out: &mut [f64]);

    /// Every column at unit length in single precision, for screening, if that is kept.
    fn sketch(&self) -> Option<Arc<Dense<f32>>>;

    /// The size of each coordinate, if they differ. The sketch is then of the columns divided by
    /// these, so that residuals must be multiplied by them.
    fn spreads(&self) -> Option<&[f64]> {
        None
    }

    /// Turns a residual into the one that the sketch needs.
    fn whiten(&self, residual: &mut [f64]) {
        if let Some(spreads) = self.spreads() {
            kernels::combine(residual, spreads, |r, by| r * by);
        }
    }

    fn rows(&self) -> usize {
        self.response().len()
    }

    /// How many columns to take at once. Fewer than 16 would make a poor matrix product.
    fn chunk_width(&self) -> usize {
        (CHUNK_VALUES / self.rows()).clamp(16, 512)
    }

    fn gather(&self, variables: &[usize], out: &mut Dense, threads: Threads) {
        out.reuse(self.rows(), variables.len());
        out.fill_columns(threads, |k, column| self.read(variables[k], column));
    }

    /// Some columns of the sketch, made on the spot from their `lengths`.
    fn make_sketch(&self, variables: Range<usize>, lengths: &[f64], out: &mut Dense<f32>) {
        out.reuse(self.rows(), variables.len());
        let mut column = vec![0.0; self.rows()];
        for (j, out) in variables.zip(out.columns_mut()) {
            self.read(j, &mut column);
            sketch_into(out, &column, lengths[j]);
        }
    }

    /// RᵀZ, with a column for each of `variables`.
    fn correlate(&self, variables: &[usize], vectors: MatRef<'_, f64>, threads: Threads) -> Dense {
        let (count, threads) = (vectors.ncols(), threads.for_pass(variables.len() * self.rows()));
        let (mut out, share) =
            (Dense::zeros(count, variables.len()), threads.share(variables.len()));
        let tasks = out.values_mut().chunks_mut(share * count).zip(variables.chunks(share));
        threads.map(tasks, |(out, variables)| {
            let (mut z, width) = (Dense::default(), self.chunk_width());
            for (out, variables) in out.chunks_mut(width * count).zip(variables.chunks(width)) {
                self.gather(variables, &mut z, Threads::One);
                let out = faer::MatMut::from_column_major_slice_mut(out, count, variables.len());
                product(out, vectors.transpose(), z.view(), Threads::One);
            }
        });
        out
    }

    /// RᵀZ for all the columns, which have these `lengths`, by the sketch if there is one. For each
    /// residual, it also bounds the rounding per unit of a column's length.
    fn estimate(
        &self,
        residuals: &Dense,
        lengths: &[f64],
        threads: Threads,
    ) -> Option<(Dense, Vec<f64>)> {
        let (sketch, count) = (self.sketch()?, residuals.cols());
        let norms: Vec<f64> = residuals.columns().map(kernels::norm).collect();
        let mut units = Dense::zeros(
            self.rows().next_multiple_of(2 * kernels::LANES),
            count.next_multiple_of(SKETCH_GROUP),
        );
        for ((out, residual), &norm) in units.columns_mut().zip(residuals.columns()).zip(&norms) {
            sketch_into(&mut out[..self.rows()], residual, norm);
        }
        let (mut out, threads) =
            (Dense::zeros(count, sketch.cols()), threads.for_pass(sketch.values().len() / 4));
        let share = threads.share(sketch.cols());
        threads.map(
            out.values_mut().chunks_mut(share * count).zip((0..).step_by(share)),
            |(out, first)| {
                let columns: Vec<&[f32]> = sketch.columns().skip(first).take(share).collect();
                let mut products = Dense::zeros(columns.len(), units.cols());
                sketch::correlate(&units, &columns, &mut products);
                for (index, (products, norm)) in products.columns().zip(&norms).enumerate() {
                    for ((out, &product), length) in
                        out[index..].iter_mut().step_by(count).zip(products).zip(&lengths[first..])
                    {
                        *out = f64::from(product) * length * norm;
                    }
                }
            },
        );
        Some((out, norms.iter().map(|norm| norm * sketch::sketch_rounding(self.rows())).collect()))
    }

    /// y − Zβ for each column β of `solutions`.
    fn residuals(&self, solutions: &Dense, threads: Threads) -> Dense {
        let is_used = |&j: &usize| solutions.columns().any(|beta| beta[j] != 0.0);
        let used: Vec<usize> = (0..solutions.rows()).filter(is_used).collect();
        let fits = threads.for_pass(used.len() * self.rows()).map_ranges(used.len(), |range| {
            let (mut fit, mut z) = (Dense::zeros(self.rows(), solutions.cols()), Dense::default());
            for variables in used[range].chunks(self.chunk_width()) {
                self.gather(variables, &mut z, Threads::One);
                let beta = solutions.select_rows(variables);
                add_product(fit.view_mut(), 1.0, z.view(), beta.view(), Threads::One);
            }
            fit
        });
        let mut residuals = Dense::zeros(self.rows(), solutions.cols());
        residuals.columns_mut().for_each(|r| r.copy_from_slice(self.response()));
        fits.iter().for_each(|fit| kernels::add_scaled(residuals.values_mut(), -1.0, fit.values()));
        residuals
    }
}

pub(super) fn sketch_into(out: &mut [f32], column: &[f64], length: f64) {
    let scale = if length > 0.0 { 1.0 / length } else { 0.0 };
    kernels::combine(out, column, |_, value| (value * scale) as f32);
}
