//! Newton's method on the face that the coefficients are on.

use super::face::Face;
use super::members::Members;
use super::state::State;
use super::system::{Plan, System};
use crate::error::Result;
use crate::numeric::{Threads, kernels};

/// The damping starts at the first, and falls tenfold with each new system at a point.
const DAMPING: std::ops::RangeInclusive<f64> = 1e-13..=1e-10;
const HALVINGS: usize = 20;
/// A step may always go along so many walls, and along more while they cost less than a new system.
const FEW_WALLS: usize = 24;
/// A wall that keeps less than this share of its normal, beside those that are held, is held by them.
const HELD_ALREADY: f64 = 1e-10;
/// Matrix products do so many multiplications while a solve or a sweep reads one value.
const PRODUCT_SPEED: f64 = 3.0;

#[derive(Default)]
pub(super) struct Newton {
    /// The last one, which serves again while the face is alike and its steps do well.
    system: Option<System>,
    /// The systems that this point has taken.
    systems: usize,
    pub threads: Threads,
}

pub(super) struct Proposal {
    face: Face,
    plan: Plan,
    reuses: bool,
}

impl Proposal {
    /// In values read.
    pub fn cost(&self) -> f64 {
        if self.reuses { 0.0 } else { self.plan.cost / PRODUCT_SPEED }
    }
}

impl Newton {
    /// Returns whether the last point needed a system.
    pub fn start_point(&mut self) -> bool {
        std::mem::take(&mut self.systems) > 0
    }

    pub fn forget(&mut self) {
        self.system = None;
    }

    pub fn propose(&self, members: &Members<'_>, state: &State, t: f64) -> Proposal {
        let (blocks, mut face) = (members.blocks, Face::new(members.slots()));
        for (member, beta) in state.active(members) {
            let slots = member.slots.clone();
            for slot in slots.clone() {
                face.pull[slot] = members.correlation(slot, &state.image)
                    - members.ridge[slot] * state.beta[slot];
            }
            face.first_slot = slots.start;
            blocks.rule.describe(
                t * blocks.weights[member.block],
                members.metric[slots.start],
                beta,
                &members.ridge[slots],
                &mut face,
            );
        }
        let reuses =
            self.system.as_ref().is_some_and(|old| old.directions.has_pattern_of(&face.directions));
        Proposal { plan: Plan::new(members, &face.directions), face, reuses }
    }

    /// Returns whether the objective fell.
    pub fn step(
        &mut self,
        members: &Members<'_>,
        state: &mut State,
        t: f64,
        proposal: Proposal,
    ) -> Result<bool> {
        let Proposal { mut face, plan, reuses } = proposal;
        let cost = plan.cost / PRODUCT_SPEED;
        let system = match self.system.take().filter(|_| reuses) {
            Some(system) => system,
            None => {
                let damping =
                    (DAMPING.end() * 0.1_f64.powf(self.systems as f64)).max(*DAMPING.start());
                self.systems += 1;
                System::new(
                    members,
                    std::mem::take(&mut face.directions),
                    plan,
                    damping,
                    self.threads,
                )?
            }
        };
        let most_walls = FEW_WALLS.max((cost / system.size() as f64) as usize);
        let mut has_fallen = state.descend(
            members,
            t,
            &along_walls(&system, &face, &state.beta, most_walls),
            HALVINGS,
        );
        match system.frozen() {
            frozen if frozen.is_empty() => self.system = Some(system),
            frozen => {
                let step = off_saddle(
                    members,
                    &system,
                    &face,
                    &state.beta,
                    frozen[self.systems % frozen.len()],
                );
                has_fallen |= state.descend(members, t, &step, HALVINGS);
            }
        }
        Ok(has_fallen)
    }
}

/// The step to the quadratic model's minimum. It bends along each wall that it meets, which takes one
/// more solve with the same system, and ends at the wall after so many.
fn along_walls(system: &System, face: &Face, start: &[f64], most_walls: usize) -> Vec<f64> {
    let (mut step, mut position, mut rest) =
        (vec![0.0; start.len()], start.to_vec(), system.solve(&face.pull));
    // The moves that leave the held walls, orthonormal in the Hessian's product.
    let (mut held, mut is_held) = (Vec::<Vec<f64>>::new(), vec![false; face.walls.len()]);
    loop {
        let meeting = face.first_wall(&position, &rest, &is_held).filter(|meeting| meeting.0 < 1.0);
        let share = meeting.map_or(1.0, |meeting| meeting.0);
        kernels::add_scaled(&mut step, share, &rest);
        let Some((_, wall)) = meeting.filter(|_| held.len() < most_walls) else { return step };
        kernels::add_scaled(&mut position, share, &rest);
        kernels::update(&mut rest, |value| value * (1.0 - share));
        is_held[wall] = true;

        let mut normal = vec![0.0; start.len()];
        face.walls.add_to(wall, 1.0, &mut normal);
        let mut away = system.solve(&normal);
        let whole = face.walls.dot(wall, &away);
        held.iter().for_each(|earlier| {
            kernels::add_scaled(&mut away, -face.walls.dot(wall, earlier), earlier)
        });
        let squares = face.walls.dot(wall, &away);
        if squares > HELD_ALREADY * whole.abs() {
            kernels::update(&mut away, |value| value / squares.sqrt());
            let across = face.walls.dot(wall, &rest) / squares.sqrt();
            kernels::add_scaled(&mut rest, -across, &away);
            held.push(away);
        }
    }
}

/// With the others following it, a frozen direction has no positive curvature. So this goes downhill
/// along it as far as a wall, or as the coefficients are long.
fn off_saddle(
    members: &Members<'_>,
    system: &System,
    face: &Face,
    start: &[f64],
    frozen: usize,
) -> Vec<f64> {
    let (mut step, mut shift) = (vec![0.0; start.len()], vec![0.0; members.origin.len()]);
    system.directions.add_to(frozen, 1.0, &mut step);
    members.shift_all(&mut shift, &step);
    let pull: Vec<f64> = (0..start.len()).map(|slot| members.correlation(slot, &shift)).collect();
    kernels::add_scaled(&mut step, 1.0, &system.solve(&pull));
    let scale =
        (kernels::norm(start) / kernels::norm(&step)).copysign(kernels::dot(&step, &face.pull));
    kernels::update(&mut step, |value| value * scale);
    let share = face
        .first_wall(start, &step, &vec![false; face.walls.len()])
        .map_or(1.0, |meeting| meeting.0.min(1.0));
    kernels::update(&mut step, |value| value * share);
    step
}
