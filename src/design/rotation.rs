//! Wide data in the coordinates of its left singular vectors.
//!
//! Rotating the rows changes no product of columns, so the path is the same. The rotated matrix
//! is determined by those products, so saving it saves no row. Its rows are graded in size, which
//! keeps the n × n form accurate when λ₂ is small.

use std::ops::Range;
use std::sync::Arc;

use super::columns::{Columns, sketch_into};
use crate::control::{Cancel, Context};
use crate::numeric::factor::eigen;
use crate::numeric::{Dense, Threads, add_outer, as_column, as_column_mut, kernels, product};

/// Enough columns for a product to run at full speed.
const CHUNK_COLUMNS: usize = 512;
/// A coordinate is empty when no column has more than this share of its length in it.
const EMPTY_COORDINATE: f64 = 1e-12;

pub(crate) struct Rotation {
    /// One column per variable; zero for those that cannot enter.
    pub columns: Arc<Dense>,
    /// The part of the response that the columns can reach.
    pub response: Vec<f64>,
    pub unreachable_squares: f64,
    pub rank: usize,
    /// The size of each coordinate. Screening divides the columns by it and multiplies the
    /// residual, which leaves their products alone and tightens the bounds on them.
    pub spreads: Vec<f64>,
    /// The columns so divided, at unit length in single precision, and those lengths.
    sketch: Arc<Dense<f32>>,
    pub sketch_lengths: Vec<f64>,
}

impl Rotation {
    /// Leaves out the columns of length 0. The response's length comes last.
    pub(super) fn new(source: &dyn Columns, lengths: &[f64], context: Context<'_>) -> Option<Self> {
        let (n, p) = (source.rows(), lengths.len() - 1);
        let (threads, cancel) = (context.threads.for_product(n * n * p), context.cancel);
        let live: Vec<usize> = (0..p).filter(|&j| lengths[j] > 0.0).collect();
        let products = row_products(source, &live, threads, cancel);
        cancel.check().ok()?;
        let (variances, directions) = eigen(&products, threads)?;
        drop(products);
        let floor = f64::EPSILON * variances.last()?;
        let spreads: Vec<f64> =
            variances.iter().map(|variance| variance.max(floor).sqrt()).collect();
        let inverse_spreads: Vec<f64> = spreads.iter().map(|spread| 1.0 / spread).collect();
        // faer is fastest when its left factor is column-major.
        let mut rotate = Dense::zeros(n, n);
        rotate.view_mut().copy_from(directions.view().transpose());

        let (mut columns, mut sketch) = (Dense::zeros(n, p), Dense::<f32>::zeros(n, p));
        let mut sketch_lengths = vec![0.0; p];
        let share = threads.share(p);
        let tasks = columns
            .values_mut()
            .chunks_mut(share * n)
            .zip(sketch.values_mut().chunks_mut(share * n));
        let tasks = tasks.zip(sketch_lengths.chunks_mut(share)).enumerate();
        let reaches = threads.map(tasks, |(task, ((columns, sketch), sketch_lengths))| {
            let (mut chunk, mut whitened, mut reach) =
                (Dense::default(), vec![0.0; n], vec![0.0; n]);
            let chunks =
                columns.chunks_mut(CHUNK_COLUMNS * n).take_while(|_| !cancel.is_cancelled());
            for (index, rotated) in chunks.enumerate() {
                let (offset, width) = (index * CHUNK_COLUMNS, rotated.len() / n);
                let first = task * share + offset;
                chunk.reuse(n, width);
                chunk.fill_columns(Threads::One, |k, column| match lengths[first + k] {
                    0.0 => column.fill(0.0),
                    _ => source.read(first + k, column),
                });
                let out = faer::MatMut::from_column_major_slice_mut(rotated, n, width);
                product(out, rotate.view(), chunk.view(), Threads::One);
                for (k, column) in rotated.chunks_exact(n).enumerate() {
                    let scale = 1.0 / lengths[first + k].max(f64::MIN_POSITIVE);
                    kernels::combine(&mut reach, column, |top: f64, value| {
                        top.max(value.abs() * scale)
                    });
                    whitened.copy_from_slice(column);
                    kernels::combine(&mut whitened, &inverse_spreads, |value, by| value * by);
                    sketch_lengths[offset + k] = kernels::norm(&whitened);
                    sketch_into(
                        &mut sketch[(offset + k) * n..][..n],
                        &whitened,
                        sketch_lengths[offset + k],
                    );
                }
            }
            reach
        });

        cancel.check().ok()?;
        let mut response = vec![0.0; n];
        product(
            as_column_mut(&mut response),
            rotate.view(),
            as_column(source.response()),
            Threads::One,
        );
        // Rounding left in an empty coordinate would be divided by λ₂.
        let is_empty = |i: &usize| reaches.iter().all(|reach| reach[*i] <= EMPTY_COORDINATE);
        let empty: Vec<usize> = (0..n).filter(is_empty).collect();
        columns.columns_mut().for_each(|column| empty.iter().for_each(|&i| column[i] = 0.0));
        let unreachable_squares =
            empty.iter().map(|&i| std::mem::take(&mut response[i]).powi(2)).sum();
        let (columns, sketch, rank) = (Arc::new(columns), Arc::new(sketch), n - empty.len());
        Some(Self { columns, response, unreachable_squares, rank, spreads, sketch, sketch_lengths })
    }

    /// Zᵀr.
    pub fn correlations(&self, residual: &[f64], threads: Threads) -> Vec<f64> {
        let correlations = |columns| {
            Range::map(columns, |j| kernels::dot(self.columns.column(j), residual))
                .collect::<Vec<_>>()
        };
        threads
            .for_pass(self.columns.values().len())
            .map_ranges(self.columns.cols(), correlations)
            .concat()
    }
}

impl Columns for Rotation {
    fn response(&self) -> &[f64] {
        &self.response
    }

    fn read(&self, j: usize, out: &mut [f64]) {
        out.copy_from_slice(self.columns.column(j));
    }

    fn sketch(&self) -> Option<Arc<Dense<f32>>> {
        Some(self.sketch.clone())
    }

    fn spreads(&self) -> Option<&[f64]> {
        Some(&self.spreads)
    }
}

/// The lower triangle of ZZᵀ.
fn row_products(
    source: &dyn Columns,
    variables: &[usize],
    threads: Threads,
    cancel: &Cancel,
) -> Dense {
    let n = source.rows();
    let share = variables.len().div_ceil(threads.count().min(variables.len() / n).max(1));
    let parts = threads.map(variables.chunks(share.max(1)), |variables| {
        let (mut sum, mut chunk) = (Dense::zeros(n, n), Dense::default());
        for variables in variables.chunks(CHUNK_COLUMNS).take_while(|_| !cancel.is_cancelled()) {
            source.gather(variables, &mut chunk, Threads::One);
            add_outer(sum.view_mut(), 1.0, chunk.view(), Threads::One);
        }
        sum
    });
    let mut total = Dense::zeros(n, n);
    parts.iter().for_each(|part| kernels::add_scaled(total.values_mut(), 1.0, part.values()));
    total
}
