//! An object's fields as plain values.

use std::cmp::Ordering;

use larsen::nalgebra::DMatrix;
use larsen::{Curve, Knot, Model, Path, Rule, Stability, Tuned};

use crate::failure::Result;
use crate::keywords::Keywords;
use crate::object::Object;
use crate::value::{Value, record};

pub(crate) fn fields(object: &Object) -> Result<Value> {
    Ok(match object {
        Object::Path(own) => path(own),
        Object::Model(own) => model(own),
        Object::Tuned(own) => tuned(&own.tuned)?,
        Object::Stability(own) => stability(own),
        Object::Moments(own) => record! {
            count: own.count(),
            means: own.means().as_slice(),
            cross_products: Value::Matrix(own.cross_products()),
        },
    })
}

fn path(path: &Path) -> Value {
    record! {
        title: path.title(),
        lambda2: path.lambda2(),
        estimate: path.estimate().to_string(),
        on_grid: path.penalty_kind().is_on_grid(),
        stop: Value::of(path.stop()),
        steps: path.steps(),
        count: path.count(),
        has_choice: path.choice().is_some(),
        measured_error: path.measured_error(),
        constant_columns: Value::Indices(path.constant_columns()),
        dependent_columns: Value::Indices(path.dependent_columns().to_vec()),
        jumps: Value::Indices(path.jumps().to_vec()),
    }
}

fn model(model: &Model) -> Value {
    record! {
        intercept: model.intercept(),
        coefficients: model.coefficients().as_slice(),
        lambda2: model.lambda2(),
        estimate: model.estimate().to_string(),
        penalty: model.penalty(),
        l1_norm: model.l1_norm(),
        fraction: model.fraction(),
        step: model.step(),
    }
}

fn tuned(tuned: &Tuned) -> Result<Value> {
    let model = |rule| tuned.path().at(tuned.position(rule)).map(|own| Object::Model(own.into()));
    let edge = |side| if side == Ordering::Greater { "largest" } else { "smallest" }.to_owned();
    Ok(record! {
        by: tuned.axis().to_string(),
        folds: tuned.fold_count(),
        repeats: tuned.repeats(),
        rule: tuned.rule().to_string(),
        best: Value::of(tuned.best()),
        one_se: Value::of(tuned.one_se()),
        choice: Value::of(tuned.choice()),
        nested: Value::of(tuned.nested()),
        lambda2_edge: tuned.lambda2_edge().map(edge),
        curves: Vec::from_iter(tuned.curves().iter().map(curve)),
        predictions: Some(tuned.predictions()).filter(|all| !all.is_empty()).map(|all| Value::with_gaps(all.iter().copied())),
        model: Object::Model(tuned.model().clone().into()),
        one_se_model: model(Rule::OneStandardError)?,
    })
}

fn curve(curve: &Curve) -> Value {
    let folds = &curve.fold_errors;
    record! {
        lambda2: curve.lambda2,
        estimate: curve.estimate.to_string(),
        s: &curve.s[..],
        error: &curve.error[..],
        standard_error: &curve.standard_error[..],
        fold_errors: Value::Matrix(DMatrix::from_fn(folds.len(), curve.s.len(), |fold, at| folds[fold][at])),
        best: Value::of(curve.best),
    }
}

fn stability(found: &Stability) -> Value {
    record! {
        frequency: &found.frequency[..],
        variables: found.variables,
        threshold: found.threshold,
        selected: Value::Indices(found.selected.clone()),
        subsamples: found.subsamples,
        false_positives: found.false_positives,
    }
}

/// The columns that enter and leave come as one list of events, which costs a package no object per knot.
pub(crate) fn knots(object: &Object, mut keywords: Keywords) -> Result<Value> {
    let wants_all = keywords.get("criteria")? != Some(false);
    let path = if wants_all {
        object.path()?.clone()
    } else {
        object.path()?.with_noise_variance(None)?
    };
    let knots: Vec<Knot> = path.knots().collect();
    let numbers = |of: fn(&Knot) -> f64| Value::Numbers(knots.iter().map(of).collect());
    let statistic =
        |of: fn(&Knot) -> Option<f64>| wants_all.then(|| Value::with_gaps(knots.iter().map(of)));
    let (mut steps, mut columns, mut signs) = (Vec::new(), Vec::new(), Vec::new());
    for knot in &knots {
        for (own, sign) in [(&knot.left, -1), (&knot.entered, 1)] {
            columns.extend(own);
            steps.resize(columns.len(), knot.step);
            signs.resize(columns.len(), sign);
        }
    }
    Ok(record! {
        columns: record! {
            step: Value::counts(0..knots.len()),
            penalty: numbers(|knot| knot.penalty),
            l1_norm: numbers(|knot| knot.l1_norm),
            fraction: statistic(|knot| Some(knot.fraction)),
            variables: Value::counts(knots.iter().map(|knot| knot.variables)),
            df: statistic(|knot| Some(knot.df)),
            rss: numbers(|knot| knot.rss),
            r2: statistic(|knot| Some(knot.r2)),
            cp: statistic(|knot| knot.cp),
            aic: statistic(|knot| knot.aic),
            bic: statistic(|knot| knot.bic),
            gcv: statistic(|knot| knot.gcv),
        },
        events: record! { knot: Value::Indices(steps), column: Value::Indices(columns), sign: Value::Integers(signs) },
    })
}

pub(crate) fn scaling(object: &Object) -> Result<Value> {
    let path = object.path()?;
    let (means, response) = path.means().split_at(path.means().len() - 1);
    Ok(
        record! { means: means, response_mean: response[0], scales: path.scales(), penalty_factors: path.penalty_factors() },
    )
}
