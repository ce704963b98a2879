//! The data of a fit.

use super::matrix::Matrix;
use super::predictors::{choose_predictors, note_categories, note_row_numbers};
use super::sheet::{Source, Use};
use super::side::{Side, check_weights, keep_rows, refuse_totals};
use super::terms::{Category, Terms};
use crate::failure::{Failure, Result, quoted};
use crate::table::Table;

/// What the user has said about the columns.
#[derive(Default)]
pub struct Roles<'a> {
    pub response: &'a str,
    pub weights: Option<&'a str>,
    /// Whether the weights are counts.
    pub repeats: bool,
    /// Folds or groups.
    pub ids: Option<&'a str>,
    pub label: Option<&'a str>,
    pub ignore: &'a [String],
    pub categorical: &'a [String],
    pub drop_missing: bool,
}

pub struct Training {
    pub x: Matrix,
    pub y: Vec<f64>,
    pub weights: Option<Vec<f64>>,
    repeats: bool,
    /// Each row's place among the sorted ids.
    pub ids: Option<Vec<usize>>,
    pub terms: Terms,
    pub notes: Vec<String>,
}

impl Training {
    pub fn new(
        table: &Table,
        response_table: Option<&Table>,
        roles: &Roles<'_>,
        memory_limit: u64,
    ) -> Result<Self> {
        let mut sides: Vec<Side<'_>> =
            [table].into_iter().chain(response_table).map(Side::new).collect();
        let (last, numbers, mut notes) =
            (sides.len() - 1, Use::Numbers { predictor: false }, Vec::new());
        let response = (last, sides[last].take(roles.response, numbers)?);
        let mut take_anywhere = |name: Option<&str>, how: Use| {
            let take = |name: &str| {
                let side = if sides[0].sheet.lookup.find(name)?.is_some() { 0 } else { last };
                Ok::<_, Failure>((side, sides[side].take(name, how)?))
            };
            name.map(take).transpose()
        };
        let (weights, ids) =
            (take_anywhere(roles.weights, numbers)?, take_anywhere(roles.ids, Use::Levels)?);
        let mut kept = vec![true; table.rows];
        if last > 0 && sides[0].sheet.lookup.find(roles.response)?.is_some() {
            sides[0].take(roles.response, Use::Not)?;
            notes.push(format!(
                "{} also has a column {}, which is left out",
                table.source,
                quoted(roles.response)
            ));
        }
        let (label, predictors) = choose_predictors(&mut sides[0], roles, &mut kept, &mut notes)?;

        refuse_totals(table, label)?;
        let ignored_samples = (0..table.rows)
            .filter(|&row| !kept[row])
            .map(|row| table.text(row, 0).into())
            .collect();
        keep_rows(&mut sides, label, kept, roles, &mut notes)?;
        let main = &sides[0];

        let is_category = |column: &usize| main.uses[*column] == Use::Levels;
        let category = |&column: &usize| Category {
            column: main.sheet.name(column).to_owned(),
            levels: main.levels(column),
        };
        let categories: Vec<Category> =
            predictors.iter().filter(|column| is_category(column)).map(category).collect();
        note_categories(&categories, &mut notes);
        let mut remaining = categories.iter();
        let source = |column: &usize| match is_category(column).then(|| remaining.next()).flatten()
        {
            Some(category) => Source::Indicators(*column, category),
            None => Source::Numbers(*column),
        };
        let sources: Vec<Source<'_>> = predictors.iter().map(source).collect();
        let x = main.sheet.matrix(&sources, &main.rows, memory_limit)?;
        if x.view().ncols() == 0 {
            return Err(Failure::Data(format!(
                "{}: no column is left to predict from; if there should be, set --separator",
                table.source
            )));
        }
        let names = sources.iter().flat_map(|source| match source {
            Source::Numbers(column) => vec![main.sheet.name(*column).to_owned()],
            Source::Indicators(_, category) => category.indicators().collect(),
        });
        let names: Vec<String> = names.collect();
        note_row_numbers(x.view(), &names, &mut notes);

        let numbers =
            |(side, column): (usize, usize)| sides[side].sheet.numbers(column, &sides[side].rows);
        let ranks = |(side, column): (usize, usize)| {
            let side: &Side<'_> = &sides[side];
            let ranks: std::collections::HashMap<String, usize> =
                side.levels(column).into_iter().zip(0..).collect();
            side.rows.iter().map(|&row| ranks[&*side.sheet.level(row, column)]).collect()
        };
        weights.map_or(Ok(()), |(side, column)| check_weights(&sides[side], column))?;
        let terms = Terms {
            names,
            response: Some(sides[last].sheet.name(response.1).to_owned()),
            label: label
                .map(|column| main.sheet.name(column).to_owned())
                .filter(|name| !name.is_empty()),
            categories,
            ignored_samples,
        };
        Ok(Self {
            x,
            y: numbers(response),
            weights: weights.map(numbers),
            repeats: roles.repeats,
            ids: ids.map(ranks),
            terms,
            notes,
        })
    }

    pub fn dataset(&self) -> Result<larsen::Dataset<'_>> {
        let data = larsen::Dataset::new(self.x.view(), &self.y)?.with_names(&self.terms.names)?;
        Ok(match &self.weights {
            Some(counts) if self.repeats => data.with_counts(counts)?,
            Some(weights) => data.with_weights(weights)?,
            None => data,
        })
    }
}
