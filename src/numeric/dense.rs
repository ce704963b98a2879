//! A column-major matrix whose columns are slices, and products on faer.

use bytemuck::Pod;
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};

use faer::{Accum, MatMut, MatRef};

use super::{Buffer, Threads, kernels, packed};

/// A smaller triangle stays in cache, and faer is as fast on it.
const LEAST_PACKED: usize = 300;

#[derive(Clone, Default)]
pub(crate) struct Dense<T: Pod = f64> {
    values: Buffer<T>,
    rows: usize,
    cols: usize,
}

impl<T: Pod> Dense<T> {
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self { values: Buffer::zeros(rows * cols), rows, cols }
    }

    pub fn from_column(values: &[T]) -> Self {
        let mut matrix = Self::zeros(values.len(), 1);
        matrix.values.copy_from_slice(values);
        matrix
    }

    /// For values that fill whole columns.
    pub fn from_buffer(rows: usize, values: Buffer<T>) -> Self {
        Self { cols: values.len() / rows, values, rows }
    }

    pub fn into_buffer(self) -> Buffer<T> {
        self.values
    }

    /// Changes the shape, for a caller that overwrites what it reads.
    pub fn reuse(&mut self, rows: usize, cols: usize) {
        self.values.reuse(rows * cols);
        (self.rows, self.cols) = (rows, cols);
    }

    pub fn reserve_columns(&mut self, count: usize) {
        self.values.reserve(self.rows * count);
    }

    /// See [`Buffer::peak_after`].
    pub fn peak_after(&self, columns: usize) -> usize {
        self.values.peak_after(self.rows * columns)
    }

    pub fn push_column(&mut self, column: &[T]) {
        self.values.extend(column);
        self.cols += 1;
    }

    pub fn truncate_columns(&mut self, cols: usize) {
        self.cols = self.cols.min(cols);
        self.values.truncate(self.rows * cols);
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn cols(&self) -> usize {
        self.cols
    }

    #[inline]
    pub fn values(&self) -> &[T] {
        &self.values
    }

    #[inline]
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    #[inline]
    pub fn column(&self, j: usize) -> &[T] {
        &self.values[j * self.rows..][..self.rows]
    }

    #[inline]
    pub fn column_mut(&mut self, j: usize) -> &mut [T] {
        &mut self.values[j * self.rows..][..self.rows]
    }

    pub fn columns(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.rows.max(1))
    }

    pub fn columns_mut(&mut self) -> std::slice::ChunksExactMut<'_, T> {
        self.values.chunks_exact_mut(self.rows.max(1))
    }

    pub fn select_columns(&self, picked: impl ExactSizeIterator<Item = usize>) -> Self {
        let mut selected = Self::zeros(self.rows, picked.len());
        selected.columns_mut().zip(picked).for_each(|(out, j)| out.copy_from_slice(self.column(j)));
        selected
    }

    pub fn select_rows(&self, picked: &[usize]) -> Self {
        let mut selected = Self::zeros(picked.len(), self.cols);
        for (out, column) in selected.columns_mut().zip(self.columns()) {
            out.iter_mut().zip(picked).for_each(|(out, &i)| *out = column[i]);
        }
        selected
    }

    /// An entry of a symmetric matrix that is stored in the lower triangle.
    #[inline]
    pub fn symmetric(&self, i: usize, j: usize) -> T {
        self.values[i.min(j) * self.rows + i.max(j)]
    }

    /// Copies the lower triangle over the upper, in tiles that stay in cache.
    pub fn mirror_lower(&mut self) {
        const TILE: usize = 16;
        let (size, values) = (self.rows, &mut *self.values);
        for first in (0..size).step_by(TILE) {
            for i in first + 1..size {
                for j in first..i.min(first + TILE) {
                    values[i * size + j] = values[j * size + i];
                }
            }
        }
    }

    /// Calls `fill(j, column j)` for every column.
    pub fn fill_columns(&mut self, threads: Threads, fill: impl Fn(usize, &mut [T]) + Sync)
    where
        T: Send,
    {
        let rows = self.rows.max(1);
        let threads = threads.for_pass(self.values.len());
        let group = threads.share(self.cols);
        threads.map(self.values.chunks_mut(rows * group).enumerate(), |(index, columns)| {
            for (offset, column) in columns.chunks_exact_mut(rows).enumerate() {
                fill(index * group + offset, column);
            }
        });
    }

    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(&self.values, self.rows, self.cols)
    }

    /// The leading square of this size.
    pub fn corner_mut(&mut self, size: usize) -> MatMut<'_, T> {
        self.view_mut().submatrix_mut(0, 0, size, size)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.rows, self.cols)
    }
}

