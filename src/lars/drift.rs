//! Deciding when rounding in the tableau calls for a fresh look at the data.

/// The error in the optimality conditions, relative to ‖y‖, that may build up unchecked.
const TOLERATED: f64 = 2e-13;
const MOST_CAUTION: f64 = 0.1;
const LEAP: f64 = 200.0;
const LEAST_RATE: f64 = f64::EPSILON;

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
    /// The share of a cancellation's worst-case error that is expected to show.
    caution: f64,
    /// The largest cancellation since the tableau was built.
    pub wear: f64,
    response_length: f64,
    checks_since_rebuild: usize,
    has_leapt: bool,
    /// Whether to check after every move, and rebuild after every check that finds something.
    wary: bool,
}

impl Drift {
    pub fn new(response_length: f64, wary: bool) -> Self {
        Self {
            moved: 0.0,
            rate: LEAST_RATE,
            floor: 0.0,
            caution: MOST_CAUTION,
            wear: 0.0,
            response_length,
            checks_since_rebuild: 0,
            has_leapt: false,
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

    /// A pivot has changed the tableau by this factor. After a large one, nothing can be trusted.
    pub fn leapt(&mut self, factor: f64) {
        self.has_leapt |= factor > LEAP;
    }

    pub fn is_fresh(&self) -> bool {
        self.moved == 0.0
    }

    pub fn needs_check(&self) -> bool {
        self.has_leapt
            || (self.wary && !self.is_fresh())
            || self.rate * self.moved > TOLERATED * self.response_length + 8.0 * self.floor
    }

    pub fn checked(&mut self, error: f64, floor: f64) {
        if self.moved > 0.0 {
            self.rate = (2.0 * (error - floor) / self.moved).max(self.rate / 8.0).max(LEAST_RATE);
        }
        (self.moved, self.floor) = (0.0, floor);
        let was_needed = error > TOLERATED * self.response_length + 4.0 * floor;
        self.caution =
            (self.caution * if was_needed { 8.0 } else { 0.7 }).clamp(1e-4, MOST_CAUTION);
        self.checks_since_rebuild += usize::from(was_needed);
    }

    /// A rebuild costs about as much as one check per 8 active variables, so this at most
    /// doubles the time spent on checks that find something.
    pub fn needs_rebuild(&self, active: usize) -> bool {
        let patience = if self.wary { 0 } else { 4 + active / 8 };
        self.rate > 1e3 * LEAST_RATE && self.checks_since_rebuild > patience
    }

    pub fn rebuilt(&mut self) {
        (self.checks_since_rebuild, self.has_leapt, self.wear) = (0, false, 0.0);
    }
}
