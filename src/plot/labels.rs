//! Keeping labels apart.

/// Positions at least `gap` apart within `low..=high`, as near as can be to the sorted `wanted`.
///
/// Less i gaps, the i-th position only has to be no lower than the one before: an isotonic
/// regression, solved by pooling adjacent violators.
pub(super) fn spread(wanted: &[f64], gap: f64, low: f64, high: f64) -> Vec<f64> {
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for (i, position) in wanted.iter().enumerate() {
        let (mut sum, mut count) = (position - i as f64 * gap, 1);
        while let Some((last_sum, last_count)) =
            pools.pop_if(|last| last.0 / last.1 as f64 > sum / count as f64)
        {
            (sum, count) = (sum + last_sum, count + last_count);
        }
        pools.push((sum, count));
    }
    let highest = high - wanted.len().saturating_sub(1) as f64 * gap;
    let levels =
        pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count));
    levels.enumerate().map(|(i, level)| level.min(highest).max(low) + i as f64 * gap).collect()
}
