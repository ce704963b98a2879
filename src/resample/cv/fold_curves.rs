//! Fitting every fold and λ₂, and keeping only their error curves.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::held_out::HeldOut;
use super::piecewise::{NODE_VALUES, Piecewise};
use super::problems::Problems;
use super::whole::Whole;
use crate::design::{Sample, Training};
use crate::elastic_net::{ElasticNet, Extent};
use crate::error::{Error, Result};
use crate::lars::Stop;
use crate::memory::{bytes_of, check_memory};
use crate::path::Path;
use crate::problem::Preparation;
use crate::resample::scheduler::Scheduler;

/// One fold's error for one λ₂, along the tuning axis turned to rise.
pub(super) struct FoldCurve {
    pub error: Piecewise,
    pub whole: bool,
}

pub(super) struct FoldCurves {
    /// By λ₂, and then by fold.
    pub curves: Vec<Vec<FoldCurve>>,
    /// See [`relative_weights`].
    pub weights: Vec<f64>,
    /// The columns that are constant in some fold's training rows.
    pub constant_columns: Vec<usize>,
}

/// One fold's curve for each λ₂.
pub(super) struct Fold {
    curves: Vec<FoldCurve>,
    held_out: Sample,
    constant_columns: Vec<usize>,
}

pub(super) struct Fitter<'a> {
    pub net: &'a ElasticNet,
    /// For part of the rows.
    pub preparation: Preparation,
    pub scheduler: &'a Scheduler<'a>,
    /// The nodes of the curves that are held.
    pub nodes: AtomicUsize,
}

impl Fitter<'_> {
    /// Each of `uses` is some rows to predict, with the whole that they and the training rows are part
    /// of. They share a path wherever they ask for the same one.
    pub fn fit(&self, training: Training<'_>, uses: &[(HeldOut<'_>, &Whole)]) -> Result<Vec<Fold>> {
        let (settings, scheduler, weight) =
            (&self.net.settings, self.scheduler, training.describe().1.weight);
        let problems = scheduler.side_by_side(|context| {
            Problems::new(self.net, training, &self.preparation, context)
        })?;
        let by_ridge = scheduler.map_sharing(
            settings.lambda2_list().iter().enumerate(),
            |(index, &lambda2)| {
                let (mut known, mut curves) = (None::<(Extent, Path)>, Vec::new());
                for (held_out, whole) in uses {
                    let share = whole.share(settings, weight);
                    let extent = share.extent(index);
                    scheduler.side_by_side(|context| {
                        let path =
                            known.take().filter(|known| known.0 == extent).map(|known| known.1);
                        let path =
                            path.map_or_else(|| problems.path(lambda2, &extent, context), Ok)?;
                        let mut nodes = held_out.errors(&path, context.threads);
                        if !nodes.iter().all(|node| (node.value + node.with_next).is_finite()) {
                            return Err(Error::Magnitude { what: "a held-out error".into() });
                        }
                        nodes
                            .iter_mut()
                            .enumerate()
                            .for_each(|(knot, node)| node.x = share.on_axis(index, &path, knot));
                        curves.push(FoldCurve {
                            error: Piecewise(nodes),
                            whole: path.stop() == Stop::Complete,
                        });
                        known = Some((extent, path));
                        Ok(())
                    })?;
                }
                let held = self.nodes.fetch_add(
                    curves.iter().map(|curve| curve.error.0.len()).sum(),
                    Ordering::Relaxed,
                );
                check_memory(bytes_of(NODE_VALUES * held as f64), settings.memory())?;
                let constant = known
                    .filter(|_| index == 0)
                    .map_or(Vec::new(), |known| known.1.constant_columns());
                scheduler.finish_fit().map(|()| (curves, constant))
            },
        )?;
        let fold = |own: &(HeldOut<'_>, _)| Fold {
            curves: Vec::new(),
            held_out: own.0.sample,
            constant_columns: by_ridge[0].1.clone(),
        };
        let mut folds: Vec<Fold> = uses.iter().map(fold).collect();
        for (curves, _) in by_ridge {
            folds.iter_mut().zip(curves).for_each(|(fold, curve)| fold.curves.push(curve));
        }
        Ok(folds)
    }

    /// Gathers the folds of one tuning, which are about to be used up.
    pub fn gather(&self, folds: Vec<Fold>) -> FoldCurves {
        let weights = relative_weights(folds.iter().map(|fold| fold.held_out));
        let mut curves: Vec<Vec<FoldCurve>> =
            self.net.settings.lambda2_list().iter().map(|_| Vec::new()).collect();
        let mut constant = BTreeSet::new();
        for fold in folds {
            self.nodes.fetch_sub(
                fold.curves.iter().map(|curve| curve.error.0.len()).sum(),
                Ordering::Relaxed,
            );
            curves.iter_mut().zip(fold.curves).for_each(|(all, curve)| all.push(curve));
            constant.extend(fold.constant_columns);
        }
        FoldCurves { curves, weights, constant_columns: constant.into_iter().collect() }
    }
}

/// The mean weight of each fold's held-out rows, which is 1 for counts, over the mean of those. A fold
/// counts for this much, or else a lone row's weight would cancel.
pub(super) fn relative_weights(folds: impl Iterator<Item = Sample>) -> Vec<f64> {
    let weights: Vec<f64> = folds.map(|fold| fold.rescaling().recip()).collect();
    let usual = weights.iter().sum::<f64>() / weights.len() as f64;
    weights.into_iter().map(|weight| weight / usual).collect()
}

impl FoldCurves {
    /// Turns the norms of one λ₂'s curves into fractions of the refit's last.
    pub fn relate(&mut self, index: usize, last_norm: f64) {
        for FoldCurve { error, .. } in &mut self.curves[index] {
            if last_norm > 0.0 { error.divide_axis(last_norm) } else { error.0.truncate(1) }
        }
    }
}
