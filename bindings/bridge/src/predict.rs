//! Predictions for a new table: by name where it has the fit's names, and otherwise by place.

use std::collections::{HashMap, HashSet};

use larsen::nalgebra::{DMatrix, Dyn};
use larsen::{AnyMatrix, At, Column, Error, Frame, Model, Path, Score, SparseView};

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
    /// The columns that the terms are made from, unless they are the terms themselves.
    sources: Option<Vec<Column<'a>>>,
}

impl<'a> Predictor<'a> {
    fn new(object: &'a Object, keywords: &mut Keywords) -> Result<Self> {
        let (path, positions, model, columns): (_, _, _, Vec<Column<'a>>) =
            if let Object::Model(model) = object {
                let path = model.to_path();
                let positions = Vec::from_iter(path.choice());
                (path, positions, Some(&**model), model.columns().collect())
            } else {
                let reading = Reading::new(object, keywords)?;
                (
                    reading.path.clone(),
                    reading.positions()?,
                    None,
                    object.path()?.columns().collect(),
                )
            };
        let sources = Some(columns).filter(|all| all.iter().any(|column| column.levels.is_some()));
        Ok(Self { path, model, positions, terms: object.terms(), sources })
    }

    fn predict(&self, mut table: Table<'_>) -> Result<DMatrix<f64>> {
        table.names = table.names.take().filter(|names| self.goes_by(names));
        let holds_terms = table
            .names
            .as_ref()
            .map_or_else(|| !self.are_sources(table.width()), |names| names == self.terms);
        if let Some(x) = table.matrix()?.filter(|_| holds_terms) {
            // As a frame, it may have gaps to impute, or in named columns that are not used.
            let allows_gaps =
                self.sources.is_none() && (self.path.imputes() || table.names.is_some());
            match self.predict_terms(x) {
                Err(Error::NotFinite { .. }) if allows_gaps && !table.is_sparse() => {}
                // A model from a file also takes the fit's whole width, which may then be of codes.
                Ok(_) if table.width() != self.terms.len() && self.has_codes() => {}
                done => return Ok(done?),
            }
        }
        if table.is_sparse() {
            return self.predict_sparse(&table);
        }
        let by_place: Vec<String> = match &self.sources {
            Some(columns) => columns.iter().map(|column| column.name.into()).collect(),
            None => self.terms.to_vec(),
        };
        // A model from a file has only the columns in use, which default names find in the whole matrix.
        if table.names.is_none() && (table.is_frame() || by_place.len() == table.width()) {
            check_count("columns to predict from", by_place.len(), table.width())?;
            table.names = Some(by_place);
        }
        self.predict_columns(table.rows, &table.into_columns()?)
    }

    fn predict_terms(&self, x: AnyMatrix<'_>) -> larsen::Result<DMatrix<f64>> {
        let Some(model) = self.model else { return self.path.predict_at(x, &self.positions) };
        let column = model.predict(x)?;
        let rows = column.len();
        Ok(column.reshape_generic(Dyn(rows), Dyn(1)))
    }

    /// Gathers the terms in use from wherever their names stand.
    fn predict_sparse(&self, table: &Table<'_>) -> Result<DMatrix<f64>> {
        let (Some(names), Some((offsets, rows, values))) = (&table.names, table.sparse()) else {
            let message =
                "a sparse matrix must have the terms of the fit, by name or in their order";
            return Err(Failure::Value(message.into()));
        };
        // This checks the offsets.
        table.matrix()?;
        let columns = self.path.columns_at(&self.positions)?;
        let used: HashSet<&String> =
            columns.into_iter().flat_map(|own| &self.path.names()[own.terms]).collect();
        let places: HashMap<&String, usize> = names.iter().zip(0..).collect();
        let mut gathered = (vec![0], Vec::new(), Vec::new());
        for term in self.terms {
            if used.contains(term) {
                let absent = || Error::unknown_name(term, names.iter().map(String::as_str));
                let &j = places.get(term).ok_or_else(absent)?;
                gathered.1.extend_from_slice(&rows[offsets[j]..offsets[j + 1]]);
                gathered.2.extend_from_slice(&values[offsets[j]..offsets[j + 1]]);
            }
            gathered.0.push(gathered.1.len());
        }
        let x = SparseView::new(table.rows, &gathered.0, &gathered.1, &gathered.2)?;
        Ok(self.predict_terms(AnyMatrix::Sparse(x))?)
    }

    /// After a fit without names, a table's own count only if some are the default ones.
    fn goes_by(&self, names: &[String]) -> bool {
        if names == self.terms || (0..self.terms.len()).any(|j| self.terms[j] != default_name(j)) {
            return true;
        }
        let terms: HashSet<&String> = self.terms.iter().collect();
        terms.is_empty() || names.iter().any(|name| terms.contains(name))
    }

    /// Whether a matrix of this width, with no names, has categories where the terms have their indicators.
    fn are_sources(&self, width: usize) -> bool {
        self.sources.as_ref().is_some_and(|columns| columns.len() == width)
            && (self.terms.len() != width || self.has_codes())
    }

    /// Whether a category has levels that a matrix could hold.
    fn has_codes(&self) -> bool {
        let levels = self.sources.iter().flatten().filter_map(|column| column.levels);
        levels.flatten().any(|level| level.parse::<f64>().is_ok())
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
