//! What a trace holds of each knot besides the solution.

/// A variable takes `sign` at a knot: ±1 as it enters, 0 as it leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Event {
    pub knot: usize,
    pub variable: usize,
    pub sign: i8,
}

/// What the statistics of a knot follow from, for the naive coefficients β.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct KnotSums {
    /// λ₁/2.
    pub t: f64,
    /// Σ wⱼ|βⱼ|.
    pub l1: f64,
    /// yᵀZβ.
    pub cross: f64,
    /// ‖Zβ‖².
    pub fitted: f64,
    /// The trace of the smoother on the non-zero set.
    pub freedom: f64,
}

/// The variables' signs, brought forward along the events.
pub(crate) struct Replay<'a> {
    events: &'a [Event],
    pub signs: Vec<i8>,
}

impl<'a> Replay<'a> {
    pub fn new(events: &'a [Event], variables: usize) -> Self {
        Self { events, signs: vec![0; variables] }
    }

    /// Moves on to a knot, where those that leave are out and those that enter are not yet in.
    /// Calls `changed(variable, old sign, new sign)` for each event on the way.
    pub fn arrive(&mut self, knot: usize, mut changed: impl FnMut(usize, i8, i8)) {
        while let [event, rest @ ..] = self.events
            && (event.knot, event.sign != 0) <= (knot, false)
        {
            let old = std::mem::replace(&mut self.signs[event.variable], event.sign);
            changed(event.variable, old, event.sign);
            self.events = rest;
        }
    }

    /// The variable of a coming event.
    pub fn ahead(&self, events: usize) -> Option<usize> {
        self.events.get(events).map(|event| event.variable)
    }

    /// The variables that enter at the knot where the replay has arrived.
    pub fn entering(&self, knot: usize) -> impl Iterator<Item = usize> {
        self.events.iter().take_while(move |event| event.knot == knot).map(|event| event.variable)
    }
}
