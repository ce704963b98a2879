//! A cross-validation from the folds to the refit.

use std::sync::atomic::AtomicUsize;

use super::Tuned;
use super::choosing::Chosen;
use super::fold_curves::Fitter;
use super::held_out::HeldOut;
use super::out_of_fold::{Pool, outer_folds};
use super::problems::Problems;
use super::search::Search;
use super::whole::Whole;
use crate::control::Context;
use crate::design::{self, Moments};
use crate::elastic_net::{ElasticNet, Route, Shape};
use crate::error::Result;
use crate::memory::bytes_of;
use crate::problem::Preparation;
use crate::resample::scheduler::Scheduler;
use crate::resample::split::Split;
use crate::resample::training_sets::{Source, TrainingSets};
use crate::settings::Settings;

pub(super) fn tune(net: &ElasticNet, source: Source<'_>, context: Context<'_>) -> Result<Tuned> {
    let settings = &net.settings;
    let preparation = settings.validate_tuning(source.names())?;
    let first = splits(settings, source).next().expect("there is at least one repeat")?;
    let (route, scheduler) = plan(settings, source, &first, &preparation, context)?;
    let for_folds = preparation.for_part_of(squares(source, settings.intercept, context)?);
    let fitter =
        Fitter { net, preparation: for_folds, scheduler: &scheduler, nodes: AtomicUsize::new(0) };
    let sets = TrainingSets::new(source, &first, route, &scheduler)?;
    let each_repeat = |work: &mut dyn FnMut(&TrainingSets<'_>) -> Result<()>| {
        work(&sets)?;
        splits(settings, source)
            .skip(1)
            .try_for_each(|split| work(&TrainingSets::new(source, &split?, route, &scheduler)?))
    };

    let mut whole = Whole::new(first.samples.iter().map(|sample| sample.weight).sum());
    let refit =
        || scheduler.alone(|context| Problems::new(net, sets.whole()?, &preparation, context));
    if Whole::needs_survey(settings) {
        scheduler.alone(|context| whole.survey(settings, &refit()?, context))?;
    }
    let (mut folds, mut has_lone_row) = (Vec::new(), false);
    let mut pool = Pool::new(
        source
            .rows()
            .filter(|_| settings.nested || settings.predictions)
            .map_or(0, |rows| rows.of_all()),
    );
    each_repeat(&mut |sets| {
        let fitted = sets.map(sets.split.held_out(), None, |block, training| {
            fitter.fit(training, &[(HeldOut::new(sets, block), &whole)])
        })?;
        folds.extend(fitted.into_iter().flatten());
        has_lone_row |= sets.split.held_out_sizes().any(|size| size == 1);
        if settings.nested {
            pool.extend(fitter.nested(sets)?);
        }
        Ok(())
    })?;

    let refit = refit()?;
    let mut chosen = scheduler.alone(|context| {
        Chosen::new(Search::new(settings), fitter.gather(folds), &whole, &refit, context)
    })?;
    count_variables(&mut chosen, &whole, &refit, &fitter)?;
    if predicts_at_choice(settings, source) {
        each_repeat(&mut |sets| {
            fitter.at_choice(sets, &whole, &chosen).map(|folds| pool.extend(folds))
        })?;
    }
    let Chosen { mut summary, path, .. } = chosen;
    let path = scheduler
        .alone(|context| refit.into_path(summary.best.lambda2, path, context))?
        .with_estimate(summary.best.estimate);
    scheduler.finish_fit()?;
    (summary.has_lone_row, summary.nested) =
        (has_lone_row, settings.nested.then(|| pool.nested(settings.repeats)));
    summary.describe(&path)?;
    let mut tuned = Tuned::new(path, summary, source.names().len() < first.sizes().sum())?;
    tuned.predictions = pool.predictions();
    Ok(tuned)
}

