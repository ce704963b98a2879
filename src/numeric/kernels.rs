//! Vector kernels, compiled for each instruction set and chosen at run time.
//!
//! They index where one would zip: `Zip` is not always inlined into code for other instructions.

use pulp::{Arch, Simd};

/// Slices padded to a multiple of this have no scalar tail on any processor.
pub(crate) const LANES: usize = 8;

/// Runs a plain loop with the widest vector instructions that the processor has.
/// The closure must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    Arch::new().dispatch(work)
}

#[pulp::with_simd(dot = Arch::new())]
#[inline(always)]
pub(crate) fn dot_with<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_tail), (b, b_tail)) = (S::as_simd_f64s(a), S::as_simd_f64s(&b[..a.len()]));
    let b = &b[..a.len()];
    let mut sums = [simd.splat_f64s(0.0); 4];
    let fours = a.len() / 4;
    for group in 0..fours {
        let (a, b) = (&a[4 * group..][..4], &b[4 * group..][..4]);
        for i in 0..4 {
            sums[i] = simd.mul_add_e_f64s(a[i], b[i], sums[i]);
        }
    }
    for i in 4 * fours..a.len() {
        sums[0] = simd.mul_add_e_f64s(a[i], b[i], sums[0]);
    }
    if !a_tail.is_empty() {
        sums[1] = simd.mul_add_e_f64s(
            simd.partial_load_f64s(a_tail),
            simd.partial_load_f64s(b_tail),
            sums[1],
        );
    }
    let halves = (simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
    simd.reduce_sum_f64s(simd.add_f64s(halves.0, halves.1))
}

/// The products of `values` with three vectors, each a multiple of [`LANES`] long.
#[pulp::with_simd(dots = Arch::new())]
#[inline(always)]
pub(crate) fn dots_with<S: Simd>(simd: S, values: &[f64], others: [&[f64]; 3]) -> [f64; 3] {
    let values = S::as_simd_f64s(values).0;
    let (mut vectors, mut sums) = ([values; 3], [[simd.splat_f64s(0.0); 3]; 2]);
    for k in 0..3 {
        vectors[k] = &S::as_simd_f64s(others[k]).0[..values.len()];
    }
    for i in 0..values.len() {
        for k in 0..3 {
            (sums[0][k], sums[1][k]) =
                (sums[1][k], simd.mul_add_e_f64s(values[i], vectors[k][i], sums[0][k]));
        }
    }
    let mut totals = [0.0; 3];
    for k in 0..3 {
        totals[k] = simd.reduce_sum_f64s(simd.add_f64s(sums[0][k], sums[1][k]));
    }
    totals
}

/// With zeros up to a multiple of [`LANES`].
pub(crate) fn padded(values: &[f64]) -> Vec<f64> {
    let mut padded = values.to_vec();
    padded.resize(values.len().next_multiple_of(LANES), 0.0);
    padded
}

/// Right even where the squares would overflow or vanish.
pub(crate) fn norm(values: &[f64]) -> f64 {
    let squares = dot(values, values);
    if (1e-280..1e280).contains(&squares) {
        return squares.sqrt();
    }
    let largest = values.iter().fold(f64::MIN_POSITIVE, |top, value| top.max(value.abs()));
    largest * values.iter().map(|value| (value / largest).powi(2)).sum::<f64>().sqrt()
}

/// `Σ weights · values²` for two lists of weights, each a multiple of [`LANES`] long.
#[pulp::with_simd(weighted_squares = Arch::new())]
#[inline(always)]
pub(crate) fn weighted_squares_with<S: Simd>(
    simd: S,
    values: &[f64],
    weights: [&[f64]; 2],
) -> [f64; 2] {
    let first = S::as_simd_f64s(weights[0]).0;
    let (second, values) =
        (&S::as_simd_f64s(weights[1]).0[..first.len()], &S::as_simd_f64s(values).0[..first.len()]);
    let mut sums = [simd.splat_f64s(0.0); 2];
    for i in 0..first.len() {
        sums[0] = simd.mul_add_e_f64s(simd.mul_f64s(values[i], first[i]), values[i], sums[0]);
        sums[1] = simd.mul_add_e_f64s(simd.mul_f64s(values[i], second[i]), values[i], sums[1]);
    }
    [simd.reduce_sum_f64s(sums[0]), simd.reduce_sum_f64s(sums[1])]
}

