//! Finding columns that are equal once standardised.
//!
//! Merging them makes the grouping effect exact, where a small λ₂ would leave it to rounding.

use super::{Scaling, Twin};
use crate::design::Design;

/// Twins differ by no more than this, relative to their length: the rounding of standardising.
const TOLERANCE: f64 = 1e-14;
/// Their keys differ by that, and by the rounding of a product and a division each.
const KEY_TOLERANCE: f64 = 4.0 * TOLERANCE;
/// Columns with equal keys that are not twins are near-twins; comparing them all is quadratic.
const COMPARISONS: usize = 8;

/// The twins among the `live` columns. They must be penalised alike, too.
pub(super) fn find(
    design: &Design<'_>,
    keys: &[f64],
    scaling: &Scaling,
    live: &[usize],
) -> Vec<Twin> {
    // Whether two columns are twins, and if so whether they are opposite.
    let compare = |a: usize, b: usize| {
        let [above, below] = scaling.bounds(b);
        let ways = [(false, 1.0, [above, below]), (true, -1.0, [below, above])];
        let fits = |&(_, sign, bounds): &(bool, f64, [f64; 2])| {
            scaling.bounds(a) == bounds && design.are_equal(a, b, sign, TOLERANCE)
        };
        ways.into_iter().find(fits).map(|(opposite, ..)| opposite)
    };
    // The bits of non-negative floats sort as their values do.
    let mut sorted: Vec<(u64, usize)> =
        live.iter().map(|&j| ((keys[j] / design.lengths[j]).abs().to_bits(), j)).collect();
    sorted.sort_unstable_by_key(|entry| entry.0);
    let mut twins = Vec::new();
    let runs =
        sorted.chunk_by_mut(|a, b| f64::from_bits(b.0) - f64::from_bits(a.0) <= KEY_TOLERANCE);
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
