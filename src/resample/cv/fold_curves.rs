//! Fitting every fold and λ₂, and keeping only their error curves.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::held_out::HeldOut;
use super::piecewise::{NODE_VALUES, Node, Piecewise};
use super::problems::Problems;
use crate::elastic_net::{ElasticNet, Extent};
use crate::error::{Error, Result};
use crate::lars::{Limits, Stop};
use crate::memory::{bytes_of, check_memory};
use crate::path::{Axis, Path};
use crate::problem::Preparation;
use crate::resample::scheduler::Scheduler;
use crate::resample::training_sets::TrainingSets;
use crate::settings::Settings;

/// One fold's error for one λ₂, along the tuning axis turned to rise.
pub(super) struct FoldCurve {
    pub error: Piecewise,
    pub whole: bool,
}

pub(super) struct FoldCurves {
    /// By λ₂, and then by fold.
    pub curves: Vec<Vec<FoldCurve>>,
    /// The mean weight of each fold's held-out rows, over the mean of those. A fold counts for this
    /// much, or else a lone row's weight would cancel.
    pub weights: Vec<f64>,
    /// The columns that are constant in some fold's training rows.
    pub constant_columns: Vec<usize>,
}

/// What the folds take from all the rows.
pub(super) struct Whole {
    pub weight: f64,
    /// The largest naive L1 norm for each λ₂, if there is one.
    pub norms: Vec<f64>,
    /// The λ₁ for each λ₂, if the paths are on a grid.
    pub grids: Vec<Vec<f64>>,
}

impl FoldCurves {
    pub fn fit(
        net: &ElasticNet,
        sets: &TrainingSets<'_>,
        preparation: &Preparation,
        whole: &Whole,
        scheduler: &Scheduler<'_>,
    ) -> Result<Self> {
        let (settings, nodes, constant) =
            (&net.settings, AtomicUsize::new(0), Mutex::new(BTreeSet::new()));
        let by_fold = sets.map(|training, held_out| {
            let scales = Scales::new(settings, training.describe().1.weight / whole.weight);
            let extent = |index: usize| Extent {
                limits: Limits {
                    penalty: settings.min_penalty * scales.penalty,
                    norm: whole.norms.get(index).map(|norm| norm * scales.norm),
                    ..settings.limits()
                },
                grid: whole
                    .grids
                    .get(index)
                    .map(|grid| grid.iter().map(|penalty| penalty * scales.penalty).collect()),
            };
            let problems = scheduler
                .side_by_side(|context| Problems::new(net, training, preparation, context))?;
            let held_out = HeldOut::new(held_out);
            let curves = scheduler.map_sharing(
                settings.lambda2_list().iter().enumerate(),
                |(index, &lambda2)| {
                    let curve = scheduler.side_by_side(|context| {
                        let path = problems.path(lambda2, &extent(index), context)?;
                        constant
                            .lock()
                            .into_iter()
                            .for_each(|mut all| all.extend(path.constant_columns()));
                        scales.curve(
                            settings.tuning_axis(),
                            &path,
                            whole.grids.get(index),
                            held_out.errors(&path, context.threads),
                        )
                    })?;
                    let held = nodes.fetch_add(curve.error.0.len(), Ordering::Relaxed);
                    check_memory(bytes_of(NODE_VALUES * held as f64), settings.memory())?;
                    scheduler.finish_fit().map(|()| curve)
                },
            );
            Ok((held_out.mean_weight(), curves?))
        })?;
        let mut curves: Vec<Vec<FoldCurve>> =
            settings.lambda2_list().iter().map(|_| Vec::new()).collect();
        let usual = by_fold.iter().map(|fold| fold.0).sum::<f64>() / by_fold.len() as f64;
        let weights = by_fold.iter().map(|fold| fold.0 / usual).collect();
        for (_, fold) in by_fold {
            curves.iter_mut().zip(fold).for_each(|(all, curve)| all.push(curve));
        }
        Ok(Self {
            curves,
            weights,
            constant_columns: constant.into_inner().into_iter().flatten().collect(),
        })
    }

    /// Turns the norms of one λ₂'s curves into fractions of the refit's last.
    pub fn relate(&mut self, index: usize, last_norm: f64) {
        for FoldCurve { error, .. } in &mut self.curves[index] {
            if last_norm > 0.0 { error.divide_axis(last_norm) } else { error.0.truncate(1) }
        }
    }
}

/// How much smaller the same model's norm and penalty are on a share of the rows than on all.
struct Scales {
    norm: f64,
    penalty: f64,
}

impl Scales {
    /// The gradient of the squared error grows with the rows. Normalising moves a square root of
    /// that into the coefficients, and adaptive factors divide by those to the power γ.
    /// The penalty makes up the rest.
    fn new(settings: &Settings, share: f64) -> Self {
        let coefficients = if settings.normalizes() { share.sqrt() } else { 1.0 };
        let norm = coefficients
            .powf(settings.penalty.degree() - settings.adaptive_exponent().unwrap_or(0.0));
        Self { norm, penalty: share / norm }
    }

    fn curve(
        &self,
        axis: Axis,
        path: &Path,
        grid: Option<&Vec<f64>>,
        mut nodes: Vec<Node>,
    ) -> Result<FoldCurve> {
        if !nodes.iter().all(|node| (node.value + node.with_next).is_finite()) {
            return Err(Error::Magnitude { what: "a held-out error".into() });
        }
        // The last norm of the refit, by which that fraction divides, is not known yet.
        let (axis, scale) = match axis {
            Axis::Fraction | Axis::Step => (axis, 1.0),
            Axis::Norm | Axis::RefitFraction => (Axis::Norm, self.norm),
            Axis::Penalty => (axis, self.penalty),
        };
        for (knot, node) in nodes.iter_mut().enumerate() {
            node.x = axis
                .rising(grid.map_or_else(|| path.value_on(axis, knot) / scale, |grid| grid[knot]));
        }
        Ok(FoldCurve { error: Piecewise(nodes), whole: path.stop() == Stop::Complete })
    }
}
