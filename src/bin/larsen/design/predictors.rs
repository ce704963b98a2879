//! Deciding which columns are predictors, and saying so.

use std::collections::HashSet;

use larsen::nalgebra::DMatrixView;

use super::Roles;
use super::sheet::Use;
use super::side::Side;
use super::terms::Category;
use crate::failure::{Failure, Result, listed, quoted};

/// More decisions of one kind than this share a note.
const SEPARATE_NOTES: usize = 10;

/// Decides what each remaining column is. Returns the label column and the predictors.
pub fn choose_predictors(
    side: &mut Side<'_>,
    roles: &Roles<'_>,
    kept: &mut [bool],
    notes: &mut Vec<String>,
) -> Result<(Option<usize>, Vec<usize>)> {
    let table = side.sheet.table;
    for name in side.sheet.lookup.split(roles.ignore) {
        // In a transposed file, a column of annotations has become a row.
        let is_row = |&row: &usize| table.transposed && table.text(row, 0) == name;
        match (0..table.rows).find(is_row) {
            Some(row) => kept[row] = false,
            // A name that is used twice can be left out, though not chosen.
            None if table.names.iter().filter(|known| *known == name).count() > 1 => {
                side.is_taken
                    .iter_mut()
                    .zip(&table.names)
                    .for_each(|(taken, known)| *taken |= known == name);
            }
            None => drop(side.take(name, Use::Not)?),
        }
    }
    let mut label = roles
        .label
        .filter(|_| !table.transposed)
        .map(|name| side.take(name, Use::Not))
        .transpose()?;
    let mut is_forced = vec![false; table.names.len()];
    for name in side.sheet.lookup.split(roles.categorical) {
        is_forced[side.take(name, Use::Levels)?] = true;
    }

    let (sheet, mut predictors, mut seen, mut spare_labels) =
        (&side.sheet, Vec::new(), HashSet::new(), Vec::new());
    let mut empty = Vec::new();
    let first_named = sheet.columns().find(|&column| !sheet.is_unnamed(column)).unwrap_or(0);
    for column in sheet.columns().filter(|&column| is_forced[column] || !side.is_taken[column]) {
        let name = sheet.name(column);
        if sheet.is_empty(column) {
            empty.extend((!sheet.is_unnamed(column)).then_some(name));
            continue;
        }
        if sheet.is_unnamed(column) && column < first_named {
            if label.is_none() && !table.transposed {
                notes.push(format!("column {} has no name, so it labels the rows", column + 1));
            }
            label = label.or(Some(column));
            continue;
        }
        if name.is_empty() {
            return Err(Failure::Data(format!(
                "{}: these values have no name; give them one, or remove them",
                table.place(0, column)
            )));
        }
        if !seen.insert(name) {
            let place = if table.transposed {
                format!(", line {}", table.line(0, column))
            } else {
                String::new()
            };
            return Err(Failure::Data(format!(
                "{}{place}: the name {} is used twice; rename one, or --ignore both",
                table.source,
                quoted(name)
            )));
        }
        let holds_words = is_forced[column] || sheet.holds_words(column);
        if holds_words
            && !is_forced[column]
            && sheet.is_distinct(column, (0..table.rows).filter(|&row| kept[row]))
        {
            // Words make better labels than the row numbers that R and pandas add.
            if label.is_none_or(|old| {
                roles.label.is_none()
                    && sheet.is_unnamed(old)
                    && !sheet.holds_words(old)
                    && !table.transposed
            }) {
                label = Some(column);
                notes.push(format!(
                    "{} differs in every row, so it labels the rows (--categorical says otherwise)",
                    quoted(name)
                ));
            } else {
                spare_labels.push(name);
            }
            continue;
        }
        side.uses[column] =
            if holds_words { Use::Levels } else { Use::Numbers { predictor: true } };
        predictors.push(column);
    }
    if !empty.is_empty() {
        notes.push(format!("left out, having no value at all: {}", listed(empty.iter())));
    }
    if !spare_labels.is_empty() {
        notes.push(format!(
            "left out, as words that differ in every row: {} (--categorical says otherwise)",
            listed(spare_labels.iter())
        ));
    }
    Ok((label, predictors))
}

pub fn note_categories(categories: &[Category], notes: &mut Vec<String>) {
    if categories.len() > SEPARATE_NOTES {
        let columns = listed(categories.iter().map(|category| &category.column));
        return notes.push(format!(
            "{columns} are categories, each with indicators against its first level in sorted order"
        ));
    }
    notes.extend(categories.iter().map(|Category { column, levels }| match &levels[1..] {
        [] => format!("{} is always {}, so it is left out", quoted(column), quoted(&levels[0])),
        others => format!(
            "{} is a category: {} against {}",
            quoted(column),
            listed(others.iter()),
            quoted(&levels[0])
        ),
    }));
}

/// Row numbers under a name may be meant, as time is, so they stay in and get a note.
pub fn note_row_numbers(x: DMatrixView<'_, f64>, names: &[String], notes: &mut Vec<String>) {
    let counts_rows = |&j: &usize| {
        x.nrows() >= 10
            && (0..x.nrows()).all(|i| x[(i, j)] == x[(0, j)] + i as f64)
            && x[(0, j)] <= 1.0
    };
    if let Some(j) = (0..x.ncols()).find(counts_rows) {
        notes.push(format!("{} just numbers the rows, and is used as a predictor; --label or --ignore leaves it out", quoted(&names[j])));
    }
}
