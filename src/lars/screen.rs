//! Verifying a block's knots against every column outside the working set.
//!
//! Three rigorous tests, each on the columns that the one before could not clear:
//!
//! 1. While the residual stays close to the line that it was on at the last pass over all
//!    columns, only a shortlist of them can have reached a bound. A pass over that list makes a
//!    shorter one in the same way.
//! 2. A single-precision product gives the correlations at a few anchor knots. Between anchors a
//!    correlation strays from its chord by no more than the residual does, so a column with more
//!    slack than that, plus the rounding, is safe.
//! 3. The rest are checked at every knot in double precision.

mod anchors;
mod shortlist;

use anchors::{Anchors, Interval, Sighting, UNBOUNDED, distance_from_chord};
use shortlist::{Rank, Shortlist, Spent, keep_least};

use super::Job;
use super::course::{Course, Verdict};
use super::walk::Member;
use crate::design::Columns;
use crate::numeric::sketch::SKETCH_GROUP;
use crate::numeric::{Dense, kernels};

/// Suspects whose correlations at every knot are held at once.
const SUSPECTS_AT_ONCE: usize = 2048;
/// More anchors than so many groups hold would hardly clear more columns.
const MOST_GROUPS: usize = 4;
/// A group is given up when the suspects cost less than this share of it. Without it they may cost
/// several times as much.
const SPARE_GROUP: f64 = 0.1;
/// If those leave one column in so many, the columns are nearly parallel, and no bound on straying
/// will clear them. Every knot is then an anchor.
const HOPELESS: usize = 3;
/// The most that a correlation's course is expected to change within a block, relative to its
/// typical speed. Where the last block has turned the residual's course less, that is expected.
const WANDER: f64 = 0.3;
/// A list must allow for the whole of the residual's turning, which grows with the root of its
/// blocks. It starts at this share of that, and within a factor of `LIST_RANGE` trades reach for margin:
/// by a step against whichever of the two ran out.
const LIST_WANDER: f64 = 0.4;
const LIST_RANGE: f64 = 10.0;
const LIST_STEP: f64 = 1.25;
/// A list is this much shorter than the one that it is taken from, which balances the passes over
/// the two. It has so many columns per candidate at least, to last a few blocks.
const LIST_SHRINKING: usize = 5;
const LIST_PER_CANDIDATE: usize = 10;

pub(super) struct Screen<'a> {
    job: &'a Job<'a>,
    columns: &'a dyn Columns,
    /// Of the columns in the sketch.
    lengths: &'a [f64],
    intervals: Vec<Interval>,
    /// The largest finite end that one can have.
    widest: f64,
    is_member: Vec<bool>,
    members: Vec<usize>,
    /// Each within the one before.
    lists: Vec<Shortlist>,
    list_wanders: Vec<f64>,
    /// Whether active variables may be outside the working set.
    watches_active: bool,
    /// Of anchors. None once every knot is one.
    groups: Option<usize>,
    last_aim: Option<Vec<f64>>,
}

