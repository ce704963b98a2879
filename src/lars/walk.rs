//! The event loop: from knot to knot, on some of the variables.
//!
//! Each variable has a value: its coefficient if it is active, its correlation with the residual
//! if not. Between knots the values move in a straight line from `now`, at the current t, towards
//! `end`, where they would be at t = 0: the ridge or least-squares fit on the active set. That is
//! the equiangular direction, since along it the active correlations all fall in step with t.
//!
//! A knot is where a correlation reaches ±t, and the variable enters, or a coefficient reaches 0,
//! and it leaves. A pivot changes `end` and leaves `now` alone, so the path is continuous, and the
//! error at a knot is a weighted mean of the errors of earlier `end`s and never accumulates.

use super::ratio_test::{Bounds, find_touching, first_to_cross};
use super::{Job, Method};
use crate::numeric::kernels::{self, LANES};
use crate::numeric::lerp;

/// The rounding in a correlation, relative to the lengths of its column and the response. It is
/// about 64 times the machine's precision, so that ties are still seen after many pivots.
pub(super) const NOISE: f64 = 1.5e-14;
/// The looks at the data that one knot may take. Each is followed by pivots that can call for the
/// next, and one that three do not settle is at the limit of the arithmetic.
const REFRESHES: usize = 3;

/// What keeps the equiangular direction, as `end`, while the active set changes.
pub(super) trait Equiangular {
    /// Updates `end` for a member that is about to enter or leave, and returns the change in the
    /// trace of the smoother.
    fn pivot(&mut self, slot: usize, member: &Member, end: &mut [f64]) -> f64;

    /// Whether an inactive member, whose correlation would end at this size, depends on the active
    /// ones or would gain only rounding.
    fn cannot_enter(&mut self, slot: usize, member: &Member, correlation: f64) -> bool;

    /// Whether rounding may have built up, or on the last piece whether there could be any.
    fn is_stale(&self, is_last_piece: bool) -> bool;

    /// Recomputes `end` from the data.
    fn refresh(&mut self, members: &[Member], end: &mut [f64]);
}

/// One of a walk's variables. Its place in the list is its slot.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub variable: usize,
    /// ±1 if it is active, otherwise 0.
    pub sign: i8,
    /// The rounding in its correlation.
    pub noise: f64,
    /// The correlation that one unit of its coefficient amounts to.
    pub curvature: f64,
}

/// A point on the path, with the direction there.
pub(super) struct State {
    pub members: Vec<Member>,
    pub t: f64,
    /// The members' values, padded to whole vectors. Any that follow are moved along with them.
    pub now: Vec<f64>,
    pub end: Vec<f64>,
    /// The trace of the naive smoother.
    pub freedom: f64,
}

/// What happens at a knot, and the straight piece of the path that follows it.
#[derive(Clone, Default)]
pub(super) struct Segment {
    pub left: Vec<usize>,
    pub entered: Vec<(usize, i8)>,
    /// The trace of the naive smoother at the knot, and along the piece.
    pub knot_freedom: f64,
    pub piece_freedom: f64,
    /// The t of the next knot, or `None` where the path ends.
    pub arrival: Option<f64>,
    /// Whether the pivots or the refreshes allowed at the knot ran out, so that it may be wrong.
    pub is_forced: bool,
    /// The largest correlation that was barred from entering, over its rounding.
    pub barred: f64,
    /// How many were made. Ties can take more than there are events.
    pub pivots: usize,
}

impl Segment {
    /// Each variable that changes at the knot, with its new sign: first those that leave.
    pub fn events(&self) -> impl Iterator<Item = (usize, i8)> {
        self.left.iter().map(|&j| (j, 0)).chain(self.entered.iter().copied())
    }
}

pub(super) struct Walk<'a, E> {
    job: &'a Job<'a>,
    direction: E,
    state: State,
    bounds: Bounds,
    /// The slots of the active set, and of the members that are on a bound at t.
    active: Vec<usize>,
    touching: Vec<usize>,
    /// For each of those that has entered, the size of its coefficient in the best direction so far
    /// that keeps every sign.
    allowed: Vec<f64>,
    /// In this step.
    pivots: usize,
    barred: f64,
}

