//! The left singular vectors of some columns, and rotating to them.

use faer::MatMut;

use crate::control::Context;
use crate::numeric::factor::eigen;
use crate::numeric::{Dense, Threads, add_outer, as_column, as_column_mut, kernels, product};

/// Enough columns for a product to run at full speed.
const CHUNK_COLUMNS: usize = 384;
/// A coordinate is empty when no column has more than this share of its length in it.
const EMPTY_COORDINATE: f64 = 1e-12;

/// Writes a column.
pub(crate) type Read<'a> = &'a (dyn Fn(usize, &mut [f64]) + Sync);

pub(crate) struct Basis {
    /// A vector per row, since faer is fastest when its left factor is column-major.
    vectors: Dense,
    /// The singular values, rising, and no smaller than their rounding.
    pub spreads: Vec<f64>,
    /// The coordinates that no column has a part in, once the columns have been rotated.
    empty: Vec<usize>,
}

impl Basis {
    /// Of `p` columns of `n` rows, unless the job is cancelled meanwhile.
    pub fn new(n: usize, p: usize, read: Read<'_>, context: Context<'_>) -> Option<Self> {
        let products = row_products(n, p, read, context);
        context.cancel.check().ok()?;
        let (variances, directions) = eigen(&products, context.threads.for_product(n * n * p))?;
        let (floor, mut vectors) = (f64::EPSILON * variances.last()?, products);
        vectors.view_mut().copy_from(directions.view().transpose());
        let spreads = variances.iter().map(|variance| variance.max(floor).sqrt()).collect();
        Some(Self { vectors, spreads, empty: Vec::new() })
    }

    /// That of a matrix, and the matrix in it.
    pub fn of(columns: &Dense, context: Context<'_>) -> Option<(Self, Dense)> {
        let read = |j: usize, out: &mut [f64]| out.copy_from_slice(columns.column(j));
        let mut basis = Self::new(columns.rows(), columns.cols(), &read, context)?;
        let chunks = (CHUNK_COLUMNS, std::iter::repeat(()));
        let rotated = basis.rotate_columns(columns.cols(), &read, context, chunks, |(), _| ())?;
        Some((basis, rotated))
    }

    /// The same columns in this basis. Each chunk of so many is shown to `visit` while it is in cache,
    /// with its own one of some items.
    pub fn rotate_columns<T: Send>(
        &mut self,
        p: usize,
        read: Read<'_>,
        context: Context<'_>,
        (width, items): (usize, impl Iterator<Item = T>),
        visit: impl Fn(T, &[f64]) + Sync,
    ) -> Option<Dense> {
        let (n, mut columns) = (self.spreads.len(), Dense::zeros(self.spreads.len(), p));
        let chunks = columns.values_mut().chunks_mut(width * n).zip(items).enumerate();
        let reaches =
            context.threads.for_product(n * n * p).map(chunks, |(index, (rotated, item))| {
                context.cancel.check().ok()?;
                let (count, mut reach) = (rotated.len() / n, vec![0.0; n]);
                let mut chunk = Dense::zeros(n, count);
                chunk.fill_columns(Threads::One, |k, out| read(index * width + k, out));
                product(
                    MatMut::from_column_major_slice_mut(rotated, n, count),
                    self.vectors.view(),
                    chunk.view(),
                    Threads::One,
                );
                for column in rotated.chunks_exact(n) {
                    let scale = 1.0 / kernels::norm(column).max(f64::MIN_POSITIVE);
                    kernels::combine(&mut reach, column, |top: f64, value| {
                        top.max(value.abs() * scale)
                    });
                }
                visit(item, rotated);
                Some(reach)
            });
        let reaches: Vec<Vec<f64>> = reaches.into_iter().collect::<Option<_>>()?;
        // Rounding left in an empty coordinate would be divided by λ₂.
        self.empty =
            (0..n).filter(|&i| reaches.iter().all(|reach| reach[i] <= EMPTY_COORDINATE)).collect();
        self.clear_empty(&mut columns);
        Some(columns)
    }

    pub fn rank(&self) -> usize {
        self.spreads.len() - self.empty.len()
    }

    /// Other vectors in this basis, without what the columns cannot reach.
    pub fn rotate(&self, parts: &[Dense], threads: Threads) -> Dense {
        let (mut rotated, mut first) =
            (Dense::zeros(self.spreads.len(), parts.iter().map(Dense::cols).sum()), 0);
        for part in parts {
            product(
                rotated.view_mut().subcols_mut(first, part.cols()),
                self.vectors.view(),
                part.view(),
                threads,
            );
            first += part.cols();
        }
        self.clear_empty(&mut rotated);
        rotated
    }

    /// The same for one, and the sum of squares of the rest.
    pub fn split(&self, vector: &[f64]) -> (Vec<f64>, f64) {
        let mut rotated = vec![0.0; vector.len()];
        product(as_column_mut(&mut rotated), self.vectors.view(), as_column(vector), Threads::One);
        let rest = self.empty.iter().map(|&i| std::mem::take(&mut rotated[i]).powi(2)).sum();
        (rotated, rest)
    }

    fn clear_empty(&self, columns: &mut Dense) {
        columns.columns_mut().for_each(|column| self.empty.iter().for_each(|&i| column[i] = 0.0));
    }
}

/// The lower triangle of ZZᵀ.
pub(crate) fn row_products(n: usize, p: usize, read: Read<'_>, context: Context<'_>) -> Dense {
    let threads = context.threads.for_product(n * n * p);
    let share = p.div_ceil(threads.count().min(p / n).max(1)).max(1);
    let parts = threads.map((0..p).step_by(share), |start| {
        let (mut sum, mut chunk, end) =
            (Dense::zeros(n, n), Dense::default(), p.min(start + share));
        for first in
            (start..end).step_by(CHUNK_COLUMNS).take_while(|_| !context.cancel.is_cancelled())
        {
            chunk.reuse(n, CHUNK_COLUMNS.min(end - first));
            chunk.fill_columns(Threads::One, |k, out| read(first + k, out));
            add_outer(sum.view_mut(), 1.0, chunk.view(), threads.only_if(share == p));
        }
        sum
    });
    let total = parts.into_iter().reduce(|mut total, part| {
        kernels::add_scaled(total.values_mut(), 1.0, part.values());
        total
    });
    total.unwrap_or_else(|| Dense::zeros(n, n))
}
