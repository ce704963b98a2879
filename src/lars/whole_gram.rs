//! The route for tall data: one tableau of all variables.

use super::Job;
use super::recorder::{Point, Recorder};
use super::walk::{Member, Products, Segment, Walk};
use crate::error::Result;
use crate::numeric::{Dense, Threads};
use crate::problem::Problem;

impl Products for &Job<'_> {
    fn correlations(&self, coefficients: &[f64], out: &mut [f64]) {
        let Problem { design, penalty, .. } = self.problem;
        let mut solution = Dense::zeros(self.problem.predictors(), 1);
        penalty
            .live
            .iter()
            .zip(coefficients)
            .for_each(|(&j, value)| solution.values_mut()[j] = *value);
        out.copy_from_slice(design.correlations(&solution, &penalty.live, Threads::One).values());
    }

    fn gram(&self, out: &mut Dense) {
        self.problem.design.gram(&self.problem.penalty.live, out, self.threads);
    }
}

pub(super) fn run(job: &Job<'_>, recorder: &mut Recorder<'_>) -> Result<()> {
    let (problem, gram) = (job.problem, job);
    recorder.check_memory(problem.penalty.live.len().pow(2))?;
    let mut walk = Walk::new(job);
    walk.seat(problem.penalty.live.iter().map(|&j| Member::of_gram(job, j, 0)).collect(), 0);
    walk.build(&gram);
    walk.t = recorder.t();
    for (slot, &j) in problem.penalty.live.iter().enumerate() {
        (walk.now[slot], walk.end[slot]) =
            (problem.response.correlations[j], problem.response.correlations[j]);
    }
    walk.find_touching();

    let mut segment = Segment::default();
    while !recorder.is_done() {
        walk.follow_segment(&gram, &mut segment);
        let point = Point::Coefficients {
            variables: &problem.penalty.live,
            slots: &walk.active,
            values: &walk.now,
        };
        recorder.push(&segment, point)?;
    }
    recorder.note_dependent(&mut walk);
    Ok(())
}