fn splits<'a>(
    settings: &'a Settings,
    source: Source<'a>,
) -> Box<dyn Iterator<Item = Result<Split>> + 'a> {
    match source {
        Source::Rows(rows) => {
            Box::new(settings.folds.splits(rows, settings.nested).take(settings.repeats))
        }
        Source::Moments(folds) => {
            Box::new(std::iter::once(settings.folds.of_moments(folds, settings.nested)))
        }
    }
}

fn squares(source: Source<'_>, centred: bool, context: Context<'_>) -> Result<Vec<f64>> {
    match source {
        Source::Rows(rows) => design::squares(rows, centred, context.threads),
        Source::Moments(folds) => {
            let mut all = Moments::empty(source.names());
            folds.iter().for_each(|fold| all.absorb(fold));
            Ok(all.squares(centred))
        }
    }
}

fn predicts_at_choice(settings: &Settings, source: Source<'_>) -> bool {
    settings.predictions && !settings.nested && source.rows().is_some()
}

/// Follows the path of each λ₂ but the best, as far as its minimum.
fn count_variables(
    chosen: &mut Chosen<'_>,
    whole: &Whole,
    refit: &Problems<'_>,
    fitter: &Fitter<'_>,
) -> Result<()> {
    let (scheduler, summary) = (fitter.scheduler, &chosen.summary);
    let counts = scheduler.map_sharing(&summary.curves, |curve| {
        if curve.lambda2 == summary.best.lambda2 {
            return Ok(None);
        }
        let ((index, at), share) = (chosen.locate(curve.best), whole.itself(&fitter.net.settings));
        let (path, at) = scheduler
            .side_by_side(|context| refit.reach(curve.lambda2, at, share.extent(index), context))?;
        path.variables_at(at).map(Some)
    })?;
    chosen
        .summary
        .curves
        .iter_mut()
        .zip(counts)
        .for_each(|(curve, count)| curve.best.variables = count);
    Ok(())
}

/// The route of the folds, if the run fits in memory, and the shares of its fits.
fn plan<'a>(
    settings: &Settings,
    source: Source<'_>,
    split: &Split,
    preparation: &Preparation,
    context: Context<'a>,
) -> Result<(Route, Scheduler<'a>)> {
    let (ridges, folds, repeats) =
        (settings.lambda2_list(), split.held_out().len(), settings.repeats);
    let (at_once, nests) = (Scheduler::at_once(folds * ridges.len()), usize::from(settings.nested));
    let overhead = |shape: Shape, route: Route| {
        let largest = split.held_out_sizes().max().unwrap_or(0).min(if route == Route::Gram {
            shape.p
        } else {
            usize::MAX
        });
        let held_out =
            ((1 + nests) * at_once * largest) as f64 * (shape.held_out_columns() + shape.knots());
        let curves = Search::new(settings).values(
            folds * repeats,
            nests * folds * (folds - 1),
            shape.knots(),
        );
        repeats.min(2) as f64 * TrainingSets::values(source, split, route, at_once)
            + held_out
            + curves
    };
    let (rows, p) = (split.sizes().fold(0, usize::saturating_add), source.names().len());
    let whole = |shape: Shape, route| at_once as f64 * shape.values(route) + overhead(shape, route);
    let mut shape = Shape::new(settings, ridges, rows - rows / folds, p);
    shape.shares_moments = true;
    let route = match source {
        Source::Rows(rows) => {
            shape = shape.stored_as(rows).suited_to(rows, ridges, preparation, context)?;
            shape.plan(context.memory_limit, whole)?
        }
        Source::Moments(_) => {
            shape.n = shape.n.max(p);
            shape
                .plan(context.memory_limit, |shape, _| whole(shape, Route::Gram))
                .map(|_| Route::Gram)?
        }
    };
    let nested = nests * (folds * (folds - 1) / 2 * ridges.len() + outer_folds(split).len());
    let each_repeat =
        folds * (ridges.len() + usize::from(predicts_at_choice(settings, source))) + nested;
    Ok((
        route,
        Scheduler::new(
            context,
            folds * ridges.len(),
            repeats * each_repeat + 1,
            bytes_of(overhead(shape, route)),
        ),
    ))
}
