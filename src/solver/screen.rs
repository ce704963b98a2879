//! Verifying a block's knots against every column outside the working set.
//!
//! Three rigorous tests, each on the columns that the one before could not clear:
//!
//! 1. While the residual stays close to the line that it was on at the last pass over all
//!    columns, only a shortlist of them can have reached a bound.
//! 2. A single-precision product gives the correlations at a few anchor knots. Between anchors a
//!    correlation strays from its chord by no more than the residual does, so a column with more
//!    slack than that, plus the rounding, is safe.
//! 3. The rest are checked at every knot in double precision.

use faer::MatRef;

use super::Job;
use crate::data::{Columns, Rotation, sketch_into};
use crate::numeric::{Dense, Threads, kernels, lerp, product};

/// Single-precision lanes in the product: the anchors, the last knot among them, and the aim.
const LANES: usize = 16;
const LAST: usize = LANES - 2;
const AIM: usize = LANES - 1;
/// Sums in single precision are no longer than this, which bounds their rounding.
const DEPTH: usize = 1024;
const CHUNK_VALUES: usize = 1 << 16;
/// How much a correlation's course is expected to change, relative to its typical speed.
const WANDER: f64 = 0.3;

pub(super) enum Data<'a> {
    Columns(&'a Columns<'a>),
    Rotated(&'a Rotation),
}

/// The knots of a block.
pub(super) struct Course<'a> {
    pub ts: &'a [f64],
    /// The residual at each t, and last where it is aimed at t = 0.
    pub residuals: &'a Dense,
    /// How many knots to verify, the first being known to hold.
    pub verified: usize,
    /// The rounding in a correlation, per unit of its column's length.
    pub noise: f64,
}

pub(super) struct Verdict {
    pub first_wrong_knot: Option<usize>,
    /// The columns that break a bound, the earliest first.
    pub violators: Vec<usize>,
    /// The columns that are expected to meet a bound soonest after the last knot, in that order.
    pub nearest: Vec<usize>,
}

/// A correlation must stay within `low · t ..= high · t`, per unit of its column's length.
#[derive(Clone, Copy)]
struct Interval {
    low: f64,
    high: f64,
}

const UNBOUNDED: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };

/// No column off this list meets a bound while t ≥ `horizon` and the residual stays within
/// `margin` of the line from `from`, at `t`, to `to`, at 0.
struct Shortlist {
    columns: Vec<usize>,
    sketch: Dense<f32>,
    from: Vec<f64>,
    to: Vec<f64>,
    t: f64,
    horizon: f64,
    margin: f64,
}

/// A course in single precision, scaled so that nothing overflows.
struct Anchors {
    /// One row per lane.
    residuals: Dense<f32>,
    ts: [f32; LANES],
    margins: [f32; LANES],
    /// Turns an interval's ends into the units of the product.
    bound_scale: f64,
    wander: f32,
    scale: f64,
    rounding: f64,
}

pub(super) struct Screen<'a> {
    job: &'a Job<'a>,
    data: Data<'a>,
    lengths: &'a [f64],
    intervals: Vec<Interval>,
    is_member: Vec<bool>,
    members: Vec<usize>,
    shortlist: Option<Shortlist>,
}

impl<'a> Screen<'a> {
    pub fn new(job: &'a Job<'a>, data: Data<'a>, signs: &[i8]) -> Self {
        let lengths = match data {
            Data::Columns(_) => &job.problem.lengths,
            Data::Rotated(rotation) => &rotation.sketch_lengths,
        };
        let (intervals, is_member) = (vec![UNBOUNDED; signs.len()], vec![false; signs.len()]);
        let mut screen =
            Self { job, data, lengths, intervals, is_member, members: Vec::new(), shortlist: None };
        job.problem.live.iter().for_each(|&j| screen.set_sign(j, signs[j]));
        screen
    }

    fn set_sign(&mut self, j: usize, sign: i8) {
        let (above, below) = (
            self.job.problem.above[j] / self.lengths[j],
            self.job.problem.below[j] / self.lengths[j],
        );
        self.intervals[j] = match (sign, &self.data) {
            (0, _) => Interval { low: -below, high: above },
            // Such a variable is always in the working set.
            (_, Data::Columns(_)) => UNBOUNDED,
            (1, Data::Rotated(_)) => Interval { low: above, ..UNBOUNDED },
            (_, Data::Rotated(_)) => Interval { high: -below, ..UNBOUNDED },
        };
    }

    /// Names the working set, with its signs at the last knot. Those who have dropped out of it
    /// take theirs from `signs`.
    pub fn set_members(&mut self, members: impl Iterator<Item = (usize, i8)>, signs: &[i8]) {
        for j in std::mem::take(&mut self.members) {
            self.is_member[j] = false;
            self.set_sign(j, signs[j]);
        }
        for (j, sign) in members {
            self.is_member[j] = true;
            self.set_sign(j, sign);
            self.members.push(j);
        }
    }

