//! The event loop: from knot to knot, on the variables of one tableau.
//!
//! Each variable has a value: its coefficient if it is active, its correlation with the residual
//! if not. Between knots the values move in a straight line from `now`, at the current t, towards
//! `end`, where they would be at t = 0: the ridge or least-squares fit on the active set. A knot is
//! where a correlation reaches ±t, and the variable enters, or a coefficient reaches 0, and it
//! leaves. A pivot changes `end` and leaves `now` alone, so the path is continuous, and the error
//! at a knot is a weighted mean of the errors of earlier `end`s and never accumulates.

use super::drift::Drift;
use super::ratio_test::{Bounds, find_touching, first_to_cross};
use super::tableau::Tableau;
use super::{Job, Method};
use crate::numeric::{Dense, kernels};

/// The rounding in a correlation, relative to the lengths of its column and the response.
pub(super) const NOISE: f64 = 1.5e-14;
/// A column is dependent when the active ones leave less than this of it, relative to the size
/// of the combination that cancels it.
const CANCELLED: f64 = 1e-14;

/// A route's way back to the data, for when rounding has built up in the tableau.
pub(super) trait Refresh {
    /// Recomputes the walk's `end` for its current active set, and its tableau if need be.
    fn refresh(&self, walk: &mut Walk<'_>);
}

impl<P: Products> Refresh for P {
    fn refresh(&self, walk: &mut Walk<'_>) {
        walk.refine(self);
    }
}

/// Exact products of the tableau's variables, against which it is checked and rebuilt.
pub(super) trait Products {
    /// Writes Zᵀ(y − Zβ).
    fn correlations(&self, coefficients: &[f64], out: &mut [f64]);
    /// Writes the lower triangle of ZᵀZ over zeros.
    fn gram(&self, out: &mut Dense);
}

/// One variable at the start of a walk.
pub(super) struct Member {
    pub variable: usize,
    /// ±1 if it is active, otherwise 0.
    pub sign: i8,
    /// The rounding in its correlation.
    pub noise: f64,
    /// The correlation that one unit of its coefficient amounts to.
    pub gain: f64,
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
    /// Whether the pivots or the checks allowed at the knot ran out, so that it may be wrong.
    pub is_forced: bool,
}

pub(super) struct Walk<'a> {
    job: &'a Job<'a>,
    pub tableau: Tableau,
    pub members: Vec<Member>,
    pub t: f64,
    /// The members' values, padded like a column of the tableau, and then its passengers'.
    pub now: Vec<f64>,
    pub end: Vec<f64>,
    /// Slots of the active members.
    pub active: Vec<usize>,
    /// Slots of the members that are on a bound at t.
    pub touching: Vec<usize>,
    pub freedom: f64,
    pub drift: Drift,
    bounds: Bounds,
    /// For an active member 1, λ₂ and its gain; for the others 0. Weights in the units of G keep
    /// sums of squares of G⁻¹ from overflowing.
    is_active: Vec<f64>,
    active_ridges: Vec<f64>,
    active_gains: Vec<f64>,
}

