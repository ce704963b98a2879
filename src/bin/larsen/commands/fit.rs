//! `larsen fit`.

use larsen::{At, Convention, Criterion, ElasticNet, Path, PathPlot, Stop};

use super::Session;
use crate::args::{FitArgs, Format};
use crate::failure::{Result, counted};
use crate::report::write_json;

impl Session<'_> {
    pub fn fit(&mut self, args: &FitArgs) -> Result<()> {
        let (training, mut settings) = self.read_training(
            &args.data,
            &args.estimator,
            &args.reading,
            None,
            (&[&args.output], &[]),
        )?;
        settings.for_saving = args.output.is_some();
        settings.lambda2 = args.lambda2.map(|lambda2| vec![lambda2]);
        settings.convention =
            (args.glmnet.map(|(alpha, lambda)| Convention::Glmnet { alpha, lambda }))
                .or(args.sklearn.map(|(alpha, l1_ratio)| Convention::Sklearn { alpha, l1_ratio }))
                .or(args
                    .sklearn_scaled
                    .map(|(alpha, l1_ratio)| Convention::SklearnScaled { alpha, l1_ratio }));
        let (net, data) = (ElasticNet::from(settings), training.dataset()?);
        let path = self.terminal.with_progress(|report| net.fit_with_progress(&data, report))?;
        let path = path.with_metadata(training.origin.to_metadata());
        self.note_left_out(&path);

        let (saved, plot) = (args.output.as_deref(), args.data.plot.as_deref());
        if self.write(&[(saved, &path), (plot, &PathPlot::new(&path))])? {
            self.print_fit(&path, data.nrows())?;
        }
        Ok(())
    }

    pub(super) fn print_fit(&mut self, path: &Path, rows: usize) -> Result<()> {
        let best_steps = || {
            Criterion::NAMES.iter().filter_map(|name| {
                let At::Step(step) = path.best_by(name.parse().ok()?).ok()? else { return None };
                Some((name, step as usize))
            })
        };
        match self.format {
            Format::Csv => self.print_knots(path),
            Format::Json => {
                let names = |columns: &[usize]| -> Vec<&String> {
                    columns.iter().map(|&j| &path.names()[j]).collect()
                };
                let summary = serde_json::json!({
                    "rows": rows,
                    "predictors": path.names().len(),
                    "lambda2": path.lambda2(),
                    "method": path.method(),
                    "penalty": path.penalty_kind(),
                    "estimate": path.estimate(),
                    "steps": path.steps(),
                    "stop": path.stop(),
                    "choice": path.choice(),
                    "constant_columns": names(&path.constant_columns()),
                    "dependent_columns": names(path.dependent_columns()),
                    "measured_error": path.measured_error(),
                    "noise_variance": path.noise_variance(),
                    "best_step": best_steps().collect::<std::collections::BTreeMap<_, _>>(),
                });
                Ok(write_json(self.out, &summary)?)
            }
            Format::Table => {
                let (rows, predictors) =
                    (counted(rows, "row"), counted(path.names().len(), "predictor"));
                writeln!(self.out, "{}: {rows}, {predictors}", path.title())?;
                writeln!(self.out, "{}", extent(path))?;
                let error = path.measured_error().unwrap_or_default();
                writeln!(self.out, "Optimal to {error:.0e}, by a check against the data\n")?;
                if let Some(at) = path.choice() {
                    return self.print_selected(path, at);
                }
                self.print_knots(path)?;
                let best: Vec<String> =
                    best_steps().map(|(name, step)| format!("{name} at step {step}")).collect();
                if !best.is_empty() {
                    writeln!(self.out, "\nLeast {}", best.join(", "))?;
                } else if path.steps() > 0 {
                    writeln!(
                        self.out,
                        "\nLeast squares leaves no residual, so only `larsen cv` can choose a position."
                    )?;
                }
                Ok(())
            }
        }
    }
}

fn extent(path: &larsen::Path) -> String {
    let is_on_grid = path.penalty_kind().is_on_grid();
    let length =
        if is_on_grid { counted(path.steps() + 1, "point") } else { counted(path.steps(), "step") };
    let cause = match path.stop() {
        Stop::Complete => {
            return format!("{length}, the whole {}", if is_on_grid { "grid" } else { "path" });
        }
        Stop::MaxSteps => "--max-steps",
        Stop::MaxVariables => "--max-variables",
        Stop::MinPenalty => "--min-penalty",
        Stop::NearlySingular => "nearly dependent columns",
        _ => "--max-fraction",
    };
    let measure = if path.last_fraction() < 1.0 { "whole path" } else { "last knot" };
    format!("{length}, stopped by {cause}; s is relative to the {measure}")
}
