//! Products of many single-precision columns with a few vectors.

use pulp::{Arch, Simd};

use super::Dense;
use super::kernels::prefetch;

/// The vectors come in groups of so many.
pub(crate) const SKETCH_GROUP: usize = 4;
/// The columns of a tile. With a group, their sums fill all but four of AVX2's registers.
const TILE: usize = 3;
/// How many columns ahead to fetch. Scattered ones defeat the processor's own prefetching.
const AHEAD: usize = 2 * TILE;

/// Sums are no longer than this, and are then added up, which bounds their rounding.
const DEPTH: usize = 1024;

/// The rounding in a product of so many rows, relative to the lengths of its two vectors.
#[pulp::with_simd(sketch_rounding = Arch::new())]
#[inline(always)]
pub(crate) fn sketch_rounding_with<S: Simd>(_simd: S, rows: usize) -> f64 {
    (rows.min(DEPTH) / S::F32_LANES + rows / DEPTH + 16) as f64 * f64::from(f32::EPSILON) / 2.0
}

/// Adds to each row of `out` the products of one of the `columns` with the `vectors`, which may be
/// padded beyond the columns' length.
#[pulp::with_simd(correlate = Arch::new())]
#[inline(always)]
pub(crate) fn correlate_with<S: Simd>(
    simd: S,
    vectors: &Dense<f32>,
    columns: &[&[f32]],
    out: &mut Dense<f32>,
) {
    let (count, stride, lanes) = (out.rows(), vectors.rows(), vectors.cols());
    let (rows, vectors, out) = (columns[0].len(), vectors.values(), out.values_mut());
    let (mut own, mut group) = ([&vectors[..0]; TILE], [&vectors[..0]; SKETCH_GROUP]);
    let mut ahead = [vectors.as_ptr(); TILE];
    for start in (0..rows).step_by(DEPTH) {
        let depth = DEPTH.min(rows - start);
        for first in (0..count).step_by(TILE) {
            // A tile that overhangs repeats the last column, and its extra sums are dropped.
            for c in 0..TILE {
                own[c] = &columns[(first + c).min(count - 1)][start..][..depth];
                ahead[c] = columns[(first + c + AHEAD).min(columns.len() - 1)][start..].as_ptr();
            }

            for lane in (0..lanes).step_by(SKETCH_GROUP) {
                for v in 0..SKETCH_GROUP {
                    group[v] = &vectors[(lane + v) * stride + start..][..depth];
                }
                let sums = tile(simd, own, group, ahead);
                for c in 0..TILE {
                    if first + c < count {
                        for v in 0..SKETCH_GROUP {
                            out[(lane + v) * count + first + c] += simd.reduce_sum_f32s(sums[c][v]);
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn tile<S: Simd>(
    simd: S,
    columns: [&[f32]; TILE],
    vectors: [&[f32]; SKETCH_GROUP],
    ahead: [*const f32; TILE],
) -> [[S::f32s; SKETCH_GROUP]; TILE] {
    let (zero, count) = (simd.splat_f32s(0.0), columns[0].len() / S::F32_LANES);
    let none: &[S::f32s] = &[];
    let (mut whole_columns, mut whole_vectors) = ([none; TILE], [none; SKETCH_GROUP]);
    for c in 0..TILE {
        whole_columns[c] = &S::as_simd_f32s(columns[c]).0[..count];
    }
    for v in 0..SKETCH_GROUP {
        whole_vectors[v] = &S::as_simd_f32s(vectors[v]).0[..count];
    }
    let (mut sums, mut held) = ([[zero; SKETCH_GROUP]; TILE], [zero; TILE]);
    for i in 0..count {
        for c in 0..TILE {
            held[c] = whole_columns[c][i];
            prefetch(ahead[c].wrapping_add(i * S::F32_LANES));
        }
        for v in 0..SKETCH_GROUP {
            for c in 0..TILE {
                sums[c][v] = simd.mul_add_e_f32s(held[c], whole_vectors[v][i], sums[c][v]);
            }
        }
    }
    let done = count * S::F32_LANES;
    if done < columns[0].len() {
        for c in 0..TILE {
            held[c] = simd.partial_load_f32s(&columns[c][done..]);
        }
        for v in 0..SKETCH_GROUP {
            let tail = simd.partial_load_f32s(&vectors[v][done..]);
            for c in 0..TILE {
                sums[c][v] = simd.mul_add_e_f32s(held[c], tail, sums[c][v]);
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_right_around_the_tile_with_any_instructions() {
        for (rows, count, lanes) in [(1, 1, 4), (5, 7, 8), (8, 3, 4), (16, 9, 16), (1030, 17, 12)] {
            let mut vectors = Dense::<f32>::zeros(rows, lanes);
            vectors.values_mut().iter_mut().zip(0..).for_each(|(out, i)| *out = (3 * i % 7) as f32);
            let columns: Vec<f32> = (0..rows * count).map(|i| (i % 11) as f32 - 5.0).collect();
            let products = |vector| {
                columns.chunks(rows).map(move |z| z.iter().zip(vector).map(|(z, r)| z * r).sum())
            };
            let expected: Vec<f32> = vectors.columns().flat_map(products).collect();
            let columns: Vec<&[f32]> = columns.chunks(rows).collect();
            let [mut fast, mut plain] = [(); 2].map(|()| Dense::zeros(count, lanes));
            correlate(&vectors, &columns, &mut fast);
            correlate_with(pulp::Scalar, &vectors, &columns, &mut plain);
            assert_eq!([fast.values(), plain.values()], [&expected[..]; 2]);
        }
    }
}
