//! The length of the next block and the size of its working set, adapted to how the last fared.
//!
//! These change the time and never the answer. A longer block spreads the cost of screening, a
//! larger set makes a block less likely to be cut short, and both make each knot dearer.

use super::Sizes;

/// The factors for the knots, and for the candidates per knot, after a block that was accepted
/// whole, cut in its last third, or cut sooner. A late cut has cost little, so it still lengthens.
const WHOLE: (f64, f64) = (1.4, 0.95);
const CUT_LATE: (f64, f64) = (1.15, 1.05);
const CUT_EARLY: (f64, f64) = (0.75, 1.25);
/// A shorter block would not fill the screen's anchors.
const FEWEST_KNOTS: f64 = 12.0;
/// Fewer candidates cut nearly every block, and more cost more than the cuts that they save.
const FEWEST_PER_KNOT: f64 = 1.1;
const MOST_PER_KNOT: f64 = 12.0;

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

    /// Short blocks keep the set of a half-length one, so that they can grow again. Four times the
    /// longest block bounds the tableau.
    pub fn candidates(&self) -> usize {
        let knots = self.knots.max(0.5 * self.most_knots as f64);
        ((knots * self.candidates_per_knot) as usize)
            .min(4 * self.most_knots)
            .min(self.sizes.candidates)
    }

    pub fn adapt(&mut self, accepted: usize, tried: usize) {
        let (knots, candidates) = match accepted {
            _ if accepted == tried => WHOLE,
            _ if 3 * accepted >= 2 * tried => CUT_LATE,
            _ => CUT_EARLY,
        };
        self.knots =
            (knots * self.knots).max(accepted as f64).clamp(FEWEST_KNOTS, self.most_knots as f64);
        self.candidates_per_knot =
            (self.candidates_per_knot * candidates).clamp(FEWEST_PER_KNOT, MOST_PER_KNOT);
    }
}
