//! The route for wide data once the active set is large beside the rows, which needs λ₂ > 0.
//!
//! An active coefficient is βⱼ = (zⱼᵀr − signⱼ·wⱼ·t)/λ₂, so the residual r describes the whole
//! solution. It solves M·r = λ₂y + t·g, with the n × n matrix M = λ₂I + Z_A·Z_Aᵀ and
//! g = Σ signⱼ·wⱼ·zⱼ. A walk then needs only the variables that are near entering or leaving.

use std::ops::ControlFlow;

use super::Job;
use super::blocks::{self, Block, Blocked};
use super::course::Course;
use super::keeper::Point;
use super::pace::Pace;
use super::recorder::Recorder;
use super::row_matrix::RowMatrix;
use super::row_start::{Pull, RowStart};
use super::screen::Screen;
use super::swept_rows::SweptRows;
use super::walk::{Member, State, Walk};
use crate::design::{Columns, Coordinates};
use crate::error::Result;
use crate::numeric::kernels;

/// A block has a knot for every so many rows, within this range. A longer one spreads the screen's
/// cost, and makes each pivot dearer.
const ROWS_PER_KNOT: usize = 3;
const SHORTEST_BLOCK: usize = 48;
const LONGEST_BLOCK: usize = 90;
/// To begin with. Few variables here change their minds, so most candidates get their event.
const CANDIDATES_PER_KNOT: f64 = 2.0;

struct RowSpace<'a> {
    job: &'a Job<'a>,
    coordinates: &'a Coordinates,
    /// M and r where the route begins, until its first walk takes them.
    beginning: Option<(RowMatrix<'a>, Vec<f64>)>,
    pull: Pull,
    /// The rounding in the current block's correlations, per unit of length.
    noise: f64,
}

/// Follows the path from the recorder's last knot, which is the `start`.
pub(super) fn follow(
    job: &Job<'_>,
    start: RowStart<'_>,
    recorder: &mut Recorder<'_>,
) -> Result<()> {
    let RowStart { mut matrix, pull, residual, t, .. } = start;
    let (coordinates, n) = (matrix.coordinates, residual.len());
    recorder.restate(&residual, pull.l1_norm(job, &residual, t));
    matrix.threads = job.context.threads;
    let mut route =
        RowSpace { job, coordinates, beginning: Some((matrix, residual)), pull, noise: 0.0 };
    // M, its factor and its inverse.
    recorder.check_memory(3 * n * n)?;
    let screen = Screen::new(job, coordinates, &coordinates.sketch_lengths, &recorder.signs, true);
    let knots = (n / ROWS_PER_KNOT).clamp(SHORTEST_BLOCK, LONGEST_BLOCK);
    let pace = Pace::new(knots, CANDIDATES_PER_KNOT, job.sizes);
    blocks::follow(&mut route, screen, pace, Vec::new(), recorder).map(drop)
}

impl<'a> Blocked<'a> for RowSpace<'a> {
    type Direction = SweptRows<'a>;

    fn start(
        &mut self,
        last: Option<(Walk<'a, SweptRows<'a>>, &Block)>,
        candidates: &[usize],
        recorder: &mut Recorder<'_>,
    ) -> Result<Walk<'a, SweptRows<'a>>> {
        let (job, t) = (self.job, recorder.t());
        let (mut direction, residual, touching) = match last {
            None => {
                let (matrix, residual) = self.beginning.take().expect("a route begins once");
                (SweptRows::new(job, matrix), residual, &[][..])
            }
            Some((walk, Block { segments, accepted, points, touching, .. })) => {
                let mut direction = walk.into_parts().1;
                direction.keep(&segments[..*accepted]);
                (direction, points.column(*accepted).to_vec(), &touching[*accepted][..])
            }
        };
        let member = |&variable: &usize| Member {
            variable,
            sign: recorder.signs[variable],
            noise: 0.0,
            curvature: job.data.lambda2,
        };
        let mut members: Vec<Member> = candidates.iter().map(member).collect();
        let end;
        (self.noise, end) = direction.choose(&mut members);
        let mut now = direction.values(&members, &residual, t);
        // Values recomputed from r carry new rounding. Those that were on a bound go back on it.
        for (member, now) in members.iter().zip(&mut now) {
            if touching.binary_search(&member.variable).is_ok() {
                let bound = job.data.penalty.factor(member.variable) * t;
                *now = if member.sign == 0 { bound.copysign(*now) } else { 0.0 };
            }
        }
        Ok(Walk::new(job, State { members, t, now, end, freedom: recorder.freedom }, direction))
    }

    fn point_size(&self) -> usize {
        self.coordinates.rows()
    }

    fn write_point(&self, walk: &Walk<'a, SweptRows<'a>>, values: &[f64], out: &mut [f64]) {
        let first = walk.state().members.len().next_multiple_of(kernels::LANES);
        out.copy_from_slice(&values[first..first + out.len()]);
    }

    fn course<'b>(&'b mut self, _: &Walk<'a, SweptRows<'a>>, block: &'b Block) -> Course<'b> {
        Course {
            ts: &block.ts,
            residuals: &block.points,
            verified: block.ts.len(),
            noise: self.noise,
        }
    }

    fn record(
        &mut self,
        block: &Block,
        index: usize,
        recorder: &mut Recorder<'_>,
    ) -> Result<ControlFlow<()>> {
        let (segment, residual) = (&block.segments[index], block.points.column(index + 1));
        let (job, coordinates) = (self.job, self.coordinates);
        segment
            .left
            .iter()
            .for_each(|&j| self.pull.change(job, coordinates, j, recorder.signs[j], 0));
        segment
            .entered
            .iter()
            .for_each(|&(j, sign)| self.pull.change(job, coordinates, j, 0, sign));
        let l1 = self.pull.l1_norm(job, residual, segment.arrival.unwrap_or(0.0));
        recorder
            .push(segment, Point::Residual { residual, response: &coordinates.response, l1 })?;
        Ok(ControlFlow::Continue(()))
    }

    /// Past its last candidate a block would leap ahead, and every column would need a check.
    fn horizon(&self, t: f64, wait: f64) -> f64 {
        t * (1.0 - wait)
    }
}
