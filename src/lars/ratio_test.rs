//! The vectorised parts of a step: who meets a bound first, which sets the step length, and who is
//! on one.

use pulp::{Arch, Simd};

/// Each variable's value must stay within `-below · t ..= above · t`. The lists are padded to
/// whole vectors with entries that never meet a bound.
pub(super) struct Bounds {
    pub above: Vec<f64>,
    pub below: Vec<f64>,
    /// Differences up to this are rounding.
    pub noise: Vec<f64>,
}

impl Bounds {
    pub fn none(slots: usize) -> Self {
        let unbounded = vec![f64::INFINITY; slots];
        Self { above: unbounded.clone(), below: unbounded, noise: vec![0.0; slots] }
    }

    /// The room left on the side that `end` lies on.
    pub fn slack(&self, slot: usize, t: f64, now: f64, end: f64) -> f64 {
        if end > 0.0 { self.above[slot] * t - now } else { self.below[slot] * t + now }
    }

    pub fn touches(&self, slot: usize, t: f64, now: f64) -> bool {
        self.slack(slot, t, now, 1.0) <= self.noise[slot]
            || self.slack(slot, t, now, -1.0) <= self.noise[slot]
    }
}

const LANE_NUMBERS: [f64; 8] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];

/// The variable that first meets a bound as t falls and the values go from `now` to `end`.
///
/// Every finite bound is 0 at t = 0, so a variable crosses the one on the side of its `end`,
/// if that is more than noise, and the first to do so has the least slack per unit of `end`.
#[pulp::with_simd(first_to_cross = Arch::new())]
#[inline(always)]
pub(super) fn first_to_cross_with<S: Simd>(
    simd: S,
    bounds: &Bounds,
    t: f64,
    now: &[f64],
    end: &[f64],
) -> Option<usize> {
    let vectors = |values| S::as_simd_f64s(values).0;
    let above = vectors(&bounds.above);
    let count = above.len();
    let (below, noise) = (&vectors(&bounds.below)[..count], &vectors(&bounds.noise)[..count]);
    let (now, end) = (&vectors(now)[..count], &vectors(end)[..count]);
    let (t, zero, infinity) =
        (simd.splat_f64s(t), simd.splat_f64s(0.0), simd.splat_f64s(f64::INFINITY));
    let (mut slots, stride) = (vectors(&LANE_NUMBERS)[0], simd.splat_f64s(S::F64_LANES as f64));
    let (mut least, mut first) = (infinity, infinity);
    for i in 0..count {
        let upward = simd.sub_f64s(simd.mul_f64s(above[i], t), now[i]);
        let downward = simd.add_f64s(simd.mul_f64s(below[i], t), now[i]);
        let rises = simd.greater_than_f64s(end[i], zero);
        let slack = simd.select_f64s(rises, upward, downward);
        let overshoot = simd.select_f64s(rises, end[i], simd.sub_f64s(zero, end[i]));
        let crosses = simd.greater_than_f64s(overshoot, noise[i]);
        let ratio = simd.select_f64s(crosses, simd.div_f64s(slack, overshoot), infinity);
        let sooner = simd.less_than_f64s(ratio, least);
        least = simd.select_f64s(sooner, ratio, least);
        first = simd.select_f64s(sooner, slots, first);
        slots = simd.add_f64s(slots, stride);
    }
    let overall = simd.splat_f64s(simd.reduce_min_f64s(least));
    let slot =
        simd.reduce_min_f64s(simd.select_f64s(simd.equal_f64s(least, overall), first, infinity));
    slot.is_finite().then_some(slot as usize)
}

/// Lists the variables that are on a bound, within their noise.
#[pulp::with_simd(find_touching = Arch::new())]
#[inline(always)]
pub(super) fn find_touching_with<S: Simd>(
    simd: S,
    bounds: &Bounds,
    t: f64,
    now: &[f64],
    touching: &mut Vec<usize>,
) {
    let vectors = |values| S::as_simd_f64s(values).0;
    let above = vectors(&bounds.above);
    let count = above.len();
    let (below, noise) = (&vectors(&bounds.below)[..count], &vectors(&bounds.noise)[..count]);
    let (values, ts) = (&vectors(now)[..count], simd.splat_f64s(t));
    touching.clear();
    for i in 0..count {
        let upward = simd.sub_f64s(simd.mul_f64s(above[i], ts), values[i]);
        let downward = simd.add_f64s(simd.mul_f64s(below[i], ts), values[i]);
        let on_bound = simd.or_m64s(
            simd.less_than_or_equal_f64s(upward, noise[i]),
            simd.less_than_or_equal_f64s(downward, noise[i]),
        );
        // Under AVX-512 pulp counts these lanes from the wrong end, so this only tells if any is set.
        if simd.first_true_m64s(on_bound) < S::F64_LANES {
            let slots = i * S::F64_LANES..(i + 1) * S::F64_LANES;
            touching.extend(slots.filter(|&slot| bounds.touches(slot, t, now[slot])));
        }
    }
}
