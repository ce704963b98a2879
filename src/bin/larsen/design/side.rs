//! The tables of a fit: the use of each column, and which rows take part.

use std::collections::BTreeSet;

use super::Roles;
use super::join::join;
use super::sheet::{Sheet, Use};
use crate::failure::{Failure, Result, counted, quoted};
use crate::table::Table;

/// One of the tables, with the use of each column so far.
pub struct Side<'a> {
    pub sheet: Sheet<'a>,
    pub uses: Vec<Use>,
    pub is_taken: Vec<bool>,
    /// Its row for each row of the fit.
    pub rows: Vec<usize>,
}

impl<'a> Side<'a> {
    pub fn new(table: &'a Table) -> Self {
        let width = table.names.len();
        Self {
            sheet: Sheet::new(table),
            uses: vec![Use::Not; width],
            is_taken: vec![false; width],
            rows: Vec::new(),
        }
    }

    pub fn take(&mut self, name: &str, how: Use) -> Result<usize> {
        let column = self.sheet.require(name)?;
        if std::mem::replace(&mut self.is_taken[column], true)
            && (how != Use::Not || self.uses[column] != Use::Not)
        {
            return Err(Failure::Usage(format!(
                "the column {} is given two roles; keep one",
                quoted(name)
            )));
        }
        self.uses[column] = how;
        Ok(column)
    }

    /// The distinct levels of a column, sorted: numbers by value, before words.
    pub fn levels(&self, column: usize) -> Vec<String> {
        let distinct: BTreeSet<_> =
            self.rows.iter().map(|&row| self.sheet.level(row, column)).collect();
        let mut levels: Vec<String> = distinct.into_iter().map(String::from).collect();
        let value = |level: &String| {
            level.parse().ok().filter(|value: &f64| value.is_finite()).unwrap_or(f64::INFINITY)
        };
        levels.sort_by(|a, b| value(a).total_cmp(&value(b)));
        levels
    }
}

/// Settles each side's rows: those that join, and have no missing value.
pub fn keep_rows(
    sides: &mut [Side<'_>],
    label: Option<usize>,
    mut kept: Vec<bool>,
    roles: &Roles<'_>,
    notes: &mut Vec<String>,
) -> Result<()> {
    const REMEDY: &str = "to leave such rows out";
    let drop_missing = roles.drop_missing;
    let offered = kept.iter().filter(|&&kept| kept).count();
    let mut joined = Vec::new();
    if let [main, other] = &*sides {
        joined = join(
            (&main.sheet, label),
            &other.sheet,
            |column| !other.is_taken[column],
            &kept,
            roles,
            notes,
        )?;
        let mut complete = vec![false; other.sheet.table.rows];
        joined.iter().flatten().for_each(|&row| complete[row] = true);
        let unused = complete.iter().filter(|&&used| !used).count();
        if unused > 0 {
            notes.push(format!(
                "{} has {} that the data lacks",
                other.sheet.table.source,
                counted(unused, "row")
            ));
        }
        other.sheet.screen_rows(&other.uses, &mut complete, drop_missing, REMEDY)?;
        kept = joined.iter().map(|row| row.is_some_and(|row| complete[row])).collect();
    }
    sides[0].sheet.screen_rows(&sides[0].uses, &mut kept, drop_missing, REMEDY)?;
    let rows: Vec<usize> = (0..kept.len()).filter(|&row| kept[row]).collect();
    if rows.len() < 2 {
        let (source, complete) =
            (&sides[0].sheet.table.source, counted(rows.len(), "complete row"));
        return Err(Failure::Data(format!(
            "{source} has {complete}, and a fit needs at least 2{}",
            sides[0].sheet.emptiest(&sides[0].uses)
        )));
    }
    if rows.len() < offered {
        notes.push(format!(
            "dropped {} with a missing value, leaving {}",
            counted(offered - rows.len(), "row"),
            rows.len()
        ));
    }
    if let Some(other) = sides.get_mut(1) {
        other.rows = rows.iter().filter_map(|&row| joined[row]).collect();
    }
    sides[0].rows = rows;
    Ok(())
}

pub fn check_weights(side: &Side<'_>, column: usize) -> Result<()> {
    let table = side.sheet.table;
    if let Some(&row) = side.rows.iter().find(|&&row| table.value(row, column) < 0.0) {
        let weight = table.value(row, column);
        return Err(Failure::Data(format!(
            "{}: the weight {weight} is negative; weights and counts are 0 or more",
            table.place(row, column)
        )));
    }
    if side.rows.iter().all(|&row| table.value(row, column) == 0.0) {
        return Err(Failure::Data(format!(
            "{}: every weight in {} is zero, which leaves no row",
            table.source,
            quoted(side.sheet.name(column))
        )));
    }
    Ok(())
}

/// A spreadsheet's row of totals would pass for an observation, and a very influential one.
pub fn refuse_totals(table: &Table, label: Option<usize>) -> Result<()> {
    const SUMMARIES: [&str; 7] =
        ["total", "totals", "grand total", "sum", "mean", "average", "median"];
    const LAST_ROWS: usize = 5;
    let cells = [0].into_iter().chain(label).flat_map(|column| {
        (table.rows.saturating_sub(LAST_ROWS)..table.rows).map(move |row| (row, column))
    });
    for (row, column) in cells {
        let text = table.text(row, column);
        let is_alone =
            || (0..table.rows).all(|other| other == row || table.text(other, column) != text);
        if SUMMARIES.contains(&text.trim_end_matches(':').to_lowercase().as_str()) && is_alone() {
            let (place, text) = (table.place(row, column), quoted(&text));
            return Err(Failure::Data(format!(
                "{place}: {text} looks like a summary of the other rows; remove it, or rename it if it is data"
            )));
        }
    }
    Ok(())
}
