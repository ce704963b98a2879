//! The loop of the two routes for wide data: walk a block of knots on a few variables, verify it
//! against all the columns, keep what stands, and choose the next few.

use std::ops::ControlFlow;

use super::course::{Course, Verdict, WIDEST_FALL};
use super::pace::Pace;
use super::recorder::Recorder;
use super::screen::Screen;
use super::walk::{Equiangular, Member, Segment, Walk};
use crate::error::Result;
use crate::numeric::Dense;

/// A block goes this far even past its horizon, so that a bad forecast cannot stall the path.
const FEWEST_SEGMENTS: usize = 8;

/// A route that runs in blocks.
pub(super) trait Blocked<'a> {
    type Direction: Equiangular;

    /// A walk from the recorder's last knot, on the sorted `candidates` and any others that it
    /// needs. It takes over from the walk of the `last` block.
    fn start(
        &mut self,
        last: Option<(Walk<'a, Self::Direction>, &Block)>,
        candidates: &[usize],
        recorder: &mut Recorder<'_>,
    ) -> Result<Walk<'a, Self::Direction>>;

    /// How many numbers describe a point, and those numbers for some of the walk's values.
    fn point_size(&self) -> usize;
    fn write_point(&self, walk: &Walk<'a, Self::Direction>, values: &[f64], out: &mut [f64]);

    fn course<'b>(&'b mut self, walk: &Walk<'a, Self::Direction>, block: &'b Block) -> Course<'b>;

    /// Records a verified segment of the block. Breaks if the route ends there before the path does.
    fn record(
        &mut self,
        block: &Block,
        index: usize,
        recorder: &mut Recorder<'_>,
    ) -> Result<ControlFlow<()>>;

    /// The t at which to end the next block, given the share of the way to 0 after which a column
    /// outside it might meet a bound.
    fn horizon(&self, _t: f64, _wait: f64) -> f64 {
        0.0
    }
}

#[derive(Default)]
pub(super) struct Block {
    pub segments: Vec<Segment>,
    /// How many of those stand.
    pub accepted: usize,
    /// t at the start, and at the end of each segment that moves.
    pub ts: Vec<f64>,
    /// The point at each of those knots, and last that of the walk's `end`.
    pub points: Dense,
    /// The variables that are on a bound at each of those knots.
    pub touching: Vec<Vec<usize>>,
}

/// Follows a route to its end, and returns its last walk. With no `candidates` to start on, the
/// first block only ranks the columns.
pub(super) fn follow<'a, R: Blocked<'a>>(
    route: &mut R,
    mut screen: Screen<'_>,
    mut pace: Pace,
    mut candidates: Vec<usize>,
    recorder: &mut Recorder<'_>,
) -> Result<Walk<'a, R::Direction>> {
    let (mut walk, mut block) = (route.start(None, &candidates, recorder)?, Block::default());
    let (mut segments, mut horizon) = (if candidates.is_empty() { 0 } else { pace.knots() }, 0.0);
    loop {
        block.walk(route, &mut walk, segments.min(recorder.segments_left()), horizon);
        screen.set_members(&walk.state().members, &recorder.signs);
        let verdict = screen.inspect(&route.course(&walk, &block), pace.candidates());
        block.accepted = verdict.first_wrong_knot.map_or(block.segments.len(), |knot| knot - 1);
        for index in 0..block.accepted {
            if route.record(&block, index, recorder)?.is_break() || recorder.is_done() {
                return Ok(walk);
            }
        }
        if block.accepted == 0 {
            recorder.report()?;
        }
        pace.adapt(block.accepted, block.segments.len());
        (segments, horizon) = (pace.knots(), route.horizon(recorder.t(), verdict.wait));
        candidates = block.next_candidates(&walk.state().members, verdict, pace.candidates());
        walk = route.start(Some((walk, &block)), &candidates, recorder)?;
    }
}

impl Block {
    fn walk<'a, R: Blocked<'a>>(
        &mut self,
        route: &R,
        walk: &mut Walk<'a, R::Direction>,
        segments: usize,
        horizon: f64,
    ) {
        self.points.reuse(route.point_size(), segments + 2);
        self.segments.clear();
        self.ts.clear();
        self.touching.clear();
        loop {
            let t = walk.state().t;
            route.write_point(walk, &walk.state().now, self.points.column_mut(self.ts.len()));
            self.ts.push(t);
            self.touching.push(walk.touching());
            let pause = if self.segments.len() < FEWEST_SEGMENTS { 0.0 } else { horizon };
            let is_far = t < WIDEST_FALL * self.ts[0] || t <= pause;
            if self.segments.len() == segments || (is_far && t > 0.0) {
                break;
            }
            let mut segment = Segment::default();
            walk.step(&mut segment, pause);
            let ends = segment.arrival.is_none();
            self.segments.push(segment);
            if ends {
                break;
            }
        }
        route.write_point(walk, &walk.state().end, self.points.column_mut(self.ts.len()));
        self.points.truncate_columns(self.ts.len() + 1);
    }

    /// Where points are coefficients, the slots that are in the model along a segment.
    pub fn in_model(&self, index: usize) -> impl Iterator<Item = usize> {
        let (start, end) = (self.points.column(index), self.points.column(index + 1));
        (0..start.len()).filter(move |&slot| start[slot] != 0.0 || end[slot] != 0.0)
    }

    /// The variables for the next block: those known to matter, and the nearest to an event.
    fn next_candidates(&self, members: &[Member], verdict: Verdict, wanted: usize) -> Vec<usize> {
        let mut chosen = verdict.violators;
        chosen.truncate(if self.accepted == 0 { wanted.max(members.len()) } else { wanted });
        if self.accepted == 0 {
            // The set only grows until there is progress, so there will be, and doubles for a large tie.
            chosen.extend(members.iter().map(|member| member.variable));
        }
        chosen.extend(self.touching[self.accepted..].iter().flatten());
        let room = wanted.saturating_sub(chosen.len()).max(wanted / 2);
        chosen.extend(verdict.nearest.iter().take(room));
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }
}
