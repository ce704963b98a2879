//! Products of centred sparse columns with vectors over the used rows.

use faer::MatRef;

use super::centred::Centred;
use crate::numeric::sparse::{self, Panel};
use crate::numeric::{Dense, Threads, kernels};

const TILE_ROWS: usize = 256;

/// Writes the products of some columns with all the vectors, column after column.
pub(super) type Prepared<'a> = Box<dyn Fn(&[usize], &mut [f64]) + Sync + 'a>;

/// For columns that have so many `entries` in all. With few, it does not pay to interleave the vectors.
pub(super) fn prepare<'a>(
    columns: &'a Centred<'_>,
    vectors: MatRef<'_, f64>,
    entries: usize,
    threads: Threads,
) -> Prepared<'a> {
    match vectors.ncols() {
        count if count == 1 || entries < vectors.nrows() => {
            prepare_in::<1>(columns, vectors, threads)
        }
        ..=4 => prepare_in::<4>(columns, vectors, threads),
        _ => prepare_in::<8>(columns, vectors, threads),
    }
}

fn prepare_in<'a, const W: usize>(
    columns: &'a Centred<'_>,
    vectors: MatRef<'_, f64>,
    threads: Threads,
) -> Prepared<'a> {
    let count = vectors.ncols();
    let panels = threads.for_pass(count * vectors.nrows()).map((0..count).step_by(W), |first| {
        // A panel that overhangs repeats the last vector.
        let own: [&[f64]; W] = std::array::from_fn(|lane| {
            vectors
                .col((first + lane).min(count - 1))
                .try_as_col_major()
                .expect("column-major vectors")
                .as_slice()
        });
        let mut panel = Panel::<W>::zeros(columns.roots.len());
        let (rows, mut sums) = (panel.rows_mut(), [0.0; W]);
        for (place, &row) in columns.used.iter().enumerate() {
            rows[row] = own.map(|vector| columns.roots[row] * vector[place]);
            sparse::add_scaled(&mut sums, 1.0, &rows[row]);
        }
        (panel, sums)
    });
    Box::new(move |variables, out| {
        for ((panel, sums), first) in panels.iter().zip((0..).step_by(W)) {
            let (panel, width) = (panel.rows(), W.min(count - first));
            kernels::vectorized(
                #[inline(always)]
                || {
                    for (k, &j) in variables.iter().enumerate() {
                        let mut products = sparse::dots(panel, columns.column(j));
                        sparse::add_scaled(&mut products, -columns.shifts[j], sums);
                        match out[k * count + first..].first_chunk_mut::<W>().filter(|_| width == W)
                        {
                            Some(out) => *out = products,
                            None => out[k * count + first..][..width]
                                .copy_from_slice(&products[..width]),
                        }
                    }
                },
            );
        }
    })
}

pub(super) fn entries_of(columns: &Centred<'_>, variables: &[usize]) -> usize {
    variables.iter().map(|&j| columns.column(j).0.len()).sum()
}

/// With a column for each of `variables`.
pub(super) fn correlate(
    columns: &Centred<'_>,
    variables: &[usize],
    vectors: MatRef<'_, f64>,
    threads: Threads,
) -> Dense {
    let (count, entries) = (vectors.ncols(), entries_of(columns, variables));
    let (prepared, mut out) =
        (prepare(columns, vectors, entries, threads), Dense::zeros(count, variables.len()));
    let threads = threads.for_pass(entries * (2 + count / 2));
    // Columns differ widely in their entries, so the shares are small.
    let share = threads.share(variables.len()).div_ceil(threads.count());
    threads.map(
        out.values_mut().chunks_mut(share * count).zip(variables.chunks(share)),
        |(out, variables)| prepared(variables, out),
    );
    out
}

/// Subtracts from each column of `out` the fit of that column of `coefficients`, each times its column's multiplier.
pub(super) fn subtract_fits(
    columns: &Centred<'_>,
    variables: &[usize],
    multipliers: &[f64],
    coefficients: &Dense,
    out: &mut Dense,
    threads: Threads,
) {
    let threads = threads.for_pass((entries_of(columns, variables) + out.rows()) * out.cols());
    let subtract = if out.cols() == 1 { subtract_in::<1> } else { subtract_in::<8> };
    let (n, width) = (out.rows(), kernels::LANES);
    let tasks = out
        .values_mut()
        .chunks_mut(width * n)
        .zip(coefficients.values().chunks((width * variables.len()).max(1)));
    threads.map(tasks, |(out, coefficients)| {
        subtract(columns, variables, multipliers, coefficients, out)
    });
}

fn subtract_in<const W: usize>(
    columns: &Centred<'_>,
    variables: &[usize],
    multipliers: &[f64],
    coefficients: &[f64],
    out: &mut [f64],
) {
    let (mut panel, mut shifts) = (Panel::<W>::zeros(columns.roots.len()), [0.0; W]);
    let rows = panel.rows_mut();
    kernels::vectorized(
        #[inline(always)]
        || {
            for (k, &j) in variables.iter().enumerate() {
                let scales: [f64; W] = std::array::from_fn(|lane| {
                    coefficients
                        .get(lane * variables.len() + k)
                        .map_or(0.0, |beta| beta * multipliers[j])
                });
                if scales != [0.0; W] {
                    sparse::spread(rows, columns.column(j), scales);
                    sparse::add_scaled(&mut shifts, columns.shifts[j], &scales);
                }
            }
        },
    );
    // A tile of the panel stays in cache while each vector takes its part.
    for (first, used) in (0..).step_by(TILE_ROWS).zip(columns.used.chunks(TILE_ROWS)) {
        for (lane, out) in out.chunks_mut(columns.used.len()).take(W).enumerate() {
            for (out, &row) in out[first..].iter_mut().zip(used) {
                *out -= columns.roots[row] * (rows[row][lane] - shifts[lane]);
            }
        }
    }
}
