//! The block operations on a matrix that has rows, as moments have not.

use std::sync::Arc;

use faer::{MatMut, MatRef};

use crate::numeric::sketch::{self, SKETCH_GROUP};
use crate::numeric::{Dense, Threads, add_gram, add_product, kernels, product};

/// Columns are copied out in chunks of about this many values, which stay in the second-level cache.
const CHUNK_VALUES: usize = 1 << 15;
/// Reading a column takes as long as its products with so many vectors.
const PRODUCTS_PER_READ: usize = 16;
/// Columns whose products in single precision are held at once.
const SKETCHED_AT_ONCE: usize = 384;

/// Given some variables and room to work in, writes a row of products for each over zeros.
pub(crate) type Sketcher<'a> = Box<dyn Fn(&[usize], &mut Dense<f32>, &mut Dense<f32>) + Sync + 'a>;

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

    /// Whether the operations below touch only entries, so that gathering columns would be far dearer.
    fn is_sparse(&self) -> bool {
        false
    }

    /// The values that a working set holds for each of its columns.
    fn gathered_height(&self) -> usize {
        if self.is_sparse() { 0 } else { self.rows() }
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

    /// For products in single precision of some `vectors` with columns over their `lengths`. It ignores any
    /// projection, so the vectors must be residuals.
    fn sketcher<'a>(
        &'a self,
        vectors: &'a Dense<f32>,
        lengths: &'a [f64],
        _threads: Threads,
    ) -> Sketcher<'a> {
        let (kept, n) = (self.sketch(), self.rows());
        Box::new(move |variables, made, out| {
            let Some(kept) = &kept else {
                made.reuse(n, variables.len());
                let mut column = vec![0.0; n];
                for (&j, out) in variables.iter().zip(made.columns_mut()) {
                    self.read(j, &mut column);
                    sketch_into(out, &column, lengths[j]);
                }
                return sketch::correlate(vectors, &Vec::from_iter(made.columns()), out);
            };
            let values = kept.values();
            sketch::correlate(
                vectors,
                &Vec::from_iter(variables.iter().map(|&j| &values[j * n..][..n])),
                out,
            );
        })
    }

    /// How many columns to give that at once.
    fn sketch_width(&self) -> usize {
        if self.is_sparse() || self.sketch().is_some() {
            SKETCHED_AT_ONCE
        } else {
            2 * self.chunk_width()
        }
    }

    /// RᵀZ, with a column for each of `variables`.
    fn correlate(&self, variables: &[usize], vectors: MatRef<'_, f64>, threads: Threads) -> Dense {
        let (count, threads) = (
            vectors.ncols(),
            threads.for_pass(
                variables.len() * self.rows() * vectors.ncols().div_ceil(PRODUCTS_PER_READ),
            ),
        );
        let (mut out, share) =
            (Dense::zeros(count, variables.len()), threads.share(variables.len()));
        let tasks = out.values_mut().chunks_mut(share * count).zip(variables.chunks(share));
        threads.map(tasks, |(out, variables)| {
            let (mut z, width) = (Dense::default(), self.chunk_width());
            for (out, variables) in out.chunks_mut(width * count).zip(variables.chunks(width)) {
                self.gather(variables, &mut z, Threads::One);
                let out = MatMut::from_column_major_slice_mut(out, count, variables.len());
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

    /// Subtracts from each column of `out` the fit of that column of `coefficients`, which has a row for each of `variables`.
    fn subtract_fits(
        &self,
        variables: &[usize],
        coefficients: &Dense,
        out: &mut Dense,
        threads: Threads,
    ) {
        let fits =
            threads.for_pass(variables.len() * self.rows()).map_ranges(variables.len(), |range| {
                let (mut fit, mut z) =
                    (Dense::zeros(self.rows(), coefficients.cols()), Dense::default());
                for (variables, first) in variables[range.clone()]
                    .chunks(self.chunk_width())
                    .zip(range.step_by(self.chunk_width()))
                {
                    self.gather(variables, &mut z, Threads::One);
                    add_product(
                        fit.view_mut(),
                        1.0,
                        z.view(),
                        coefficients.view().subrows(first, variables.len()),
                        Threads::One,
                    );
                }
                fit
            });
        fits.iter().for_each(|fit| kernels::add_scaled(out.values_mut(), -1.0, fit.values()));
    }

    /// y − Zβ for each column β of `solutions`.
    fn residuals(&self, solutions: &Dense, threads: Threads) -> Dense {
        let is_used = |&j: &usize| solutions.columns().any(|beta| beta[j] != 0.0);
        let (used, mut residuals) = (
            Vec::from_iter((0..solutions.rows()).filter(is_used)),
            Dense::zeros(self.rows(), solutions.cols()),
        );
        residuals.columns_mut().for_each(|r| r.copy_from_slice(self.response()));
        self.subtract_fits(&used, &solutions.select_rows(&used), &mut residuals, threads);
        residuals
    }

    /// The products of `some` columns with `others`, as a column for each of the others.
    fn cross(&self, some: &[usize], others: &[usize], threads: Threads) -> Dense {
        let mut z = Dense::default();
        self.gather(some, &mut z, threads);
        self.correlate(others, z.view(), threads)
    }

    /// Adds the Gram block of `variables` to the lower triangle of `out`.
    fn add_gram(&self, variables: &[usize], out: MatMut<'_, f64>, threads: Threads) {
        let mut z = Dense::default();
        self.gather(variables, &mut z, threads);
        add_gram(out, z.view(), threads);
    }

    /// Whether column `a` is `sign` times column `b`, to within `tolerance` in every row.
    fn are_equal(&self, a: usize, b: usize, sign: f64, tolerance: f64) -> bool {
        are_equal_when_read(self, a, b, sign, tolerance)
    }
}

pub(super) fn are_equal_when_read(
    columns: &(impl Columns + ?Sized),
    a: usize,
    b: usize,
    sign: f64,
    tolerance: f64,
) -> bool {
    let mut pair = Dense::default();
    columns.gather(&[a, b], &mut pair, Threads::One);
    pair.column(0).iter().zip(pair.column(1)).all(|(a, b)| (a - sign * b).abs() <= tolerance)
}

pub(super) fn sketch_into(out: &mut [f32], column: &[f64], length: f64) {
    let scale = if length > 0.0 { 1.0 / length } else { 0.0 };
    kernels::combine(out, column, |_, value| (value * scale) as f32);
}
