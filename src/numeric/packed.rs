//! Products with a large lower triangle, which are most of the work of a long path.
//!
//! When the product is shallow or narrow, faer waits on memory for a third of the time. These fetch
//! each tile while summing it, and share out whole bands of rows with no barrier.
#![expect(clippy::needless_range_loop, reason = "a zip is not inlined into vector code")]

use std::cmp::Ordering;
use std::sync::Mutex;

use faer::{MatMut, MatRef};
use pulp::{Arch, Simd};

use super::kernels::{LANES, prefetch};
use super::{Buffer, Threads};

/// The terms that are summed at once. A tile's share of both factors then fits the first cache.
const DEPTH: usize = 192;
/// The rows of a band, whose part of the left factor fits the second. Every tile divides it.
const BAND: usize = 144;
/// The vectors down a tile.
const HEIGHT: usize = 2;
/// The columns across it, with 16 registers and with 32.
const NARROW_TILE: usize = 6;
const WIDE_TILE: usize = 12;

/// `out += scale · left · right` on a column-major matrix that is the last rows of a lower triangle.
pub(super) fn add_lower(
    mut out: MatMut<'_, f64>,
    scale: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    threads: Threads,
) {
    let (mut packed, skipped) = (Buffer::default(), out.ncols() - out.nrows());
    for (start, depth) in pieces(left.ncols(), DEPTH) {
        let (left, right) = (left.subcols(start, depth), right.subrows(start, depth).transpose());
        packed.reuse(right.nrows().next_multiple_of(WIDE_TILE) * depth);
        let parts = packed.chunks_mut(BAND * depth).zip(pieces(right.nrows(), BAND));
        threads
            .for_pass(right.nrows() * depth)
            .map(parts, |(out, (first, rows))| pack_right(out, right.subrows(first, rows), scale));
        for_each_band(out.as_mut(), threads, depth, |first, band, room| {
            let (rows, diagonal) = (band.nrows(), skipped + first);
            add_band(
                band.subcols_mut(0, diagonal + rows),
                diagonal,
                left.subrows(first, rows),
                room,
                &packed,
            );
        });
    }
}

/// `out += scale · S · right`, for the symmetric S in the lower triangle of a column-major matrix.
pub(crate) fn add_symmetric_times(
    out: MatMut<'_, f64>,
    scale: f64,
    lower: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    threads: Threads,
) {
    let (size, count) = right.shape();
    let (threads, stride) =
        (threads.for_product(size * size * count), count.next_multiple_of(WIDE_TILE).max(1));
    let mut packed = Buffer::zeros(stride * size);
    let parts = packed.chunks_mut(stride * BAND).zip(pieces(size, BAND));
    threads.for_pass(size * count).map(parts, |(out, (start, depth))| {
        pack_right(out, right.subrows(start, depth).transpose(), scale)
    });
    for_each_band(out, threads, BAND.min(size), |first, mut band, room| {
        let rows = band.nrows();
        let own = lower.submatrix(first, first, rows, rows);
        let mut square = own.transpose().to_owned();
        square.copy_from_triangular_lower(own);
        for ((start, depth), right) in pieces(size, BAND).zip(packed.chunks(stride * BAND)) {
            let left = match start.cmp(&first) {
                Ordering::Less => lower.submatrix(first, start, rows, depth),
                Ordering::Equal => square.as_ref(),
                Ordering::Greater => lower.submatrix(start, first, depth, rows).transpose(),
            };
            add_band(band.as_mut(), count, left, room, right);
        }
    });
}

/// The start and the length of each piece.
fn pieces(len: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len).step_by(most).map(move |start| (start, most.min(len - start)))
}

