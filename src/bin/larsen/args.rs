//! The command line.

mod estimator;
mod fitting;
mod penalty;
mod position;
mod reading;
mod saved;
mod values;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

pub use estimator::EstimatorArgs;
pub use fitting::{CvArgs, DataArgs, FitArgs, StabilityArgs};
pub use reading::ReadingArgs;
pub use saved::{CoefArgs, ExportArgs, KnotsArgs, PlotArgs, PredictArgs, ScoreArgs};

#[derive(Parser)]
#[command(
    name = "larsen",
    version,
    about = "The exact elastic-net and lasso path",
    max_term_width = 100
)]
#[command(after_help = "Examples:
  larsen demo
  larsen cv trial.csv --response score --output model.json --plot cv.svg
  larsen coef model.json
  larsen predict model.json new.csv --format csv
  larsen plot model.json --path --output path.svg")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// How results are printed: rounded for people, or complete and exact
    #[arg(long, global = true, value_enum, default_value = "table", help_heading = "General")]
    pub format: Format,
    /// Threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "General")]
    pub threads: Option<u16>,
    /// Refuse a job that would need more memory, such as 500M or 32G [default: 8G, or a smaller container's]
    #[arg(long, global = true, value_name = "SIZE", value_parser = values::bytes, help_heading = "General")]
    pub memory_limit: Option<u64>,
    /// No notes and no progress bar
    #[arg(short, long, global = true, help_heading = "General")]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fit the whole path for one lambda2
    #[command(after_help = "Examples:
  larsen fit trial.csv --response score --lambda2 0.1 --output path.json --plot path.svg
  larsen fit genes.tsv.gz --transpose --response-file outcome.csv --response survival --max-variables 50
  larsen fit trial.csv --response score --group-lasso --output path.json
  larsen fit trial.csv --response score --glmnet 0.5,0.2")]
    Fit(FitArgs),
    /// Choose s and lambda2 by cross-validation, and refit
    #[command(after_help = "Examples:
  larsen cv trial.csv --response score --output model.json --plot cv.svg
  larsen cv trial.csv --response score --lambda2 0,1 --group-column clinic --one-se
  larsen cv trial.csv --response score --nested --repeats 5 --predictions predictions.csv")]
    Cv(CvArgs),
    /// Find the variables that are selected in most random halves of the rows
    #[command(after_help = "Examples:
  larsen stability trial.csv --response score --plot stability.svg
  larsen stability trial.csv --response score --group-column clinic --subsamples 1000")]
    Stability(StabilityArgs),
    /// List a saved path's knots: what enters and leaves, and the fit there
    #[command(after_help = "Example:\n  larsen knots path.json --format csv")]
    Knots(KnotsArgs),
    /// Print coefficients at a position: by default the saved choice, or else every knot
    #[command(after_help = "Examples:
  larsen coef path.json --fraction 0.25,0.5
  larsen coef path.json --criterion bic --scale sample-sd")]
    Coef(CoefArgs),
    /// Predict new rows, finding the columns by name
    #[command(
        after_help = "Example:\n  larsen predict path.json new.csv --fraction 0.5 --format csv"
    )]
    Predict(PredictArgs),
    /// Measure the error of predictions for a table that holds the response
    #[command(after_help = "Example:\n  larsen score path.json test.csv --fraction 0.25,0.5,1")]
    Score(ScoreArgs),
    /// Save one model, with only the columns that it uses and nothing of the rows
    #[command(
        after_help = "Example:\n  larsen export path.json --variables 20 --output model.json"
    )]
    Export(ExportArgs),
    /// Draw a saved path or cross-validation as SVG, or several side by side
    #[command(after_help = "Examples:
  larsen plot path.json --output path.svg --axis penalty --log
  larsen plot model.json --path --output path.svg --highlight dose,age
  larsen plot model.json --coefficients --output model.svg
  larsen plot lasso.json net.json --output both.svg")]
    Plot(PlotArgs),
    /// Fit the built-in diabetes data, print its path and draw it
    #[command(after_help = "Example:\n  larsen demo --data diabetes.csv")]
    Demo(DemoArgs),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  larsen completions bash > ~/.local/share/bash-completion/completions/larsen"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct DemoArgs {
    /// Where to write the figure; - for standard output
    #[arg(short, long, value_name = "FILE.svg", default_value = "larsen-demo.svg")]
    pub output: PathBuf,
    /// Also write the data to a new file, to try the other commands on; - for standard output
    #[arg(long, value_name = "FILE.csv")]
    pub data: Option<PathBuf>,
}