impl<'a> Screen<'a> {
    pub fn new(
        job: &'a Job<'a>,
        columns: &'a dyn Columns,
        lengths: &'a [f64],
        signs: &[i8],
        watches_active: bool,
    ) -> Self {
        let (intervals, is_member) = (vec![UNBOUNDED; signs.len()], vec![false; signs.len()]);
        let penalty = &job.data.penalty;
        let widest =
            penalty.live.iter().map(|&j| penalty.factor(j) / lengths[j]).fold(0.0, f64::max);
        let mut screen = Self {
            job,
            columns,
            lengths,
            intervals,
            widest,
            is_member,
            members: Vec::new(),
            lists: Vec::new(),
            list_wanders: vec![LIST_WANDER],
            watches_active,
            groups: Some(MOST_GROUPS),
            last_aim: None,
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
            _ if !self.watches_active => UNBOUNDED,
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
        let groups = self.groups.unwrap_or((course.ts.len() + 2).div_ceil(SKETCH_GROUP));
        let anchors = Anchors::new(course, residuals, groups * SKETCH_GROUP, self.widest);
        self.drop_spent_lists(course.ts, residuals);
        let size = (self.scanned() / LIST_SHRINKING).max(LIST_PER_CANDIDATE * wanted);
        let lists =
            self.watches_active && self.columns.sketch().is_some() && 2 * size < self.scanned();
        let wanders = self.wanders(residuals, size as f64 / wanted as f64);
        let (suspects, [mut ranked, mut for_list]) =
            self.scan(&anchors, &wanders[..1 + usize::from(lists)]);
        self.adapt_groups(usize::from(anchors.is_coarse) * suspects.len(), course.verified);

        let mut wrong =
            if course.verified > 1 { self.check(&suspects, course) } else { Vec::new() };
        wrong.sort_unstable();
        if wrong.is_empty() && size < for_list.len() {
            let ranks = (&mut for_list, wanders[1]);
            self.lists.extend(Shortlist::new(ranks, size, &anchors, course.ts, residuals));
            self.list_wanders
                .resize(self.list_wanders.len().max(self.lists.len() + 1), LIST_WANDER);
        }
        keep_least(&mut ranked, wanted);
        let has_more = ranked.len() == wanted && wanted < self.job.data.penalty.live.len();
        ranked.sort_unstable();
        let wait = ranked.last().filter(|_| has_more).map_or(1.0, |rank| f64::from(rank.wait()));
        Verdict {
            first_wrong_knot: wrong.first().map(|&(knot, _)| knot),
            violators: wrong.into_iter().map(|(_, j)| j).collect(),
            wait,
            nearest: ranked.into_iter().map(Rank::column).collect(),
        }
    }

    fn drop_spent_lists(&mut self, ts: &[f64], residuals: &Dense) {
        for (depth, list) in self.lists.iter().enumerate() {
            let step = match list.check(ts, residuals) {
                Ok(()) => continue,
                Err(Spent::Margin) => LIST_STEP,
                Err(Spent::Reach) => 1.0 / LIST_STEP,
            };
            let wander = &mut self.list_wanders[depth];
            *wander = (*wander * step).clamp(LIST_WANDER / LIST_RANGE, LIST_WANDER * LIST_RANGE);
            return self.lists.truncate(depth);
        }
    }

    /// How much faster a correlation may come to move: within the next block, and within so many.
    fn wanders(&mut self, residuals: &Dense, blocks: f64) -> [f64; 2] {
        let (now, aim) =
            (residuals.column(residuals.cols() - 2), residuals.column(residuals.cols() - 1));
        // A correlation typically sees one coordinate's share of a change.
        let mut gap = vec![0.0; aim.len()];
        let mut typical = |from: &[f64]| {
            distance_from_chord(from, aim, aim, 0.0, &mut gap) / (aim.len() as f64).sqrt()
        };
        let (speed, turn) =
            (typical(now), self.last_aim.replace(aim.to_vec()).map(|last| typical(&last)));
        let turn = turn.filter(|&turn| turn > 0.0).unwrap_or(speed).min(WANDER * speed);
        [turn, self.list_wanders[self.lists.len()] * turn * (aim.len() as f64 * blocks).sqrt()]
    }

    /// Keeps the third test, of so many columns and knots, about as dear as a group of the second.
    fn adapt_groups(&mut self, suspects: usize, knots: usize) {
        // Double precision takes twice as long, and its columns must be gathered.
        let share = 4.0 * (suspects * knots) as f64 / (SKETCH_GROUP * self.scanned()) as f64;
        let is_hopeless =
            |groups: usize| groups == MOST_GROUPS && HOPELESS * suspects > self.scanned();
        self.groups = self.groups.filter(|&groups| !is_hopeless(groups)).map(|groups| {
            (groups + usize::from(share > 1.0) - usize::from(share < SPARE_GROUP))
                .clamp(1, MOST_GROUPS)
        });
    }

    fn scanned(&self) -> usize {
        self.lists.last().map_or(self.intervals.len(), |list| list.columns.len())
    }

    fn whitened(&self, residuals: &Dense) -> Option<Dense> {
        let mut whitened = self.columns.spreads().map(|_| residuals.clone())?;
        whitened.columns_mut().for_each(|residual| self.columns.whiten(residual));
        Some(whitened)
    }

    /// The second test. Returns the columns that it cannot clear and, for each of the `wanders`, a
    /// rank for every column.
    fn scan(&self, anchors: &Anchors, wanders: &[f64]) -> (Vec<usize>, [Vec<Rank>; 2]) {
        let (n, count, width) = (self.columns.rows(), self.scanned(), self.columns.sketch_width());
        let listed = self.lists.last().map(|list| &list.columns);
        let sketcher =
            self.columns.sketcher(&anchors.residuals, self.lengths, self.job.context.threads);
        let column = |k: usize| listed.map_or(k, |columns| columns[k]);
        let parts = self.job.context.threads.for_pass(n * count / 4).map_ranges(count, |range| {
            let (mut suspects, mut ranked) = (Vec::new(), [Vec::new(), Vec::new()]);
            let (mut made, mut sighting) = (Dense::default(), Sighting::default());
            let (mut flags, mut waits) = (vec![false; width], vec![0.0; width]);
            for first in range.clone().step_by(width) {
                let chunk = first..range.end.min(first + width);
                let (flags, waits) = (&mut flags[..chunk.len()], &mut waits[..chunk.len()]);
                anchors.prepare(chunk.clone().map(|k| self.intervals[column(k)]), &mut sighting);
                sketcher(
                    &Vec::from_iter(chunk.clone().map(column)),
                    &mut made,
                    &mut sighting.correlations,
                );
                kernels::vectorized(
                    #[inline(always)]
                    || anchors.suspect(&sighting, flags),
                );
                let flagged =
                    chunk.clone().zip(&*flags).filter(|own| *own.1).map(|own| column(own.0));
                suspects.extend(flagged.filter(|&j| !self.is_member[j]));
                for (ranked, &wander) in ranked.iter_mut().zip(wanders) {
                    kernels::vectorized(
                        #[inline(always)]
                        || anchors.wait(&sighting, wander, waits),
                    );
                    ranked.reserve(range.end - first);
                    ranked.extend(
                        chunk.clone().zip(&*waits).map(|(k, &wait)| Rank::new(wait, column(k))),
                    );
                }
            }
            (suspects, ranked)
        });
        let joined = parts.into_iter().reduce(|(mut suspects, mut ranked), part| {
            suspects.extend(part.0);
            ranked.iter_mut().zip(part.1).for_each(|(all, own)| all.extend(own));
            (suspects, ranked)
        });
        joined.unwrap_or_default()
    }

    /// The third test. Returns (first wrong knot, column) for each column that fails.
    fn check(&self, suspects: &[usize], course: &Course<'_>) -> Vec<(usize, usize)> {
        let (n, knots) = (course.residuals.rows(), course.verified - 1);
        let residuals = course.residuals.view().subcols(1, knots);
        let (threads, mut wrong) =
            (self.job.context.threads.for_product(suspects.len() * n * knots), Vec::new());
        for suspects in suspects.chunks(SUSPECTS_AT_ONCE) {
            for (correlations, &j) in
                self.columns.correlate(suspects, residuals, threads).columns().zip(suspects)
            {
                let Interval { low, high } = self.intervals[j];
                // An active variable that only touches zero leaves, so it counts as wrong too.
                let allowed = if low > 0.0 || high < 0.0 { -course.noise } else { course.noise };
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
    }
}
