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
use super::course::{Course, Verdict};
use super::walk::Member;
use crate::design::Columns;
use crate::numeric::sketch::{SKETCH_LANES as LANES, correlate};
use crate::numeric::{Dense, Threads, kernels};

/// Suspects whose correlations at every knot are held at once.
const SUSPECTS_AT_ONCE: usize = 1024;

pub(super) struct Screen<'a> {
    job: &'a Job<'a>,
    columns: &'a dyn Columns,
    /// Of the columns in the sketch.
    lengths: &'a [f64],
    intervals: Vec<Interval>,
    is_member: Vec<bool>,
    members: Vec<usize>,
    shortlist: Option<Shortlist>,
}

impl<'a> Screen<'a> {
    pub fn new(
        job: &'a Job<'a>,
        columns: &'a dyn Columns,
        lengths: &'a [f64],
        signs: &[i8],
    ) -> Self {
        let (intervals, is_member) = (vec![UNBOUNDED; signs.len()], vec![false; signs.len()]);
        let mut screen = Self {
            job,
            columns,
            lengths,
            intervals,
            is_member,
            members: Vec::new(),
            shortlist: None,
        };
        job.data.penalty.live.iter().for_each(|&j| screen.set_sign(j, signs[j]));
        screen
    }

    fn set_sign(&mut self, j: usize, sign: i8) {
        let (above, below) = (
            self.job.data.penalty.above[j] / self.lengths[j],
            self.job.data.penalty.below[j] / self.lengths[j],
        );
        self.intervals[j] = match sign {
            0 => Interval { low: -below, high: above },
            // On the original columns, an active variable is always in the working set.
            _ if self.columns.spreads().is_none() => UNBOUNDED,
            1 => Interval { low: above, ..UNBOUNDED },
            _ => Interval { high: -below, ..UNBOUNDED },
        };
    }

    /// Names the working set, with its signs at the last knot. Those who have dropped out of it
    /// take theirs from `signs`.
    pub fn set_members(&mut self, members: &[Member], signs: &[i8]) {
        for j in std::mem::take(&mut self.members) {
            self.is_member[j] = false;
            self.set_sign(j, signs[j]);
        }
        for &Member { variable: j, sign, .. } in members {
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
        // A list of over a third of the columns would save less than copying it costs.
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
        let (spreads, mut whitened) = (self.columns.spreads()?, residuals.clone());
        whitened.columns_mut().for_each(|r| kernels::combine(r, spreads, |r, by| r * by));
        Some(whitened)
    }

    fn sketch(&self) -> Option<&Dense<f32>> {
        self.shortlist.as_ref().map(|list| &list.sketch).or(self.columns.sketch())
    }

    /// The second test. Returns the columns that it cannot clear, and a rank for every column
    /// that can meet a bound.
    fn scan(&self, anchors: &Anchors) -> (Vec<usize>, Vec<Rank>) {
        let n = anchors.residuals.len();
        let listed = self.shortlist.as_ref().map(|list| &list.columns);
        let count = listed.map_or(self.intervals.len(), Vec::len);
        let width = 2 * self.columns.chunk_width();
        let parts = self.job.context.threads.for_pass(n * count / 4).map_ranges(count, |range| {
            let (mut suspects, mut ranked) = (Vec::new(), Vec::with_capacity(range.len()));
            let mut made = Dense::default();
            let mut sums = vec![[0.0; LANES]; width];
            for first in range.clone().step_by(width) {
                let width = width.min(range.end - first);
                let sketch = match self.sketch() {
                    Some(sketch) => &sketch.values()[first * n..],
                    None => {
                        self.columns.make_sketch(first..first + width, self.lengths, &mut made);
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
        let threads = self.job.context.threads.for_product(suspects.len() * n * knots);
        let parts = threads.map(suspects.chunks(threads.share(suspects.len())), |suspects| {
            let mut wrong = Vec::new();
            for suspects in suspects.chunks(SUSPECTS_AT_ONCE) {
                let correlations = self.columns.correlate(suspects, residuals, Threads::One);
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
