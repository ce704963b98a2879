//! The route for tall data: one tableau of all variables.

use super::Job;
use super::recorder::{Point, Recorder};
use super::walk::{Member, Products, Segment, Walk};
use crate::data::Problem;
use crate::error::Result;
use crate::numeric::{Dense, Threads};

struct Gram<'a> {
    problem: &'a Problem<'a>,
    matrix: &'a Dense,
    threads: Threads,
}

impl Products for Gram<'_> {
    fn correlations(&self, coefficients: &[f64], out: &mut [f64]) {
        let Problem { live, correlations, .. } = self.problem;
        let (mut spread, mut all) = (vec![0.0; self.problem.predictors()], correlations.clone());
        live.iter().zip(coefficients).for_each(|(&j, value)| spread[j] = *value);
        self.matrix.add_symmetric_times(-1.0, &spread, &mut all);
        live.iter().zip(out).for_each(|(&j, out)| *out = all[j]);
    }

    fn gram(&self, out: &mut Dense) {
        out.gather_lower(self.matrix, &self.problem.live, self.threads);
    }
}

pub(super) fn run(job: &Job<'_>, matrix: &Dense, recorder: &mut Recorder<'_>) -> Result<()> {
    let problem = job.problem;
    let gram = Gram { problem, matrix, threads: job.threads };
    recorder.check_memory(problem.live.len().pow(2))?;
    let mut walk = Walk::new(job);
    walk.seat(problem.live.iter().map(|&j| Member::of_gram(job, j, 0)).collect(), 0);
    walk.build(&gram);
    walk.t = recorder.t();
    for (slot, &j) in problem.live.iter().enumerate() {
        (walk.now[slot], walk.end[slot]) = (problem.correlations[j], problem.correlations[j]);
    }
    walk.find_touching();

    let mut segment = Segment::default();
    while !recorder.is_done() {
        walk.follow_segment(&gram, &mut segment);
        let point = Point::Coefficients {
            variables: &problem.live,
            slots: &walk.active,
            values: &walk.now,
        };
        recorder.push(&segment, point)?;
    }
    recorder.note_dependent(&mut walk);
    Ok(())
}
