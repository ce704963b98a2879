//! The Gram matrix of some columns, which is most of the work on tall data.
//!
//! faer transposes its left factor into panels, and wastes a wide strip along the diagonal. For a
//! few hundred columns, summing along them as they lie is a quarter to a half faster.

use faer::{MatMut, MatRef};
use pulp::{Arch, Simd};

use super::kernels::prefetch;
use super::{Threads, add_outer};

/// With more columns than this, a block no longer stays in cache, and faer wins.
const NARROW: usize = 320;
/// Rows summed at once.
const DEPTH: usize = 512;
const LINE_VALUES: usize = 8;

/// `out += columnsᵀ · columns` on the lower triangle alone. Both are column-major.
pub(crate) fn add_gram(out: MatMut<'_, f64>, columns: MatRef<'_, f64>, threads: Threads) {
    add_gram_fetching(out, columns, &[], threads);
}

/// The same, meanwhile fetching from memory the values that the caller will read `next`.
pub(crate) fn add_gram_fetching(
    out: MatMut<'_, f64>,
    columns: MatRef<'_, f64>,
    next: &[&[f64]],
    threads: Threads,
) {
    let threads = threads.for_product(columns.nrows() * columns.ncols().pow(2) / 2);
    if columns.ncols() > NARROW || threads.count() > 1 {
        return add_outer(out, 1.0, columns.transpose(), threads);
    }
    add_narrow(out, columns, next);
}

#[pulp::with_simd(add_narrow = Arch::new())]
#[inline(always)]
fn add_narrow_with<S: Simd>(
    simd: S,
    out: MatMut<'_, f64>,
    columns: MatRef<'_, f64>,
    next: &[&[f64]],
) {
    if S::REGISTER_COUNT >= 32 {
        add_tiles::<S, 6, 4>(simd, out, columns, next);
    } else {
        add_tiles::<S, 4, 3>(simd, out, columns, next);
    }
}

#[inline(always)]
fn add_tiles<S: Simd, const L: usize, const R: usize>(
    simd: S,
    mut out: MatMut<'_, f64>,
    columns: MatRef<'_, f64>,
    next: &[&[f64]],
) {
    let (rows, size) = (columns.nrows(), columns.ncols());
    let tiles = (size * size / (2 * L * R)).max(1);
    let lines_per_tile =
        next.iter().map(|values| values.len() / LINE_VALUES + 1).sum::<usize>().div_ceil(tiles);
    let (mut upcoming, mut fetching): (_, &[f64]) = (next.iter(), &[]);
    for start in (0..rows).step_by(DEPTH) {
        let columns = slices(columns.subrows(start, DEPTH.min(rows - start)));
        for i in (0..size).step_by(L) {
            // A tile that overhangs repeats the last column, and its extra sums are dropped.
            let left: [&[f64]; L] = std::array::from_fn(|k| columns[(i + k).min(size - 1)]);
            for j in (0..size.min(i + L)).step_by(R) {
                for _ in 0..lines_per_tile {
                    if fetching.is_empty() {
                        fetching = upcoming.next().copied().unwrap_or_default();
                    }
                    prefetch(fetching.as_ptr());
                    fetching = &fetching[LINE_VALUES.min(fetching.len())..];
                }
                let sums = tile(
                    simd,
                    left,
                    std::array::from_fn::<_, R, _>(|k| columns[(j + k).min(size - 1)]),
                );
                for k in 0..R.min(size - j) {
                    for l in (j + k).saturating_sub(i)..L.min(size - i) {
                        out[(i + l, j + k)] += sums[k][l];
                    }
                }
            }
        }
    }
}

fn slices(matrix: MatRef<'_, f64>) -> Vec<&[f64]> {
    matrix
        .col_iter()
        .map(|column| column.try_as_col_major().expect("a column-major factor").as_slice())
        .collect()
}

#[inline(always)]
fn tile<S: Simd, const L: usize, const R: usize>(
    simd: S,
    a: [&[f64]; L],
    b: [&[f64]; R],
) -> [[f64; L]; R] {
    let zero = simd.splat_f64s(0.0);
    let (count, whole) = (a[0].len() / S::F64_LANES, a[0].len() / S::F64_LANES * S::F64_LANES);
    let none: &[S::f64s] = &[];
    let (mut a_vectors, mut b_vectors) = ([none; L], [none; R]);
    for i in 0..L {
        a_vectors[i] = &S::as_simd_f64s(a[i]).0[..count];
    }
    for j in 0..R {
        b_vectors[j] = &S::as_simd_f64s(b[j]).0[..count];
    }
    let (mut sums, mut held) = ([[zero; L]; R], [zero; R]);
    for k in 0..count {
        for j in 0..R {
            held[j] = b_vectors[j][k];
        }
        for i in 0..L {
            let value = a_vectors[i][k];
            for j in 0..R {
                sums[j][i] = simd.mul_add_e_f64s(value, held[j], sums[j][i]);
            }
        }
    }
    if whole < a[0].len() {
        for j in 0..R {
            held[j] = simd.partial_load_f64s(&b[j][whole..]);
        }
        for i in 0..L {
            let value = simd.partial_load_f64s(&a[i][whole..]);
            for j in 0..R {
                sums[j][i] = simd.mul_add_e_f64s(value, held[j], sums[j][i]);
            }
        }
    }
    let mut totals = [[0.0; L]; R];
    for j in 0..R {
        for i in 0..L {
            totals[j][i] = simd.reduce_sum_f64s(sums[j][i]);
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Dense, kernels};

    #[test]
    fn every_entry_is_a_dot_product_around_each_boundary() {
        for (rows, width) in [
            (0, 3),
            (1, 1),
            (7, 5),
            (8, 6),
            (9, 7),
            (511, 13),
            (513, 25),
            (1030, 9),
            (9, 320),
            (9, 321),
        ] {
            let mut z = Dense::zeros(rows, width);
            z.values_mut()
                .iter_mut()
                .zip(0..)
                .for_each(|(value, i)| *value = f64::from(i * 7 % 11 - 5));
            let mut gram = Dense::zeros(width, width);
            add_gram_fetching(gram.view_mut(), z.view(), &[z.values()], Threads::One);
            for (i, j) in (0..width).flat_map(|i| (0..width).map(move |j| (i, j))) {
                let dot = kernels::dot(z.column(i), z.column(j));
                assert_eq!(gram.column(j)[i], if i >= j { dot } else { 0.0 });
            }
        }
    }
}
