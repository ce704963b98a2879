//! Finding columns that are equal once standardised.
//!
//! Merging them makes the grouping effect exact, where a small λ₂ would leave it to rounding.

use super::scaling::Twin;
use crate::numeric::SplitMix;

/// Twins differ by no more than this, relative to their length.
pub(super) const TWIN_TOLERANCE: f64 = 1e-14;
/// Columns with equal keys that are not twins are near-twins; comparing them all is quadratic.
const COMPARISONS: usize = 8;

/// A fixed unit vector with no pattern. Its product with a column is that column's key.
pub(super) fn probe(len: usize) -> Vec<f64> {
    let mut random = SplitMix(2005);
    let values: Vec<f64> = (0..len).map(|_| random.next() as i64 as f64).collect();
    let scale = 1.0 / crate::numeric::kernels::norm(&values);
    values.into_iter().map(|value| value * scale).collect()
}

/// The twins among `keyed` columns, given as (column, key of the column at unit length).
/// `compare(a, b)` tells whether two columns are twins, and if so whether they are opposite.
pub(super) fn find(
    keyed: impl Iterator<Item = (usize, f64)>,
    key_tolerance: f64,
    mut compare: impl FnMut(usize, usize) -> Option<bool>,
) -> Vec<Twin> {
    // The bits of non-negative floats sort as their values do.
    let mut sorted: Vec<(u64, usize)> = keyed.map(|(j, key)| (key.abs().to_bits(), j)).collect();
    sorted.sort_unstable_by_key(|entry| entry.0);
    let mut twins = Vec::new();
    let runs =
        sorted.chunk_by_mut(|a, b| f64::from_bits(b.0) - f64::from_bits(a.0) <= key_tolerance);
    for run in runs.filter(|run| run.len() > 1) {
        run.sort_unstable_by_key(|entry| entry.1);
        let mut leaders: Vec<usize> = Vec::new();
        for &(_, column) in &*run {
            let mut nearest = leaders.iter().rev().take(COMPARISONS);
            match nearest.find_map(|&leader| Some((leader, compare(leader, column)?))) {
                Some((leader, opposite)) => twins.push(Twin { column, leader, opposite }),
                None => leaders.push(column),
            }
        }
    }
    twins.sort_unstable_by_key(|twin| twin.column);
    twins
}

/// Whether the pairs are all equal (`Some(false)`) or all opposite (`Some(true)`), each within
/// its tolerance.
pub(super) fn orientation(pairs: impl Iterator<Item = (f64, f64, f64)> + Clone) -> Option<bool> {
    [(false, 1.0), (true, -1.0)].into_iter().find_map(|(opposite, sign)| {
        pairs.clone().all(|(a, b, tolerance)| (a - sign * b).abs() <= tolerance).then_some(opposite)
    })
}
