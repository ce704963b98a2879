//! The route for wide data once the active set has outgrown the rows, which needs λ₂ > 0.
//!
//! An active coefficient is βⱼ = (zⱼᵀr − signⱼ·wⱼ·t)/λ₂, so the residual r describes the whole
//! solution. It solves M·r = λ₂y + t·g, with the n × n matrix M = λ₂I + Z_A·Z_Aᵀ and
//! g = Σ signⱼ·wⱼ·zⱼ. A walk then needs only the variables that are near entering or leaving.

use std::ops::ControlFlow;

use super::Job;
use super::blocks::{self, Block, Blocked};
use super::course::Course;
use super::pace::Pace;
use super::recorder::{Point, Recorder};
use super::screen::Screen;
use super::swept_rows::{RowMatrix, SweptRows};
use super::tableau::Tableau;
use super::walk::{Member, Segment, State, Walk};
use crate::design::{Columns, Rotation};
use crate::error::Result;
use crate::numeric::kernels;

/// M must keep this share of each diagonal entry when the form starts, so that r has six digits.
const WELL_CONDITIONED: f64 = 1e-10;
/// The screen's waits are underestimates, by about this factor.
const HORIZON: f64 = 1.15;
/// A block factors M once, which half a knot per row repays. Within this range its tableau stays
/// in cache.
const SHORTEST_BLOCK: usize = 56;
const LONGEST_BLOCK: usize = 256;
/// To begin with. Few variables here change their minds, so most candidates get their event.
const CANDIDATES_PER_KNOT: f64 = 2.0;

pub(super) struct RowSpace<'a> {
    job: &'a Job<'a>,
    rotation: &'a Rotation,
    /// M and r where the route begins, until its first walk takes them.
    beginning: Option<(RowMatrix<'a>, Vec<f64>)>,
    /// g, and Σ wⱼ² over the active variables.
    pull: Vec<f64>,
    factor_squares: f64,
    /// The rounding in the current block's correlations, per unit of length.
    noise: f64,
}

pub(super) fn follow<'a>(
    job: &'a Job<'a>,
    mut route: RowSpace<'a>,
    recorder: &mut Recorder<'_>,
) -> Result<()> {
    let (rotation, n) = (route.rotation, route.rotation.rows());
    recorder.switch_to(rotation);
    // M, its factor, and the copy that a refresh changes.
    recorder.check_memory(3 * n * n)?;
    let screen = Screen::new(job, rotation, &rotation.sketch_lengths, &recorder.signs);
    let pace =
        Pace::new((n / 2).clamp(SHORTEST_BLOCK, LONGEST_BLOCK), CANDIDATES_PER_KNOT, job.sizes);
    blocks::follow(&mut route, screen, pace, Vec::new(), recorder).map(drop)
}

impl<'a> RowSpace<'a> {
    /// The solution at `t` for the given signs, unless M is too near singular or disputes them.
    /// If it is the `only_way` to finish, it goes ahead, and the certificate judges the result.
    pub fn new(job: &'a Job<'a>, signs: &[i8], t: f64, only_way: bool) -> Option<Self> {
        let rotation = job.data.problem.design.rotation(job.context)?;
        let active = || signs.iter().copied().enumerate().filter(|&(_, sign)| sign != 0);
        let pull = vec![0.0; rotation.rows()];
        let mut route =
            Self { job, rotation, beginning: None, pull, factor_squares: 0.0, noise: 0.0 };
        active().for_each(|(j, sign)| route.change_pull(j, sign, 1.0));

        let matrix = RowMatrix::new(job, rotation, active());
        let factor = matrix.clone().into_factor(WELL_CONDITIONED);
        let right =
            rotation.response.iter().zip(&route.pull).map(|(y, g)| job.data.lambda2 * y + t * g);
        let mut residual: Vec<f64> = right.collect();
        factor.solve(&mut residual);
        let is_sound = || {
            factor.rank() == residual.len()
                && route.confirms(&residual, matrix.noise(&residual), signs, t)
        };
        (only_way || is_sound()).then(|| Self { beginning: Some((matrix, residual)), ..route })
    }

    /// Whether the residual implies these very signs. With a tiny λ₂ and ties, the Gram matrix can
    /// leave a sign to rounding that this form resolves.
    fn confirms(&self, residual: &[f64], noise: f64, signs: &[i8], t: f64) -> bool {
        let penalty = &self.job.data.penalty;
        penalty.live.iter().all(|&j| {
            let correlation = kernels::dot(self.rotation.columns.column(j), residual);
            let excess =
                (correlation - penalty.above[j] * t).max(-correlation - penalty.below[j] * t);
            let is_inside = excess > noise * self.rotation.sketch_lengths[j];
            if signs[j] == 0 {
                !is_inside
            } else {
                is_inside && correlation * f64::from(signs[j]) > 0.0
            }
        })
    }

    fn change_pull(&mut self, j: usize, sign: i8, direction: f64) {
        let factor = self.job.data.penalty.factor(j);
        kernels::add_scaled(
            &mut self.pull,
            direction * f64::from(sign) * factor,
            self.rotation.columns.column(j),
        );
        self.factor_squares += direction * factor * factor;
    }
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
        let (parts, residual, touching) = match last {
            None => {
                let (matrix, residual) = self.beginning.take().expect("a route begins once");
                ((matrix, Tableau::new(job.context.threads)), residual, &[][..])
            }
            Some((walk, block)) => {
                let (mut matrix, tableau) = walk.into_parts().1.into_parts();
                matrix.change(block.segments[..block.accepted].iter().flat_map(Segment::events));
                (
                    (matrix, tableau),
                    block.points.column(block.accepted).to_vec(),
                    &block.touching[block.accepted][..],
                )
            }
        };
        let (factor, aim) = parts.0.clone().solve();
        self.noise = parts.0.noise(&aim);
        let member = |&variable: &usize| Member {
            variable,
            sign: recorder.signs[variable],
            noise: self.noise * self.rotation.sketch_lengths[variable],
            curvature: job.data.lambda2,
        };
        let members: Vec<Member> = candidates.iter().map(member).collect();
        let direction = SweptRows::new(job, parts, &factor, &members);
        let (mut now, end) =
            (direction.values(&members, &residual, t), direction.values(&members, &aim, 0.0));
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
        self.rotation.rows()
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
        segment.left.iter().for_each(|&j| self.change_pull(j, recorder.signs[j], -1.0));
        segment.entered.iter().for_each(|&(j, sign)| self.change_pull(j, sign, 1.0));
        let t = segment.arrival.unwrap_or(0.0);
        let l1 =
            (kernels::dot(&self.pull, residual) - t * self.factor_squares) / self.job.data.lambda2;
        recorder
            .push(segment, Point::Residual { residual, response: &self.rotation.response, l1 })?;
        Ok(ControlFlow::Continue(()))
    }

    /// Past its last candidate a block would leap ahead, and every column would need a check.
    fn horizon(&self, t: f64, wait: f64) -> f64 {
        t * (1.0 - HORIZON * wait)
    }
}
