//! Turning verified segments into a [`Trace`], and applying the early stops.

use super::certificate::Doubts;
use super::keeper::{Keeper, Point};
use super::walk::Segment;
use super::{Coefficients, Event, Job, KnotSums, Method, Residuals, Stop, Trace, swept_gram};
use crate::control::Stage;
use crate::design::Coordinates;
use crate::error::{Error, Result};
use crate::memory::bytes_of;
use crate::numeric::{Dense, lerp};
use crate::problem::{Augmented, Expansion};

/// Often enough to feel immediate, and too seldom to cost anything.
const KNOTS_PER_REPORT: usize = 32;
/// A path that may stop at any penalty is seldom as long as it could be. This is 512 MiB of coefficients.
const MOST_RESERVED: usize = 1 << 26;

/// So many roundings are 1e-9 of a correlation. Each doubt then needs twice the last, to keep them few.
const DOUBTFUL_BARRING: f64 = 7e4;

pub(super) struct Recorder<'a> {
    job: &'a Job<'a>,
    trace: Trace,
    doubts: Doubts,
    /// Barring a correlation of more roundings than this makes a knot doubtful.
    most_barred: f64,
    done: bool,
    /// Each variable's sign along the last piece.
    pub signs: Vec<i8>,
    /// The trace of the smoother along the last piece.
    pub freedom: f64,
    keeper: Keeper<'a>,
    pub active: usize,
    /// The columns that each variable brings into the model, and their total along the last piece.
    expansion: Expansion,
    pub columns: usize,
    /// As of the last check of the memory: what the route held, and the largest model so far.
    route_values: usize,
    largest_that_fitted: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let problem = job.data;
        let p = problem.predictors();
        let is_correlated = |&&j: &&usize| {
            problem.response.correlations[j].abs() > swept_gram::member(job, j, 0).noise
        };
        let t = problem
            .penalty
            .live
            .iter()
            .filter(is_correlated)
            .map(|&j| problem.entry(j))
            .fold(0.0, f64::max);
        // Room for a triangle of coefficients, at one and a half knots per variable.
        let outgrows_rows = problem.lambda2 > 0.0 && problem.design.columns().is_none();
        let most = if outgrows_rows { problem.penalty.live.len() } else { problem.rank_bound };
        let explicit = most.min(job.limits.reach()) + 8;
        let expansion = Expansion::new(&problem.scaling, job.data.lambda2);
        let mut trace = Trace {
            knots: Vec::with_capacity(explicit),
            events: Vec::with_capacity(explicit),
            coefficients: Coefficients::new(
                (explicit.saturating_mul(explicit) / 4 * 3).min(MOST_RESERVED),
            ),
            dependent: expansion.lost_columns(&problem.penalty.live),
            ..Trace::empty()
        };
        trace.knots.push(KnotSums { t, ..KnotSums::default() });
        Self {
            job,
            trace,
            doubts: Doubts::default(),
            most_barred: DOUBTFUL_BARRING,
            done: false,
            signs: vec![0; p],
            freedom: 0.0,
            keeper: Keeper::new(job, explicit),
            expansion,
            active: 0,
            columns: 0,
            route_values: 0,
            largest_that_fitted: 0,
        }
    }

    /// For a later leg of the path, which starts with these signs at `t`. It counts the trace of the
    /// smoother from 0.
    pub fn partway(job: &'a Job<'a>, coordinates: &Coordinates, signs: &[i8], t: f64) -> Self {
        let mut recorder = Self::new(job);
        recorder.switch_to(coordinates);
        (0..signs.len()).filter(|&j| signs[j] != 0).for_each(|j| recorder.set_sign(j, signs[j]));
        (recorder.trace.knots[0].t, recorder.doubts) = (t, Doubts::default());
        recorder
    }

    /// Gives the last knot's solution as a residual, for the n × n form to go on from.
    pub fn restate(&mut self, residual: &[f64], l1: f64) {
        let last = self.steps();
        self.trace.knots[last].l1 = l1;
        residual.clone_into(&mut self.keeper.last_residual);
    }

    /// Goes on from where a leg has ended.
    pub fn go_on(&mut self) {
        self.done = false;
    }

    /// Joins on a leg that starts partway along the last piece.
    pub fn append(&mut self, leg: Trace, doubts: Doubts) {
        self.trace.pop_knot();
        let (offset, freedom) = (self.steps(), self.freedom);
        self.trace.knots.extend(
            leg.knots[1..].iter().map(|sums| KnotSums { freedom: sums.freedom + freedom, ..*sums }),
        );
        leg.events
            .iter()
            .for_each(|event| self.record_event(event.knot + offset, event.variable, event.sign));
        self.doubts.knots.extend(doubts.knots.iter().map(|knot| knot + offset));
        if let Some((own, added)) = self.trace.residuals.as_mut().zip(leg.residuals) {
            own.legs.retain(|values| values.cols() > 0);
            own.legs.extend(added.legs);
        }
        (self.freedom, self.trace.stop, self.done) =
            (self.trace.knots[self.steps()].freedom, leg.stop, true);
    }

    pub fn t(&self) -> f64 {
        self.trace.knots[self.steps()].t
    }

    pub fn stop(&self) -> Stop {
        self.trace.stop
    }

    pub fn is_done(&self) -> bool {
        self.done
    }

    /// The screen has verified all but these variables, and those that entered, against the data.
    pub fn trust_screen_but_for(&mut self, mut unverified: Vec<usize>) {
        unverified.extend(self.trace.events.iter().map(|event| event.variable));
        unverified.sort_unstable();
        unverified.dedup();
        self.doubts.unverified = Some(unverified);
    }

    fn steps(&self) -> usize {
        self.trace.knots.len() - 1
    }

    /// About how many more segments the early stops allow, with a few for variables that leave.
    pub fn segments_left(&self) -> usize {
        let limits = self.job.limits;
        let steps = limits.steps.map_or(usize::MAX, |most| most.saturating_sub(self.steps()));
        let variables = limits
            .variables
            .map_or(usize::MAX, |most| most.saturating_sub(self.columns).saturating_add(8));
        steps.min(variables).saturating_add(1)
    }

    /// Later knots will be given as residuals in these coordinates.
    pub fn switch_to(&mut self, coordinates: &Coordinates) {
        let Augmented { problem, lambda2 } = self.job.data;
        self.doubts.knots.extend([self.steps(), self.steps() + 1]);
        let mut values = Dense::zeros(coordinates.response.len(), 0);
        values.reserve_columns(
            (problem.penalty.live.len() * 3 / 2).min(self.segments_left().saturating_mul(2)),
        );
        let (columns, factors) = (coordinates.columns.clone(), problem.scaling.variable_factors());
        self.trace.residuals = Some(Residuals {
            legs: vec![values],
            is_rotated: coordinates.rotation.is_some(),
            columns,
            factors,
            lambda2,
        });
    }

    /// Completes the last knot with the segment's events, and adds the knot where it arrives.
    pub fn push(&mut self, segment: &Segment, arrival: Point<'_>) -> Result<()> {
        let knot = self.steps();
        let eventless = segment.left.is_empty() && segment.entered.is_empty();
        let (from, mut shortened) = (self.trace.knots[knot], Vec::new());
        let (arrival, cut) = self.keeper.within_norm(&self.trace, arrival, &mut shortened);
        // Nothing bends here, so this is no knot: the last piece just goes on.
        let goes_on =
            eventless && knot > 0 && self.job.limits.norm.is_none_or(|most| from.l1 < most);
        let mut t = match segment.arrival {
            Some(t) if goes_on => {
                self.trace.pop_knot();
                t
            }
            _ => {
                self.trace.knots[knot].freedom = segment.knot_freedom;
                segment.left.iter().for_each(|&variable| self.record_event(knot, variable, 0));
                if let Some(stop) = self.stop_before(segment) {
                    (self.trace.stop, self.done) = (stop, true);
                    self.trace.variables_stopped_at =
                        self.job.limits.variables.filter(|_| stop == Stop::MaxVariables);
                    return Ok(());
                }
                segment
                    .entered
                    .iter()
                    .for_each(|&(variable, sign)| self.record_event(knot, variable, sign));
                segment.arrival.unwrap_or(0.0)
            }
        };
        self.freedom = segment.piece_freedom;
        if let Some(along) = cut {
            t = lerp(from.t, t, along).min(from.t.next_down());
            (self.trace.stop, self.done) = (Stop::MaxFraction, true);
        }
        let sums = self.keeper.store(&mut self.trace, t, arrival, (&self.signs, self.active));
        let sums = KnotSums { freedom: self.freedom, ..sums };
        if !(sums.l1 + sums.cross + sums.fitted + self.freedom).is_finite() {
            return Err(Error::Magnitude { what: "a coefficient".into() });
        }
        self.trace.knots.push(sums);
        if segment.is_forced {
            self.doubts.knots.extend([self.steps(), self.steps() + 1]);
        }
        if segment.barred > self.most_barred {
            self.most_barred = 2.0 * segment.barred;
            self.doubts.knots.push(self.steps());
        }
        if knot.is_multiple_of(KNOTS_PER_REPORT) { self.report() } else { Ok(()) }
    }

    fn stop_before(&self, segment: &Segment) -> Option<Stop> {
        let limits = self.job.limits;
        let entering: usize =
            segment.entered.iter().map(|(j, _)| self.expansion.columns_of(j).len()).sum();
        if segment.arrival.is_none() {
            Some(if self.t() == 0.0 { Stop::Complete } else { Stop::MinPenalty })
        } else if limits.norm.is_some_and(|most| self.trace.knots[self.steps()].l1 >= most) {
            Some(Stop::MaxFraction)
        } else if limits.steps.is_some_and(|most| self.steps() >= most) {
            Some(Stop::MaxSteps)
        } else if limits.variables.is_some_and(|most| self.columns + entering > most) {
            Some(Stop::MaxVariables)
        } else {
            None
        }
    }

    fn record_event(&mut self, knot: usize, variable: usize, sign: i8) {
        self.trace.events.push(Event { knot, variable, sign });
        self.set_sign(variable, sign);
    }

    fn set_sign(&mut self, variable: usize, sign: i8) {
        self.signs[variable] = sign;
        let copies = self.expansion.columns_of(&variable).len();
        (self.active, self.columns) = match sign {
            0 => (self.active - 1, self.columns - copies),
            _ => (self.active + 1, self.columns + copies),
        };
        if self.trace.residuals.is_none() {
            self.keeper.place(&mut self.trace, variable, sign);
        }
    }

    /// Estimates assume a usual number of knots and the usual route. This catches the rest, given
    /// the values that the route holds.
    pub fn check_memory(&mut self, route: usize) -> Result<()> {
        let (problem, memory_limit) = (self.job.data, self.job.context.memory_limit);
        let stored = match &self.trace.residuals {
            Some(residuals) => {
                self.trace.coefficients.values.len()
                    + residuals
                        .legs
                        .iter()
                        .map(|values| values.peak_after(KNOTS_PER_REPORT))
                        .sum::<usize>()
            }
            None => {
                let per_knot = self.keeper.width() + KNOTS_PER_REPORT;
                self.trace.coefficients.values.peak_after(KNOTS_PER_REPORT * per_knot)
            }
        };
        if bytes_of((problem.design.held_values() + route + stored) as f64) > memory_limit {
            return Err(Error::Memory {
                needed: memory_limit + 1,
                limit: Some(memory_limit),
                // With a margin, since a path that stops there ends in other blocks.
                fitting_variables: Some(self.largest_that_fitted * 7 / 8).filter(|&k| k > 0),
            });
        }
        self.route_values = route;
        self.largest_that_fitted = self.largest_that_fitted.max(self.columns);
        Ok(())
    }

    pub fn report(&mut self) -> Result<()> {
        self.check_memory(self.route_values)?;
        let Job { data: Augmented { problem, lambda2 }, limits, context, .. } = *self.job;
        let most = if lambda2 > 0.0 {
            problem.penalty.live.len() + problem.scaling.twins.len()
        } else {
            problem.rank_bound
        };
        context.report(Stage::Variables, self.columns, most.min(limits.reach()))
    }

    /// Notes what the walk that reached the end of the path had to leave out. A lasso with more
    /// columns than rows must leave most of them out, which is no news.
    pub fn note_dependent(&mut self, find: impl FnOnce() -> Vec<usize>) {
        if self.t() == 0.0 && (self.job.data.lambda2 > 0.0 || !self.job.data.spans_rows()) {
            self.trace.dependent.extend(find());
            self.trace.dependent.sort_unstable();
        }
    }

    pub fn finish(mut self) -> (Trace, Doubts) {
        self.trace.residuals.take_if(|residuals| residuals.knots() == 0);
        self.trace.coefficients.finish();
        if self.job.method == Method::Lasso {
            // Positions by norm need the norm to rise, as it does but for rounding.
            let mut top = 0.0;
            for knot in &mut self.trace.knots {
                top = knot.l1.max(top);
                knot.l1 = top;
            }
        }
        (self.trace, self.doubts)
    }
}
