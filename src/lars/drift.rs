//! Deciding when rounding in a swept Gram matrix calls for a fresh look at the data.

/// The error in the optimality conditions, relative to ‖y‖, that may build up unchecked. It is ten
/// times the noise in a correlation, and far inside the 1e-10 that the tests hold paths to.
const TOLERATED: f64 = 2e-13;
/// A check finds up to this many times its floor when nothing is wrong. Twice that must be expected
/// before another is worth making.
const FLOOR_MARGIN: f64 = 4.0;
/// The share of a cancellation's worst-case error that is expected to show starts at the top of this
/// range. A needless check costs less than a late one, so the share rises fast and falls slowly.
const LEAST_CAUTION: f64 = 1e-4;
const MOST_CAUTION: f64 = 0.1;
const CAUTION_RISE: f64 = 8.0;
const CAUTION_FALL: f64 = 0.7;
/// No tableau adds less error than this per unit moved. One that adds a thousand times more is worn.
const LEAST_RATE: f64 = f64::EPSILON;
const WORN_RATE: f64 = 1e3 * LEAST_RATE;

/// Errors grow in proportion to how far the pivots have moved the path's aim. The rate is
/// learned from each check, so well-conditioned problems are hardly ever checked.
#[derive(Clone, Copy)]
pub(super) struct Drift {
    /// The distance moved since the last check, in the units of y.
    moved: f64,
    /// The error per unit moved.
    rate: f64,
    /// The error that rounding alone causes at the size of the coefficients.
    floor: f64,
    caution: f64,
    /// The largest cancellation since the tableau was built.
    pub wear: f64,
    tolerated: f64,
    checks_since_rebuild: usize,
    /// Whether to check after every move, and rebuild after every check that finds something.
    wary: bool,
}

impl Drift {
    pub fn new(response_length: f64, wary: bool) -> Self {
        let (rate, caution, tolerated) = (LEAST_RATE, MOST_CAUTION, TOLERATED * response_length);
        Self {
            moved: 0.0,
            rate,
            floor: 0.0,
            caution,
            wear: 0.0,
            tolerated,
            checks_since_rebuild: 0,
            wary,
        }
    }

    pub fn moved(&mut self, distance: f64) {
        self.moved += distance;
    }

    /// Entries of the tableau that were `inflation` times their usual size have cancelled.
    pub fn cancelled(&mut self, inflation: f64) {
        self.wear = self.wear.max(inflation);
        self.rate = self.rate.max(self.caution * f64::EPSILON * inflation);
    }

    pub fn needs_check(&self, is_last_piece: bool) -> bool {
        ((is_last_piece || self.wary) && self.moved != 0.0)
            || self.rate * self.moved > self.tolerated + 2.0 * FLOOR_MARGIN * self.floor
    }

    pub fn checked(&mut self, error: f64, floor: f64) {
        if self.moved > 0.0 {
            // Expect twice what was seen, and let one lucky check lower that only so far.
            self.rate =
                (2.0 * (error - floor) / self.moved).max(self.rate / CAUTION_RISE).max(LEAST_RATE);
        }
        (self.moved, self.floor) = (0.0, floor);
        let was_needed = error > self.tolerated + FLOOR_MARGIN * floor;
        self.caution *= if was_needed { CAUTION_RISE } else { CAUTION_FALL };
        self.caution = self.caution.clamp(LEAST_CAUTION, MOST_CAUTION);
        self.checks_since_rebuild += usize::from(was_needed);
    }

    /// A rebuild costs about as much as four checks and one more per 8 active variables, so this at
    /// most doubles the time spent on checks that find something.
    pub fn needs_rebuild(&self, active: usize) -> bool {
        let patience = if self.wary { 0 } else { 4 + active / 8 };
        self.rate > WORN_RATE && self.checks_since_rebuild > patience
    }

    pub fn rebuilt(&mut self) {
        (self.checks_since_rebuild, self.wear) = (0, 0.0);
    }
}
