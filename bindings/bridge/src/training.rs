//! A table, and what the keywords say of its columns, into a data set.

use std::collections::HashSet;

use larsen::{AnyMatrix, Dataset, Encoded, Encoding, Error, Frame};

use crate::cells::{Cells, drop_unused};
use crate::failure::{Failure, Result};
use crate::keywords::{Ids, Keywords, Label, at_most_one, convert};
use crate::table::{Table, check_count};
use crate::value::Value;

/// A value for each row, or the name of a column of them.
pub(crate) enum PerRow<T> {
    Given(T),
    Column(String),
}

impl<T: crate::keywords::Argument> PerRow<T> {
    pub fn new((name, value): (&str, Value)) -> Result<Self> {
        match value {
            Value::Text(column) => Ok(Self::Column(column)),
            Value::Texts(mut only) if only.len() == 1 => Ok(Self::Column(only.remove(0))),
            values => convert(name, values).map(Self::Given),
        }
    }

    fn column(&self) -> Option<&String> {
        if let Self::Column(name) = self { Some(name) } else { None }
    }
}

pub(crate) fn response(keywords: &mut Keywords) -> Result<Option<PerRow<Vec<f64>>>> {
    let mut take = |name| (name, keywords.take(name).map(|value| (name, value)));
    at_most_one([take("y"), take("response")])?.map(PerRow::new).transpose()
}

pub(crate) fn find<'t, 'a>(
    columns: &'t [(String, Cells<'a>)],
    name: &str,
) -> Result<&'t Cells<'a>> {
    let mut found = columns.iter().filter(|column| column.0 == name);
    match (found.next(), found.next()) {
        (Some(only), None) => Ok(&only.1),
        (Some(_), _) => Err(Error::DuplicateName(name.into()).into()),
        (None, _) => Err(Error::unknown_name(name, columns.iter().map(|column| &*column.0)).into()),
    }
}

/// What each column is for.
pub(crate) struct Roles {
    response: PerRow<Vec<f64>>,
    /// With whether they are counts.
    weights: Option<(PerRow<Vec<f64>>, bool)>,
    ids: Option<PerRow<Ids>>,
    column_names: Option<Vec<String>>,
    ignore: Vec<String>,
    categorical: Vec<String>,
    references: Vec<(String, Label)>,
    impute: bool,
    drop_missing: bool,
    /// For a block of a larger table, whose terms must be those of the other blocks.
    is_block: bool,
}

/// What a data set borrows.
pub(crate) struct Training<'a> {
    x: Predictors<'a>,
    pub y: Vec<f64>,
    weights: Option<(Vec<f64>, bool)>,
    pub ids: Option<Ids>,
    pub response: Option<String>,
    /// The table's rows that are used, if some may not be.
    kept: Option<Vec<usize>>,
    rows: usize,
}

enum Predictors<'a> {
    AsGiven(Table<'a>),
    Encoded(Encoded),
}

impl Roles {
    pub fn new(keywords: &mut Keywords, ids: Option<(&str, Value)>) -> Result<Self> {
        let missing = || Failure::Type("give the response: `y`, or the name of its column".into());
        let mut weights =
            |name, counts| (name, keywords.take(name).map(|value| ((name, value), counts)));
        let weights = at_most_one([weights("weights", false), weights("counts", true)])?;
        let mut ignore: Vec<String> = keywords.get("ignore")?.unwrap_or_default();
        ignore.extend(keywords.get::<String>("label")?);
        Ok(Self {
            response: response(keywords)?.ok_or_else(missing)?,
            weights: weights
                .map(|(given, counts)| PerRow::new(given).map(|own| (own, counts)))
                .transpose()?,
            ids: ids.map(PerRow::new).transpose()?,
            column_names: keywords.get("column_names")?,
            ignore,
            categorical: keywords.get("categorical")?.unwrap_or_default(),
            references: keywords.get("reference")?.unwrap_or_default(),
            impute: keywords.flag("impute")?,
            drop_missing: keywords.flag("drop_missing")?,
            is_block: keywords.flag("is_block")?,
        })
    }

