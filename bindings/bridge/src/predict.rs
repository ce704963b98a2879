//! Predictions for a new table: by name where it has the fit's names, and otherwise by place.

use std::collections::{HashMap, HashSet};

use larsen::nalgebra::{DMatrix, Dyn};
use larsen::{At, Error, Frame, Model, Path, Score};

use crate::cells::Cells;
use crate::failure::{Failure, Result};
use crate::keywords::Keywords;
use crate::object::Object;
use crate::read::Reading;
use crate::table::{self, Table, check_count, default_name};
use crate::training::{self, PerRow, find};
use crate::value::Value;

pub(crate) fn predict(
    object: &Object,
    table: Option<Table<'_>>,
    mut keywords: Keywords,
) -> Result<Value> {
    let predictor = Predictor::new(object, &mut keywords)?;
    keywords.finish()?;
    predictor.predict(table::required(table)?).map(Value::Matrix)
}

pub(crate) fn score(
    object: &Object,
    table: Option<Table<'_>>,
    mut keywords: Keywords,
) -> Result<Value> {
    let (predictor, table) = (Predictor::new(object, &mut keywords)?, table::required(table)?);
    let saved = predictor.path.metadata()["table"]["response"]
        .as_str()
        .map(|name| PerRow::Column(name.into()));
    let observed = match training::response(&mut keywords)?.or(saved) {
        Some(PerRow::Given(values)) => values,
        Some(PerRow::Column(name)) => {
            find(&table.clone().into_columns()?, &name)?.numbers(&name)?
        }
        None => return Err(Failure::Type("give the observed `y`".into())),
    };
    keywords.finish()?;
    let predictions = predictor.predict(table)?;
    let scores = predictions.column_iter().map(|own| Score::new(&observed, own.as_slice()));
    Ok(Value::of(scores.collect::<Result<Vec<_>, _>>()?))
}

struct Predictor<'a> {
    /// A model's is its pruned stand-in, which serves for frames.
    path: Path,
    model: Option<&'a Model>,
    positions: Vec<At>,
    terms: &'a [String],
    has_categories: bool,
}

impl<'a> Predictor<'a> {
    fn new(object: &'a Object, keywords: &mut Keywords) -> Result<Self> {
        let is_category = |column: larsen::Column<'_>| column.levels.is_some();
        let (path, positions, has_categories) = if let Object::Model(model) = object {
            let path = model.to_path();
            let positions = Vec::from_iter(path.choice());
            (path, positions, model.columns().any(is_category))
        } else {
            let reading = Reading::new(object, keywords)?;
            (reading.path.clone(), reading.positions()?, reading.path.columns().any(is_category))
        };
        let model = if let Object::Model(model) = object { Some(&**model) } else { None };
        Ok(Self { path, model, positions, terms: object.terms(), has_categories })
    }

    fn predict(&self, mut table: Table<'_>) -> Result<DMatrix<f64>> {
        let is_unnamed = |names: &[String]| (0..names.len()).all(|j| names[j] == default_name(j));
        let has_one = |names: &[String]| {
            let terms: HashSet<&String> = self.terms.iter().collect();
            terms.is_empty() || names.iter().any(|name| terms.contains(name))
        };
        let is_by_name = match &table.names {
            Some(names) if **names == *self.terms => !table.is_sparse() && !self.has_categories,
            Some(names) => !is_unnamed(self.terms) || has_one(names),
            None => false,
        };
        if !is_by_name {
            if let Some(x) = table.matrix()? {
                let of_model = |model: &Model| {
                    model.predict(x).map(|own| own.reshape_generic(Dyn(table.rows), Dyn(1)))
                };
                match self.model.map_or_else(|| self.path.predict_at(x, &self.positions), of_model)
                {
                    Err(Error::NotFinite { .. }) if self.path.imputes() && !self.has_categories => {
                    }
                    done => return Ok(done?),
                }
            }
            let columns = Vec::from_iter(self.path.columns().map(|column| column.name.to_owned()));
            let names = if self.has_categories { columns } else { self.terms.to_vec() };
            check_count("columns to predict from", names.len(), table.width())?;
            table.names = Some(names);
        }
        if table.is_sparse() {
            return Err(Failure::Value(
                "a sparse matrix must have the columns of the fit, in their order".into(),
            ));
        }
        self.predict_columns(table.rows, &table.into_columns()?)
    }

    fn predict_columns(
        &self,
        rows: usize,
        columns: &[(String, Cells<'_>)],
    ) -> Result<DMatrix<f64>> {
        let used = self.path.columns_at(&self.positions)?;
        let used: HashMap<&str, _> =
            used.iter().map(|column| (column.name, column.levels)).collect();
        let all = Vec::from_iter(0..rows);
        let mut frame = Frame::new(rows);
        for (name, cells) in columns {
            frame = match used.get(&**name) {
                Some(Some(known)) => {
                    let (levels, codes) = cells.coded(name, &all, known)?;
                    frame.coded(name, levels, codes)?
                }
                Some(None) => cells.add_numbers(frame, name, &all)?,
                None => frame,
            };
        }
        let predictions =
            self.path.predict_frame_at(&frame, &self.positions).map_err(|error| match error {
                // The frame lacks the columns that are not used, of which one may be the misspelt one.
                Error::UnknownName { name, .. } => Error::unknown_name(
                    &name,
                    columns.iter().map(|own| &*own.0).filter(|own| !used.contains_key(own)),
                ),
                other => other,
            })?;
        larsen::check_memory(
            (8.0 * rows as f64 * self.positions.len() as f64) as u64,
            larsen::default_memory_limit(),
        )?;
        let mut values = Vec::with_capacity(rows * self.positions.len());
        for own in predictions {
            values.extend_from_slice(own?.1.as_slice());
        }
        Ok(DMatrix::from_vec(rows, self.positions.len(), values))
    }
}
