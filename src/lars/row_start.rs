//! Where the n × n form starts: an active set, with the residual that it gives at some t.

use super::Job;
use super::row_matrix::{RowMatrix, noise};
use crate::design::{Columns, Rotation};
use crate::numeric::kernels;

/// M must keep this share of each diagonal entry when the form starts, so that r has six digits.
const WELL_CONDITIONED: f64 = 1e-10;
/// From a fair guess Newton's method takes about five steps. One that takes more may be in a cycle.
const NEWTON_STEPS: usize = 12;

pub(super) struct RowStart<'a> {
    pub t: f64,
    pub signs: Vec<i8>,
    pub matrix: RowMatrix<'a>,
    pub pull: Pull,
    pub residual: Vec<f64>,
    is_well_conditioned: bool,
}

/// Sums over the active variables.
pub(super) struct Pull {
    /// g = Σ signⱼ·wⱼ·zⱼ.
    pub direction: Vec<f64>,
    /// Σ wⱼ².
    pub factor_squares: f64,
}

impl Pull {
    pub fn change(&mut self, job: &Job<'_>, rotation: &Rotation, j: usize, old: i8, new: i8) {
        let factor = job.data.penalty.factor(j);
        kernels::add_scaled(
            &mut self.direction,
            f64::from(new - old) * factor,
            rotation.columns.column(j),
        );
        self.factor_squares += f64::from(new.abs() - old.abs()) * factor * factor;
    }
}

impl<'a> RowStart<'a> {
    /// Takes the signs on trust.
    pub fn new(job: &Job<'_>, rotation: &'a Rotation, signs: Vec<i8>, t: f64) -> Self {
        let pull = Pull { direction: vec![0.0; rotation.rows()], factor_squares: 0.0 };
        let (matrix, residual) = (RowMatrix::new(job, rotation), Vec::new());
        let mut start = Self {
            t,
            signs: vec![0; signs.len()],
            matrix,
            pull,
            residual,
            is_well_conditioned: false,
        };
        start.solve(job, signs);
        start
    }

    /// Whether M is far enough from singular, and the residual implies these very signs. With a tiny
    /// λ₂ and ties, the Gram matrix can leave a sign to rounding that this form resolves.
    pub fn is_sound(&self, job: &Job<'_>) -> bool {
        self.is_well_conditioned && self.implied_signs(job) == self.signs
    }

    /// The solution at its t, by Newton's method: take the signs that the residual implies, and solve again.
    pub fn settled(mut self, job: &Job<'_>) -> Option<Self> {
        for _ in 0..NEWTON_STEPS {
            let signs = (self.is_well_conditioned && !job.context.cancel.is_cancelled())
                .then(|| self.implied_signs(job))?;
            if signs == self.signs {
                return Some(self);
            }
            self.solve(job, signs);
        }
        None
    }

    fn solve(&mut self, job: &Job<'_>, signs: Vec<i8>) {
        let (rotation, old) = (self.matrix.rotation, std::mem::replace(&mut self.signs, signs));
        for (j, (&old, &new)) in
            old.iter().zip(&self.signs).enumerate().filter(|(_, (a, b))| a != b)
        {
            self.pull.change(job, rotation, j, old, new);
            self.matrix.change((old.abs() != new.abs()).then_some((j, new)).into_iter(), None);
        }
        let factor = self.matrix.factor(std::iter::empty(), WELL_CONDITIONED);
        let right = rotation.response.iter().zip(&self.pull.direction);
        self.residual = right.map(|(y, g)| job.data.lambda2 * y + self.t * g).collect();
        factor.solve(&mut self.residual);
        self.is_well_conditioned = factor.rank() == rotation.rows();
    }

    fn implied_signs(&self, job: &Job<'_>) -> Vec<i8> {
        let (rotation, penalty) = (self.matrix.rotation, &job.data.penalty);
        let (noise, mut signs) = (noise(rotation, &self.residual), vec![0; self.signs.len()]);
        let correlations = rotation.correlations(&self.residual, job.context.threads);
        for &j in &penalty.live {
            let (c, noise) = (correlations[j], noise * rotation.sketch_lengths[j]);
            signs[j] = i8::from(c - penalty.above[j] * self.t > noise)
                - i8::from(-c - penalty.below[j] * self.t > noise);
        }
        signs
    }
}
