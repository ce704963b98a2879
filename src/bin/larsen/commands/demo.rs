//! `larsen demo`.

use std::io::Write;

use larsen::{Dataset, ElasticNet, PathPlot};

use super::Session;
use crate::args::DemoArgs;
use crate::failure::{Failure, Result};
use crate::report::{Cell, write_csv};

impl Session<'_> {
    pub fn demo(&mut self, args: &DemoArgs) -> Result<()> {
        let outputs = [Some(args.output.as_path()), args.data.as_deref()];
        crate::outputs::check_figure_name(&args.output)?;
        crate::outputs::check(&outputs, &[])?;
        let data = larsen::diabetes();
        args.data.iter().try_for_each(|file| write_table(&data, file))?;
        let path = ElasticNet::new(0.1).fit(&data)?;
        PathPlot::new(&path).title("Diabetes: elastic net, λ₂ = 0.1").save(&args.output)?;
        self.terminal.note("the diabetes data is from Efron, Hastie, Johnstone and Tibshirani (2004), by way of scikit-learn");
        self.note_written(&outputs);
        self.print_fit(&path, data.nrows())
    }
}

/// `--data` could be mistaken for an input, so it never replaces a file.
fn write_table(data: &Dataset<'_>, file: &std::path::Path) -> Result<()> {
    let header = data.names().iter().map(String::as_str).chain(["y"]).map(Cell::from).collect();
    let row = |i: usize| {
        data.x().row(i).iter().chain([&data.y()[i]]).map(|&value| Cell::from(value)).collect()
    };
    let mut text = Vec::new();
    write_csv(&mut text, header, (0..data.nrows()).map(row))?;
    if std::fs::read(file).is_ok_and(|old| old == text) {
        return Ok(());
    }
    let written = std::fs::File::create_new(file).and_then(|mut new| new.write_all(&text));
    written.map_err(|error| {
        Failure::Data(format!("cannot write {}: {error}; choose another name", file.display()))
    })
}
