//! The data of a fit or a prediction, from a sparse file.

use std::collections::{HashMap, HashSet};

use larsen::{At, Column, Encoded, Path};

use super::join::keep_rows;
use super::new_data::{NewData, Predictions};
use super::roles::{Origin, Roles};
use super::side::{Side, Use};
use super::sparse_input::SparseInput;
use super::training::{Labels, Training, read_weights, sortable};
use crate::failure::{Failure, Result, counted, quoted, refuse};
use crate::table::Lookup;

/// What a response is called that its file does not name.
const RESPONSE: &str = "y";

/// Where a column with a role is.
enum Place {
    Table(usize),
    Numbers(Vec<f64>),
}

/// The rows of a job, and the columns that have a role in it.
struct Job<'a> {
    input: &'a SparseInput,
    side: Option<Side<'a>>,
    label: Option<usize>,
    /// The sparse file's columns that are no predictors.
    taken: HashSet<usize>,
    rows: Vec<usize>,
    left_out: Vec<String>,
}

impl<'a> Job<'a> {
    fn new(input: &'a SparseInput, roles: &Roles<'_>) -> Result<Self> {
        let mut side = input.table.as_ref().map(Side::new);
        let label = side.as_mut().zip(roles.label).map(|(side, name)| side.take(name, Use::Label));
        let (rows, (taken, left_out)) = ((0..input.file.rows).collect(), Default::default());
        Ok(Self { input, label: label.transpose()?, side, taken, rows, left_out })
    }

    /// A column of the table, or else of the sparse file.
    fn take(&mut self, name: &str, how: Use<'a>) -> Result<Place> {
        let file = &self.input.file;
        let column = self.input.column(name).filter(|column| file.columns.contains(column));
        match (&mut self.side, column) {
            (Some(side), _) if column.is_none() || side.table.names.find(name)?.is_some() => {
                side.take(name, how).map(Place::Table)
            }
            (_, Some(column)) if self.taken.insert(column) => {
                Ok(Place::Numbers(file.numbers(column)))
            }
            (_, Some(_)) => Err(Failure::Usage(format!(
                "the column {} is given two roles; keep one",
                quoted(name)
            ))),
            _ => refuse!(
                "{} has no column {}; give it in a table with --response-file",
                file.source,
                quoted(name)
            ),
        }
    }

    /// With its name.
    fn take_response(&mut self, name: Option<&str>) -> Result<(Place, String)> {
        let (input, called) = (self.input, name.unwrap_or(RESPONSE).to_owned());
        match (&mut self.side, name, &input.file.response) {
            (Some(side), ..) if input.is_bare => {
                side.assign(0, Use::Numbers).map(|()| (Place::Table(0), called))
            }
            (Some(side), None, _) => {
                let names = &side.table.names;
                let mut free = side
                    .table
                    .columns()
                    .filter(|&j| side.uses[j] == Use::Free && !names.is_unnamed(j));
                let (Some(column), None) = (free.next(), free.next()) else {
                    return Err(Failure::Usage(format!(
                        "name the column of {} to predict with --response",
                        names.source
                    )));
                };
                side.assign(column, Use::Numbers)
                    .map(|()| (Place::Table(column), names[column].clone()))
            }
            (None, _, Some(own)) if input.column(&called).is_none() => {
                Ok((Place::Numbers(own.clone()), called))
            }
            (None, _, None) if input.column(&called).is_none() => Err(Failure::Usage(format!(
                "{} holds no response; add --response-file",
                input.file.source
            ))),
            _ => Ok((self.take(&called, Use::Numbers)?, called)),
        }
    }

    /// Leaves out the rows with a gap in the table, in the response or in a column that `is_used`.
    fn settle_rows(
        &mut self,
        response: Option<&Place>,
        is_used: impl Fn(usize) -> bool,
        roles: &Roles<'_>,
    ) -> Result<()> {
        if let Some(side) = &mut self.side {
            self.left_out.extend(keep_rows(
                std::slice::from_mut(side),
                None,
                roles,
                &mut Vec::new(),
            )?);
            self.rows.clone_from(&side.rows);
        }
        let file = &self.input.file;
        let matters =
            |&(_, column): &(usize, usize)| is_used(column) || self.taken.contains(&column);
        let mut gaps: HashSet<usize> = file.gaps().filter(matters).map(|gap| gap.0).collect();
        if let Some(Place::Numbers(values)) = response {
            gaps.extend((0..file.rows).filter(|&row| values[row].is_nan()));
        }
        let Some(first) = gaps.iter().min() else { return Ok(()) };
        if !roles.drop_missing {
            // Only the file's first gap has its line, and that one may not matter.
            let line = file
                .gap_line
                .filter(|_| response.is_some() && file.gaps().all(|gap| matters(&gap)));
            let place = line.map_or(format!("row {}", first + 1), |line| format!("line {line}"));
            refuse!(
                "{}, {place}: a value is missing or not finite; fill it in, or add --drop-missing to pass over such rows",
                file.source
            );
        }
        let before = self.rows.len();
        self.rows.retain(|row| !gaps.contains(row));
        self.side.iter_mut().for_each(|side| side.rows.clone_from(&self.rows));
        let (dropped, left) = (counted(before - self.rows.len(), "row"), self.rows.len());
        self.left_out
            .push(format!("{dropped} with a missing value in {}, leaving {left}", file.source));
        Ok(())
    }

    fn numbers(&self, place: &Place) -> Vec<f64> {
        match (place, &self.side) {
            (Place::Numbers(values), _) => self.rows.iter().map(|&row| values[row]).collect(),
            (&Place::Table(column), side) => {
                side.iter().flat_map(|side| side.table.numbers(column, &self.rows)).collect()
            }
        }
    }

