//! Products of sparse columns with dense vectors, and with each other.

use faer::MatMut;

use super::{Buffer, Threads, kernels};

/// The rows and values of a column's entries.
pub(crate) type Entries<'a> = (&'a [usize], &'a [f64]);

/// Vectors with `W` of them side by side in each row, so that an entry meets them all in one cache line.
pub(crate) struct Panel<const W: usize>(Buffer);

impl<const W: usize> Panel<W> {
    pub fn zeros(rows: usize) -> Self {
        Self(Buffer::zeros(rows * W))
    }

    #[inline(always)]
    pub fn rows(&self) -> &[[f64; W]] {
        self.0.as_chunks().0
    }

    #[inline(always)]
    pub fn rows_mut(&mut self) -> &mut [[f64; W]] {
        self.0.as_chunks_mut().0
    }
}

/// A column's product with each vector of a panel.
#[inline(always)]
pub(crate) fn dots<const W: usize>(panel: &[[f64; W]], (rows, values): Entries<'_>) -> [f64; W] {
    // Two sums hide the latency of adding.
    let (mut even, mut odd) = ([0.0; W], [0.0; W]);
    let ((row_pairs, last), (value_pairs, last_value)) =
        (rows.as_chunks::<2>(), values.as_chunks::<2>());
    for k in 0..row_pairs.len().min(value_pairs.len()) {
        add_scaled(&mut even, value_pairs[k][0], &panel[row_pairs[k][0]]);
        add_scaled(&mut odd, value_pairs[k][1], &panel[row_pairs[k][1]]);
    }
    if let ([row], [value]) = (last, last_value) {
        add_scaled(&mut even, *value, &panel[*row]);
    }
    add_scaled(&mut even, 1.0, &odd);
    even
}

/// Adds a multiple of a column to each vector of a panel.
#[inline(always)]
pub(crate) fn spread<const W: usize>(
    panel: &mut [[f64; W]],
    (rows, values): Entries<'_>,
    scales: [f64; W],
) {
    for k in 0..rows.len().min(values.len()) {
        add_scaled(&mut panel[rows[k]], values[k], &scales);
    }
}

#[inline(always)]
pub(crate) fn add_scaled<const W: usize>(out: &mut [f64; W], scale: f64, values: &[f64; W]) {
    for lane in 0..W {
        out[lane] += scale * values[lane];
    }
}

/// Some sparse columns row by row, each entry times its row's weight.
pub(crate) struct ByRow {
    starts: Vec<usize>,
    /// The column, rising within each row, and the value.
    entries: Vec<(usize, f64)>,
}

impl ByRow {
    /// Each column comes with a multiplier. Rows whose root of a weight is 0 are left out.
    pub fn new(columns: &[(Entries<'_>, f64)], roots: &[f64]) -> Self {
        let mut starts = vec![0; roots.len() + 2];
        for &row in columns.iter().flat_map(|column| column.0.0).filter(|&&row| roots[row] > 0.0) {
            starts[row + 2] += 1;
        }
        (2..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let mut entries = vec![(0, 0.0); starts[roots.len() + 1]];
        for (index, &((rows, values), multiplier)) in columns.iter().enumerate() {
            for (&row, value) in rows.iter().zip(values).filter(|entry| roots[*entry.0] > 0.0) {
                entries[starts[row + 1]] = (index, value * roots[row] * multiplier * roots[row]);
                starts[row + 1] += 1;
            }
        }
        Self { starts, entries }
    }

    /// Adds their products with each of `others` to a column of `out`, or just to its `lower` triangle.
    pub fn add_products(
        &self,
        others: &[(Entries<'_>, f64)],
        lower: bool,
        out: MatMut<'_, f64>,
        threads: Threads,
    ) {
        let mut columns: Vec<_> = out.col_iter_mut().zip(others).enumerate().collect();
        let entries: usize = others.iter().map(|column| column.0.0.len()).sum();
        let threads = threads.for_pass(entries * (4 + self.entries.len() / self.starts.len()));
        // Early columns are the dear ones, as a rule, so the shares are small.
        let share = threads.share(columns.len()).div_ceil(4);
        threads.map(columns.chunks_mut(share), |columns| {
            for (index, (out, ((rows, values), multiplier))) in columns {
                let (first, out) = (
                    if lower { *index } else { 0 },
                    out.as_mut()
                        .try_as_col_major_mut()
                        .expect("a column-major matrix")
                        .as_slice_mut(),
                );
                for (k, (&row, value)) in rows.iter().zip(*values).enumerate() {
                    if let Some(&ahead) = rows.get(k + ROWS_AHEAD) {
                        kernels::prefetch(
                            self.entries
                                .as_ptr()
                                .wrapping_add(self.starts[ahead + 1])
                                .wrapping_sub(1),
                        );
                    }
                    let (own, value) =
                        (&self.entries[self.starts[row]..self.starts[row + 1]], value * multiplier);
                    own.iter()
                        .rev()
                        .take_while(|entry| entry.0 >= first)
                        .for_each(|&(i, other)| out[i] += value * other);
                }
            }
        });
    }
}

/// A column's rows lie far apart, which defeats the processor's own fetching.
const ROWS_AHEAD: usize = 4;
