//! The route for tall data: one walk on all the variables.

use super::Job;
use super::recorder::{Point, Recorder};
use super::swept_gram::{self, Parts, Products, SweptGram};
use super::walk::{Segment, State, Walk};
use crate::error::Result;
use crate::numeric::{Dense, Threads};

struct AllVariables<'a>(&'a Job<'a>);

impl Products for AllVariables<'_> {
    fn correlations(&self, coefficients: &[f64], out: &mut [f64]) {
        let (data, live) = (self.0.data, &self.0.data.penalty.live);
        let mut solution = Dense::zeros(data.predictors(), 1);
        live.iter().zip(coefficients).for_each(|(&j, value)| solution.values_mut()[j] = *value);
        out.copy_from_slice(data.design.correlations(&solution, live, Threads::One).values());
    }

    fn gram(&self, out: &mut Dense) {
        self.0.data.design.gram(&self.0.data.penalty.live, out, self.0.context.threads);
    }
}

pub(super) fn follow(job: &Job<'_>, recorder: &mut Recorder<'_>) -> Result<()> {
    let live = &job.data.penalty.live;
    recorder.check_memory(live.len().pow(2))?;
    let members: Vec<_> = live.iter().map(|&j| swept_gram::member(job, j, 0)).collect();
    let direction = SweptGram::new(job, Parts::new(job, AllVariables(job)), &members);
    // With no variable in the model, nothing moves.
    let mut now: Vec<f64> = live.iter().map(|&j| job.data.response.correlations[j]).collect();
    now.resize(direction.height(), 0.0);
    let state = State { members, t: recorder.t(), end: now.clone(), now, freedom: 0.0 };

    let (mut walk, mut segment) = (Walk::new(job, state, direction), Segment::default());
    while !recorder.is_done() {
        walk.step(&mut segment, 0.0);
        let (slots, values) = (walk.active(), &walk.state().now);
        recorder.push(&segment, Point::Coefficients { variables: live, slots, values })?;
    }
    let (state, mut direction) = walk.into_parts();
    recorder.note_dependent(|| direction.dependent(&state.members));
    Ok(())
}
