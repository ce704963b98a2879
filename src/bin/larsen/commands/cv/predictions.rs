//! Out-of-fold predictions, with a row for each of the table's.

use std::io::Write;

use larsen::Tuned;

use crate::design::{Labels, Training};
use crate::failure::Result;
use crate::outputs::Output;
use crate::report::{Cell, cells, write_csv};

pub struct Predictions<'a> {
    pub training: &'a Training,
    pub tuned: &'a Tuned,
}

impl Predictions<'_> {
    pub fn labels(&self) -> Option<&[String]> {
        if let Labels::Named(labels) = &self.training.labels { Some(labels) } else { None }
    }

    /// Spreads a value for each row of the fit over the table's rows.
    pub fn by_row(&self, values: impl Iterator<Item = Option<f64>>) -> Vec<Option<f64>> {
        let mut all = match &self.training.labels {
            Labels::Counted(rows) => vec![None; *rows],
            Labels::Named(labels) => vec![None; labels.len()],
        };
        self.training.rows.iter().zip(values).for_each(|(&row, value)| all[row] = value);
        all
    }
}

impl Output for Predictions<'_> {
    fn print(&self, out: &mut dyn Write) -> Result<()> {
        let title = self
            .training
            .origin
            .label
            .as_deref()
            .unwrap_or(self.labels().map_or("row", |_| "label"));
        let observed = self.by_row(self.training.y.iter().copied().map(Some));
        let rows = observed
            .into_iter()
            .zip(self.by_row(self.tuned.predictions().iter().copied()))
            .enumerate();
        let row = |(row, (observed, predicted)): (usize, (Option<f64>, Option<f64>))| {
            cells![
                self.labels().map_or(Cell::Count(row + 1), |labels| labels[row].as_str().into()),
                observed,
                predicted
            ]
        };
        Ok(write_csv(out, cells![title, "observed", "prediction"], rows.map(row))?)
    }
}
