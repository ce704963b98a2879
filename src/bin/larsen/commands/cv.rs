//! `larsen cv`.

mod predictions;

use std::cmp::Ordering;

use larsen::{
    Axis, Choice, CrossValidation, Curve, CvPlot, Folds, Grid, Nested, PathPlot, PredictionPlot,
    Rule, Tuned,
};
use predictions::Predictions;
use serde::Serialize;

use super::Session;
use crate::args::{CvArgs, Format};
use crate::failure::{Result, counted};
use crate::outputs::Output;
use crate::report::{Cell, abridged, cells, rounded, write_aligned, write_csv, write_json};

#[derive(Serialize)]
struct Report<'a> {
    by: Axis,
    folds: usize,
    repeats: usize,
    rule: Rule,
    best: Choice,
    one_se: Choice,
    selected: Vec<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nested: Option<NestedReport<'a>>,
    curves: &'a [Curve],
}

#[derive(Serialize)]
struct NestedReport<'a> {
    #[serde(flatten)]
    error: Nested,
    labels: Option<&'a [String]>,
    predictions: Vec<Option<f64>>,
}

impl Session<'_> {
    pub fn cv(&mut self, args: &CvArgs) -> Result<()> {
        let id_column = args.fold_column.as_ref().or(args.group_column.as_ref());
        let (training, mut settings) = self.read_training(
            &args.data,
            &args.estimator,
            &args.reading,
            id_column.map(String::as_str),
            (&[&args.output, &args.predictions], &[&args.path_plot, &args.prediction_plot]),
        )?;
        settings.folds = match (&training.ids, args.folds) {
            (Some(ids), _) if args.fold_column.is_some() => Folds::from_ids(ids),
            (Some(ids), count) => Folds::grouped(ids, count, args.seed),
            _ if args.leave_one_out => Folds::leave_one_out(),
            (_, count) if args.forward_chaining => Folds::forward_chaining(count),
            (_, count) => Folds::random(count, args.seed),
        };
        let given = |values: &Vec<f64>| (!values.is_empty()).then(|| values.clone());
        settings.lambda2 = given(&args.lambda2);
        settings.for_saving = args.keep_path;
        settings.by = args.by;
        (settings.repeats, settings.nested) = (args.repeats, args.nested);
        settings.predictions = args.predictions.is_some() || args.prediction_plot.is_some();
        settings.grid = args.grid.map(Grid::Points).or(given(&args.grid_values).map(Grid::Values));
        settings.rule = if args.one_se { Rule::OneStandardError } else { Rule::Minimum };
        let (cv, data) = (CrossValidation::from(settings), training.dataset()?);
        let tuned = self.terminal.with_progress(|report| cv.run_with_progress(&data, report))?;
        let tuned = tuned.with_metadata(training.origin.to_metadata());
        let tuned = if args.keep_path { tuned.keep_path(true) } else { tuned };

        let always = tuned.path().constant_columns();
        let sometimes: Vec<usize> = tuned
            .constant_columns()
            .iter()
            .copied()
            .filter(|j| always.binary_search(j).is_err())
            .collect();
        self.note_left_out(tuned.path());
        self.note_columns(
            tuned.path(),
            &sometimes,
            "constant in some fold, and so with coefficient 0 there",
        );
        let predictions = Predictions { training: &training, tuned: &tuned };
        let (curves, path) = (CvPlot::new(&tuned), PathPlot::new(tuned.path()));
        let scatter = args
            .prediction_plot
            .as_ref()
            .map(|_| PredictionPlot::out_of_fold(&tuned, data.y()))
            .transpose()?;
        let scatter = scatter
            .map(|plot| plot.response(training.origin.response.as_deref().unwrap_or_default()));
        let mut outputs: Vec<(_, &dyn Output)> = vec![
            (args.output.as_deref(), &tuned),
            (args.data.plot.as_deref(), &curves),
            (args.path_plot.as_deref(), &path),
            (args.predictions.as_deref(), &predictions),
        ];
        outputs.extend(scatter.as_ref().map(|plot| (args.prediction_plot.as_deref(), plot as _)));
        if self.write(&outputs)? {
            self.print_tuned(&tuned, &predictions, data.nrows())?;
        }
        Ok(())
    }

    fn print_tuned(
        &mut self,
        tuned: &Tuned,
        predictions: &Predictions<'_>,
        rows: usize,
    ) -> Result<()> {
        let (model, curves) = (tuned.model(), tuned.curves());
        if self.format != Format::Table {
            warnings(tuned).for_each(|warning| self.terminal.note(warning));
        }
        if let Some(nested) = tuned.nested().filter(|_| self.format == Format::Csv) {
            self.terminal.note(&nested_summary(nested));
        }
        match self.format {
            Format::Table => self.print_summary(tuned, rows),
            Format::Json => {
                let selected = model.selected().map(|j| &model.names()[j]).collect();
                let (best, one_se) = (tuned.best(), tuned.one_se());
                Ok(write_json(
                    self.out,
                    &Report {
                        by: tuned.axis(),
                        folds: tuned.fold_count(),
                        repeats: tuned.repeats(),
                        nested: tuned.nested().map(|error| NestedReport {
                            error,
                            labels: predictions.labels(),
                            predictions: predictions.by_row(tuned.predictions().iter().copied()),
                        }),
                        rule: tuned.rule(),
                        best,
                        one_se,
                        selected,
                        curves,
                    },
                )?)
            }
            Format::Csv => {
                let rows = curves.iter().flat_map(|curve| {
                    (0..curve.s.len()).map(move |i| {
                        let is = |choice: Choice| {
                            usize::from(choice.lambda2 == curve.lambda2 && choice.s == curve.s[i])
                        };
                        cells![
                            curve.lambda2,
                            curve.s[i],
                            curve.error[i],
                            curve.standard_error[i],
                            is(tuned.best()),
                            is(tuned.one_se()),
                            curve.estimate.to_string()
                        ]
                    })
                });
                Ok(write_csv(
                    self.out,
                    cells!["lambda2", "s", "error", "standard_error", "best", "one_se", "estimate"],
                    rows,
                )?)
            }
        }
    }

    fn print_summary(&mut self, tuned: &Tuned, rows: usize) -> Result<()> {
        let axis = match tuned.axis() {
            Axis::Fraction | Axis::RefitFraction => "s".into(),
            other => other.to_string(),
        };
        let (rows, predictors) =
            (counted(rows, "row"), counted(tuned.path().names().len(), "predictor"));
        let repeats = if tuned.repeats() > 1 {
            format!(", {} repeats", tuned.repeats())
        } else {
            String::new()
        };
        writeln!(
            self.out,
            "{}-fold cross-validation{repeats}: {rows}, {predictors}\n",
            tuned.fold_count()
        )?;
        let row = |index: usize| {
            let Choice { lambda2, estimate, s, error, standard_error, r2, variables, .. } =
                tuned.curves()[index].best;
            cells![
                lambda2,
                if lambda2 > 0.0 { estimate.to_string() } else { String::new() },
                s,
                variables.map_or(Cell::Empty, Cell::Count),
                error,
                standard_error,
                error.sqrt(),
                r2,
                if lambda2 == tuned.best().lambda2 { "best" } else { "" }
            ]
        };
        let table: Vec<_> =
            abridged(tuned.curves().len()).into_iter().map(|index| index.map(row)).collect();
        write_aligned(
            self.out,
            &cells![
                "lambda2",
                "estimate",
                axis.as_str(),
                "variables",
                "minimum MSE",
                "standard error",
                "RMSE",
                "R2",
                ""
            ],
            &table,
        )?;
        writeln!(self.out)?;
        for (name, rule, choice) in [
            ("Minimum:", Rule::Minimum, tuned.best()),
            ("One SE: ", Rule::OneStandardError, tuned.one_se()),
        ] {
            let size = counted(choice.variables.unwrap_or_default(), "variable");
            let (lambda2, s, error) =
                (rounded(choice.lambda2), rounded(choice.s), rounded(choice.error));
            let chosen = if rule == tuned.rule() { " (chosen)" } else { "" };
            writeln!(
                self.out,
                "{name} lambda2 = {lambda2}, {axis} = {s}, MSE {error}, {size}{chosen}"
            )?;
        }
        let optimism = "These errors are optimistic, since the same folds chose the model";
        match tuned.nested() {
            Some(nested) => {
                writeln!(self.out, "{optimism}. Report this one:\n{}", nested_summary(nested))?
            }
            None => writeln!(self.out, "{optimism}; --nested gives one to report.")?,
        }
        warnings(tuned).try_for_each(|warning| writeln!(self.out, "Note: {warning}."))?;
        writeln!(self.out)?;
        self.print_selected(tuned.path(), tuned.position(tuned.rule()))
    }
}

