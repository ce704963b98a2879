//! The working set: the blocks that are in the model or have come near it, with a slot for each of
//! their coordinates.

use std::ops::Range;

use super::frame::Frame;
use super::{Blocks, Job};
use crate::error::Result;
use crate::memory::{bytes_of, check_memory};
use crate::numeric::{Dense, Threads, kernels, product};

pub(super) struct Member {
    pub block: usize,
    pub slots: Range<usize>,
    pub frame: Frame,
}

/// The solver keeps an *image* of the coefficients: `origin` less `matrix` times them. While the slots
/// are fewer than the rows, that is their correlations, by the Gram matrix. After that it is the
/// residual, by their columns.
pub(super) struct Members<'a> {
    pub job: &'a Job<'a>,
    pub blocks: &'a Blocks<'a>,
    pub list: Vec<Member>,
    pub is_member: Vec<bool>,
    /// By slot: the curvature with λ₂, λ₂ alone, and the correlation with the response.
    pub metric: Vec<f64>,
    pub ridge: Vec<f64>,
    pub first_correlations: Vec<f64>,
    pub has_gram: bool,
    /// Both are padded with rows of zeros for the vector kernels.
    pub matrix: Dense,
    pub origin: Vec<f64>,
}

impl<'a> Members<'a> {
    pub fn new(job: &'a Job<'a>, blocks: &'a Blocks<'a>) -> Self {
        Self {
            job,
            blocks,
            list: Vec::new(),
            is_member: vec![false; blocks.len()],
            metric: Vec::new(),
            ridge: Vec::new(),
            first_correlations: Vec::new(),
            has_gram: true,
            matrix: Dense::default(),
            origin: Vec::new(),
        }
    }

    pub fn slots(&self) -> usize {
        self.metric.len()
    }

    #[inline]
    pub fn correlation(&self, slot: usize, image: &[f64]) -> f64 {
        if self.has_gram { image[slot] } else { kernels::dot(self.matrix.column(slot), image) }
    }

    /// Follows a change in the coefficients of the slots from `first` on.
    #[inline]
    pub fn shift(&self, image: &mut [f64], first: usize, change: &[f64]) {
        kernels::subtract_columns(image, &self.matrix.values()[first * image.len()..], change);
    }

    /// The same for any of the slots.
    pub fn shift_all(&self, image: &mut [f64], change: &[f64]) {
        let mut first = 0;
        for run in change.split(|&change| change == 0.0) {
            if !run.is_empty() {
                self.shift(image, first, run);
            }
            first += run.len() + 1;
        }
    }

    /// Fails unless so many more values fit in memory beside these.
    pub fn check_room(&self, more: f64) -> Result<()> {
        let held = self.job.data.design.held_values() + self.matrix.values().len();
        check_memory(bytes_of(held as f64 + more), self.job.context.memory_limit)
    }

    /// The new slots come after the old ones. `spare` values are held elsewhere.
    pub fn admit(&mut self, blocks: &[usize], spare: usize) -> Result<()> {
        let (design, threads, old) =
            (&self.job.data.design, self.job.context.threads, self.list.len());
        for &block in blocks {
            let frame = self.blocks.frame(
                block,
                &|some, threads| design.unprojected_gram(some, threads),
                threads,
            );
            let (first, ridge) =
                (self.slots(), frame.stretch.iter().map(|stretch| stretch * self.blocks.lambda2));
            self.ridge.extend(ridge.clone());
            self.metric.extend(ridge.zip(&frame.metric).map(|(ridge, metric)| ridge + metric));
            let own: Vec<f64> = self
                .blocks
                .variables(block)
                .iter()
                .map(|&j| self.job.data.response.correlations[j])
                .collect();
            self.first_correlations.extend(frame.gradient(&own));
            self.list.push(Member { block, slots: first..self.slots(), frame });
            self.is_member[block] = true;
        }
        let Some(columns) = design.columns().filter(|columns| self.slots() > columns.rows()) else {
            self.check_room(spare as f64 + 2.0 * (self.slots() as f64).powi(2))?;
            self.extend_gram(old);
            return Ok(());
        };
        self.check_room(spare as f64 + 2.0 * self.slots() as f64 * columns.rows() as f64)?;
        let first = if std::mem::take(&mut self.has_gram) { 0 } else { old };
        if first == 0 {
            self.origin = kernels::padded(columns.response());
            self.matrix = Dense::zeros(self.origin.len(), 0);
        }
        let (mut z, mut column) = (Dense::default(), vec![0.0; self.origin.len()]);
        columns.gather(&self.variables(first), &mut z, threads);
        for own in self.in_frames(first, z).columns() {
            column[..own.len()].copy_from_slice(own);
            self.matrix.push_column(&column);
        }
        Ok(())
    }

    fn extend_gram(&mut self, first: usize) {
        let (design, threads) = (&self.job.data.design, self.job.context.threads);
        let products =
            self.in_frames(0, design.cross(&self.variables(first), &self.variables(0), threads));
        let mut turned = Dense::zeros(products.cols(), products.rows());
        turned.view_mut().copy_from(products.view().transpose());
        let (border, old, slots) =
            (self.in_frames(first, turned), self.matrix.cols(), self.slots());
        self.origin = kernels::padded(&self.first_correlations);
        let mut gram = Dense::zeros(self.origin.len(), slots);
        let (mut known, _, mut below, _) = gram.corner_mut(slots).split_at_mut(old, old);
        known.copy_from(self.matrix.view().subrows(0, old));
        below.copy_from(border.view().subrows(0, old).transpose());
        gram.corner_mut(slots).subcols_mut(old, slots - old).copy_from(border.view());
        self.matrix = gram;
    }

    /// Those of the members from `first` on.
    fn variables(&self, first: usize) -> Vec<usize> {
        self.list[first..]
            .iter()
            .flat_map(|member| self.blocks.variables(member.block))
            .copied()
            .collect()
    }

    /// Turns a column for each of those into one for each of their slots.
    fn in_frames(&self, first: usize, columns: Dense) -> Dense {
        let members = &self.list[first..];
        if members.iter().all(|member| member.frame.basis.is_none()) {
            return columns;
        }
        let (start, mut read) = (members[0].slots.start, 0);
        let mut out = Dense::zeros(columns.rows(), self.slots() - start);
        for Member { block, slots, frame } in members {
            let own = columns.view().subcols(read, self.blocks.variables(*block).len());
            let mut out = out.view_mut().subcols_mut(slots.start - start, slots.len());
            match &frame.basis {
                Some(basis) => product(out, own, basis.view(), Threads::One),
                None => out.copy_from(own),
            }
            read += own.ncols();
        }
        out
    }
}
