//! Timing, by the same rule as `benches/peers.py`.

use std::time::Instant;

/// The median time of `work`, and its result. After one run to warm up it runs for a second, at
/// least three times; a first run of over three seconds stands alone.
pub fn median<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let mut timed = || {
        let start = Instant::now();
        let result = std::hint::black_box(work());
        (start.elapsed().as_secs_f64(), result)
    };
    let (first, result) = timed();
    if first > 3.0 {
        return (first, result);
    }
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || start.elapsed().as_secs_f64() < 1.0 {
        times.push(timed().0);
    }
    times.sort_by(f64::total_cmp);
    (times[times.len() / 2], result)
}
