//! `larsen stability`.

use larsen::{Folds, Stability, StabilityPlot, StabilitySelection};

use super::Session;
use crate::args::{Format, StabilityArgs};
use crate::failure::{Result, counted};
use crate::report::{cells, rounded, write_aligned, write_csv, write_json};

/// A table shows so many terms after those that are selected.
const RUNNERS_UP: usize = 10;

impl Session<'_> {
    pub fn stability(&mut self, args: &StabilityArgs) -> Result<()> {
        let (training, mut settings) = self.read_training(
            &args.data,
            &args.estimator,
            &args.reading,
            args.group_column.as_deref(),
            (&[], &[]),
        )?;
        settings.lambda2 = args.lambda2.map(|lambda2| vec![lambda2]);
        settings.folds = training.ids.as_ref().map_or_else(
            || Folds::random(None, args.seed),
            |ids| Folds::grouped(ids, None, args.seed),
        );
        settings.variables = args.variables;
        settings.subsamples = args.subsamples.unwrap_or(settings.subsamples);
        settings.false_positives = args.false_positives.unwrap_or(settings.false_positives);
        let (selection, data) = (StabilitySelection::from(settings), training.dataset()?);
        let found =
            self.terminal.with_progress(|report| selection.run_with_progress(&data, report))?;
        if self.write(&[(args.data.plot.as_deref(), &StabilityPlot::new(&found))])? {
            self.print_stability(&found, data.nrows())?;
        }
        Ok(())
    }

    fn print_stability(&mut self, found: &Stability, rows: usize) -> Result<()> {
        let (ranking, selected) = (found.ranking(), found.selected.len());
        Ok(match self.format {
            Format::Json => {
                let mut report = serde_json::json!(found);
                report["selected"] =
                    found.selected.iter().map(|&j| found.terms[j].as_str()).collect();
                write_json(self.out, &report)
            }
            Format::Csv => {
                let never = (0..found.terms.len()).filter(|&j| found.frequency[j] == 0.0);
                let row = |(rank, j): (usize, usize)| {
                    cells![
                        found.terms[j].as_str(),
                        found.frequency[j],
                        usize::from(rank < selected)
                    ]
                };
                write_csv(
                    self.out,
                    cells!["term", "frequency", "selected"],
                    ranking.into_iter().chain(never).enumerate().map(row),
                )
            }
            Format::Table => {
                let (rows, predictors) =
                    (counted(rows, "row"), counted(found.terms.len(), "predictor"));
                writeln!(self.out, "Stability selection: {rows}, {predictors}")?;
                writeln!(
                    self.out,
                    "{} halves, each with up to {}",
                    found.subsamples,
                    counted(found.variables, "variable")
                )?;
                let (threshold, expected) =
                    (rounded(found.threshold), rounded(found.false_positives));
                writeln!(
                    self.out,
                    "{} at the threshold {threshold}, which bounds the expected false ones by {expected}\n",
                    counted(selected, "selected term")
                )?;
                if selected == 0 {
                    writeln!(
                        self.out,
                        "Correlated columns split their frequency; a larger --lambda2 keeps them together.\n"
                    )?;
                }
                let row = |(rank, &j): (usize, &usize)| {
                    Some(cells![
                        found.terms[j].as_str(),
                        found.frequency[j],
                        if rank < selected { "selected" } else { "" }
                    ])
                };
                let mut table: Vec<_> =
                    ranking.iter().take(selected + RUNNERS_UP).enumerate().map(row).collect();
                table.extend((table.len() < ranking.len()).then_some(None));
                write_aligned(self.out, &cells!["term", "frequency", ""], &table)
            }
        }?)
    }
}
