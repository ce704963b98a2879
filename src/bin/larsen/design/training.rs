//! The data of a fit.

use std::collections::HashSet;

use larsen::nalgebra::DMatrixView;
use larsen::{Dataset, Encoded, Encoding};

use super::input::Input;
use super::join::keep_rows;
use super::predictors::{choose_predictors, note_left_out};
use super::roles::{Origin, Roles};
use super::side::{Side, Use};
use crate::failure::{Result, counted, listed, quoted, refuse};
use crate::table::{Table, Wanted};

/// More categories than this share a note.
const SEPARATE_NOTES: usize = 10;

pub struct Training {
    pub x: Encoded,
    pub y: Vec<f64>,
    /// And whether they are counts.
    pub(super) weights: Option<(Vec<f64>, bool)>,
    /// Each row's id, in a form that sorts numbers by value before words.
    pub ids: Option<Vec<(i64, String)>>,
    /// The table's row for each of these, and the label of each of the table's, if it has any.
    pub rows: Vec<usize>,
    pub labels: Labels,
    pub origin: Origin,
    pub notes: Vec<String>,
}

pub enum Labels {
    /// So many rows have none.
    Counted(usize),
    Named(Vec<String>),
}

impl Labels {
    pub(super) fn of(table: &Table, column: usize) -> Self {
        Self::Named((0..table.rows).map(|row| table.text(row, column).into()).collect())
    }
}

impl Training {
    pub fn wanted(roles: &Roles<'_>) -> Wanted {
        let wanted = roles.wanted(false);
        Wanted { text: [wanted.text, roles.categories()].concat(), others_predict: true, ..wanted }
    }

    pub fn new(input: &Input, roles: &Roles<'_>, memory_limit: u64) -> Result<Self> {
        match input {
            Input::Tables(tables) => Self::from_tables(tables, roles, memory_limit),
            Input::Sparse(sparse) => Self::from_sparse(sparse, roles, memory_limit),
        }
    }

    fn from_tables(tables: &[Table], roles: &Roles<'_>, memory_limit: u64) -> Result<Self> {
        let mut sides: Vec<Side<'_>> = tables.iter().map(Side::new).collect();
        let (table, last, mut notes) = (&tables[0], tables.len() - 1, tables[0].notes.clone());
        let name = roles.response.unwrap_or_default();
        let response = sides[last].take(name, Use::Numbers)?;
        let mut take = |name: &str, how| -> Result<_> {
            let side = if table.names.find(name)?.is_some() { 0 } else { last };
            Ok((side, sides[side].take(name, how)?))
        };
        let weights = roles.weights.map(|name| take(name, Use::Numbers)).transpose()?;
        let ids = roles.ids.map(|name| take(name, Use::Levels(None))).transpose()?;
        if last > 0 && table.names.find(name)?.is_some() {
            sides[0].take(name, Use::Ignored)?;
            let (source, name) = (table.source(), quoted(name));
            notes.push(format!("{source} also has a column {name}, which is left out"));
        }
        let label = choose_predictors(&mut sides[0], roles, &mut notes)?;
        let dropped =
            keep_rows(&mut sides, label, roles, &mut notes)?.map(|why| format!("dropped {why}"));
        if sides[0].rows.len() < 2 {
            let found = dropped.unwrap_or(format!("there is {}", counted(table.rows, "row")));
            refuse!("{}: a fit needs at least 2 complete rows, but {found}", table.source());
        }
        notes.extend(dropped);
        let weights =
            weights.map(|(side, column)| read_weights(&sides[side], column)).transpose()?;
        Ok(Self {
            x: encode(&sides[0], roles, memory_limit, &mut notes)?,
            y: tables[last].numbers(response, &sides[last].rows),
            weights: weights.map(|weights| (weights, roles.repeats)),
            ids: ids
                .map(|(side, column)| sides[side].levels(column).flatten().map(sortable).collect()),
            rows: sides[0].rows.clone(),
            labels: label.map_or(Labels::Counted(table.rows), |column| Labels::of(table, column)),
            origin: Origin {
                response: Some(tables[last].names[response].clone()),
                label: label
                    .map(|column| table.names[column].clone())
                    .filter(|name| !name.is_empty()),
                ignored_samples: table.not_samples.clone(),
                width: None,
            },
            notes,
        })
    }

