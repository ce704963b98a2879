//! `larsen predict` and `larsen score`.

use larsen::{At, Column, Path, PredictionPlot, Score};
use serde::Serialize;

use super::{Place, Session, describe};
use crate::args::{Format, PredictArgs, ScoreArgs};
use crate::design::{Input, NewData, Origin, Roles};
use crate::failure::{Failure, Result, refuse};
use crate::report::{Cell, abridged, cells, write_aligned, write_csv, write_json};
use crate::table::Reading;

#[derive(Serialize)]
struct Solution<T> {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    result: T,
}

#[derive(Serialize)]
struct Predictions<'a> {
    labels: Option<&'a [&'a str]>,
    solutions: &'a [Solution<Predicted>],
}

#[derive(Serialize)]
struct Predicted {
    predictions: Vec<Option<f64>>,
}

impl Session<'_> {
    pub fn predict(&mut self, args: &PredictArgs) -> Result<()> {
        let (path, roles) = (
            args.estimate.apply(&args.position.path_of(&larsen::Saved::load(&args.path)?)?),
            roles(args),
        );
        let positions = args.position.required_on(&path)?;
        let (input, columns) = self.open(args, (&path, &positions), &roles, None)?;
        let (data, predicted) =
            NewData::predict(&input, (&path, &positions, &columns), &roles, self.memory_limit)?;
        let (rows, mut solutions) = (input.rows(), Vec::new());
        for solution in predicted {
            let ((model, values), mut predictions) = (solution?, vec![None; rows]);
            data.rows.iter().zip(&values).for_each(|(&row, &value)| predictions[row] = Some(value));
            solutions
                .push(Solution { place: Place::of(&model), result: Predicted { predictions } });
        }
        self.note_rows(&data, "no prediction for");

        let labels = data.labels.as_ref().map(|(_, labels)| labels.as_slice());
        let title =
            |&at: &At| if positions.len() == 1 { "prediction".into() } else { describe(at).into() };
        let first = Cell::from(data.labels.as_ref().map_or("row", |(name, _)| name));
        let header: Vec<Cell<'_>> =
            [first].into_iter().chain(positions.iter().map(title)).collect();
        let row = |row: usize| {
            let label = labels.map_or(Cell::Count(row + 1), |labels| labels[row].into());
            let predictions = solutions.iter().map(|own| own.result.predictions[row].into());
            [label].into_iter().chain(predictions).collect()
        };
        Ok(match self.format {
            Format::Json => write_json(self.out, &Predictions { labels, solutions: &solutions }),
            Format::Csv => write_csv(self.out, header, (0..rows).map(row)),
            Format::Table => {
                let shown: Vec<_> =
                    abridged(rows).into_iter().map(|index| index.map(row)).collect();
                write_aligned(self.out, &header, &shown)
            }
        }?)
    }

    pub fn score(
        &mut self,
        ScoreArgs { data: args, response, response_file, plot }: &ScoreArgs,
    ) -> Result<()> {
        plot.iter().try_for_each(larsen::check_figure_name)?;
        let inputs = [&args.path, &args.new_data]
            .into_iter()
            .chain(response_file)
            .chain(&args.reading.column_names)
            .map(AsRef::as_ref);
        crate::outputs::check(&[plot.as_deref()], &Vec::from_iter(inputs))?;
        let path = args.estimate.apply(&args.position.path_of(&larsen::Saved::load(&args.path)?)?);
        let response = response.clone().or(Origin::of(&path)?.response);
        let roles = Roles { response: response.as_deref(), needs_response: true, ..roles(args) };
        let positions = args.position.required_on(&path)?;
        if plot.is_some() && positions.len() > 1 {
            return Err(Failure::Usage("a plot shows one position; give a single value".into()));
        }
        let (input, columns) =
            self.open(args, (&path, &positions), &roles, response_file.as_deref())?;
        let (data, predicted) =
            NewData::predict(&input, (&path, &positions, &columns), &roles, self.memory_limit)?;
        if let Some(why) = data.left_out.as_ref().filter(|_| data.rows.is_empty()) {
            refuse!("there is no row to score: dropped {why}");
        }
        self.note_rows(&data, "dropped");
        let mut solutions = Vec::new();
        for solution in predicted {
            let (model, values) = solution?;
            if let Some(file) = plot
                && !self.write(&[(
                    Some(file),
                    &PredictionPlot::new(&data.response, &values)?
                        .response(roles.response.unwrap_or_default()),
                )])?
            {
                return Ok(());
            }
            solutions.push(Solution {
                place: Place::of(&model),
                result: Score::new(&data.response, &values)?,
            });
        }

        let rows = data.rows.len();
        let header =
            [&Place::NAMES.map(Cell::from)[..], &cells!["rows", "rmse", "mae", "r2"]].concat();
        let row = |Solution { place, result }: &Solution<Score>| {
            let scores = cells![rows, result.rmse, result.mae, result.r2];
            [&place.values().map(Cell::from)[..], &scores].concat()
        };
        Ok(match self.format {
            Format::Json => {
                write_json(self.out, &serde_json::json!({ "rows": rows, "solutions": solutions }))
            }
            Format::Csv => write_csv(self.out, header, solutions.iter().map(row)),
            Format::Table => write_aligned(
                self.out,
                &header,
                &Vec::from_iter(solutions.iter().map(row).map(Some)),
            ),
        }?)
    }

    /// The data to predict for, and the columns that the models use.
    fn open<'p>(
        &self,
        args: &PredictArgs,
        (path, positions): (&'p Path, &[At]),
        roles: &Roles<'_>,
        response_file: Option<&std::path::Path>,
    ) -> Result<(Input, Vec<Column<'p>>)> {
        let columns = path.columns_at(positions)?;
        let wanted = NewData::wanted(&columns, &Origin::of(path)?, roles);
        let keep_empty_rows = roles.drop_missing && !roles.needs_response;
        let reading = Reading { keep_empty_rows, ..args.reading.reading(self.memory_limit) };
        Ok((Input::open((&args.new_data, &wanted), response_file, &reading, roles)?, columns))
    }

    fn note_rows(&self, data: &NewData<'_>, verb: &str) {
        let left_out = data.left_out.as_ref().map(|why| format!("{verb} {why}"));
        data.notes.iter().chain(&left_out).for_each(|note| self.terminal.note(note));
    }
}

fn roles(args: &PredictArgs) -> Roles<'_> {
    let (label, drop_missing) = (args.reading.label.as_deref(), args.reading.drop_missing);
    Roles { label, ignore: &args.ignore, drop_missing, ..Roles::default() }
}