impl<'a, E: Equiangular> Walk<'a, E> {
    pub fn new(job: &'a Job<'a>, state: State, direction: E) -> Self {
        let slots = 0..state.members.len();
        let bounds = Bounds::none(slots.end.next_multiple_of(LANES));
        let active = slots.clone().filter(|&slot| state.members[slot].sign != 0).collect();
        let (touching, allowed) = Default::default();
        let mut walk = Self {
            job,
            direction,
            state,
            bounds,
            active,
            touching,
            allowed,
            pivots: 0,
            barred: 0.0,
        };
        slots.for_each(|slot| walk.set_bounds(slot));
        walk.find_touching();
        walk
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn direction(&self) -> &E {
        &self.direction
    }

    pub fn active(&self) -> &[usize] {
        &self.active
    }

    /// The variables that are on a bound, in order.
    pub fn touching(&self) -> Vec<usize> {
        self.touching.iter().map(|&slot| self.state.members[slot].variable).collect()
    }

    pub fn into_parts(self) -> (State, E) {
        (self.state, self.direction)
    }

    /// One step of LARS-EN: variables leave and enter at this knot, and the fit moves in their
    /// equiangular direction to the next. It pauses at t = `pause` if that comes first.
    pub fn step(&mut self, segment: &mut Segment, pause: f64) {
        self.leave(&mut segment.left);
        segment.knot_freedom = self.state.freedom;
        segment.entered.clear();
        (segment.arrival, segment.is_forced) = (None, false);
        let least = self.job.limits.penalty / 2.0;
        if self.state.t > least {
            let next_event = self.choose_direction_and_event(segment);
            self.advance(next_event, least.max(pause));
            segment.arrival = Some(self.state.t);
        }
        segment.piece_freedom = self.state.freedom;
        segment.barred = std::mem::take(&mut self.barred);
        segment.pivots = std::mem::take(&mut self.pivots);
    }

    /// Every coefficient that has reached zero leaves. Ties may bring some back.
    fn leave(&mut self, left: &mut Vec<usize>) {
        left.clear();
        for index in 0..self.touching.len() {
            let slot = self.touching[index];
            if self.state.members[slot].sign != 0 {
                left.push(self.state.members[slot].variable);
                self.pivot(slot, 0);
            }
        }
    }

    /// Settles the active set of the next piece, and returns the member whose event ends it.
    fn choose_direction_and_event(&mut self, segment: &mut Segment) -> Option<usize> {
        let [mut pivots_left, mut refreshes_left] =
            [pivots_for_ties(self.touching.len()), REFRESHES]
                .map(|n| n.min(self.job.sizes.safeguards));
        let next = loop {
            self.settle_ties(&mut pivots_left);
            let State { members, t, now, end, .. } = &mut self.state;
            let next = first_to_cross(&self.bounds, *t, now, end);
            let is_stale = self.direction.is_stale(next.is_none());
            if is_stale && refreshes_left > 0 {
                refreshes_left -= 1;
                self.direction.refresh(members, end);
            } else if let Some(slot) = next.filter(|&slot| self.is_barred(slot)) {
                self.state.end[slot] = 0.0;
            } else {
                segment.is_forced = is_stale || pivots_left == 0;
                break next;
            }
        };
        let entered = self.touching.iter().map(|&slot| &self.state.members[slot]);
        segment.entered.extend(entered.filter(|m| m.sign != 0).map(|m| (m.variable, m.sign)));
        next
    }

    /// Usually one variable is on a bound, and it enters. Several are settled as in Lawson and
    /// Hanson's non-negative least squares: the least that is headed outside enters, and any whose
    /// coefficients then point the wrong way leave again. The fit gains each time, so no set returns.
    fn settle_ties(&mut self, pivots_left: &mut usize) {
        loop {
            while let Some(slot) = self.first_to_turn_back() {
                // One that entered only to stay at zero is out for good: it has no correlation left.
                let idle = self.state.end[slot].abs() <= self.bounds.noise[slot];
                self.pivot(slot, 0);
                if idle {
                    self.state.end[slot] = 0.0;
                }
            }
            let mut tied = self.touching.iter().copied();
            let Some(slot) = tied.find(|&slot| self.is_headed_outside(slot)) else { return };
            // A large tie takes seconds. A cancelled path is never returned.
            if *pivots_left == 0 || self.job.context.cancel.is_cancelled() || self.is_barred(slot) {
                self.state.end[slot] = 0.0;
            } else {
                *pivots_left -= 1;
                self.pivot(slot, if self.state.end[slot] > 0.0 { 1 } else { -1 });
            }
        }
    }

    /// Moves `allowed` towards the tied coefficients' `end`, as far as their signs let it, and returns
    /// the member that stops it.
    fn first_to_turn_back(&mut self) -> Option<usize> {
        let State { members, end, .. } = &self.state;
        let aim = |slot: usize| f64::from(members[slot].sign) * end[slot];
        let tied = self.touching.iter().copied().zip(&self.allowed);
        let stop = tied
            .filter(|&(slot, _)| members[slot].sign != 0 && aim(slot) <= self.bounds.noise[slot])
            .map(|(slot, &from)| (slot, from / (from - aim(slot).min(0.0)).max(f64::MIN_POSITIVE)))
            .min_by(|a, b| a.1.total_cmp(&b.1));
        let go = stop.map_or(1.0, |(_, go)| go);
        for (&slot, allowed) in self.touching.iter().zip(&mut self.allowed) {
            *allowed = lerp(*allowed, aim(slot), go).max(0.0);
        }
        stop.map(|(slot, _)| slot)
    }

    fn is_headed_outside(&self, slot: usize) -> bool {
        let (State { members, t, now, end, .. }, noise) = (&self.state, self.bounds.noise[slot]);
        members[slot].sign == 0
            && end[slot].abs() > noise
            && self.bounds.slack(slot, *t, now[slot], end[slot]) <= noise
    }

    /// A correlation that is barred from entering is taken to end at 0, and so stays in its bounds.
    fn is_barred(&mut self, slot: usize) -> bool {
        let (member, correlation) = (&self.state.members[slot], self.state.end[slot].abs());
        let is_barred = member.sign == 0 && self.direction.cannot_enter(slot, member, correlation);
        if is_barred {
            self.barred = self.barred.max(correlation / member.noise);
        }
        is_barred
    }

    /// Makes a member active with the given sign, or inactive if that is 0.
    fn pivot(&mut self, slot: usize, sign: i8) {
        let State { members, t, now, end, freedom } = &mut self.state;
        let member = &mut members[slot];
        *freedom += self.direction.pivot(slot, member, end);
        self.pivots += 1;
        // A coefficient starts from 0, and a correlation from the bound that it was held at.
        now[slot] = f64::from(member.sign) * self.job.data.penalty.factor(member.variable) * *t;
        member.sign = sign;
        if sign == 0 {
            self.active.retain(|&other| other != slot)
        } else {
            self.active.push(slot)
        }
        self.set_bounds(slot);
    }

    /// Pivots back to the active set of an earlier knot, which has these signs.
    pub fn take_back(&mut self, signs: &[i8]) {
        for entering in [false, true] {
            for slot in 0..self.state.members.len() {
                let Member { variable, sign, .. } = self.state.members[slot];
                if (sign == 0) == entering && (signs[variable] != 0) == entering {
                    self.pivot(slot, signs[variable]);
                }
            }
        }
    }

    /// Penalty factors, sign constraints and plain LAR all come down to these bounds.
    fn set_bounds(&mut self, slot: usize) {
        let Member { variable, sign, noise, curvature } = self.state.members[slot];
        let (penalty, free) = (&self.job.data.penalty, f64::INFINITY);
        (self.bounds.above[slot], self.bounds.below[slot]) = match (sign, self.job.method) {
            (0, _) => (penalty.above[variable], penalty.below[variable]),
            (_, Method::Lar) => (free, free),
            (1, Method::Lasso) => (free, 0.0),
            (_, Method::Lasso) => (0.0, free),
        };
        self.bounds.noise[slot] = if sign == 0 { noise } else { noise / curvature };
    }

    /// Moves to the event of member `next`, or to t = `least` if that comes first. The step
    /// length is `go`, the share of the way to `end`.
    fn advance(&mut self, next: Option<usize>, least: f64) {
        let State { t, now, end, .. } = &mut self.state;
        // Both weights are computed directly, since either may be far below the other's rounding.
        let event = next.map(|slot| {
            let slack = self.bounds.slack(slot, *t, now[slot], end[slot]).max(0.0);
            let whole = slack + end[slot].abs();
            (slot, end[slot].abs() / whole, slack / whole)
        });
        let event = event.filter(|&(_, stay, _)| stay * *t > least);
        let (stay, go) = event.map_or((least / *t, (*t - least) / *t), |(_, stay, go)| (stay, go));
        *t = if event.is_some() { (stay * *t).min(t.next_down()) } else { least };
        kernels::combine(now, end, |now, end| stay * now + go * end);
        if let Some((slot, ..)) = event {
            now[slot] = self.bounds.slack(slot, *t, 0.0, end[slot]).copysign(end[slot]);
        }
        self.find_touching();
    }

    fn find_touching(&mut self) {
        let State { members, t, now, .. } = &mut self.state;
        find_touching(&self.bounds, *t, now, &mut self.touching);
        self.touching.sort_unstable_by_key(|&slot| members[slot].variable);
        self.allowed.clear();
        self.allowed.resize(self.touching.len(), 0.0);
        self.touching
            .iter()
            .filter(|&&slot| members[slot].sign != 0)
            .for_each(|&slot| now[slot] = 0.0);
    }
}

/// Ties are settled in exact arithmetic, and this ends them should rounding make a cycle. They take
/// about a pivot each in practice, so this allows a generous quadratic, up to 128 ties, and a few
/// pivots for each beyond.
fn pivots_for_ties(tied: usize) -> usize {
    64 + 8 * tied.min(128).pow(2) + 4 * tied
}
