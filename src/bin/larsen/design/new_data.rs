//! Predictions for a table that is read by the saved schema.

use std::collections::HashSet;

use larsen::nalgebra::DVector;
use larsen::{At, Column, Error, Model, Path};

use super::input::Input;
use super::join::keep_rows;
use super::predictors::all_differ;
use super::roles::{Origin, Roles};
use super::side::{Side, Use};
use crate::failure::{Failure, Result, counted, listed, quoted, refuse};
use crate::table::{Table, Wanted};

pub type Predictions<'p> = Box<dyn Iterator<Item = larsen::Result<(Model, DVector<f64>)>> + 'p>;

pub struct NewData<'a> {
    /// The table's rows that have a prediction, and the response in them if one was asked for.
    pub rows: Vec<usize>,
    pub response: Vec<f64>,
    /// The name of the label column, and its cells in all the rows.
    pub labels: Option<(&'a str, Vec<&'a str>)>,
    pub notes: Vec<String>,
    /// Which rows have no prediction, and why.
    pub left_out: Option<String>,
}

impl<'a> NewData<'a> {
    pub fn wanted(columns: &[Column<'_>], origin: &Origin, roles: &Roles<'_>) -> Wanted {
        let mut wanted = roles.wanted(false);
        for column in columns {
            if column.levels.is_some() { &mut wanted.text } else { &mut wanted.numbers }
                .push(column.name.into());
        }
        wanted.label.clone_from(&origin.label);
        wanted.ignored.extend_from_slice(&origin.ignored_samples);
        wanted
    }

    /// The data, and the model at each position with its predictions. `columns` are those that the
    /// models use.
    pub fn predict<'p>(
        input: &'a Input,
        models: (&'p Path, &[At], &[Column<'_>]),
        roles: &Roles<'_>,
        memory_limit: u64,
    ) -> Result<(Self, Predictions<'p>)> {
        match input {
            Input::Tables(tables) => Self::from_tables(tables, models, roles, memory_limit),
            Input::Sparse(sparse) => Self::from_sparse(sparse, models, roles, memory_limit),
        }
    }

    fn from_tables<'p>(
        tables: &'a [Table],
        (path, positions, columns): (&'p Path, &[At], &[Column<'_>]),
        roles: &Roles<'_>,
        memory_limit: u64,
    ) -> Result<(Self, Predictions<'p>)> {
        let (table, of_fit) = (&tables[0], path.columns().map(|column| column.name).collect());
        let mut sides: Vec<Side<'_>> = tables.iter().map(Side::new).collect();
        let (last, mut notes) = (tables.len() - 1, table.notes.clone());
        let places = take_columns(&mut sides[0], &of_fit, columns)?;
        let response =
            roles.response.map(|name| sides[last].take(name, Use::Numbers)).transpose()?;
        let label = match roles.label.filter(|_| !table.transposed) {
            Some(name) => Some(table.names.require(name)?),
            None => label_column(table, &of_fit, Origin::of(path)?.label),
        };
        if let Some(column) = label.filter(|&j| response.is_none() && sides[0].uses[j] == Use::Free)
        {
            sides[0].uses[column] = Use::Label;
        }
        let left_out =
            keep_rows(&mut sides, label, &Roles { impute: path.imputes(), ..*roles }, &mut notes)?;
        if table.empty_rows() > 0 && !table.transposed && response.is_none() {
            let skipped = counted(table.empty_rows(), "row");
            notes.push(format!(
                "skipped {skipped} of empty cells; --drop-missing keeps such rows in place"
            ));
        }
        let side = &sides[0];
        for (column, &place) in columns.iter().zip(&places).filter(|_| path.imputes()) {
            let Some(levels) = column.levels else { continue };
            let mut known: HashSet<&str> = levels.iter().map(String::as_str).collect();
            let new: Vec<&str> =
                side.levels(place).flatten().filter(|level| known.insert(level)).collect();
            if !new.is_empty() {
                let (name, new) = (quoted(column.name), listed(new.iter()));
                notes.push(format!("imputed the new levels of {name}: {new}"));
            }
        }
        let labels = label.map(|column| {
            let name = if table.names.is_unnamed(column) { "label" } else { &table.names[column] };
            (name, (0..table.rows).map(|row| table.text(row, column)).collect())
        });
        let response = response.map_or(Vec::new(), |j| tables[last].numbers(j, &sides[last].rows));
        let data = Self { rows: side.rows.clone(), response, labels, notes, left_out };

        let numbers = table.rows as u64 * (columns.len() + 2 * positions.len()) as u64;
        larsen::check_memory(8 * numbers + table.footprint(), memory_limit)?;
        let frame = side.frame(columns.iter().map(|column| column.name).zip(places))?;
        let located = |error: Error| match &error {
            Error::UnknownLevel { column, row: Some(row), alike, .. } => {
                let message = match alike {
                    Some(_) => format!("{error} Spell the levels as the fit's table did"),
                    None => format!("{error}; correct or remove the row, or fit with --impute"),
                };
                table
                    .names
                    .require(column)
                    .map_or_else(|failure| failure, |j| table.failure(side.rows[*row], j, &message))
            }
            _ => Failure::from(error),
        };
        Ok((data, Box::new(path.predict_frame_at(&frame, positions).map_err(located)?)))
    }
}

/// Finds the columns that the models use.
fn take_columns<'a>(
    side: &mut Side<'a>,
    of_fit: &HashSet<&str>,
    columns: &[Column<'a>],
) -> Result<Vec<usize>> {
    let names = &side.table.names;
    // Another of the fit's columns never stands in for one that is absent, nor is suggested for it.
    let mut places = Vec::new();
    for Column { name, levels, .. } in columns {
        let is_spare =
            |j: usize| names[j] == *name || !(of_fit.contains(&*names[j]) || side.is_predictor[j]);
        let Some(place) = names.find(name)?.filter(|&j| is_spare(j)) else {
            refuse!("the model uses a column that is absent. {}", side.absence(name, is_spare));
        };
        side.assign(place, levels.map_or(Use::Numbers, |levels| Use::Levels(Some(levels))))?;
        side.is_predictor[place] = true;
        places.push(place);
    }
    Ok(places)
}

/// That of the fit, or else words that differ in every row, row names, or any other words.
fn label_column(table: &Table, of_fit: &HashSet<&str>, saved: Option<String>) -> Option<usize> {
    let saved = saved.and_then(|name| table.names.find(&name).ok().flatten());
    let words =
        || table.columns().filter(|&j| table.holds_words(j) && !of_fit.contains(&*table.names[j]));
    let is_distinct = |&j: &usize| all_differ(&table.levels(j), table.rows);
    let row_names =
        table.columns().take_while(|&j| table.names.is_unnamed(j)).find(|&j| !table.is_empty(j));
    let saved = saved.filter(|&j| table.keeps_text(j));
    saved.or_else(|| words().find(is_distinct)).or(row_names).or_else(|| words().next())
}