    fn left_out(&self) -> Option<String> {
        (!self.left_out.is_empty()).then(|| self.left_out.join("; and "))
    }
}

impl Training {
    pub(super) fn from_sparse(
        input: &SparseInput,
        roles: &Roles<'_>,
        memory_limit: u64,
    ) -> Result<Self> {
        let (file, mut job) = (&input.file, Job::new(input, roles)?);
        input.check_memory(file.columns.len(), "column", memory_limit)?;
        let queries = file.queries.as_ref().filter(|_| roles.ids == Some("qid"));
        let weights = roles.weights.map(|name| job.take(name, Use::Numbers)).transpose()?;
        let ids = roles
            .ids
            .filter(|_| queries.is_none())
            .map(|name| job.take(name, Use::Levels(None)))
            .transpose()?;
        let (response, response_name) = job.take_response(roles.response)?;

        let names = Lookup::new(input.names(), &file.source);
        let mut is_predictor: Vec<bool> =
            file.columns.clone().map(|j| !job.taken.contains(&j)).collect();
        for entry in names.split(roles.ignore) {
            names.select(entry)?.into_iter().for_each(|j| is_predictor[j] = false);
        }
        let (mut places, mut terms) = (Vec::new(), Vec::new());
        for (name, &is_predictor) in names.iter().zip(&is_predictor) {
            places.push(is_predictor.then_some(terms.len() as u32));
            terms.extend(is_predictor.then_some(name.as_str()));
        }
        let place = |column: usize| places[column - file.columns.start].map(|place| place as usize);
        job.settle_rows(Some(&response), |column| place(column).is_some(), roles)?;
        if job.rows.len() < 2 || terms.is_empty() {
            let (rows, columns) =
                (counted(job.rows.len(), "complete row"), counted(terms.len(), "column"));
            refuse!(
                "{}: a fit needs at least 2 rows and 1 column, but there are {rows} and {columns}",
                file.source
            );
        }

        let weights = match (&weights, &job.side) {
            (Some(Place::Table(column)), Some(side)) => Some(read_weights(side, *column)?),
            _ => weights.map(|place| job.numbers(&place)),
        };
        let ids = match (&ids, &job.side, queries) {
            (.., Some(queries)) => {
                Some(job.rows.iter().map(|&row| sortable(&queries[row].to_string())).collect())
            }
            (Some(Place::Table(column)), Some(side), _) => {
                Some(side.levels(*column).flatten().map(sortable).collect())
            }
            _ => ids.map(|place| {
                job.numbers(&place).iter().map(|id| sortable(&id.to_string())).collect()
            }),
        };
        let mut notes = Vec::from_iter(job.left_out().map(|why| format!("dropped {why}")));
        if file.columns.start == 0 {
            notes.push(format!("{} counts its columns from 0, so the first is x0", file.source));
        }
        Ok(Self {
            x: Encoded::from_sparse(file.matrix(&job.rows, terms.len(), place)?, terms)?,
            y: job.numbers(&response),
            weights: weights.map(|weights| (weights, roles.repeats)),
            ids,
            labels: input
                .table
                .as_ref()
                .zip(job.label)
                .map_or(Labels::Counted(file.rows), |(table, j)| Labels::of(table, j)),
            rows: job.rows,
            origin: Origin {
                response: Some(response_name),
                width: input.unnamed_width(),
                ..Origin::default()
            },
            notes,
        })
    }
}

impl<'a> NewData<'a> {
    pub(super) fn from_sparse<'p>(
        input: &'a SparseInput,
        (path, positions, columns): (&'p Path, &[At], &[Column<'_>]),
        roles: &Roles<'_>,
        memory_limit: u64,
    ) -> Result<(Self, Predictions<'p>)> {
        let (file, mut job) = (&input.file, Job::new(input, roles)?);
        if let Some((fitted, own)) =
            Origin::of(path)?.width.zip(input.unnamed_width()).filter(|pair| pair.0 != pair.1)
        {
            let remedy =
                if fitted == file.rows { "check --transpose" } else { "give the same columns" };
            refuse!(
                "{} has {}, but the fit's file had {fitted}; {remedy}",
                file.source,
                counted(own, "column")
            );
        }
        let mut terms = HashMap::new();
        for column in columns {
            let Some(number) = input.column(column.name).filter(|_| column.levels.is_none()) else {
                let remedy = match column.levels {
                    Some(_) => "a category needs a table",
                    None => {
                        "its columns are x1, x2, …, or for a Matrix Market file those of --column-names"
                    }
                };
                refuse!(
                    "the model uses the column {}, which {} lacks; {remedy}",
                    quoted(column.name),
                    file.source
                );
            };
            terms.insert(number, column.terms.start);
        }
        let response = roles
            .needs_response
            .then(|| job.take_response(roles.response))
            .transpose()?
            .map(|own| own.0);
        job.settle_rows(response.as_ref(), |column| terms.contains_key(&column), roles)?;
        larsen::check_memory(
            2 * file.footprint() + 16 * file.rows as u64 * positions.len() as u64,
            memory_limit,
        )?;
        let x = file.matrix(&job.rows, path.names().len(), |column| terms.get(&column).copied())?;
        let data = Self {
            response: response.map_or(Vec::new(), |place| job.numbers(&place)),
            labels: None,
            notes: Vec::new(),
            left_out: job.left_out(),
            rows: job.rows,
        };
        let predict = move |model: larsen::Model| model.predict(&x).map(|values| (model, values));
        Ok((data, Box::new(path.models_at(positions.to_vec())?.map(predict))))
    }
}