    /// Verifies a course, and finds the `wanted` columns that are nearest to an event.
    pub fn inspect(&mut self, course: &Course<'_>, wanted: usize) -> Verdict {
        let whitened = self.whitened(course.residuals);
        let residuals = whitened.as_ref().unwrap_or(course.residuals);
        let anchors = Anchors::new(course, residuals);
        self.shortlist.take_if(|list| !list.covers(course.ts, residuals));
        let (suspects, mut ranked) = self.scan(&anchors);

        let mut wrong =
            if course.verified > 1 { self.check(&suspects, course) } else { Vec::new() };
        wrong.sort_unstable();
        let size = (self.intervals.len() / 12).max(6 * wanted);
        if self.shortlist.is_none()
            && wrong.is_empty()
            && whitened.is_some()
            && 3 * size < ranked.len()
        {
            self.shortlist = self.make_shortlist(&mut ranked, size, &anchors, course.ts, residuals);
        }
        keep_least(&mut ranked, wanted);
        ranked.sort_unstable();
        Verdict {
            first_wrong_knot: wrong.first().map(|&(knot, _)| knot),
            violators: wrong.into_iter().map(|(_, j)| j).collect(),
            nearest: ranked.into_iter().map(Rank::column).collect(),
        }
    }

    fn whitened(&self, residuals: &Dense) -> Option<Dense> {
        let Data::Rotated(rotation) = self.data else { return None };
        let mut whitened = residuals.clone();
        whitened.columns_mut().for_each(|r| kernels::combine(r, &rotation.spreads, |r, by| r * by));
        Some(whitened)
    }

    fn read(&self, j: usize, out: &mut [f64]) {
        match self.data {
            Data::Columns(columns) => columns.read(j, out),
            Data::Rotated(rotation) => out.copy_from_slice(rotation.columns.column(j)),
        }
    }

    fn sketch(&self) -> Option<&Dense<f32>> {
        match (&self.shortlist, &self.data) {
            (Some(list), _) => Some(&list.sketch),
            (None, Data::Columns(columns)) => columns.sketch.as_ref(),
            (None, Data::Rotated(rotation)) => Some(&rotation.sketch),
        }
    }

    /// The second test. Returns the columns that it cannot clear, and a rank for every column
    /// that can meet a bound.
    fn scan(&self, anchors: &Anchors) -> (Vec<usize>, Vec<Rank>) {
        let n = anchors.residuals.cols();
        let listed = self.shortlist.as_ref().map(|list| &list.columns);
        let count = listed.map_or(self.intervals.len(), Vec::len);
        let width = (CHUNK_VALUES / n).clamp(16, 512);
        let parts = self.job.threads.for_pass(n * count / 4).map_ranges(count, |range| {
            let (mut suspects, mut ranked) = (Vec::new(), Vec::with_capacity(range.len()));
            let (mut made, mut column) = (Dense::default(), Vec::new());
            let (mut sums, mut part) = (Dense::default(), Dense::default());
            for first in range.clone().step_by(width) {
                let width = width.min(range.end - first);
                let sketch = match self.sketch() {
                    Some(sketch) => sketch.view().subcols(first, width),
                    None => {
                        made.reuse(n, width);
                        column.resize(n, 0.0);
                        for (j, out) in (first..).zip(made.columns_mut()) {
                            self.read(j, &mut column);
                            sketch_into(out, &column, self.lengths[j]);
                        }
                        made.view()
                    }
                };
                anchors.correlate(sketch, &mut sums, &mut part);
                kernels::vectorized(
                    #[inline(always)]
                    || {
                        for (k, correlations) in (first..).zip(sums.values().as_chunks::<LANES>().0)
                        {
                            let j = listed.map_or(k, |columns| columns[k]);
                            let (suspect, wait) = anchors.judge(correlations, self.intervals[j]);
                            if suspect && !self.is_member[j] {
                                suspects.push(j);
                            }
                            if wait < f32::INFINITY {
                                ranked.push(Rank::new(wait, j));
                            }
                        }
                    },
                );
            }
            (suspects, ranked)
        });
        let (suspects, ranked): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        (suspects.concat(), ranked.concat())
    }

