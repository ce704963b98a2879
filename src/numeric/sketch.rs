//! Products of many single-precision columns with a few vectors, at one instruction per value.

use pulp::{Arch, Simd};

use super::kernels::prefetch;

/// The number of vectors.
pub(crate) const SKETCH_LANES: usize = 16;
/// Sums are no longer than this, and are then added up, which bounds their rounding.
pub(crate) const SKETCH_DEPTH: usize = 1024;

type Lanes = [f32; SKETCH_LANES];

/// For each column, its product with each vector. `vectors` holds them side by side, row by row.
#[pulp::with_simd(correlate = Arch::new())]
#[inline(always)]
pub(crate) fn correlate_with<S: Simd>(
    simd: S,
    vectors: &[Lanes],
    columns: &[f32],
    out: &mut [Lanes],
) {
    match S::F32_LANES {
        16 => correlate_tiles::<S, 1, 8>(simd, vectors, columns, out),
        8 => correlate_tiles::<S, 2, 4>(simd, vectors, columns, out),
        4 => correlate_tiles::<S, 4, 4>(simd, vectors, columns, out),
        _ => correlate_tiles::<S, SKETCH_LANES, 1>(simd, vectors, columns, out),
    }
}

/// `V` registers make the lanes, and a tile has `C` columns.
#[inline(always)]
fn correlate_tiles<S: Simd, const V: usize, const C: usize>(
    simd: S,
    vectors: &[Lanes],
    columns: &[f32],
    out: &mut [Lanes],
) {
    let (rows, count) = (vectors.len(), out.len());
    let vectors = S::as_simd_f32s(vectors.as_flattened()).0.as_chunks::<V>().0;
    out.fill([0.0; SKETCH_LANES]);
    for first in (0..count).step_by(C) {
        // Short columns side by side defeat the processor's own prefetching.
        let next = &columns[((first + C) * rows).min(columns.len())..];
        for start in (0..rows).step_by(SKETCH_DEPTH) {
            let depth = SKETCH_DEPTH.min(rows - start);
            let (vectors, mut tile) = (&vectors[start..][..depth], [&columns[..0]; C]);
            for (c, column) in tile.iter_mut().enumerate() {
                *column = &columns[(first + c).min(count - 1) * rows + start..][..depth];
            }
            let mut sums = [[simd.splat_f32s(0.0); V]; C];
            for i in 0..depth {
                prefetch(next.as_ptr().wrapping_add((start + i) * C));
                for c in 0..C {
                    let value = simd.splat_f32s(tile[c][i]);
                    for v in 0..V {
                        sums[c][v] = simd.mul_add_e_f32s(value, vectors[i][v], sums[c][v]);
                    }
                }
            }
            for c in 0..C.min(count - first) {
                let out = S::as_mut_simd_f32s(&mut out[first + c]).0;
                for v in 0..V {
                    out[v] = simd.add_f32s(out[v], sums[c][v]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_right_around_the_tile_and_depth_with_any_instructions() {
        for (rows, count) in [(1, 1), (5, 7), (3, 8), (1024, 9), (1030, 17)] {
            let vectors: Vec<Lanes> = (0..rows)
                .map(|i| std::array::from_fn(|lane| ((i + 3 * lane) % 7) as f32))
                .collect();
            let columns: Vec<f32> = (0..rows * count).map(|i| (i % 11) as f32 - 5.0).collect();
            let product = |column: &[f32], lane: usize| {
                column.iter().zip(&vectors).map(|(z, row)| z * row[lane]).sum()
            };
            let expected: Vec<Lanes> = columns
                .chunks(rows)
                .map(|column| std::array::from_fn(|lane| product(column, lane)))
                .collect();
            let mut out = vec![[1.0; SKETCH_LANES]; count];
            correlate(&vectors, &columns, &mut out);
            assert_eq!(out, expected);
            correlate_with(pulp::Scalar, &vectors, &columns, &mut out);
            assert_eq!(out, expected);
        }
    }
}
