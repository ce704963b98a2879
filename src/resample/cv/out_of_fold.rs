//! Predicting each fold from the others: at the choice that all of them made, or at one of the others' own.

use std::sync::{Mutex, PoisonError};

use super::choosing::Chosen;
use super::fold_curves::{Fitter, Fold, relative_weights};
use super::held_out::HeldOut;
use super::problems::Problems;
use super::search::{Search, mean_and_error};
use super::tuned::{Choice, Nested};
use super::whole::{Share, Whole};
use crate::control::Context;
use crate::design::Sample;
use crate::error::{Error, Result};
use crate::resample::split::Split;
use crate::resample::training_sets::TrainingSets;

/// One fold's error, and its rows with their predictions.
pub(super) struct Predicted {
    error: f64,
    sample: Sample,
    rows: Vec<(usize, f64)>,
}

/// The folds that nesting predicts. In a chain, the first has no earlier one to tune on.
pub(super) fn outer_folds(split: &Split) -> std::ops::Range<usize> {
    2 * usize::from(split.chained)..split.samples.len()
}

impl Fitter<'_> {
    /// Each fold at a choice that it had a part in.
    pub fn at_choice(
        &self,
        sets: &TrainingSets<'_>,
        whole: &Whole,
        chosen: &Chosen<'_>,
    ) -> Result<Vec<Predicted>> {
        sets.map(sets.split.held_out(), None, |block, training| {
            self.scheduler.side_by_side(|context| {
                let share = whole.share(&self.net.settings, training.describe().1.weight);
                self.predict(
                    (sets, block),
                    &Problems::new(self.net, training, &self.preparation, context)?,
                    chosen,
                    &share,
                    context,
                )
            })
        })
    }

    /// Each fold at the choice of a cross-validation on the other folds. Leaving out folds j and k is the
    /// same fit for both, so each outer fold fits the pairs with those after it.
    pub fn nested(&self, sets: &TrainingSets<'_>) -> Result<Vec<Predicted>> {
        let (settings, split, blocks) = (&self.net.settings, sets.split, sets.split.samples.len());
        let weight =
            |outer: usize| split.training(outer).map(|block| split.samples[block].weight).sum();
        let mut wholes: Vec<Whole> = (0..blocks).map(|outer| Whole::new(weight(outer))).collect();
        if Whole::needs_survey(settings) {
            let surveyed = sets.map(outer_folds(split), None, |outer, training| {
                self.scheduler.side_by_side(|context| {
                    let mut whole = Whole::new(weight(outer));
                    whole
                        .survey(
                            settings,
                            &Problems::new(self.net, training, &self.preparation, context)?,
                            context,
                        )
                        .map(|()| whole)
                })
            })?;
            wholes.splice(outer_folds(split), surveyed);
        }

        let mut inner: Vec<Vec<Fold>> = (0..blocks).map(|_| Vec::new()).collect();
        let inner_folds = |outer: usize| if split.chained { 1..outer } else { outer + 1..blocks };
        let pairs =
            self.scheduler.map(outer_folds(split), |outer| {
                sets.map(inner_folds(outer), Some(outer), |block, training| {
                    let roles = [(block, outer), (outer, block)]
                        .into_iter()
                        .take(if split.chained { 1 } else { 2 });
                    self.fit(
                        training,
                        &Vec::from_iter(roles.map(|(held_out, tuned)| {
                            (HeldOut::new(sets, held_out), &wholes[tuned])
                        })),
                    )
                })
            })?;
        for (outer, pairs) in outer_folds(split).zip(pairs) {
            for (block, pair) in inner_folds(outer).zip(pairs) {
                [outer, block]
                    .into_iter()
                    .zip(pair)
                    .for_each(|(tuned, fold)| inner[tuned].push(fold));
            }
        }
        let inner: Vec<Mutex<Vec<Fold>>> = inner.into_iter().map(Mutex::new).collect();
        sets.map(outer_folds(split), None, |outer, training| {
            let folds =
                std::mem::take(&mut *inner[outer].lock().unwrap_or_else(PoisonError::into_inner));
            self.scheduler.side_by_side(|context| {
                let (refit, whole) = (
                    Problems::new(self.net, training, &self.preparation, context)?,
                    &wholes[outer],
                );
                let chosen = Chosen::new(
                    Search::inner(settings),
                    self.gather(folds),
                    whole,
                    &refit,
                    context,
                )?;
                self.predict((sets, outer), &refit, &chosen, &whole.itself(settings), context)
            })
        })
    }

    fn predict(
        &self,
        (sets, block): (&TrainingSets<'_>, usize),
        problems: &Problems<'_>,
        chosen: &Chosen<'_>,
        share: &Share<'_>,
        context: Context<'_>,
    ) -> Result<Predicted> {
        let choice @ Choice { lambda2, estimate, .. } = chosen.summary.choice(chosen.summary.rule);
        let (index, at) = chosen.locate(choice);
        let (path, at) = problems.reach(lambda2, share.carry(at), share.extent(index), context)?;
        let path = path.with_estimate(estimate);
        let (model, sample) = (path.at(at)?, sets.split.samples[block]);
        let (error, rows) = match sets.rows(block..block + 1) {
            None => (
                HeldOut::new(sets, block).error_at(&path, model.step(), context.threads),
                Vec::new(),
            ),
            Some(rows) => {
                let (predictions, squares) =
                    rows.predict(model.intercept(), model.coefficients().as_slice());
                (squares / sample.weight, rows.indices().zip(predictions).collect())
            }
        };
        if !error.is_finite() {
            return Err(Error::Magnitude { what: "a held-out error".into() });
        }
        self.scheduler.finish_fit().map(|()| Predicted { error, sample, rows })
    }
}

/// The folds of all the repeats so far.
pub(super) struct Pool {
    errors: Vec<(f64, Sample)>,
    /// For each row, the sum of its predictions and their number.
    sums: Vec<(f64, u32)>,
}

impl Pool {
    pub fn new(rows: usize) -> Self {
        Self { errors: Vec::new(), sums: vec![(0.0, 0); rows] }
    }

    pub fn extend(&mut self, folds: Vec<Predicted>) {
        for Predicted { error, sample, rows } in folds {
            self.errors.push((error, sample));
            rows.into_iter().for_each(|(row, own)| {
                self.sums[row] = (self.sums[row].0 + own, self.sums[row].1 + 1)
            });
        }
    }

    pub fn nested(&self, repeats: usize) -> Nested {
        let weights = relative_weights(self.errors.iter().map(|own| own.1));
        let (error, standard_error) =
            mean_and_error(self.errors.iter().map(|own| own.0), &weights, repeats);
        Nested { error, standard_error, r2: None }
    }

    pub fn predictions(&self) -> Vec<Option<f64>> {
        self.sums.iter().map(|&(sum, count)| (count > 0).then(|| sum / f64::from(count))).collect()
    }
}
