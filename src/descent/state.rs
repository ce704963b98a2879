//! The coefficients of the working set, and moves that never raise the objective.

use super::members::{Member, Members};
use crate::numeric::kernels;

/// A change in the objective under this share of the terms that make it up is rounding.
const ROUNDING: f64 = 1e-14;

pub(super) struct State {
    pub beta: Vec<f64>,
    /// See [`Members`].
    pub image: Vec<f64>,
}

pub(super) fn is_zero(values: &[f64]) -> bool {
    values.iter().all(|&value| value == 0.0)
}

impl State {
    /// Slots that have come since `beta` was found are 0.
    pub fn new(members: &Members<'_>, beta: &[f64]) -> Self {
        let (mut beta, mut image) = (beta.to_vec(), members.origin.clone());
        beta.resize(members.slots(), 0.0);
        members.shift_all(&mut image, &beta);
        Self { beta, image }
    }

    /// The members that are not zero, with their coefficients.
    pub fn active<'a>(
        &'a self,
        members: &'a Members<'_>,
    ) -> impl Iterator<Item = (&'a Member, &'a [f64])> {
        members
            .list
            .iter()
            .map(|member| (member, &self.beta[member.slots.clone()]))
            .filter(|(_, beta)| !is_zero(beta))
    }

    /// yᵀZβ and ‖Zβ‖².
    pub fn fit(&self, members: &Members<'_>) -> (f64, f64) {
        let mut fit = members.origin.clone();
        kernels::add_scaled(&mut fit, -1.0, &self.image);
        let squares = kernels::dot(if members.has_gram { &self.beta } else { &fit }, &fit);
        (kernels::dot(&self.beta, &members.first_correlations), squares)
    }

    /// Moves by `step`, or by the first of so many `halvings` of it that does not raise the objective.
    /// Returns whether that fell by more than rounding.
    pub fn descend(
        &mut self,
        members: &Members<'_>,
        t: f64,
        step: &[f64],
        halvings: usize,
    ) -> bool {
        let mut shift = vec![0.0; self.image.len()];
        members.shift_all(&mut shift, step);
        let (mut slope, mut curvature) = match members.has_gram {
            true => (-kernels::dot(step, &self.image), -kernels::dot(step, &shift)),
            false => (kernels::dot(&shift, &self.image), kernels::dot(&shift, &shift)),
        };
        for ((step, beta), ridge) in step.iter().zip(&self.beta).zip(&members.ridge) {
            (slope, curvature) = (slope + ridge * beta * step, curvature + ridge * step * step);
        }
        let moving: Vec<&Member> =
            members.list.iter().filter(|member| !is_zero(&step[member.slots.clone()])).collect();
        let penalty = |beta: &[f64]| -> f64 {
            let blocks = members.blocks;
            moving
                .iter()
                .map(|member| {
                    blocks.rule.value(t * blocks.weights[member.block], &beta[member.slots.clone()])
                })
                .sum()
        };
        let (before, mut moved) = (penalty(&self.beta), self.beta.clone());
        for share in std::iter::successors(Some(1.0), |share| Some(0.5 * share)).take(1 + halvings)
        {
            moved.copy_from_slice(&self.beta);
            kernels::add_scaled(&mut moved, share, step);
            let rise = share * (slope + 0.5 * share * curvature) + (penalty(&moved) - before);
            let rounding = ROUNDING * (before + (share * slope).abs());
            if rise <= rounding && rounding.is_finite() {
                kernels::add_scaled(&mut self.image, share, &shift);
                self.beta = moved;
                return rise < -rounding;
            }
        }
        false
    }
}
