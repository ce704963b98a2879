//! `larsen predict`.

use larsen::Path;
use serde::Serialize;

use super::{Session, describe};
use crate::args::{Format, PredictArgs};
use crate::design::{NewData, Terms};
use crate::failure::{Failure, Result, counted};
use crate::report::{Cell, abridged, write_aligned, write_csv, write_json};
use crate::table::{Reading, Table};

#[derive(Serialize)]
struct Report<'a> {
    labels: Option<&'a [String]>,
    solutions: &'a [Solution],
}

#[derive(Serialize)]
struct Solution {
    step: f64,
    penalty: f64,
    l1_norm: f64,
    fraction: f64,
    predictions: Vec<Option<f64>>,
}

impl Session<'_> {
    pub fn predict(&mut self, args: &PredictArgs) -> Result<()> {
        let path = args.estimate.apply(&Path::load(&args.path)?);
        let positions = args.position.on(&path)?;
        if positions.is_empty() {
            return Err(Failure::Usage(
                "this file has no chosen position; give one with --fraction, --norm, --penalty, --step, --variables \
                 or --criterion, or let `larsen cv` choose"
                    .into(),
            ));
        }
        let models = path.models_at(positions.iter().copied())?;
        let reading = &args.reading;
        let mut terms = Terms::of(&path)?;
        terms.ignored_samples.extend_from_slice(&args.ignore);
        let expected_name =
            terms.categories.first().map_or(&terms.names[0], |category| &category.column).clone();
        let how = Reading {
            expected_name: Some(expected_name),
            keep_empty_rows: reading.drop_missing,
            ..reading.reading(self.memory_limit)
        };
        let table = Table::open(&args.new_data, &how)?;
        if table.skipped_rows() > 0 && !table.transposed {
            self.terminal.note(&format!(
                "skipped {} of empty cells; --drop-missing keeps such rows in place",
                counted(table.skipped_rows(), "row")
            ));
        }
        let data = NewData::new(
            &table,
            &terms,
            reading.label.as_deref(),
            reading.drop_missing,
            self.memory_limit,
        )?;
        drop(table);
        let rows = data.complete.len();
        larsen::check_memory(16 * rows as u64 * positions.len() as u64, self.memory_limit)?;
        if data.x.view().nrows() < rows {
            self.terminal.note(&format!(
                "no prediction for {} with a missing value",
                counted(rows - data.x.view().nrows(), "row")
            ));
        }
        let solution = |model: larsen::Model| {
            let predicted = model.predict(data.x.view())?;
            let mut values = predicted.iter().copied();
            let predictions = data
                .complete
                .iter()
                .map(|complete| complete.then(|| values.next()).flatten())
                .collect();
            Ok(Solution {
                step: model.step(),
                penalty: model.penalty(),
                l1_norm: model.l1_norm(),
                fraction: model.fraction(),
                predictions,
            })
        };
        let solutions = models.map(solution).collect::<Result<Vec<_>>>()?;

        let labels = data.labels.as_ref().map(|(_, labels)| labels.as_slice());
        let titles = positions.iter().map(|&at| {
            if positions.len() == 1 { "prediction".into() } else { describe(at).into() }
        });
        let header = [data.labels.as_ref().map_or("row", |(name, _)| name).into()]
            .into_iter()
            .chain(titles)
            .collect::<Vec<Cell<'_>>>();
        let row = |row: usize| {
            let label = labels.map_or(Cell::Count(row + 1), |labels| labels[row].as_str().into());
            [label]
                .into_iter()
                .chain(solutions.iter().map(|solution| solution.predictions[row].into()))
                .collect()
        };
        Ok(match self.format {
            Format::Json => write_json(self.out, &Report { labels, solutions: &solutions }),
            Format::Csv => write_csv(self.out, header, (0..rows).map(row)),
            Format::Table => write_aligned(
                self.out,
                &header,
                &abridged(rows).into_iter().map(|index| index.map(row)).collect::<Vec<_>>(),
            ),
        }?)
    }
}
