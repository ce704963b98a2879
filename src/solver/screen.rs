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

mod anchors;
mod shortlist;

use anchors::{Anchors, Interval, UNBOUNDED};
use shortlist::{Rank, Shortlist, keep_least};

use super::Job;
use crate::data::{Columns, Rotation, sketch_into};
use crate::numeric::sketch::{SKETCH_LANES as LANES, correlate};
use crate::numeric::{Dense, Threads, kernels, product};

const CHUNK_VALUES: usize = 1 << 16;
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
    /// The share of the way to t = 0 after which some other column might.
    pub wait: f64,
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
        // This size balances the scans of the list against the passes that renew it.
        let size = (2 * self.intervals.len() * wanted).isqrt().max(6 * wanted);
        if self.shortlist.is_none()
            && wrong.is_empty()
            && whitened.is_some()
            && 3 * size < ranked.len()
        {
            self.shortlist = self.sketch().and_then(|all| {
                Shortlist::new(all, &mut ranked, size, &anchors, course.ts, residuals)
            });
        }
        let has_more = ranked.len() > wanted;
        keep_least(&mut ranked, wanted);
        ranked.sort_unstable();
        let wait = ranked.last().filter(|_| has_more).map_or(1.0, |rank| f64::from(rank.wait()));
        Verdict {
            first_wrong_knot: wrong.first().map(|&(knot, _)| knot),
            violators: wrong.into_iter().map(|(_, j)| j).collect(),
            wait,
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
        let n = anchors.residuals.len();
        let listed = self.shortlist.as_ref().map(|list| &list.columns);
        let count = listed.map_or(self.intervals.len(), Vec::len);
        let width = (CHUNK_VALUES / n).clamp(16, 512);
        let parts = self.job.threads.for_pass(n * count / 4).map_ranges(count, |range| {
            let (mut suspects, mut ranked) = (Vec::new(), Vec::with_capacity(range.len()));
            let (mut made, mut column) = (Dense::default(), Vec::new());
            let mut sums = vec![[0.0; LANES]; width];
            for first in range.clone().step_by(width) {
                let width = width.min(range.end - first);
                let sketch = match self.sketch() {
                    Some(sketch) => &sketch.values()[first * n..],
                    None => {
                        made.reuse(n, width);
                        column.resize(n, 0.0);
                        for (j, out) in (first..).zip(made.columns_mut()) {
                            self.read(j, &mut column);
                            sketch_into(out, &column, self.lengths[j]);
                        }
                        made.values()
                    }
                };
                correlate(&anchors.residuals, sketch, &mut sums[..width]);
                kernels::vectorized(
                    #[inline(always)]
                    || {
                        for (k, correlations) in (first..first + width).zip(&sums) {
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
}