    pub fn dataset(&self) -> Result<Dataset<'_, larsen::AnyMatrix<'_>>> {
        let data = Dataset::from_encoded(&self.x, &self.y)?;
        Ok(match &self.weights {
            Some((counts, true)) => data.with_counts(counts)?,
            Some((weights, false)) => data.with_weights(weights)?,
            None => data,
        })
    }
}

fn encode(
    side: &Side<'_>,
    roles: &Roles<'_>,
    memory_limit: u64,
    notes: &mut Vec<String>,
) -> Result<Encoded> {
    let (table, names) = (side.table, &side.table.names);
    let predictors = || table.columns().filter(|&column| side.is_predictor[column]);
    let categories = || predictors().filter(|&column| side.uses[column] != Use::Numbers);
    let mut encoding = Encoding::new()
        .impute(roles.impute)
        .memory_limit(memory_limit.saturating_sub(table.footprint()));
    for (column, level) in roles.references {
        encoding = encoding.reference(&names[names.require(column)?], level);
    }
    let x = side.frame(predictors().map(|column| (&*names[column], column)))?.encode(&encoding)?;
    if x.names().is_empty() {
        refuse!(
            "{}: no column is left to predict from; if there should be, set --separator",
            table.source()
        );
    }

    let levelled: Vec<_> = x.columns().filter_map(|own| Some((own.name, own.levels?))).collect();
    let known: HashSet<&str> = levelled.iter().map(|own| own.0).collect();
    let constant: Vec<&str> =
        categories().map(|j| &*names[j]).filter(|name| !known.contains(name)).collect();
    note_left_out(notes, "having one level", &constant);
    if levelled.len() > SEPARATE_NOTES {
        let all = listed(levelled.iter().map(|own| own.0));
        notes.push(format!(
            "{all} are categories, each against its --reference or first level in sorted order"
        ));
    } else {
        for (name, levels) in levelled {
            let (name, others, first) =
                (quoted(name), listed(levels[1..].iter()), quoted(&levels[0]));
            notes.push(format!("{name} is a category: {others} against {first}"));
        }
    }
    // Row numbers under a name may be meant, as time is, so they stay in.
    let rows = side.rows.len();
    let counts = |matrix: DMatrixView<'_, f64>, j: usize| {
        let counted = |i: usize| matrix[(i, j)] - side.rows[i] as f64;
        matrix[(0, j)].fract() == 0.0 && (0..rows).all(|i| counted(i) == counted(0))
    };
    if let Some(j) = x
        .matrix()
        .and_then(|matrix| (0..matrix.ncols()).find(|&j| counts(matrix, j)))
        .filter(|_| rows >= 10)
    {
        notes.push(format!("{} just numbers the rows, and is used as a predictor; --label or --ignore leaves it out", quoted(&x.names()[j])));
    }
    Ok(x)
}

pub(super) fn read_weights(side: &Side<'_>, column: usize) -> Result<Vec<f64>> {
    let (table, weights) = (side.table, side.table.numbers(column, &side.rows));
    if let Some(index) = weights.iter().position(|&weight| weight < 0.0) {
        let message =
            format!("the weight {} is negative; weights and counts are 0 or more", weights[index]);
        return Err(table.failure(side.rows[index], column, &message));
    }
    if weights.iter().all(|&weight| weight == 0.0) {
        let (source, name) = (table.source(), quoted(&table.names[column]));
        refuse!("{source}: every weight in {name} is zero, which leaves no row");
    }
    Ok(weights)
}

pub(super) fn sortable(id: &str) -> (i64, String) {
    // The bits of a float sort as it does, once those of a negative one are turned round.
    let bits = id.parse().unwrap_or(f64::INFINITY).to_bits() as i64;
    (if bits < 0 { bits ^ i64::MAX } else { bits }, id.into())
}