impl Dense {
    /// A multiple of the identity.
    pub fn diagonal(size: usize, value: f64) -> Self {
        let mut matrix = Self::zeros(size, size);
        matrix.values.iter_mut().step_by(size + 1).for_each(|out| *out = value);
        matrix
    }

    /// Fills the lower triangle with the rows and columns `picked` of a symmetric matrix.
    pub fn gather_lower(&mut self, source: &Self, picked: &[usize], threads: Threads) {
        // Runs of neighbours are copied whole: run_ends[k] is where the one that holds k ends.
        let mut run_ends = vec![picked.len(); picked.len()];
        for k in (1..picked.len()).rev() {
            run_ends[k - 1] = if picked[k] == picked[k - 1] + 1 { run_ends[k] } else { k };
        }
        self.fill_columns(threads, |mut k, column| {
            let Some(&j) = picked.get(k) else { return };
            while k < picked.len() {
                let (i, end) = (picked[k], run_ends[k]);
                if i >= j {
                    column[k..end].copy_from_slice(&source.column(j)[i..i + end - k]);
                } else {
                    (k..end).for_each(|k| column[k] = source.symmetric(picked[k], j));
                }
                k = end;
            }
        });
    }

    /// Exchanges two rows and columns of the symmetric matrix in the lower triangle, where `a < b`.
    pub fn swap_symmetric(&mut self, a: usize, b: usize) {
        let (rows, values) = (self.rows, &mut *self.values);
        (0..a).for_each(|j| values.swap(j * rows + a, j * rows + b));
        (a + 1..b).for_each(|j| values.swap(a * rows + j, j * rows + b));
        values.swap(a * rows + a, b * rows + b);
        let (early, late) = values.split_at_mut(b * rows);
        early[a * rows..][b + 1..rows].swap_with_slice(&mut late[b + 1..rows]);
    }

    /// Multiplies each row and column of the symmetric matrix in the lower triangle.
    pub fn scale_symmetric(&mut self, by: &[f64]) {
        for (j, column) in self.columns_mut().enumerate() {
            let own = by[j];
            kernels::combine(&mut column[j..], &by[j..], |value, other| value * own * other);
        }
    }

    /// `out += scale · S · vector`, for the symmetric S in the leading lower triangle.
    pub fn add_symmetric_times(&self, scale: f64, vector: &[f64], out: &mut [f64]) {
        let size = vector.len();
        for (j, column) in self.columns().take(size).enumerate() {
            out[j] += scale * kernels::dot(&column[j..size], &vector[j..]);
            if vector[j] != 0.0 {
                kernels::add_scaled(&mut out[j + 1..size], scale * vector[j], &column[j + 1..size]);
            }
        }
    }
}

pub(crate) fn as_column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

pub(crate) fn as_column_mut(values: &mut [f64]) -> MatMut<'_, f64> {
    let len = values.len();
    MatMut::from_column_major_slice_mut(values, len, 1)
}

/// `out = left · right`.
pub(crate) fn product(
    out: MatMut<'_, f64>,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    threads: Threads,
) {
    let par = threads.for_product(out.nrows() * out.ncols() * left.ncols()).par();
    matmul(out, Accum::Replace, left, right, 1.0, par);
}

/// `out += scale · left · right`.
pub(crate) fn add_product(
    out: MatMut<'_, f64>,
    scale: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    threads: Threads,
) {
    let par = threads.for_product(out.nrows() * out.ncols() * left.ncols()).par();
    matmul(out, Accum::Add, left, right, scale, par);
}

/// `out += scale · left · right` on the lower triangle alone. A wide `out` is its last rows.
pub(crate) fn add_symmetric_product(
    out: MatMut<'_, f64>,
    scale: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    threads: Threads,
) {
    let threads = threads.for_product(out.nrows() * out.ncols() * left.ncols() / 2);
    if out.nrows() < out.ncols() || (out.nrows() >= LEAST_PACKED && out.row_stride() == 1) {
        return packed::add_lower(out, scale, left, right, threads);
    }
    let par = threads.par();
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(out, lower, Accum::Add, left, full, right, full, scale, par);
}

/// `out += scale · A · Aᵀ` on the lower triangle alone.
pub(crate) fn add_outer(out: MatMut<'_, f64>, scale: f64, a: MatRef<'_, f64>, threads: Threads) {
    add_symmetric_product(out, scale, a, a.transpose(), threads);
}
