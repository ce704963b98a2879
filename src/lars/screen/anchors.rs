//! The second test: a block's course at a few anchor knots, in single precision.

use crate::lars::course::{Course, WIDEST_FALL};
use crate::numeric::sketch::{SKETCH_DEPTH as DEPTH, SKETCH_LANES as LANES};
use crate::numeric::{Dense, kernels};

/// The lanes of the product hold the anchors, the last knot, and the aim.
const LAST: usize = LANES - 2;
const AIM: usize = LANES - 1;
/// How much a correlation's course is expected to change, relative to its typical speed.
const WANDER: f64 = 0.3;

/// A correlation must stay within `low · t ..= high · t`, per unit of its column's length.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub low: f64,
    pub high: f64,
}

pub(super) const UNBOUNDED: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };

/// A course in single precision, scaled so that nothing overflows.
pub(super) struct Anchors {
    pub residuals: Vec<[f32; LANES]>,
    ts: [f32; LANES],
    margins: [f32; LANES],
    /// Turns an interval's ends into the units of the product.
    bound_scale: f64,
    pub wander: f32,
    pub scale: f64,
    pub rounding: f64,
    /// Whether t falls too far for single precision, so that no column is cleared.
    pub is_blind: bool,
}

impl Anchors {
    pub fn new(course: &Course<'_>, residuals: &Dense) -> Self {
        let (ts, n, last) = (course.ts, residuals.rows(), course.ts.len() - 1);
        // Spare lanes repeat a knot. A last knot that needs no check still sets the ranks.
        let top = course.verified.max(1) - 1;
        let spread = if top == last { LAST } else { LAST - 1 };
        let mut knots: [usize; LANES] =
            std::array::from_fn(|lane| (lane * top).div_ceil(spread).min(top));
        (knots[LAST], knots[AIM]) = (last, last + 1);

        let norms = knots.map(|knot| kernels::norm(residuals.column(knot)));
        let scale = 1.0 / norms.iter().fold(f64::MIN_POSITIVE, |top, norm| norm.max(top));
        let rounding = (n.min(DEPTH) + n / DEPTH + 16) as f64 * f64::from(f32::EPSILON) / 2.0;
        let mut strays = [0.0_f64; LANES];
        for lane in 0..spread {
            let (a, b) = (knots[lane], knots[lane + 1]);
            for knot in a + 1..b {
                let along = (ts[a] - ts[knot]) / (ts[a] - ts[b]);
                let stray = distance_from_chord(
                    residuals.column(knot),
                    residuals.column(a),
                    residuals.column(b),
                    along,
                );
                strays[lane] = strays[lane].max(stray);
                strays[lane + 1] = strays[lane + 1].max(stray);
            }
        }
        let mut transposed = vec![[0.0; LANES]; n];
        for (lane, &knot) in knots.iter().enumerate() {
            transposed
                .iter_mut()
                .zip(residuals.column(knot))
                .for_each(|(row, value)| row[lane] = (value * scale) as f32);
        }
        let is_blind = ts.iter().any(|&t| t > 0.0 && t < WIDEST_FALL * ts[0]);
        let margin = |lane: usize| {
            if is_blind {
                f32::INFINITY
            } else {
                ((strays[lane] + rounding * norms[lane]) * scale) as f32
            }
        };
        let (now, aim) = (residuals.column(last), residuals.column(last + 1));
        let speed = distance_from_chord(now, aim, aim, 0.0) / (n as f64).sqrt();
        Self {
            residuals: transposed,
            ts: std::array::from_fn(|lane| {
                if lane == AIM { 0.0 } else { (ts[knots[lane]] / ts[0]) as f32 }
            }),
            margins: std::array::from_fn(|lane| {
                if lane > spread { f32::NEG_INFINITY } else { margin(lane) }
            }),
            bound_scale: ts[0] * scale,
            wander: ((WANDER * speed * scale) as f32).max(1e-30),
            scale,
            rounding,
            is_blind,
        }
    }

    /// Whether a column may break a bound within the block, and the share of the way to t = 0
    /// after which it might meet one. An infinite bound at t = 0 gives NaN, which compares false.
    #[inline(always)]
    pub fn judge(&self, correlations: &[f32; LANES], interval: Interval) -> (bool, f32) {
        let (low, high) =
            ((interval.low * self.bound_scale) as f32, (interval.high * self.bound_scale) as f32);
        let mut suspect = false;
        #[expect(clippy::needless_range_loop, reason = "a zip is not inlined here")]
        for lane in 0..LANES {
            let (c, t, margin) = (correlations[lane], self.ts[lane], self.margins[lane]);
            suspect |= (c + margin >= high * t) | (c - margin <= low * t);
        }
        let (now, aim, t) = (correlations[LAST], correlations[AIM], self.ts[LAST]);
        let wait =
            |slack: f32, last_slack: f32| slack / ((slack - last_slack).max(0.0) + self.wander);
        let soonest = wait(high * t - now, -aim).min(wait(now - low * t, aim));
        (suspect, soonest)
    }
}

pub(super) fn distance_from_chord(point: &[f64], from: &[f64], to: &[f64], along: f64) -> f64 {
    let mut gap = point.to_vec();
    kernels::add_scaled(&mut gap, along - 1.0, from);
    kernels::add_scaled(&mut gap, -along, to);
    kernels::norm(&gap)
}
