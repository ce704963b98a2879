//! Positions on a path, and the coefficients there.

use larsen::nalgebra::DMatrix;
use larsen::{At, Axis, Criterion, Model, Path, Scale};

use crate::failure::{Failure, Result};
use crate::keywords::{Keywords, at_most_one};
use crate::object::Object;
use crate::options;
use crate::value::{Value, record};

/// A path in the estimate that the keywords ask for, and the positions that they give.
pub(crate) struct Reading {
    pub path: Path,
    given: Option<Vec<At>>,
}

impl Reading {
    pub fn new(object: &Object, keywords: &mut Keywords) -> Result<Self> {
        let path = object.path()?;
        let path = path.with_estimate(options::estimate(keywords)?.unwrap_or(path.estimate()));
        let mut along = |name, axis: Axis| {
            let values = keywords.get::<Vec<f64>>(name)?;
            Ok::<_, Failure>((
                name,
                values.map(|values| values.into_iter().map(|value| axis.at(value)).collect()),
            ))
        };
        let continuous = [
            along("fraction", Axis::Fraction)?,
            along("norm", Axis::Norm)?,
            along("penalty", Axis::Penalty)?,
            along("step", Axis::Step)?,
        ];
        let variables = keywords
            .get::<Vec<usize>>("variables")?
            .map(|all| all.into_iter().map(At::Variables).collect());
        let best =
            |name: String| name.parse::<Criterion>().and_then(|criterion| path.best_by(criterion));
        let criteria = keywords
            .get::<Vec<String>>("criterion")?
            .map(|all| all.into_iter().map(best).collect());
        let others = [("variables", variables), ("criterion", criteria.transpose()?)];
        Ok(Self { given: at_most_one(continuous.into_iter().chain(others))?, path })
    }

    /// Or else the path's own choice.
    pub fn positions(&self) -> Result<Vec<At>> {
        let message = "this path has no chosen position; give `fraction`, `norm`, `penalty`, `step`, `variables` \
                       or `criterion`, or let cross-validation choose";
        self.given
            .clone()
            .or(self.path.choice().map(|at| vec![at]))
            .ok_or_else(|| Failure::Value(message.into()))
    }

    pub fn position(&self) -> Result<At> {
        match self.positions()?[..] {
            [only] => Ok(only),
            _ => Err(Failure::Value("this takes one position, and not a list".into())),
        }
    }

    pub fn mark(&self) -> Result<Option<At>> {
        (self.given.is_some() || self.path.choice().is_some()).then(|| self.position()).transpose()
    }
}

pub(crate) fn path(object: &Object, mut keywords: Keywords) -> Result<Value> {
    let (path, estimate) = (object.path()?, options::estimate(&mut keywords)?);
    keywords.finish()?;
    if !path.is_kept() {
        return Err(larsen::Error::NotKept.into());
    }
    Ok(Object::Path(path.with_estimate(estimate.unwrap_or(path.estimate()))).into())
}

pub(crate) fn model(object: &Object, mut keywords: Keywords) -> Result<Value> {
    let reading = Reading::new(object, &mut keywords)?;
    keywords.finish()?;
    Ok(Object::Model(reading.path.at(reading.position()?)?.into()).into())
}

pub(crate) fn steps(object: &Object, mut keywords: Keywords) -> Result<Value> {
    let reading = Reading::new(object, &mut keywords)?;
    keywords.finish()?;
    let steps = reading.positions()?.into_iter().map(|at| reading.path.step_at(at));
    Ok(Value::Numbers(steps.collect::<Result<_, _>>()?))
}

pub(crate) fn equivalents(object: &Object, mut keywords: Keywords) -> Result<Value> {
    let reading = Reading::new(object, &mut keywords)?;
    keywords.finish()?;
    Ok(Value::of(reading.path.equivalents(reading.position()?)?))
}

/// At every knot if no position is given, and of every term unless there is a list of `columns`.
pub(crate) fn coefficients(object: &Object, mut keywords: Keywords) -> Result<Value> {
    let scale = keywords.word("scale")?.unwrap_or(Scale::Original);
    let columns: Option<Vec<usize>> = keywords.get("columns")?;
    let terms = object.terms().len();
    if columns.iter().flatten().any(|&column| column >= terms) {
        return Err(Failure::Value(format!("`columns` must be among the {terms} terms")));
    }
    let table = Tabulation { scale, rows: columns.as_ref().map_or(terms, Vec::len), columns };
    if let Object::Model(model) = object {
        keywords.finish()?;
        return table.of(1, [Model::clone(model)].into_iter());
    }
    let Reading { path, given } = Reading::new(object, &mut keywords)?;
    keywords.finish()?;
    let positions =
        given.unwrap_or_else(|| (0..=path.steps()).map(|step| At::Step(step as f64)).collect());
    table.of(positions.len(), path.models_at(positions)?)
}

struct Tabulation {
    scale: Scale,
    rows: usize,
    columns: Option<Vec<usize>>,
}

impl Tabulation {
    fn of(&self, count: usize, models: impl Iterator<Item = Model>) -> Result<Value> {
        let bytes = (8.0 * self.rows as f64 * count as f64) as u64;
        larsen::check_memory(bytes, larsen::default_memory_limit())?;
        let (mut values, mut intercepts, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        let refused =
            |_| larsen::Error::Memory { needed: bytes, limit: None, fitting_variables: None };
        values.try_reserve_exact(self.rows * count).map_err(refused)?;
        for model in models {
            let scaled = (self.scale != Scale::Original).then(|| model.coefficients_in(self.scale));
            let all = scaled.as_ref().unwrap_or(model.coefficients()).as_slice();
            match &self.columns {
                Some(columns) => values.extend(columns.iter().map(|&j| all[j])),
                None => values.extend_from_slice(all),
            }
            intercepts.push(model.intercept());
            steps.push(model.step());
        }
        Ok(
            record! { values: Value::Matrix(DMatrix::from_vec(self.rows, count, values)), intercepts: intercepts, steps: steps },
        )
    }
}