impl<'a> Walk<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self {
            job,
            tableau: Tableau::new(job.threads),
            members: Vec::new(),
            t: 0.0,
            now: Vec::new(),
            end: Vec::new(),
            active: Vec::new(),
            touching: Vec::new(),
            freedom: 0.0,
            drift: Drift::new(job.problem.response.length, job.sizes.wary),
            bounds: Bounds::default(),
            is_active: Vec::new(),
            active_ridges: Vec::new(),
            active_gains: Vec::new(),
        }
    }

    /// Starts on new members with all values zero. The caller fills `tableau`, `now` and `end`,
    /// and then calls [`Self::find_touching`].
    pub fn seat(&mut self, members: Vec<Member>, passengers: usize) {
        self.tableau.reset(members.len(), passengers);
        let (width, height) = (self.tableau.width(), self.tableau.height());
        (self.now, self.end) = (vec![0.0; height], vec![0.0; height]);
        [self.is_active, self.active_ridges, self.active_gains] =
            [(); 3].map(|()| vec![0.0; width]);
        let unbounded = vec![f64::INFINITY; width];
        self.bounds =
            Bounds { above: unbounded.clone(), below: unbounded, noise: vec![0.0; width] };
        self.members = members;
        self.active =
            (0..self.members.len()).filter(|&slot| self.members[slot].sign != 0).collect();
        (0..self.members.len()).for_each(|slot| self.set_bounds(slot));
    }

    /// Handles the events at the current knot, and moves to the next.
    pub fn follow_segment(&mut self, route: &dyn Refresh, segment: &mut Segment) {
        self.remove_zeros(segment);
        segment.knot_freedom = self.freedom;
        segment.entered.clear();
        (segment.arrival, segment.is_forced) = (None, false);
        if self.t > self.job.limits.penalty / 2.0 {
            let next_event;
            (next_event, segment.is_forced) = self.choose_direction(route);
            let entered =
                self.touching.iter().map(|&slot| &self.members[slot]).filter(|m| m.sign != 0);
            segment.entered.extend(entered.map(|member| (member.variable, member.sign)));
            self.advance(next_event);
            segment.arrival = Some(self.t);
        }
        segment.piece_freedom = self.freedom;
    }

    /// Every coefficient that has reached zero leaves. Ties may bring some back.
    fn remove_zeros(&mut self, segment: &mut Segment) {
        segment.left.clear();
        for index in 0..self.touching.len() {
            let slot = self.touching[index];
            if self.members[slot].sign != 0 {
                segment.left.push(self.members[slot].variable);
                self.pivot(slot, 0);
            }
        }
    }

    /// Settles the active set of the next piece, and returns the member whose event ends it,
    /// and whether a safeguard ran out.
    fn choose_direction(&mut self, route: &dyn Refresh) -> (Option<usize>, bool) {
        let tied = self.touching.len();
        let pivots = 64 + 8 * tied.pow(2).min(1 << 14) + 4 * tied;
        let [mut pivots_left, mut checks_left] =
            [pivots, 3].map(|n| n.min(self.job.sizes.safeguards));
        loop {
            self.settle_ties(&mut pivots_left);
            let next = first_to_cross(&self.bounds, self.t, &self.now, &self.end);
            let stale = self.drift.needs_check() || (next.is_none() && !self.drift.is_fresh());
            match next {
                _ if stale && checks_left > 0 => {
                    checks_left -= 1;
                    route.refresh(self);
                }
                Some(slot) if self.members[slot].sign == 0 && self.cannot_enter(slot) => {
                    self.end[slot] = 0.0
                }
                _ => return (next, stale || pivots_left == 0),
            }
        }
    }

    /// Murty's rule: while a member on its bound is headed outside, pivot the least such variable.
    /// That ends in exact arithmetic; `pivots_left` ends it should rounding make a cycle.
    fn settle_ties(&mut self, pivots_left: &mut usize) {
        while let Some(slot) = self.touching.iter().copied().find(|&slot| self.is_unsettled(slot)) {
            if self.members[slot].sign != 0 {
                // One that entered only to stay at zero is out for good: it has no correlation left.
                let idle = self.end[slot].abs() <= self.bounds.noise[slot];
                self.pivot(slot, 0);
                if idle {
                    self.end[slot] = 0.0;
                }
            } else if *pivots_left == 0 || self.cannot_enter(slot) {
                self.end[slot] = 0.0;
            } else {
                *pivots_left -= 1;
                self.pivot(slot, if self.end[slot] > 0.0 { 1 } else { -1 });
            }
        }
    }

    fn is_unsettled(&self, slot: usize) -> bool {
        let (end, noise) = (self.end[slot], self.bounds.noise[slot]);
        match self.members[slot].sign {
            0 => end.abs() > noise && self.bounds.slack(slot, self.t, self.now[slot], end) <= noise,
            sign => f64::from(sign) * end <= noise,
        }
    }

    /// Whether an inactive member depends on the active ones, or would gain only rounding.
    fn cannot_enter(&mut self, slot: usize) -> bool {
        let (Member { noise, gain, .. }, correlation) = (&self.members[slot], self.end[slot].abs());
        let has_passengers = self.tableau.passengers() > 0;
        let column = self.tableau.column(slot);
        let pivot = column[slot];
        let negligible = correlation <= noise * (pivot / gain);
        if has_passengers {
            return negligible || pivot <= 0.0;
        }
        let size = gain + kernels::weighted_squares(column, &self.active_gains);
        negligible || pivot <= CANCELLED * size || correlation <= noise * (size / gain).sqrt()
    }

    /// The inactive members' variables that the active ones reproduce.
    pub fn dependent(&mut self) -> Vec<usize> {
        let inactive: Vec<usize> =
            (0..self.members.len()).filter(|&s| self.members[s].sign == 0).collect();
        let depends = |slot: usize| {
            let column = self.tableau.column(slot);
            let size =
                self.members[slot].gain + kernels::weighted_squares(column, &self.active_gains);
            // With a margin, so that none that `cannot_enter` refused is missed.
            (column[slot] <= 10.0 * CANCELLED * size).then_some(self.members[slot].variable)
        };
        inactive.into_iter().filter_map(depends).collect()
    }

    /// Makes a member active with the given sign, or inactive if that is 0.
    pub fn pivot(&mut self, slot: usize, sign: i8) {
        let (entering, lambda2) = (sign != 0, self.job.lambda2);
        let (width, has_passengers) = (self.tableau.width(), self.tableau.passengers() > 0);
        let Member { variable, gain, sign: old_sign, .. } = self.members[slot];
        let column = self.tableau.column(slot);
        let pivot = column[slot];
        let step = self.end[slot] / pivot;
        let own = if entering { 1.0 } else { 0.0 };
        if has_passengers {
            self.freedom += kernels::dot(&column[width..], &column[width..]) / pivot;
            // This is the factor by which the pivot changes the determinant of the n × n matrix.
            self.drift.leapt(if entering { pivot / gain } else { 1.0 / (pivot * gain).abs() });
        } else {
            // The degrees of freedom are |A| − λ₂·trace(G_AA⁻¹).
            let shrinkage = if lambda2 > 0.0 {
                own * lambda2 + kernels::weighted_squares(column, &self.active_ridges)
            } else {
                0.0
            };
            self.freedom += 2.0 * own - 1.0 - shrinkage / pivot;
            let size = own * gain + kernels::weighted_squares(column, &self.active_gains);
            self.drift.moved(step.abs() * size.sqrt());
            if !entering {
                self.drift.cancelled(-pivot * gain);
            }
        }
        self.end[slot] = 0.0;
        kernels::add_scaled(&mut self.end, -step, self.tableau.sweep(slot, entering, pivot));

        self.members[slot].sign = sign;
        self.set_bounds(slot);
        if entering {
            self.now[slot] = 0.0;
            self.active.push(slot);
            self.close_if_full();
        } else {
            self.now[slot] =
                f64::from(old_sign) * self.job.problem.penalty.factor(variable) * self.t;
            self.active.retain(|&other| other != slot);
        }
    }

    /// Whether the lasso's active set spans all that the columns can reach.
    pub fn is_full(&self) -> bool {
        self.job.lambda2 == 0.0 && self.active.len() >= self.job.problem.rank_bound
    }

    fn close_if_full(&mut self) {
        if self.is_full() {
            kernels::combine(
                &mut self.end[..self.is_active.len()],
                &self.is_active,
                |end, is_active| end * is_active,
            );
        }
    }

    /// Penalty factors, sign constraints and plain LAR all come down to these bounds.
    fn set_bounds(&mut self, slot: usize) {
        let Member { variable, sign, noise, gain } = self.members[slot];
        let (problem, free) = (self.job.problem, f64::INFINITY);
        (self.bounds.above[slot], self.bounds.below[slot]) = match (sign, self.job.method) {
            (0, _) => (problem.penalty.above[variable], problem.penalty.below[variable]),
            (_, Method::Lar) => (free, free),
            (1, Method::Lasso) => (free, 0.0),
            (_, Method::Lasso) => (0.0, free),
        };
        self.bounds.noise[slot] = if sign == 0 { noise } else { noise / gain };
        self.is_active[slot] = f64::from(sign.abs());
        self.active_ridges[slot] = self.is_active[slot] * self.job.lambda2;
        self.active_gains[slot] = self.is_active[slot] * gain;
    }

    /// Moves to the event of member `next`, or to the least penalty if that comes first.
    fn advance(&mut self, next: Option<usize>) {
        let least = self.job.limits.penalty / 2.0;
        // Both weights are computed directly, since either may be far below the other's rounding.
        let event = next.map(|slot| {
            let (now, end) = (self.now[slot], self.end[slot]);
            let slack = self.bounds.slack(slot, self.t, now, end).max(0.0);
            (slot, end.abs() / (slack + end.abs()), slack / (slack + end.abs()))
        });
        let event = event.filter(|&(_, stay, _)| stay * self.t > least);
        let (stay, go) =
            event.map_or((least / self.t, (self.t - least) / self.t), |(_, stay, go)| (stay, go));
        self.t = if event.is_some() { (stay * self.t).min(self.t.next_down()) } else { least };
        kernels::combine(&mut self.now, &self.end, |now, end| stay * now + go * end);
        if let Some((slot, ..)) = event {
            let bound = self.bounds.slack(slot, self.t, 0.0, self.end[slot]);
            self.now[slot] = bound.copysign(self.end[slot]);
        }
        self.find_touching();
    }

    pub fn find_touching(&mut self) {
        find_touching(&self.bounds, self.t, &self.now, &mut self.touching);
        self.touching.sort_unstable_by_key(|&slot| self.members[slot].variable);
        for &slot in &self.touching {
            if self.members[slot].sign != 0 {
                self.now[slot] = 0.0;
            }
        }
    }

    /// Recomputes `end` from the data, rebuilding the tableau if that has worn out.
    pub fn refine(&mut self, products: &dyn Products) {
        let (error, floor) = self.correct_end(products);
        self.drift.checked(error, floor);
        let mut worn = self.drift.needs_rebuild(self.active.len());
        if !worn && error > 1e3 * floor {
            worn = self.correct_end(products).0 > (1e-3 * error).max(1e2 * floor);
        }
        if worn {
            self.rebuild(products);
            self.correct_end(products);
        }
    }

    /// One step of iterative refinement. Returns the error that it found in the
    /// correlations, and how much of that rounding alone explains.
    fn correct_end(&mut self, products: &dyn Products) -> (f64, f64) {
        let count = self.members.len();
        let coefficients: Vec<f64> =
            self.end[..count].iter().zip(&self.is_active).map(|(b, on)| b * on).collect();
        let believed = self.end[..count].to_vec();
        products.correlations(&coefficients, &mut self.end[..count]);
        let mut residuals = vec![0.0; count];
        let (mut error, mut size) = (0.0_f64, self.job.problem.response.length);
        for &slot in &self.active {
            let length = self.job.problem.design.lengths[self.members[slot].variable];
            residuals[slot] = self.end[slot] - self.job.lambda2 * coefficients[slot];
            self.end[slot] = coefficients[slot];
            error = error.max(residuals[slot].abs() / length);
            size += coefficients[slot].abs() * length;
        }
        // A correlation that is believed to be exactly 0 was set so, or not yet known.
        for (slot, member) in self
            .members
            .iter()
            .enumerate()
            .filter(|(slot, m)| m.sign == 0 && believed[*slot] != 0.0)
        {
            error = error.max(
                (self.end[slot] - believed[slot]).abs()
                    / self.job.problem.design.lengths[member.variable],
            );
        }
        self.tableau.subtract_times(&residuals, &mut self.end[..count]);
        self.close_if_full();
        (error, f64::EPSILON * size)
    }

    /// Fills the tableau from the Gram matrix, and sweeps the active members in.
    pub fn rebuild(&mut self, products: &dyn Products) {
        self.tableau.reset(self.members.len(), 0);
        self.build(products);
    }

    /// The same, for a tableau that is still blank.
    pub fn build(&mut self, products: &dyn Products) {
        let matrix = self.tableau.blank();
        products.gram(matrix);
        (0..self.members.len()).for_each(|slot| matrix.column_mut(slot)[slot] += self.job.lambda2);
        for &slot in &self.active {
            let pivot = self.tableau.column(slot)[slot].max(f64::EPSILON * self.members[slot].gain);
            self.tableau.sweep(slot, true, pivot);
        }
        self.drift.rebuilt();
    }
}

impl Member {
    /// A member of a tableau that is swept from G itself.
    pub fn of_gram(job: &Job<'_>, variable: usize, sign: i8) -> Self {
        let length = job.problem.design.lengths[variable];
        let noise = NOISE * length * job.problem.response.length;
        Self { variable, sign, noise, gain: length * length + job.lambda2 }
    }
}
