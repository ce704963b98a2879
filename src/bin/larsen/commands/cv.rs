//! `larsen cv`.

use larsen::{Axis, Choice, CrossValidation, Curve, CvPlot, Folds, Grid, PathPlot, Rule, Tuned};
use serde::Serialize;

use super::Session;
use crate::args::{CvArgs, Format};
use crate::failure::{Result, counted};
use crate::report::{abridged, cells, rounded, write_aligned, write_csv, write_json};

#[derive(Serialize)]
struct Report<'a> {
    by: Axis,
    folds: usize,
    rule: Rule,
    best: Choice,
    one_se: Choice,
    selected: Vec<&'a String>,
    curves: &'a [Curve],
}

impl Session<'_> {
    pub fn cv(&mut self, args: &CvArgs) -> Result<()> {
        let id_column = args.fold_column.as_ref().or(args.group_column.as_ref());
        let (training, mut settings) = self.read_training(
            &args.data,
            &args.estimator,
            &args.reading,
            id_column.map(String::as_str),
            args.path_plot.as_deref(),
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
        self.note_columns(tuned.path(), &sometimes, "constant in some fold");
        let (saved, plot) = (args.data.output.as_deref(), args.data.plot.as_deref());
        if self.write(&[
            (saved, &tuned),
            (plot, &CvPlot::new(&tuned)),
            (args.path_plot.as_deref(), &PathPlot::new(tuned.path())),
        ])? {
            self.print_tuned(&tuned, data.nrows())?;
        }
        Ok(())
    }

    fn print_tuned(&mut self, tuned: &Tuned, rows: usize) -> Result<()> {
        let (model, curves) = (tuned.model(), tuned.curves());
        if self.format != Format::Table {
            warnings(tuned).for_each(|warning| self.terminal.note(warning));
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
        writeln!(self.out, "{}-fold cross-validation: {rows}, {predictors}\n", tuned.fold_count())?;
        let row = |index: usize| {
            let Choice { lambda2, estimate, s, error, standard_error, .. } =
                tuned.curves()[index].best;
            cells![
                lambda2,
                if lambda2 > 0.0 { estimate.to_string() } else { String::new() },
                s,
                error,
                standard_error,
                if lambda2 == tuned.best().lambda2 { "best" } else { "" }
            ]
        };
        let table: Vec<_> =
            abridged(tuned.curves().len()).into_iter().map(|index| index.map(row)).collect();
        write_aligned(
            self.out,
            &cells!["lambda2", "estimate", axis.as_str(), "least error", "standard error", ""],
            &table,
        )?;
        writeln!(self.out)?;
        for (name, rule, choice) in [
            ("Minimum:", Rule::Minimum, tuned.best()),
            ("One SE: ", Rule::OneStandardError, tuned.one_se()),
        ] {
            let size =
                counted(tuned.path().at(tuned.position(rule))?.selected().count(), "variable");
            let (lambda2, s, error) =
                (rounded(choice.lambda2), rounded(choice.s), rounded(choice.error));
            let chosen = if rule == tuned.rule() { " (chosen)" } else { "" };
            writeln!(
                self.out,
                "{name} lambda2 = {lambda2}, {axis} = {s}, error {error}, {size}{chosen}"
            )?;
        }
        warnings(tuned).try_for_each(|warning| writeln!(self.out, "Note: {warning}."))?;
        writeln!(self.out)?;
        self.print_selected(tuned.model())
    }
}

fn warnings(tuned: &Tuned) -> impl Iterator<Item = &'static str> {
    let (best, tried) = (tuned.best(), || tuned.curves().iter().map(|curve| curve.lambda2));
    let is_largest = tried().all(|lambda2| lambda2 <= best.lambda2)
        && tried().any(|lambda2| lambda2 < best.lambda2);
    let all = [
        (is_largest, "the best lambda2 is the largest tried, so a larger one may do better"),
        (
            best.at_edge,
            "the minimum is at the edge that the early stop sets, so a longer path may do better",
        ),
    ];
    all.into_iter().filter_map(|(applies, warning)| applies.then_some(warning))
}
