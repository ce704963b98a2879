//! A run of knots on a working set, kept until it has been verified against all columns.

use super::Sizes;
use super::screen::Verdict;
use super::walk::{Refresh, Segment, Walk};
use crate::numeric::Dense;

/// A block ends once t has fallen to this share of its first value.
pub(super) const WIDEST_FALL: f64 = 1e-12;

#[derive(Default)]
pub(super) struct Block {
    pub segments: Vec<Segment>,
    /// t at the start, and at the end of each segment that moves.
    pub ts: Vec<f64>,
    /// What the route keeps of each of those knots, and last of the walk's `end`.
    pub points: Dense,
    /// The variables that are on a bound at each of those knots.
    touching: Vec<Vec<usize>>,
}

impl Block {
    /// Follows up to `segments` segments, and few past the t of `horizon`.
    ///  `keep(walk, values, out)` picks `rows` numbers to keep.
    pub fn follow(
        &mut self,
        walk: &mut Walk<'_>,
        route: &dyn Refresh,
        (segments, horizon): (usize, f64),
        rows: usize,
        keep: impl Fn(&Walk<'_>, &[f64], &mut [f64]),
    ) {
        self.points.reuse(rows, segments + 2);
        self.segments.clear();
        self.ts.clear();
        self.touching.clear();
        loop {
            keep(walk, &walk.now, self.points.column_mut(self.ts.len()));
            self.ts.push(walk.t);
            self.touching
                .push(walk.touching.iter().map(|&slot| walk.members[slot].variable).collect());
            let is_far = walk.t < horizon && self.segments.len() >= 8;
            if self.segments.len() == segments
                || (is_far && walk.t > 0.0)
                || (walk.t > 0.0 && walk.t < WIDEST_FALL * self.ts[0])
            {
                break;
            }
            let mut segment = Segment::default();
            walk.follow_segment(route, &mut segment);
            let ends = segment.arrival.is_none();
            self.segments.push(segment);
            if ends {
                break;
            }
        }
        keep(walk, &walk.end, self.points.column_mut(self.ts.len()));
        self.points.truncate_columns(self.ts.len() + 1);
    }

    /// How many segments stand, given the verdict on their knots.
    pub fn accepted(&self, verdict: &Verdict) -> usize {
        verdict.first_wrong_knot.map_or(self.segments.len(), |knot| knot - 1)
    }

    pub fn touching(&self, knot: usize) -> &[usize] {
        &self.touching[knot]
    }

    /// The variables for the next block: those known to matter, and the nearest to an event.
    pub fn next_candidates(&self, walk: &Walk<'_>, verdict: Verdict, wanted: usize) -> Vec<usize> {
        let accepted = self.accepted(&verdict);
        let mut chosen = verdict.violators;
        chosen.truncate(wanted);
        if accepted == 0 {
            // The set only grows until there is progress, so there will be.
            chosen.extend(walk.members.iter().map(|member| member.variable));
        }
        chosen.extend(self.touching[accepted..].iter().flatten());
        let room = wanted.saturating_sub(chosen.len()).max(wanted / 2);
        chosen.extend(verdict.nearest.iter().take(room));
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }
}

/// The length of the next block and the size of its working set, adapted to how the last fared.
pub(super) struct Pace {
    knots: f64,
    candidates_per_knot: f64,
    most_knots: usize,
    sizes: Sizes,
}

impl Pace {
    pub fn new(most_knots: usize, candidates_per_knot: f64, sizes: Sizes) -> Self {
        Self { knots: 0.5 * most_knots as f64, candidates_per_knot, most_knots, sizes }
    }

    pub fn knots(&self) -> usize {
        (self.knots as usize).min(self.sizes.block_knots)
    }

    pub fn candidates(&self) -> usize {
        let knots = self.knots.max(0.5 * self.most_knots as f64);
        ((knots * self.candidates_per_knot) as usize)
            .min(4 * self.most_knots)
            .min(self.sizes.candidates)
    }

    pub fn adapt(&mut self, accepted: usize, tried: usize) {
        // A block that is cut late has cost little.
        let (knots, candidates) = match accepted {
            _ if accepted == tried => (1.4 * self.knots, 0.95),
            _ if 3 * accepted >= 2 * tried => (1.15 * self.knots, 1.05),
            _ => ((0.75 * self.knots).max(accepted as f64), 1.25),
        };
        self.knots = knots.clamp(12.0, self.most_knots as f64);
        self.candidates_per_knot = (self.candidates_per_knot * candidates).clamp(1.4, 12.0);
    }
}
