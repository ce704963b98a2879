//! The data of a fit.

use std::collections::{BTreeSet, HashSet};

use larsen::nalgebra::DMatrix;

use super::join::join;
use super::sheet::{Sheet, Source, Use};
use super::terms::{Category, Terms};
use crate::failure::{Failure, Result, counted, listed, quoted};
use crate::table::Table;

/// More decisions of one kind than this share a note.
const SEPARATE_NOTES: usize = 10;

/// What the user has said about the columns.
#[derive(Default)]
pub struct Roles<'a> {
    pub response: &'a str,
    pub weights: Option<&'a str>,
    /// Folds or groups.
    pub ids: Option<&'a str>,
    pub label: Option<&'a str>,
    pub ignore: &'a [String],
    pub categorical: &'a [String],
    pub drop_missing: bool,
}

pub struct Training {
    pub x: DMatrix<f64>,
    pub y: Vec<f64>,
    pub weights: Option<Vec<f64>>,
    /// Each row's place among the sorted ids.
    pub ids: Option<Vec<usize>>,
    pub terms: Terms,
    pub notes: Vec<String>,
}

/// One of the tables, with the use of each column so far.
struct Side<'a> {
    sheet: Sheet<'a>,
    uses: Vec<Use>,
    is_taken: Vec<bool>,
    /// Its row for each row of the fit.
    rows: Vec<usize>,
}

impl<'a> Side<'a> {
    fn new(table: &'a Table) -> Self {
        let width = table.names.len();
        Self {
            sheet: Sheet::new(table),
            uses: vec![Use::Not; width],
            is_taken: vec![false; width],
            rows: Vec::new(),
        }
    }

    fn take(&mut self, name: &str, how: Use) -> Result<usize> {
        let column = self.sheet.lookup.require(name)?;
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
    fn levels(&self, column: usize) -> Vec<String> {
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
        let response = (
            last,
            sides[last].take(roles.response, numbers).map_err(|failure| {
                suggest_transpose(failure, &sides[last].sheet, roles.response)
            })?,
        );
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
        keep_rows(&mut sides, label, kept, roles.drop_missing, &mut notes)?;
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
        if x.ncols() == 0 {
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
        note_row_numbers(&x, &names, &mut notes);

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
        };
        Ok(Self {
            x,
            y: numbers(response),
            weights: weights.map(numbers),
            ids: ids.map(ranks),
            terms,
            notes,
        })
    }

    pub fn dataset(&self) -> Result<larsen::Dataset<'_>> {
        let data = larsen::Dataset::new(&self.x, &self.y)?.with_names(&self.terms.names)?;
        Ok(match &self.weights {
            Some(weights) => data.with_weights(weights)?,
            None => data,
        })
    }
}

fn suggest_transpose(failure: Failure, sheet: &Sheet<'_>, response: &str) -> Failure {
    let labels_a_row =
        (0..sheet.table.rows).any(|row| sheet.table.text(row, 0).eq_ignore_ascii_case(response));
    match failure {
        Failure::Data(message) if labels_a_row => Failure::Data(format!(
            "{message}. A row starts with that name: check --transpose and --header-line"
        )),
        failure => failure,
    }
}

/// Decides what each remaining column is. Returns the label column and the predictors.
fn choose_predictors(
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
                "{}{place}: the name {} is used twice; rename one",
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

/// Settles each side's rows: those that join, and have no missing value.
fn keep_rows(
    sides: &mut [Side<'_>],
    label: Option<usize>,
    mut kept: Vec<bool>,
    drop_missing: bool,
    notes: &mut Vec<String>,
) -> Result<()> {
    const REMEDY: &str = "to leave such rows out";
    let offered = kept.iter().filter(|&&kept| kept).count();
    let mut joined = Vec::new();
    if let [main, other] = &*sides {
        joined = join(
            (&main.sheet, label),
            &other.sheet,
            |column| !other.is_taken[column],
            &kept,
            drop_missing,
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
        return Err(Failure::Data(format!("{source} has {complete}, and a fit needs at least 2")));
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

/// A spreadsheet's row of totals would pass for an observation, and a very influential one.
fn refuse_totals(table: &Table, label: Option<usize>) -> Result<()> {
    const SUMMARIES: [&str; 7] =
        ["total", "totals", "grand total", "sum", "mean", "average", "median"];
    let (Some(column), Some(row)) = (label, table.rows.checked_sub(1)) else { return Ok(()) };
    let text = table.text(row, column);
    if SUMMARIES.contains(&text.trim_end_matches(':').to_lowercase().as_str()) {
        let place = table.place(row, column);
        return Err(Failure::Data(format!(
            "{place}: {} looks like a summary of the other rows; remove it, or rename it if it is data",
            quoted(&text)
        )));
    }
    Ok(())
}

fn check_weights(side: &Side<'_>, column: usize) -> Result<()> {
    let table = side.sheet.table;
    if let Some(&row) = side.rows.iter().find(|&&row| table.value(row, column) < 0.0) {
        let weight = table.value(row, column);
        return Err(Failure::Data(format!(
            "{}: the weight {weight} is negative; weights count as repeats, so they are 0 or more",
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

fn note_categories(categories: &[Category], notes: &mut Vec<String>) {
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
fn note_row_numbers(x: &DMatrix<f64>, names: &[String], notes: &mut Vec<String>) {
    let counts_rows = |&j: &usize| {
        x.nrows() >= 10
            && (0..x.nrows()).all(|i| x[(i, j)] == x[(0, j)] + i as f64)
            && x[(0, j)] <= 1.0
    };
    if let Some(j) = (0..x.ncols()).find(counts_rows) {
        notes.push(format!("{} just numbers the rows, and is used as a predictor; --label or --ignore leaves it out", quoted(&names[j])));
    }
}
