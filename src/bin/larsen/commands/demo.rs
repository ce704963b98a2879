//! `larsen demo`.

use std::io::Write;

use larsen::{Dataset, ElasticNet, PathPlot};

use super::Session;
use crate::args::DemoArgs;
use crate::failure::{Failure, Result};
use crate::outputs::Output;
use crate::report::{Cell, write_csv};

impl Session<'_> {
    pub fn demo(&mut self, args: &DemoArgs) -> Result<()> {
        let outputs = [Some(args.output.as_path()), args.data.as_deref()];
        larsen::check_figure_name(&args.output)?;
        crate::outputs::check(&outputs, &[])?;
        let data = larsen::diabetes();
        let path = ElasticNet::new(0.1).fit(&data)?;
        let plot = PathPlot::new(&path).title("Diabetes: elastic net, λ₂ = 0.1");
        if self.write(&[(args.data.as_deref(), &data), (Some(&args.output), &plot)])? {
            self.print_fit(&path, data.nrows())?;
        }
        self.terminal.note("the diabetes data is from Efron, Hastie, Johnstone and Tibshirani (2004), by way of scikit-learn");
        Ok(())
    }
}

impl Output for Dataset<'_> {
    /// `--data` could be mistaken for an input, so it never replaces a file.
    fn save_to(&self, file: &std::path::Path) -> Result<()> {
        let refuse = |why: String| Failure::Data(format!("cannot write {}: {why}", file.display()));
        let mut text = Vec::new();
        self.print(&mut text)?;
        if !file.is_file() {
            return std::fs::write(file, text).map_err(|error| refuse(error.to_string()));
        }
        if std::fs::read(file).is_ok_and(|old| old == text) {
            return Ok(());
        }
        Err(refuse("it exists; choose another name".into()))
    }

    fn print(&self, out: &mut dyn Write) -> Result<()> {
        let header = self.names().iter().map(String::as_str).chain(["y"]).map(Cell::from).collect();
        let row = |i: usize| {
            self.x().row(i).iter().chain([&self.y()[i]]).map(|&value| Cell::from(value)).collect()
        };
        Ok(write_csv(out, header, (0..self.nrows()).map(row))?)
    }
}