    fn other_columns(&self) -> impl Iterator<Item = &String> {
        let weights = self.weights.as_ref().and_then(|own| own.0.column());
        let ids = self.ids.as_ref().and_then(PerRow::column);
        [self.response.column(), weights, ids].into_iter().flatten().chain(&self.ignore)
    }

    pub fn categories(&self) -> impl Iterator<Item = &String> {
        self.categorical.iter().chain(self.references.iter().map(|own| &own.0))
    }

    pub fn read<'a>(
        mut self,
        mut table: Table<'a>,
        memory_limit: Option<u64>,
    ) -> Result<Training<'a>> {
        if let Some(names) = self.column_names.take() {
            check_count("names, one per column", table.width(), names.len())?;
            table.names = Some(names);
        }
        let (rows, response) = (table.rows, self.response.column().cloned());
        let is_plain = !(self.impute || self.drop_missing || table.is_frame())
            && self.other_columns().chain(self.categories()).next().is_none();
        let (columns, table) =
            if is_plain { (Vec::new(), Some(table)) } else { (table.into_columns()?, None) };
        let names = Vec::from_iter(columns.iter().map(|column| &column.0));
        self.ignore = with_ranges(&names, &self.ignore);
        let known: HashSet<&String> = names.into_iter().collect();
        self.other_columns()
            .chain(self.categories())
            .filter(|name| !known.contains(name))
            .try_for_each(|name| find(&columns, name).map(drop))?;
        let numbers = |what, given: &PerRow<Vec<f64>>| match given {
            PerRow::Given(values) => check_count(what, rows, values.len()).map(|()| values.clone()),
            PerRow::Column(name) => find(&columns, name)?.numbers(name),
        };
        let y = numbers("values in y, one per row of x", &self.response)?;
        let weights = self
            .weights
            .as_ref()
            .map(|(own, counts)| numbers("weights, one per row", own).map(|own| (own, *counts)));
        let weights = weights.transpose()?;
        if let Some(table) = table {
            let ids = self
                .ids
                .and_then(|ids| if let PerRow::Given(ids) = ids { Some(ids) } else { None });
            return Ok(Training {
                x: Predictors::AsGiven(table),
                y,
                weights,
                ids,
                response,
                kept: None,
                rows,
            });
        }

        let others: HashSet<&String> = self.other_columns().collect();
        let predictors =
            Vec::from_iter(columns.iter().filter(|column| !others.contains(&column.0)));
        let mut kept = Vec::from_iter(0..rows);
        if self.drop_missing {
            kept.retain(|&row| {
                y[row].is_finite() && weights.as_ref().is_none_or(|own| own.0[row].is_finite())
            });
            let ids = self
                .ids
                .as_ref()
                .and_then(PerRow::column)
                .map(|name| find(&columns, name))
                .transpose()?;
            for cells in
                predictors.iter().filter(|_| !self.impute).map(|column| &column.1).chain(ids)
            {
                kept.retain(|&row| !cells.is_gap(row));
            }
        }
        if let Some((column, &row)) =
            response.clone().zip(kept.iter().find(|&&row| !y[row].is_finite()))
        {
            return Err(Failure::ResponseGap { column, row });
        }
        let ids = match &self.ids {
            Some(PerRow::Column(name)) => Some(find(&columns, name)?.ids(name, &kept)?),
            Some(PerRow::Given(ids)) => {
                check_count("ids, one per row", rows, ids.0.len())?;
                Some(Ids(select(&ids.0, &kept)))
            }
            None => None,
        };
        Ok(Training {
            x: Predictors::Encoded(self.encode(&predictors, &kept, memory_limit)?),
            y: select(&y, &kept),
            weights: weights.map(|(weights, counts)| (select(&weights, &kept), counts)),
            ids,
            response,
            kept: Some(kept),
            rows,
        })
    }

    fn encode(
        &self,
        columns: &[&(String, Cells<'_>)],
        rows: &[usize],
        memory_limit: Option<u64>,
    ) -> Result<Encoded> {
        let (mut frame, mut encoding) =
            (Frame::new(rows.len()), Encoding::new().impute(self.impute));
        let categories: HashSet<&String> = self.categories().collect();
        for (name, cells) in columns {
            let is_declared = match cells {
                Cells::Levels { is_declared, .. } => *is_declared,
                _ if categories.contains(name) => false,
                _ => {
                    frame = cells.add_numbers(frame, name, rows)?;
                    continue;
                }
            };
            let (mut levels, mut codes) = cells.coded(name, rows, &[])?;
            if !self.is_block {
                drop_unused(&mut levels, &mut codes);
            }
            if !is_declared && !categories.contains(name) {
                let mut counts = vec![0; levels.len()];
                codes.iter().flatten().for_each(|&code| counts[code] += 1);
                refuse_labels(name, counts)?;
            }
            if is_declared {
                encoding = encoding.keep_order(name);
            }
            frame = frame.coded(name, levels, codes)?;
        }
        for (column, level) in &self.references {
            encoding = encoding.reference(column, &level.0);
        }
        Ok(frame.encode(&memory_limit.into_iter().fold(encoding, Encoding::memory_limit))?)
    }
}

fn refuse_labels(name: &str, counts: Vec<usize>) -> Result<()> {
    let rows = counts.iter().sum();
    if !larsen::looks_like_labels(counts, rows) {
        return Ok(());
    }
    Err(Failure::Value(format!(
        "column {name:?} differs in most rows, as labels do; name it in `ignore`, or in `categorical`"
    )))
}

pub(crate) fn check_levels(mut keywords: Keywords) -> Result<()> {
    refuse_labels(&keywords.require::<String>("name")?, keywords.require("counts")?)
}

pub(crate) fn ignored(mut keywords: Keywords) -> Result<Vec<String>> {
    let names: Vec<String> = keywords.require("names")?;
    let entries: Vec<String> = keywords.get("ignore")?.unwrap_or_default();
    Ok(with_ranges(&Vec::from_iter(&names), &entries))
}

/// An entry such as `nm1100..nm1300` stands for the names from one to the other.
fn with_ranges(names: &[&String], entries: &[String]) -> Vec<String> {
    let place = |name: &str| names.iter().position(|own| *own == name);
    let expand = |entry: &String| {
        let ends = entry.split_once("..").filter(|_| place(entry).is_none());
        match ends.and_then(|(first, last)| place(first).zip(place(last))) {
            Some((a, b)) => names[a.min(b)..=a.max(b)].iter().copied().cloned().collect(),
            None => vec![entry.clone()],
        }
    };
    entries.iter().flat_map(expand).collect()
}

fn select<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

impl Training<'_> {
    pub fn is_empty(&self) -> bool {
        self.y.is_empty()
            || self.weights.as_ref().is_some_and(|own| own.0.iter().all(|&weight| weight == 0.0))
    }

    pub fn dataset(&self) -> Result<Dataset<'_, AnyMatrix<'_>>> {
        let data = match &self.x {
            Predictors::Encoded(x) => Dataset::from_encoded(x, &self.y)?,
            Predictors::AsGiven(table) => {
                let data = Dataset::from_any(
                    table.matrix()?.expect("a frame is always encoded"),
                    &self.y,
                )?;
                table.names.iter().try_fold(data, Dataset::with_names)?
            }
        };
        Ok(match &self.weights {
            Some((counts, true)) => data.with_counts(counts)?,
            Some((weights, false)) => data.with_weights(weights)?,
            None => data,
        })
    }

    /// A value for each row of the table, from one for each row that is used.
    pub fn by_row(&self, values: impl IntoIterator<Item = Option<f64>>) -> Vec<Option<f64>> {
        let Some(kept) = &self.kept else { return values.into_iter().collect() };
        let mut all = vec![None; self.rows];
        kept.iter().zip(values).for_each(|(&row, value)| all[row] = value);
        all
    }
}