/// `out += scale · values`.
#[pulp::with_simd(add_scaled = Arch::new())]
#[inline(always)]
pub(crate) fn add_scaled_with<S: Simd>(simd: S, out: &mut [f64], scale: f64, values: &[f64]) {
    assert_eq!(out.len(), values.len());
    let (out, out_tail) = S::as_mut_simd_f64s(out);
    let (values, tail) = S::as_simd_f64s(values);
    let scales = simd.splat_f64s(scale);
    for i in 0..out.len().min(values.len()) {
        out[i] = simd.mul_add_e_f64s(scales, values[i], out[i]);
    }
    if !tail.is_empty() {
        let sum = simd.mul_add_e_f64s(
            scales,
            simd.partial_load_f64s(tail),
            simd.partial_load_f64s(out_tail),
        );
        simd.partial_store_f64s(out_tail, sum);
    }
}

/// `matrix += scale · left · rightᵀ`, and then `out = matrixᵀ · vector`, in one pass over the matrix.
/// Its rows are a multiple of [`LANES`].
#[pulp::with_simd(add_outer_and_dot = Arch::new())]
#[inline(always)]
pub(crate) fn add_outer_and_dot_with<S: Simd>(
    simd: S,
    matrix: &mut [f64],
    term: (f64, &[f64], &[f64]),
    vector: &[f64],
    out: &mut [f64],
) {
    let (rows, fours) = (vector.len(), out.len() / 4);
    for group in 0..fours {
        add_outer_and_dot_tile::<S, 4>(
            simd,
            &mut matrix[4 * group * rows..],
            (term.0, term.1, &term.2[4 * group..]),
            vector,
            &mut out[4 * group..],
        );
    }
    for k in 4 * fours..out.len() {
        add_outer_and_dot_tile::<S, 1>(
            simd,
            &mut matrix[k * rows..],
            (term.0, term.1, &term.2[k..]),
            vector,
            &mut out[k..],
        );
    }
}

#[inline(always)]
fn add_outer_and_dot_tile<S: Simd, const WIDTH: usize>(
    simd: S,
    matrix: &mut [f64],
    (scale, left, right): (f64, &[f64], &[f64]),
    vector: &[f64],
    out: &mut [f64],
) {
    let (vector, matrix) = (S::as_simd_f64s(vector).0, S::as_mut_simd_f64s(matrix).0);
    let (len, zero) = (vector.len(), simd.splat_f64s(0.0));
    let (left, mut rest) = (&S::as_simd_f64s(left).0[..len], matrix);
    let (mut columns, mut scales, mut sums): ([&mut [S::f64s]; WIDTH], _, _) =
        (std::array::from_fn(|_| &mut [][..]), [zero; WIDTH], [zero; WIDTH]);
    for k in 0..WIDTH {
        (columns[k], rest) = rest.split_at_mut(len);
        scales[k] = simd.splat_f64s(scale * right[k]);
    }
    for i in 0..len {
        for k in 0..WIDTH {
            columns[k][i] = simd.mul_add_e_f64s(scales[k], left[i], columns[k][i]);
            sums[k] = simd.mul_add_e_f64s(columns[k][i], vector[i], sums[k]);
        }
    }
    for k in 0..WIDTH {
        out[k] = simd.reduce_sum_f64s(sums[k]);
    }
}

/// Replaces each value by `change(value)`.
#[inline(always)]
pub(crate) fn update(values: &mut [f64], change: impl Fn(f64) -> f64) {
    vectorized(
        #[inline(always)]
        move || values.iter_mut().for_each(|value| *value = change(*value)),
    );
}

/// Sets each output to `combine(output, value)`.
#[inline(always)]
pub(crate) fn combine<T: Copy>(out: &mut [T], values: &[f64], combine: impl Fn(T, f64) -> T) {
    vectorized(
        #[inline(always)]
        move || {
            assert_eq!(out.len(), values.len());
            for i in 0..values.len() {
                out[i] = combine(out[i], values[i]);
            }
        },
    );
}