    /// The third test. Returns (first wrong knot, column) for each column that fails.
    fn check(&self, suspects: &[usize], course: &Course<'_>) -> Vec<(usize, usize)> {
        let (n, knots) = (course.residuals.rows(), course.verified - 1);
        let residuals = course.residuals.view().subcols(1, knots);
        let threads = self.job.threads.for_product(suspects.len() * n * knots);
        let parts = threads.map(suspects.chunks(threads.share(suspects.len())), |suspects| {
            let (mut z, mut correlations, mut wrong) =
                (Dense::default(), Dense::default(), Vec::new());
            for suspects in suspects.chunks((CHUNK_VALUES / n).clamp(16, 256)) {
                z.reuse(n, suspects.len());
                z.columns_mut().zip(suspects).for_each(|(out, &j)| self.read(j, out));
                correlations.reuse(knots, suspects.len());
                product(correlations.view_mut(), residuals.transpose(), z.view(), Threads::One);
                for (correlations, &j) in correlations.columns().zip(suspects) {
                    let Interval { low, high } = self.intervals[j];
                    // An active variable that only touches zero leaves, so it counts as wrong too.
                    let allowed =
                        if low > 0.0 || high < 0.0 { -course.noise } else { course.noise };
                    let scale = 1.0 / self.lengths[j];
                    let breaks = |(c, t): (&f64, &f64)| {
                        c * scale > high * t + allowed || c * scale < low * t - allowed
                    };
                    if let Some(index) = correlations.iter().zip(&course.ts[1..]).position(breaks) {
                        wrong.push((index + 1, j));
                    }
                }
            }
            wrong
        });
        parts.concat()
    }

    /// A column whose wait exceeds `reach` keeps a slack of `reach · wander` along the line for
    /// that share of the way to t = 0.
    fn make_shortlist(
        &self,
        ranked: &mut Vec<Rank>,
        size: usize,
        anchors: &Anchors,
        ts: &[f64],
        residuals: &Dense,
    ) -> Option<Shortlist> {
        keep_least(ranked, size);
        let reach = f64::from(ranked.iter().max()?.wait()).min(1.0);
        let mut columns: Vec<usize> = ranked.iter().map(|rank| rank.column()).collect();
        columns.sort_unstable();
        let sketch = self.sketch()?.select_columns(columns.iter().copied());
        let (t, from, to) =
            (ts[ts.len() - 1], residuals.column(ts.len() - 1), residuals.column(ts.len()));
        let rounding = 2.0 * anchors.rounding * (kernels::norm(from) + kernels::norm(to));
        let margin = reach * f64::from(anchors.wander) / anchors.scale - rounding;
        Some(Shortlist {
            columns,
            sketch,
            from: from.to_vec(),
            to: to.to_vec(),
            t,
            horizon: t * (1.0 - reach),
            margin,
        })
    }
}

impl Shortlist {
    fn covers(&self, ts: &[f64], residuals: &Dense) -> bool {
        ts.iter().zip(residuals.columns()).rev().all(|(&t, residual)| {
            t > self.horizon
                && distance_from_chord(residual, &self.to, &self.from, t / self.t) < self.margin
        })
    }
}

impl Anchors {
    fn new(course: &Course<'_>, residuals: &Dense) -> Self {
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
        let mut transposed = Dense::zeros(LANES, n);
        for (lane, &knot) in knots.iter().enumerate() {
            let rows = transposed.values_mut().as_chunks_mut::<LANES>().0;
            rows.iter_mut()
                .zip(residuals.column(knot))
                .for_each(|(row, value)| row[lane] = (value * scale) as f32);
        }
        let margin = |lane: usize| ((strays[lane] + rounding * norms[lane]) * scale) as f32;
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
        }
    }

    fn correlate(&self, sketch: MatRef<'_, f32>, sums: &mut Dense<f32>, part: &mut Dense<f32>) {
        for first in (0..sketch.nrows()).step_by(DEPTH) {
            let depth = DEPTH.min(sketch.nrows() - first);
            let out = if first == 0 { &mut *sums } else { &mut *part };
            out.reuse(LANES, sketch.ncols());
            product(
                out.view_mut(),
                self.residuals.view().subcols(first, depth),
                sketch.subrows(first, depth),
                Threads::One,
            );
            if first > 0 {
                sums.values_mut()
                    .iter_mut()
                    .zip(part.values())
                    .for_each(|(sum, part)| *sum += part);
            }
        }
    }

    /// Whether a column may break a bound within the block, and the share of the way to t = 0
    /// after which it might meet one. An infinite bound at t = 0 gives NaN, which compares false.
    #[inline(always)]
    fn judge(&self, correlations: &[f32; LANES], interval: Interval) -> (bool, f32) {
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

/// A column with its expected wait, packed so that ranks sort as integers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u64);

impl Rank {
    #[inline(always)]
    fn new(wait: f32, column: usize) -> Self {
        let bits = if wait > 0.0 { wait.to_bits() } else { 0 };
        Self(u64::from(bits) << 32 | column as u64)
    }

    fn wait(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    fn column(self) -> usize {
        self.0 as u32 as usize
    }
}

fn keep_least(ranked: &mut Vec<Rank>, count: usize) {
    if count < ranked.len() {
        ranked.select_nth_unstable(count);
        ranked.truncate(count);
    }
}

fn distance_from_chord(point: &[f64], from: &[f64], to: &[f64], along: f64) -> f64 {
    let mut gap = to.to_vec();
    kernels::combine(&mut gap, from, |to, from| lerp(from, to, along));
    kernels::add_scaled(&mut gap, -1.0, point);
    kernels::norm(&gap)
}
