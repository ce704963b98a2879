//! The blocks that a penalty is a sum over: groups of columns, or single ones.

use super::frame::Frame;
use super::penalties::{Penalty, Rule};
use crate::control::Context;
use crate::error::Result;
use crate::memory::{bytes_of, check_memory};
use crate::numeric::{Dense, Threads};
use crate::problem::Scaling;

/// A larger group's eigenvectors cost more than the sweeps that they save.
const MOST_ROTATED: usize = 128;
/// A larger one's Gram matrix does too.
const MOST_BOUNDED: usize = 1024;
/// The matrices that an eigendecomposition holds.
const EIGEN_MATRICES: f64 = 6.0;

/// The lower triangle of the Gram matrix of some standardised columns.
pub(crate) type GramOf<'a> = &'a (dyn Fn(&[usize], Threads) -> Dense + Sync);

pub(crate) struct Blocks<'a> {
    pub(super) rule: Box<dyn Rule>,
    pub(super) lambda2: f64,
    /// The variables of each block in turn.
    variables: Vec<usize>,
    starts: Vec<usize>,
    /// What multiplies t in each.
    pub(super) weights: Vec<f64>,
    /// Each one's threshold at t = 1.
    gates: Vec<f64>,
    /// Empty unless the groups are orthonormal.
    orthonormal: Vec<Frame>,
    /// Whether the penalty ignores rotation, and the columns are alike in length.
    rotates: bool,
    lengths: &'a [f64],
}

impl<'a> Blocks<'a> {
    /// Of the `live` columns, which have these `lengths`.
    pub fn new(
        (penalty, lambda2): (Penalty, f64),
        scaling: &Scaling,
        (live, lengths): (&[usize], &'a [f64]),
        gram: GramOf<'_>,
        context: Context<'_>,
    ) -> Result<Self> {
        let (mut variables, mut sizes) = (live.to_vec(), vec![0; scaling.predictors()]);
        variables.sort_by_key(|&j| scaling.group(j));
        (0..sizes.len()).for_each(|j| sizes[scaling.group(j)] += 1);
        let groups: Vec<&[usize]> =
            variables.chunk_by(|&a, &b| scaling.group(a) == scaling.group(b)).collect();
        let mut orthonormal = Vec::new();
        if penalty == Penalty::OrthonormalGroupLasso {
            let squares = groups.iter().map(|group| (group.len() as f64).powi(2));
            let scratch = EIGEN_MATRICES
                * context.threads.count() as f64
                * squares.clone().fold(0.0, f64::max);
            check_memory(bytes_of(2.0 * squares.sum::<f64>() + scratch), context.memory_limit)?;
            let frame = |group| {
                context.cancel.check().map(|()| Frame::orthonormal(&gram(group, Threads::One)))
            };
            let parts =
                context.threads.map(groups.chunks(context.threads.share(groups.len())), |groups| {
                    groups.iter().copied().map(frame).collect::<Result<Vec<_>>>()
                });
            orthonormal = parts.into_iter().collect::<Result<Vec<_>>>()?.concat();
        }
        let (rule, mut starts, mut weights, mut gates) =
            (penalty.rule(), vec![0], Vec::new(), Vec::new());
        for (block, group) in groups.iter().enumerate() {
            let size = orthonormal.get(block).map_or(sizes[scaling.group(group[0])], Frame::len);
            weights.push(scaling.factor(group[0]) * rule.weight(size));
            gates.push(rule.threshold(weights[block], lengths[group[0]].powi(2) + lambda2));
            starts.push(starts[block] + group.len());
        }
        let rotates = penalty == Penalty::GroupLasso && scaling.normalize;
        Ok(Self { rule, lambda2, variables, starts, weights, gates, orthonormal, rotates, lengths })
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    #[inline]
    pub fn variables(&self, block: usize) -> &[usize] {
        &self.variables[self.starts[block]..self.starts[block + 1]]
    }

    /// The dual norm up to which a block stays at zero, given the [`Self::level`] of t.
    #[inline]
    pub(super) fn threshold(&self, block: usize, level: f64) -> f64 {
        self.gates[block] * level
    }

    pub(super) fn level(&self, t: f64) -> f64 {
        match self.rule.growth() {
            1.0 => t,
            growth => t.powf(growth),
        }
    }

    pub(super) fn longest(&self, block: usize) -> f64 {
        self.variables(block).iter().map(|&j| self.lengths[j]).fold(0.0, f64::max)
    }

    /// Of the gradient in a block's coefficients.
    #[inline]
    pub(super) fn dual_norm(&self, block: usize, gradient: &[f64]) -> f64 {
        match self.orthonormal.get(block) {
            Some(frame) => self.rule.dual_norm(&frame.gradient(gradient)),
            None => self.rule.dual_norm(gradient),
        }
    }

    /// By how much a block's frame magnifies errors in its gradient.
    pub(super) fn magnification(&self, block: usize) -> f64 {
        self.orthonormal.get(block).map_or(1.0, |frame| frame.stretch[0].sqrt().max(1.0))
    }

    /// How far a block is from optimal, given its coefficients and its columns' correlations.
    pub fn breach(&self, block: usize, t: f64, beta: &[f64], correlations: &[f64]) -> f64 {
        let gradient: Vec<f64> =
            correlations.iter().zip(beta).map(|(c, beta)| c - self.lambda2 * beta).collect();
        let (weighted, metric) =
            (t * self.weights[block], self.longest(block).powi(2) + self.lambda2);
        let breach = match self.orthonormal.get(block) {
            _ if beta.iter().all(|&beta| beta == 0.0) => {
                self.dual_norm(block, &gradient) - self.threshold(block, self.level(t))
            }
            Some(frame) => self.rule.breach(
                weighted,
                metric,
                &frame.coordinates(beta),
                &frame.gradient(&gradient),
            ),
            None => self.rule.breach(weighted, metric, beta, &gradient),
        };
        if breach.is_nan() { f64::INFINITY } else { breach / self.magnification(block) }
    }

    pub(super) fn frame(&self, block: usize, gram: GramOf<'_>, threads: Threads) -> Frame {
        let variables = self.variables(block);
        match variables.len() {
            _ if !self.orthonormal.is_empty() => self.orthonormal[block].clone(),
            2..=MOST_ROTATED if self.rotates => Frame::rotated(&gram(variables, threads)),
            2..=MOST_BOUNDED => Frame::bounding(&gram(variables, threads)),
            size => Frame::plain(
                variables.iter().map(|&j| size as f64 * self.lengths[j].powi(2)).collect(),
            ),
        }
    }
}
