//! Where the n × n form starts: an active set, with the residual that it gives at some t.

use super::Job;
use super::row_matrix::{RowMatrix, noise};
use crate::design::{Columns, Coordinates};
use crate::numeric::kernels;

/// M must keep this share of each diagonal entry when the form starts, so that r has six digits.
const WELL_CONDITIONED: f64 = 1e-10;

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
    direction: Vec<f64>,
    /// Σ wⱼ².
    factor_squares: f64,
}

impl Pull {
    pub fn l1_norm(&self, job: &Job<'_>, residual: &[f64], t: f64) -> f64 {
        (kernels::dot(&self.direction, residual) - t * self.factor_squares) / job.data.lambda2
    }

    pub fn change(&mut self, job: &Job<'_>, coordinates: &Coordinates, j: usize, old: i8, new: i8) {
        let factor = job.data.penalty.factor(j);
        kernels::add_scaled(
            &mut self.direction,
            f64::from(new - old) * factor,
            coordinates.columns.column(j),
        );
        self.factor_squares += f64::from(new.abs() - old.abs()) * factor * factor;
    }
}

impl<'a> RowStart<'a> {
    /// Takes the signs on trust.
    pub fn new(job: &Job<'_>, coordinates: &'a Coordinates, signs: Vec<i8>, t: f64) -> Self {
        let pull = Pull { direction: vec![0.0; coordinates.rows()], factor_squares: 0.0 };
        let (matrix, residual) = (RowMatrix::new(job, coordinates), Vec::new());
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
        for _ in 0..job.sizes.newton_steps {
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
        let (coordinates, old) =
            (self.matrix.coordinates, std::mem::replace(&mut self.signs, signs));
        for (j, (&old, &new)) in
            old.iter().zip(&self.signs).enumerate().filter(|(_, (a, b))| a != b)
        {
            self.pull.change(job, coordinates, j, old, new);
            self.matrix.change((old.abs() != new.abs()).then_some((j, new)).into_iter(), None);
        }
        let right = coordinates.response.iter().zip(&self.pull.direction);
        self.residual = right.map(|(y, g)| job.data.lambda2 * y + self.t * g).collect();
        self.is_well_conditioned = self.matrix.solve_if_few(&mut self.residual) || {
            let factor = self.matrix.factor(std::iter::empty(), WELL_CONDITIONED);
            factor.solve(&mut self.residual);
            factor.rank() == coordinates.rows()
        };
    }

    fn implied_signs(&self, job: &Job<'_>) -> Vec<i8> {
        let (coordinates, penalty) = (self.matrix.coordinates, &job.data.penalty);
        let (noise, mut signs) = (noise(coordinates, &self.residual), vec![0; self.signs.len()]);
        let correlations = coordinates.correlations(&self.residual, job.context.threads);
        for &j in &penalty.live {
            let (c, noise) = (correlations[j], noise * coordinates.sketch_lengths[j]);
            signs[j] = i8::from(c - penalty.above[j] * self.t > noise)
                - i8::from(-c - penalty.below[j] * self.t > noise);
        }
        signs
    }
}
