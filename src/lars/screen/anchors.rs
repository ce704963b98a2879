//! The second test: a block's course at a few anchor knots, in single precision.

use crate::lars::course::{Course, WIDEST_FALL};
use crate::numeric::sketch::sketch_rounding;
use crate::numeric::{Dense, kernels, lerp};

/// A correlation must stay within `low · t ..= high · t`, per unit of its column's length.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub low: f64,
    pub high: f64,
}

pub(super) const UNBOUNDED: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };

/// A course in single precision, scaled so that nothing overflows.
pub(super) struct Anchors {
    /// The anchors, the last knot, and the aim.
    pub residuals: Dense<f32>,
    /// At each anchor: t, and how far a correlation may stray from its chords to the next ones.
    ts: Vec<f32>,
    margins: Vec<f32>,
    last_t: f32,
    /// Turns an interval's ends into the units of the product.
    bound_scale: f64,
    may_overflow: bool,
    scale: f64,
    pub rounding: f64,
    /// Whether t falls too far for single precision, so that no column is cleared.
    pub is_blind: bool,
    /// Whether the margins are mostly the knots' straying, which more anchors would lessen.
    pub is_coarse: bool,
}

/// Some columns' correlations with the [`Anchors::residuals`], and their bounds at the first t.
#[derive(Default)]
pub(super) struct Sighting {
    pub correlations: Dense<f32>,
    lows: Vec<f32>,
    highs: Vec<f32>,
}

impl Anchors {
    /// With so many `lanes` in all, which is at least four, for finite bounds up to the `widest`.
    pub fn new(course: &Course<'_>, residuals: &Dense, lanes: usize, widest: f64) -> Self {
        let (ts, n, last) = (course.ts, residuals.rows(), course.ts.len() - 1);
        // Spare lanes repeat a knot. A last knot that needs no check still sets the ranks.
        let top = course.verified.max(1) - 1;
        let chords = lanes - if top == last { 2 } else { 3 };
        let mut knots: Vec<usize> =
            (0..lanes).map(|lane| (lane * top).div_ceil(chords).min(top)).collect();
        (knots[lanes - 2], knots[lanes - 1]) = (last, last + 1);

        let norms: Vec<f64> =
            knots.iter().map(|&knot| kernels::norm(residuals.column(knot))).collect();
        let scale = 1.0 / norms.iter().fold(f64::MIN_POSITIVE, |top, norm| norm.max(top));
        let (mut strays, mut gap) = (vec![0.0_f64; chords + 1], vec![0.0; n]);
        for lane in 0..chords {
            let (a, b) = (knots[lane], knots[lane + 1]);
            for knot in a + 1..b {
                let [point, from, to] = [knot, a, b].map(|knot| residuals.column(knot));
                let stray = distance_from_chord(
                    point,
                    from,
                    to,
                    (ts[a] - ts[knot]) / (ts[a] - ts[b]),
                    &mut gap,
                );
                strays[lane] = strays[lane].max(stray);
                strays[lane + 1] = strays[lane + 1].max(stray);
            }
        }
        let mut single = Dense::zeros(n.next_multiple_of(2 * kernels::LANES), lanes);
        for (out, &knot) in single.columns_mut().zip(&knots) {
            kernels::combine(&mut out[..n], residuals.column(knot), |_, value| {
                (value * scale) as f32
            });
        }
        let (is_blind, rounding) =
            (ts.iter().any(|&t| t > 0.0 && t < WIDEST_FALL * ts[0]), sketch_rounding(n));
        let margin = |(stray, norm): (&f64, f64)| {
            if is_blind { f32::INFINITY } else { ((stray + rounding * norm) * scale) as f32 }
        };
        Self {
            residuals: single,
            ts: knots[..=chords].iter().map(|&knot| (ts[knot] / ts[0]) as f32).collect(),
            margins: strays.iter().zip(norms).map(margin).collect(),
            last_t: (ts[last] / ts[0]) as f32,
            bound_scale: ts[0] * scale,
            may_overflow: widest * ts[0] * scale > f32::MAX.into(),
            scale,
            rounding,
            is_blind,
            is_coarse: strays.iter().any(|stray| stray * scale > rounding),
        }
    }

    /// Makes room for the correlations of the columns that have these intervals.
    pub fn prepare(
        &self,
        intervals: impl ExactSizeIterator<Item = Interval> + Clone,
        sighting: &mut Sighting,
    ) {
        let Sighting { correlations, lows, highs } = sighting;
        lows.resize(intervals.len(), 0.0);
        highs.resize(intervals.len(), 0.0);
        for ((low, high), interval) in lows.iter_mut().zip(highs.iter_mut()).zip(intervals.clone())
        {
            (*low, *high) = (
                (interval.low * self.bound_scale) as f32,
                (interval.high * self.bound_scale) as f32,
            );
        }
        // A finite bound must stay so, to be 0 at t = 0.
        if self.may_overflow {
            for ((low, high), interval) in lows.iter_mut().zip(highs.iter_mut()).zip(intervals) {
                let bounds = [(low, interval.low), (high, interval.high)];
                for (single, _) in bounds.into_iter().filter(|own| own.1.is_finite()) {
                    *single = single.clamp(f32::MIN, f32::MAX);
                }
            }
        }
        correlations.reuse(lows.len(), self.residuals.cols());
        correlations.values_mut().fill(0.0);
    }

    /// Whether each column may break a bound within the block. An infinite bound at t = 0 gives
    /// NaN, which compares false.
    #[inline(always)]
    pub fn suspect(&self, sighting: &Sighting, out: &mut [bool]) {
        let (lows, highs) = (&sighting.lows[..out.len()], &sighting.highs[..out.len()]);
        out.fill(false);
        for (lane, (&t, &margin)) in self.ts.iter().zip(&self.margins).enumerate() {
            let c = &sighting.correlations.column(lane)[..out.len()];
            for k in 0..out.len() {
                out[k] |= (c[k] + margin >= highs[k] * t) | (c[k] - margin <= lows[k] * t);
            }
        }
    }

    /// The share of the way to t = 0 after which each column might meet a bound, if its speed
    /// towards that were more by `wander`.
    #[inline(always)]
    pub fn wait(&self, sighting: &Sighting, wander: f64, out: &mut [f32]) {
        let (lows, highs) = (&sighting.lows[..out.len()], &sighting.highs[..out.len()]);
        let (lanes, t, wander) =
            (self.residuals.cols(), self.last_t, ((wander * self.scale) as f32).max(1e-30));
        let now = &sighting.correlations.column(lanes - 2)[..out.len()];
        let aim = &sighting.correlations.column(lanes - 1)[..out.len()];
        let wait = |slack: f32, last_slack: f32| slack / ((slack - last_slack).max(0.0) + wander);
        for k in 0..out.len() {
            out[k] = wait(highs[k] * t - now[k], -aim[k]).min(wait(now[k] - lows[k] * t, aim[k]));
        }
    }
}

/// `gap` is room for a vector.
pub(super) fn distance_from_chord(
    point: &[f64],
    from: &[f64],
    to: &[f64],
    along: f64,
    gap: &mut [f64],
) -> f64 {
    let (point, from, to) = (&point[..gap.len()], &from[..gap.len()], &to[..gap.len()]);
    kernels::vectorized(
        #[inline(always)]
        || (0..gap.len()).for_each(|i| gap[i] = point[i] - lerp(from[i], to[i], along)),
    );
    kernels::norm(gap)
}