/// `out -= Σ scales[k] · column k`, where the columns are as long as `out`, a multiple of [`LANES`].
#[pulp::with_simd(subtract_columns = Arch::new())]
#[inline(always)]
pub(crate) fn subtract_columns_with<S: Simd>(
    simd: S,
    out: &mut [f64],
    columns: &[f64],
    scales: &[f64],
) {
    let (out, columns) = (S::as_mut_simd_f64s(out).0, S::as_simd_f64s(columns).0);
    let len = out.len();
    let (fours, rest) = scales.as_chunks::<4>();
    for (index, scales) in fours.iter().enumerate() {
        let group = &columns[4 * len * index..];
        let (a, b) = (simd.splat_f64s(-scales[0]), simd.splat_f64s(-scales[1]));
        let (c, d) = (simd.splat_f64s(-scales[2]), simd.splat_f64s(-scales[3]));
        let (first, second) = (&group[..len], &group[len..][..len]);
        let (third, fourth) = (&group[2 * len..][..len], &group[3 * len..][..len]);
        for i in 0..len {
            let sum = simd.mul_add_e_f64s(a, first[i], out[i]);
            let sum = simd.mul_add_e_f64s(b, second[i], sum);
            let sum = simd.mul_add_e_f64s(c, third[i], sum);
            out[i] = simd.mul_add_e_f64s(d, fourth[i], sum);
        }
    }
    for (index, scale) in rest.iter().enumerate() {
        let (column, scale) =
            (&columns[(4 * fours.len() + index) * len..][..len], simd.splat_f64s(-scale));
        for i in 0..len {
            out[i] = simd.mul_add_e_f64s(scale, column[i], out[i]);
        }
    }
}

/// Asks for a cache line ahead of its use. Any address is harmless.
#[inline(always)]
pub(crate) fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

pub(crate) fn prefetch_all(values: &[f64]) {
    values.iter().step_by(LANES).for_each(|value| prefetch(value));
}

pub(crate) fn all_finite(values: &[f64]) -> bool {
    vectorized(
        #[inline(always)]
        || {
            // The processor's own prefetching stops at each page.
            let (lines, rest) = values.as_chunks::<LANES>();
            let mut largest = [0; LANES];
            for line in lines {
                prefetch(line.as_ptr().wrapping_add(256));
                for lane in 0..LANES {
                    largest[lane] = (line[lane].to_bits() << 1).max(largest[lane]);
                }
            }
            let largest =
                rest.iter().map(|value| value.to_bits() << 1).chain(largest).fold(0, u64::max);
            largest < f64::INFINITY.to_bits() << 1
        },
    )
}

pub(crate) fn first_not_finite(values: &[f64]) -> Option<usize> {
    if all_finite(values) { None } else { values.iter().position(|value| !value.is_finite()) }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::*;

    #[test]
    fn slices_of_unequal_length_are_refused() {
        for (out, values) in [(3, 4), (4, 3)] {
            let values = vec![0.0; values];
            assert!(catch_unwind(|| add_scaled(&mut vec![0.0; out], 1.0, &values)).is_err());
            assert!(catch_unwind(|| combine(&mut vec![0.0; out], &values, |a, b| a + b)).is_err());
        }
    }

    #[test]
    fn kernels_agree_with_plain_loops_at_every_tail_length() {
        for len in 0..70 {
            let a: Vec<f64> = (0..len).map(|i| f64::from(i % 7) - 3.0).collect();
            let b: Vec<f64> = (0..len).map(|i| f64::from(i % 5)).collect();
            assert_eq!(dot(&a, &b), a.iter().zip(&b).map(|(a, b)| a * b).sum::<f64>());
            let weights = &b[..b.len() / LANES * LANES];
            let squares: f64 = a.iter().zip(weights).map(|(a, b)| a * a * b).sum();
            assert_eq!(weighted_squares(&a, [weights, &vec![0.0; weights.len()]]), [squares, 0.0]);
            let mut sum = a.clone();
            add_scaled(&mut sum, 2.0, &b);
            assert!(sum.iter().zip(&a).zip(&b).all(|((sum, a), b)| *sum == a + 2.0 * b));
            assert!(all_finite(&a));
            for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                assert!(!all_finite(&[&a[..], &[bad], &b[..]].concat()));
            }
        }
    }
}
