//! From the points that the screen has passed to a trace.

use super::members::Members;
use super::state::{State, is_zero};
use crate::lars::{Event, KnotSums, Stop, Trace};

/// One branch of minima is better than another if by more than this share of the empty model's objective.
const BETTER: f64 = 1e-8;

/// A solution on the working set.
pub(super) struct Point {
    pub t: f64,
    pub beta: Vec<f64>,
    /// Whether no continuous path of minima leads here from the point before.
    pub is_jump: bool,
    /// The variables that are not zero, with their coefficients.
    pub coefficients: Vec<(usize, f64)>,
    sums: KnotSums,
    /// The objective without the penalty, less that of the empty model.
    loss: f64,
}

impl Point {
    pub fn new(members: &Members<'_>, state: &State, t: f64, before: Option<&Self>) -> Self {
        let (data, blocks) = (members.job.data, members.blocks);
        let ((cross, fitted), mut coefficients, mut own) =
            (state.fit(members), Vec::new(), Vec::new());
        let (mut freedom, mut ridge_term) = (0.0, 0.0);
        for (member, beta) in state.active(members) {
            member.frame.coefficients(beta, &mut own);
            coefficients.extend(
                blocks
                    .variables(member.block)
                    .iter()
                    .copied()
                    .zip(own.iter().copied())
                    .filter(|own| own.1 != 0.0),
            );
            let squares = blocks.longest(member.block).powi(2);
            let metric = squares + data.lambda2;
            freedom += squares / metric
                * blocks.rule.freedom(t * blocks.weights[member.block], metric, beta);
            ridge_term += data.lambda2 * own.iter().map(|beta| beta * beta).sum::<f64>();
        }
        let l1 =
            coefficients.iter().map(|&(j, beta)| data.penalty.factor(j) * beta.abs()).sum::<f64>()
                + 0.0;
        let sums = KnotSums { t, l1, cross, fitted, freedom: freedom.min(data.rank_bound as f64) };
        let loss = 0.5 * (fitted + ridge_term) - cross;
        let mut point =
            Self { t, beta: state.beta.clone(), is_jump: false, coefficients, sums, loss };
        point.is_jump = before.is_some_and(|before| point.leaves_branch_of(before, members));
        point
    }

    /// Along one branch each point is the better of the two at its own t. A branch is left only once
    /// another is better, or by a block that cannot enter or leave gradually.
    fn leaves_branch_of(&self, before: &Self, members: &Members<'_>) -> bool {
        let (blocks, mut gain) = (members.blocks, before.loss - self.loss);
        for member in &members.list {
            let [old, new] = [before, self]
                .map(|point| point.beta.get(member.slots.clone()).filter(|beta| !is_zero(beta)));
            if old.is_some() != new.is_some()
                && blocks.rule.jumps(members.metric[member.slots.start])
            {
                return true;
            }
            let value = |beta| blocks.rule.value(before.t * blocks.weights[member.block], beta);
            gain += old.map_or(0.0, value) - new.map_or(0.0, value);
        }
        gain > BETTER * members.job.data.scaling.first_rss
    }
}

pub(super) struct Recorder {
    trace: Trace,
    /// Each variable's place among the trace's coefficients, and whether it is in the last model.
    places: Vec<Option<usize>>,
    is_in: Vec<bool>,
}

impl Recorder {
    pub fn new(members: &Members<'_>) -> Self {
        let data = members.job.data;
        let mut trace = Trace { error: Some(0.0), ..Trace::empty() };
        trace.pop_knot();
        Self { trace, places: vec![None; data.predictors()], is_in: vec![false; data.predictors()] }
    }

    pub fn points(&self) -> usize {
        self.trace.knots.len()
    }

    pub fn values(&self) -> usize {
        2 * self.trace.coefficients.values.len()
    }

    pub fn push(&mut self, point: &Point, error: f64) {
        let (knot, trace) = (self.points(), &mut self.trace);
        let variables = trace.coefficients.variables();
        for &(j, _) in &point.coefficients {
            self.places[j].get_or_insert_with(|| {
                variables.push(j);
                variables.len() - 1
            });
        }
        let (variables, values) = (variables.clone(), trace.coefficients.push());
        for &(j, beta) in &point.coefficients {
            values[self.places[j].unwrap_or_default()] = beta;
        }
        let first = trace.events.len();
        for (variable, &beta) in variables.into_iter().zip(&*values) {
            if std::mem::replace(&mut self.is_in[variable], beta != 0.0) != (beta != 0.0) {
                trace.events.push(Event {
                    knot,
                    variable,
                    sign: i8::from(beta > 0.0) - i8::from(beta < 0.0),
                });
            }
        }
        trace.events[first..].sort_by_key(|event| event.sign != 0);
        trace.jumps.extend(point.is_jump.then_some(knot));
        trace.knots.push(point.sums);
        trace.error = trace.error.map(|worst| worst.max(error));
    }

    pub fn finish(self, stop: Stop, variables_stopped_at: Option<usize>) -> Trace {
        Trace {
            stop,
            variables_stopped_at: variables_stopped_at.filter(|_| stop == Stop::MaxVariables),
            ..self.trace
        }
    }
}