/// Calls `work(first row, band, room to pack so deep a factor)`. Each thread takes the next band as it
/// comes free, from the last, which in a triangle is the longest.
fn for_each_band(
    mut rest: MatMut<'_, f64>,
    threads: Threads,
    depth: usize,
    work: impl Fn(usize, MatMut<'_, f64>, &mut [f64]) + Sync,
) {
    let mut bands = Vec::new();
    for (first, rows) in pieces(rest.nrows(), BAND) {
        let band;
        (band, rest) = rest.split_at_row_mut(rows);
        bands.push((first, band));
    }
    let bands = Mutex::new(bands);
    threads.map(0..threads.count(), |_| {
        let mut room = Buffer::zeros(BAND * depth);
        while let Some((first, band)) = bands.lock().ok().and_then(|mut bands| bands.pop()) {
            work(first, band, &mut room);
        }
    });
}

#[pulp::with_simd(pack_right = Arch::new())]
#[inline(always)]
fn pack_right_with<S: Simd>(_simd: S, out: &mut [f64], rows: MatRef<'_, f64>, scale: f64) {
    if S::REGISTER_COUNT >= 32 {
        pack::<WIDE_TILE>(out, rows, scale)
    } else {
        pack::<NARROW_TILE>(out, rows, scale)
    }
}

/// Lays out groups of `SIZE` rows one after another, each column by column.
#[inline(always)]
fn pack<const SIZE: usize>(out: &mut [f64], rows: MatRef<'_, f64>, scale: f64) {
    let ((count, depth), out) = (rows.shape(), out.as_chunks_mut::<SIZE>().0);
    if let Some(rows) = rows.try_as_col_major() {
        for k in 0..depth {
            let (groups, rest) = rows.col(k).as_slice().as_chunks::<SIZE>();
            for group in 0..groups.len() {
                let (out, values) = (&mut out[group * depth + k], groups[group]);
                for i in 0..SIZE {
                    out[i] = scale * values[i];
                }
            }
            for i in 0..rest.len() {
                out[groups.len() * depth + k][i] = scale * rest[i];
            }
        }
        return;
    }
    let mut group: [&[f64]; SIZE] = [&[]; SIZE];
    for first in (0..count).step_by(SIZE) {
        for i in 0..SIZE {
            let row = rows.row((first + i).min(count - 1)).try_as_row_major();
            group[i] = &row.expect("a factor lies by rows or by columns").as_slice()[..depth];
        }
        let out = &mut out[first / SIZE * depth..][..depth];
        for k in 0..depth {
            for i in 0..SIZE {
                out[k][i] = scale * group[i][k];
            }
        }
    }
}

#[pulp::with_simd(add_band = Arch::new())]
#[inline(always)]
fn add_band_with<S: Simd>(
    simd: S,
    band: MatMut<'_, f64>,
    diagonal: usize,
    left: MatRef<'_, f64>,
    room: &mut [f64],
    right: &[f64],
) {
    match S::F64_LANES {
        8 => pack::<16>(room, left, 1.0),
        4 => pack::<8>(room, left, 1.0),
        2 => pack::<4>(room, left, 1.0),
        _ => pack::<2>(room, left, 1.0),
    }
    if S::REGISTER_COUNT >= 32 {
        add_tiles::<S, WIDE_TILE>(simd, band, diagonal, room, right, left.ncols())
    } else {
        add_tiles::<S, NARROW_TILE>(simd, band, diagonal, room, right, left.ncols())
    }
}

/// Leaves out what is above the diagonal, which the band's first row meets in column `first_diagonal`.
#[inline(always)]
fn add_tiles<S: Simd, const WIDTH: usize>(
    simd: S,
    band: MatMut<'_, f64>,
    first_diagonal: usize,
    left: &[f64],
    right: &[f64],
    depth: usize,
) {
    let (rows, height) = (band.nrows(), HEIGHT * S::F64_LANES);
    let (left, right) =
        (S::as_simd_f64s(left).0.as_chunks::<HEIGHT>().0, right.as_chunks::<WIDTH>().0);
    let mut columns: Vec<&mut [f64]> = band
        .col_iter_mut()
        .map(|column| column.try_as_col_major_mut().expect("a column-major matrix").as_slice_mut())
        .collect();
    let mut spilled = vec![simd.splat_f64s(0.0); WIDTH * HEIGHT];
    for (across, columns) in columns.chunks_mut(WIDTH).enumerate() {
        // The row of the band at which the first of these columns meets the diagonal.
        let diagonal = (across * WIDTH) as isize - first_diagonal as isize;
        let right = &right[across * depth..][..depth];
        for down in diagonal.max(0) as usize / height..rows.div_ceil(height) {
            let (top, left) = (down * height, &left[down * depth..][..depth]);
            for column in columns.iter() {
                for line in (0..height + LANES).step_by(LANES) {
                    prefetch(column.as_ptr().wrapping_add(top + line.min(height - 1)));
                }
            }
            let sums = tile(simd, left, right);
            if columns.len() == WIDTH
                && top + height <= rows
                && diagonal + WIDTH as isize <= top as isize + 1
            {
                for j in 0..WIDTH {
                    let out = S::as_mut_simd_f64s(&mut columns[j][top..top + height]).0;
                    for v in 0..HEIGHT {
                        out[v] = simd.add_f64s(out[v], sums[j][v]);
                    }
                }
            } else {
                for j in 0..WIDTH {
                    for v in 0..HEIGHT {
                        spilled[j * HEIGHT + v] = sums[j][v];
                    }
                }
                for (j, column) in columns.iter_mut().enumerate() {
                    let sums: &[f64] = bytemuck::cast_slice(&spilled[j * HEIGHT..]);
                    for i in
                        top.max((diagonal + j as isize).max(0) as usize)..rows.min(top + height)
                    {
                        column[i] += sums[i - top];
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn tile<S: Simd, const WIDTH: usize>(
    simd: S,
    left: &[[S::f64s; HEIGHT]],
    right: &[[f64; WIDTH]],
) -> [[S::f64s; HEIGHT]; WIDTH] {
    let (mut sums, right) = ([[simd.splat_f64s(0.0); HEIGHT]; WIDTH], &right[..left.len()]);
    for k in 0..left.len() {
        let held = left[k];
        for j in 0..WIDTH {
            let value = simd.splat_f64s(right[k][j]);
            for v in 0..HEIGHT {
                sums[j][v] = simd.mul_add_e_f64s(held[v], value, sums[j][v]);
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Dense, kernels};

    #[test]
    fn the_widest_tiles_are_right_on_any_processor() {
        let (size, depth) = (41, 3);
        let mut z = Dense::zeros(size, depth);
        z.values_mut().iter_mut().zip(0..).for_each(|(out, i)| *out = f64::from(i * 7 % 11 - 5));
        let ([mut left, mut right], [mut got, mut want]) = (
            [(); 2].map(|()| Buffer::zeros(BAND * depth)),
            [(); 2].map(|()| Dense::zeros(size, size)),
        );
        pack::<16>(&mut left, z.view(), 1.0);
        pack::<WIDE_TILE>(&mut right, z.view(), 1.0);
        add_tiles::<_, WIDE_TILE>(pulp::Scalar512b, got.view_mut(), 0, &left, &right, depth);
        add_lower(want.view_mut(), 1.0, z.view(), z.view().transpose(), Threads::One);
        assert_eq!(got.values(), want.values());
    }

    #[test]
    fn the_triangle_is_right_around_each_boundary_whichever_way_the_factors_lie() {
        for (size, depth) in [(1, 1), (7, 3), (17, 192), (143, 5), (144, 193), (301, 2)] {
            let mut z = Dense::zeros(depth, size);
            z.values_mut()
                .iter_mut()
                .zip(0..)
                .for_each(|(out, i)| *out = f64::from(i * 7 % 11 - 5));
            let (mut across, mut sum) = (Dense::zeros(size, depth), Dense::zeros(size, size));
            across.view_mut().copy_from(z.view().transpose());
            add_lower(sum.view_mut(), 1.0, z.view().transpose(), z.view(), Threads::One);
            add_lower(sum.view_mut(), 2.0, across.view(), across.view().transpose(), Threads::All);
            let [mut got, mut want] = [(); 2].map(|()| Dense::zeros(size, depth));
            add_symmetric_times(got.view_mut(), 1.0, sum.view(), across.view(), Threads::All);
            want.columns_mut()
                .zip(across.columns())
                .for_each(|(out, right)| sum.add_symmetric_times(1.0, right, out));
            assert_eq!(got.values(), want.values());
            for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
                let dot = kernels::dot(z.column(i), z.column(j));
                assert_eq!(sum.column(j)[i], if i >= j { 3.0 * dot } else { 0.0 });
            }
        }
    }
}