fn nested_summary(Nested { error, standard_error, r2, .. }: Nested) -> String {
    let r2 = r2.map_or(String::new(), |r2| format!(", R2 {}", rounded(r2)));
    let [error, standard_error, rmse] = [error, standard_error, error.sqrt()].map(rounded);
    format!("Nested:  MSE {error}, standard error {standard_error}, RMSE {rmse}{r2}")
}

fn warnings(tuned: &Tuned) -> impl Iterator<Item = &'static str> {
    let of_lambda2 = tuned.lambda2_edge().map(|side| match side {
        Ordering::Greater => "the best lambda2 is the largest tried, at the edge of the list, so a larger one may do better",
        _ => "the best lambda2 is the smallest tried, at the edge of the list, so a smaller one may do better",
    });
    let is_last = tuned.curves().iter().any(|curve| {
        curve.best == tuned.best() && curve.s.len() > 1 && curve.s.last() == Some(&curve.best.s)
    });
    let of_position = match tuned.best().at_edge {
        true => Some(
            "the minimum is at the edge that the early stop sets, so a longer path may do better",
        ),
        false => (is_last && tuned.path().penalty_kind().is_on_grid()).then_some(
            "the minimum is at the edge of the grid, so smaller --penalties may do better",
        ),
    };
    of_lambda2.into_iter().chain(of_position)
}
