//! The data of a prediction.

use std::collections::HashMap;

use super::matrix::Matrix;
use super::sheet::{Sheet, Source, Use};
use super::terms::{Category, Terms};
use crate::failure::{Failure, Result};
use crate::table::Table;

pub struct NewData {
    /// The rows that have every value.
    pub x: Matrix,
    /// For each sample in the table, whether it is among them.
    pub complete: Vec<bool>,
    /// The name of the label column, and its cells.
    pub labels: Option<(String, Vec<String>)>,
}

impl NewData {
    pub fn new(
        table: &Table,
        terms: &Terms,
        label: Option<&str>,
        drop_missing: bool,
        memory_limit: u64,
    ) -> Result<Self> {
        let sheet = Sheet::new(table);
        let by_first_term: HashMap<String, &Category> = terms
            .categories
            .iter()
            .filter_map(|category| Some((category.indicators().next()?, category)))
            .collect();
        let (mut uses, mut sources, mut rest) =
            (vec![Use::Not; table.names.len()], Vec::new(), &terms.names[..]);
        while let Some(term) = rest.first() {
            let category = by_first_term.get(term).copied();
            let name = category.map_or(term, |category| &category.column);
            let column = sheet.require(name).map_err(|failure| match failure {
                Failure::Data(message) => Failure::Data(format!(
                    "the model needs every column that it was fitted on. {message}"
                )),
                other => other,
            })?;
            let width = category.map_or(1, |category| category.indicators().len());
            if category
                .is_some_and(|category| !category.indicators().eq(rest.iter().take(width).cloned()))
            {
                return Err(Failure::Data(
                    "the saved path's categories do not match its terms; fit it again".into(),
                ));
            }
            // A loose match must not stand in for a second column, as "a" would for "A".
            if uses[column] != Use::Not {
                return Err(Failure::Data(format!(
                    "{}: the model needs both {name:?} and a column of nearly the same name",
                    table.source
                )));
            }
            uses[column] =
                if category.is_some() { Use::Levels } else { Use::Numbers { predictor: false } };
            sources.push(
                category.map_or(Source::Numbers(column), |category| {
                    Source::Indicators(column, category)
                }),
            );
            rest = &rest[width..];
        }

        let is_sample = |&row: &usize| {
            !table.transposed
                || !terms.ignored_samples.iter().any(|name| *name == table.text(row, 0))
        };
        let samples: Vec<usize> = (0..table.rows).filter(is_sample).collect();
        let mut complete: Vec<bool> = (0..table.rows).map(|row| is_sample(&row)).collect();
        sheet.screen_rows(
            &uses,
            &mut complete,
            drop_missing,
            "to leave such rows' predictions empty",
        )?;
        let rows: Vec<usize> = (0..table.rows).filter(|&row| complete[row]).collect();
        let saved_label =
            || terms.label.as_ref().and_then(|name| sheet.lookup.find(name).ok().flatten());
        let label = match label.filter(|_| !table.transposed) {
            Some(name) => Some(sheet.lookup.require(name)?),
            None => saved_label().or_else(|| sheet.label_column(|column| uses[column] == Use::Not)),
        };
        let labels = label.map(|column| {
            let name = if sheet.is_unnamed(column) { "label" } else { sheet.name(column) };
            (
                name.to_owned(),
                samples.iter().map(|&row| table.text(row, column).into_owned()).collect(),
            )
        });
        let complete = samples.iter().map(|&row| complete[row]).collect();
        Ok(Self { x: sheet.matrix(&sources, &rows, memory_limit)?, complete, labels })
    }
}
