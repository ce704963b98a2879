//! One file per command.

mod coef;
mod cv;
mod demo;
mod export;
mod fit;
mod knots;
mod plot;
mod predict;
mod stability;

use std::io::Write;
use std::path::{Path, PathBuf};

use larsen::{At, Model, Settings, Stop};
use serde::Serialize;

use crate::args::{DataArgs, EstimatorArgs, Format, ReadingArgs};
use crate::design::{Input, Roles, Training};
use crate::failure::{Result, listed};
use crate::outputs::{self, Output};
use crate::report::rounded;
use crate::terminal::Terminal;

/// What every command has: the general options, and where to write.
pub struct Session<'a> {
    pub terminal: &'a Terminal,
    pub format: Format,
    pub memory_limit: u64,
    pub out: &'a mut dyn Write,
}

impl Session<'_> {
    /// Checks the outputs of a command that fits, and reads its data and settings. `ids` names a column of folds or groups.
    fn read_training(
        &self,
        data: &DataArgs,
        estimator: &EstimatorArgs,
        reading: &ReadingArgs,
        ids: Option<&str>,
        (files, figures): (&[&Option<PathBuf>], &[&Option<PathBuf>]),
    ) -> Result<(Training, Settings)> {
        let inputs: Vec<&Path> = [&data.data]
            .into_iter()
            .chain(&data.response_file)
            .chain(&reading.column_names)
            .chain(&estimator.penalty.term_groups)
            .map(AsRef::as_ref)
            .collect();
        let figures = figures.iter().copied().chain([&data.plot]);
        figures.clone().flatten().try_for_each(larsen::check_figure_name)?;
        outputs::check(
            &Vec::from_iter(files.iter().copied().chain(figures).map(Option::as_deref)),
            &inputs,
        )?;
        let roles = Roles {
            response: data.response.as_deref(),
            needs_response: true,
            weights: data.weights.as_deref().or(data.counts.as_deref()),
            repeats: data.counts.is_some(),
            ids,
            label: reading.label.as_deref(),
            ignore: &data.ignore,
            categorical: &data.categorical,
            references: &data.reference,
            drop_missing: reading.drop_missing,
            impute: data.impute,
        };
        let (main, how) =
            ((&*data.data, &Training::wanted(&roles)), reading.reading(self.memory_limit));
        let input = Input::open(main, data.response_file.as_deref(), &how, &roles)?;
        let training = Training::new(&input, &roles, self.memory_limit)?;
        training.notes.iter().for_each(|note| self.terminal.note(note));
        let settings = estimator.settings(&training.x, &how)?;
        Ok((training, settings))
    }

    fn note_left_out(&self, path: &larsen::Path) {
        self.note_columns(path, &path.constant_columns(), "constant, and so with coefficient 0");
        self.note_columns(
            path,
            path.dependent_columns(),
            "dependent on other columns, and so with coefficient 0",
        );
        if path.stop() == Stop::NearlySingular {
            self.terminal.note("the grid ends early: the columns are too nearly dependent to solve its next point to 1e-9; a larger --lambda2 goes further");
        }
    }

    fn note_columns(&self, path: &larsen::Path, columns: &[usize], why: &str) {
        if !columns.is_empty() {
            let names = listed(columns.iter().map(|&j| &path.names()[j]));
            self.terminal.note(&format!("{why}: {names}"));
        }
    }

    /// Writes the outputs that have a file name. Returns whether standard output is still free for
    /// the report. Files come first, so that a closed pipe loses nothing.
    fn write(&mut self, outputs: &[(Option<&Path>, &dyn Output)]) -> Result<bool> {
        let mut printed = None;
        for &(file, output) in outputs {
            match file {
                Some(file) if outputs::is_stdout(file) => printed = Some(output),
                Some(file) => {
                    outputs::save(output, file)?;
                    self.terminal.note(&format!("wrote {}", file.display()));
                }
                None => {}
            }
        }
        printed.map_or(Ok(true), |output| output.print(self.out).map(|()| false))
    }
}

/// Where a model is on its path.
#[derive(Clone, Copy, Serialize)]
struct Place {
    step: f64,
    penalty: f64,
    l1_norm: f64,
    fraction: f64,
}

impl Place {
    const NAMES: [&str; 4] = ["step", "penalty", "l1_norm", "fraction"];

    fn values(self) -> [f64; 4] {
        [self.step, self.penalty, self.l1_norm, self.fraction]
    }

    fn of(model: &Model) -> Self {
        Self {
            step: model.step(),
            penalty: model.penalty(),
            l1_norm: model.l1_norm(),
            fraction: model.fraction(),
        }
    }
}

fn require_kept(path: &larsen::Path) -> Result<()> {
    if path.is_kept() { Ok(()) } else { Err(larsen::Error::NotKept.into()) }
}

/// A position as a column's title.
fn describe(at: At) -> String {
    match at {
        At::Fraction(s) => format!("s={}", rounded(s)),
        At::Norm(norm) => format!("norm={}", rounded(norm)),
        At::Penalty(penalty) => format!("penalty={}", rounded(penalty)),
        At::Step(step) => format!("step={}", rounded(step)),
        At::Variables(count) => format!("variables={count}"),
        other => format!("{other:?}"),
    }
}
