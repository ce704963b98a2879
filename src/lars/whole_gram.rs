//! The route for tall data: one walk on all the variables.

use super::Job;
use super::keeper::Point;
use super::recorder::Recorder;
use super::swept_gram::{self, Parts, Products, SweptGram};
use super::tableau::Tableau;
use super::walk::{Segment, State, Walk};
use crate::error::Result;
use crate::numeric::{Dense, Threads, kernels};

type WholeWalk<'a> = Walk<'a, SweptGram<'a, AllVariables<'a>>>;

struct AllVariables<'a> {
    job: &'a Job<'a>,
    /// By slot.
    variables: Vec<usize>,
}

impl Products for AllVariables<'_> {
    fn correlations(&self, coefficients: &[f64], out: &mut [f64]) {
        let (data, variables) = (self.job.data, &self.variables);
        let mut solution = Dense::zeros(data.predictors(), 1);
        variables
            .iter()
            .zip(coefficients)
            .for_each(|(&j, value)| solution.values_mut()[j] = *value);
        out.copy_from_slice(data.design.correlations(&solution, variables, Threads::One).values());
    }

    fn squares(&self, combination: &[f64]) -> f64 {
        let used = self.variables.iter().zip(combination).filter(|(_, value)| **value != 0.0);
        let (variables, values): (Vec<usize>, Vec<f64>) = used.unzip();
        let mut gram = Dense::zeros(values.len(), values.len());
        self.job.data.design.gram(&variables, &mut gram, Threads::One);
        let mut product = vec![0.0; values.len()];
        gram.add_symmetric_times(1.0, &values, &mut product);
        kernels::dot(&values, &product)
    }

    fn gram(&mut self, out: &mut Dense) {
        self.job.data.design.gram(&self.variables, out, self.job.context.threads);
    }
}

pub(super) fn follow(job: &Job<'_>, recorder: &mut Recorder<'_>) -> Result<()> {
    let live = &job.data.penalty.live;
    recorder.check_memory(live.len().pow(2))?;
    let members: Vec<_> = live.iter().map(|&j| swept_gram::member(job, j, 0)).collect();
    let mut parts = Parts::new(job, AllVariables { job, variables: live.clone() });
    if live.len() >= job.sizes.backlog_from {
        parts.tableau = Tableau::with_backlog(job.context.threads);
    }
    let direction = SweptGram::new(job, parts, &members);
    // With no variable in the model, nothing moves.
    let mut now: Vec<f64> = live.iter().map(|&j| job.data.response.correlations[j]).collect();
    now.resize(direction.height(), 0.0);
    let state = State { members, t: recorder.t(), end: now.clone(), now, freedom: 0.0 };

    let (mut walk, mut segment) = (Walk::new(job, state, direction), Segment::default());
    while !recorder.is_done() {
        if walk.direction().parts().tableau.wants_gathering() {
            walk = active_first(job, walk);
        }
        walk.step(&mut segment, 0.0);
        let (slots, values) = (walk.active(), &walk.state().now);
        let variables = &walk.direction().parts().products.variables;
        recorder.push(&segment, Point::Coefficients { variables, slots, values })?;
    }
    let (state, mut direction) = walk.into_parts();
    recorder.note_dependent(|| direction.dependent(&state.members));
    Ok(())
}

/// The same walk, with its active members moved to where the tableau need not update them.
fn active_first<'a>(job: &'a Job<'a>, walk: WholeWalk<'a>) -> WholeWalk<'a> {
    let active = walk.active().to_vec();
    let (mut state, direction) = walk.into_parts();
    let mut parts = direction.into_parts();
    for (a, b) in parts.tableau.gather_first(active) {
        parts.products.variables.swap(a, b);
        state.members.swap(a, b);
        state.now.swap(a, b);
        state.end.swap(a, b);
    }
    let direction = SweptGram::from_swept(job, parts, &state.members);
    Walk::new(job, state, direction)
}
