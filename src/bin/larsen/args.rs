//! The command line.

mod estimator;
mod penalty;
mod position;
mod values;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use larsen::{Axis, Scale};

pub use estimator::EstimatorArgs;
pub use position::{EstimateArgs, PositionArgs};
use values::{number, one_of};

use crate::table::{Decimal, Reading, Separator};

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
  larsen cv trial.csv --response score --lambda2 0,1 --group-column clinic --one-se")]
    Cv(CvArgs),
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
    /// Draw a saved path or cross-validation as SVG, or several paths side by side
    #[command(after_help = "Examples:
  larsen plot path.json --output path.svg --axis penalty --log
  larsen plot model.json --path --output path.svg --highlight dose,age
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
#[command(next_help_heading = "Reading the table")]
pub struct ReadingArgs {
    /// The file has variables in rows and samples in columns
    #[arg(long)]
    pub transpose: bool,
    /// The column that labels the rows [default: row names, or words that differ in every row]
    #[arg(long, value_name = "NAME")]
    pub label: Option<String>,
    /// Leave out rows with a missing or infinite value; predict gives them an empty prediction
    #[arg(long)]
    pub drop_missing: bool,
    /// What separates the cells [default: found from the file]
    #[arg(long, value_enum)]
    separator: Option<Separator>,
    /// The decimal mark [default: found from the file]
    #[arg(long, value_enum)]
    decimal: Option<Decimal>,
    /// The line that holds the column names [default: found from the file]
    #[arg(long, value_name = "LINE")]
    header_line: Option<std::num::NonZeroUsize>,
    /// The file has no header; its columns are V1, V2, ...
    #[arg(long, conflicts_with_all = ["header_line", "transpose"])]
    no_header: bool,
    /// Rows to leave out, by their labels or first cells
    #[arg(long, value_name = "LABEL,...")]
    ignore_rows: Vec<String>,
    /// The encoding of legacy text, such as windows-1252 [default: UTF-8, or as a byte order mark says]
    #[arg(long, value_name = "NAME", value_parser = values::encoding)]
    encoding: Option<&'static encoding_rs::Encoding>,
}

impl ReadingArgs {
    pub fn reading(&self, memory_limit: u64) -> Reading {
        Reading {
            separator: self.separator,
            decimal: self.decimal,
            header_line: self.header_line.map(usize::from),
            no_header: self.no_header,
            ignored_rows: self.ignore_rows.clone(),
            encoding: self.encoding,
            transpose: self.transpose,
            label: self.label.clone(),
            memory_limit,
            ..Reading::default()
        }
    }
}

#[derive(Args)]
pub struct DataArgs {
    /// A table with a header: CSV, TSV or the like, perhaps gzipped; - for standard input
    pub data: PathBuf,
    /// The column to predict
    #[arg(short, long, value_name = "NAME")]
    pub response: String,
    /// A second table that holds the response, joined on the row labels
    #[arg(long, value_name = "FILE")]
    pub response_file: Option<PathBuf>,
    /// Columns to leave out, or ranges of them such as nm1100..nm1300
    #[arg(long, value_name = "NAME,...")]
    pub ignore: Vec<String>,
    /// Columns to treat as categories, although they hold numbers or differ in every row
    #[arg(long, value_name = "NAME,...")]
    pub categorical: Vec<String>,
    /// The level that a category's others are compared with [default: the first in sorted order]
    #[arg(long, value_name = "COLUMN=LEVEL", value_parser = values::reference)]
    pub reference: Vec<(String, String)>,
    /// Fill the predictors' gaps, now and in predictions: with the mean, or the level "missing"
    #[arg(long)]
    pub impute: bool,
    /// A column of relative row weights, as in R's lm
    #[arg(long, value_name = "NAME")]
    pub weights: Option<String>,
    /// A column that says how many times each row occurs
    #[arg(long, value_name = "NAME", conflicts_with = "weights")]
    pub counts: Option<String>,
    /// Save the result, for knots, coef, predict and plot; - for standard output
    #[arg(short, long, value_name = "FILE.json")]
    pub output: Option<PathBuf>,
    /// Draw the result; - for standard output
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("ridge").args(["lambda2", "glmnet", "sklearn", "sklearn_scaled"]))]
pub struct FitArgs {
    #[command(flatten)]
    pub data: DataArgs,
    /// The ridge penalty [default: 0, the lasso]
    #[arg(long, value_name = "L", allow_hyphen_values = true)]
    pub lambda2: Option<f64>,
    /// Pass through, and choose, glmnet's answer for these parameters
    #[arg(long, value_name = "ALPHA,LAMBDA", value_parser = values::pair, allow_hyphen_values = true)]
    pub glmnet: Option<(f64, f64)>,
    /// The same for scikit-learn's ElasticNet
    #[arg(long, value_name = "ALPHA,L1_RATIO", value_parser = values::pair, allow_hyphen_values = true)]
    pub sklearn: Option<(f64, f64)>,
    /// The same for scikit-learn's ElasticNet after StandardScaler
    #[arg(long, value_name = "ALPHA,L1_RATIO", value_parser = values::pair, allow_hyphen_values = true)]
    pub sklearn_scaled: Option<(f64, f64)>,
    #[command(flatten)]
    pub estimator: EstimatorArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("split").args(["fold_column", "group_column", "leave_one_out", "forward_chaining"]))]
pub struct CvArgs {
    #[command(flatten)]
    pub data: DataArgs,
    /// The ridge penalties to try [default: 0,0.01,0.1,1,10,100]
    #[arg(long, value_name = "L,...", value_delimiter = ',', value_parser = number::<f64>, allow_hyphen_values = true)]
    pub lambda2: Vec<f64>,
    /// The number of folds [default: 10]
    #[arg(long, value_name = "K", conflicts_with_all = ["fold_column", "leave_one_out"], help_heading = "Tuning")]
    pub folds: Option<usize>,
    /// A column that gives each row's fold
    #[arg(long, value_name = "NAME", help_heading = "Tuning")]
    pub fold_column: Option<String>,
    /// A column of groups, each of which stays whole in one fold
    #[arg(long, value_name = "NAME", help_heading = "Tuning")]
    pub group_column: Option<String>,
    /// One fold per row
    #[arg(long, help_heading = "Tuning")]
    pub leave_one_out: bool,
    /// For rows in time order: predict each block from those before it
    #[arg(long, help_heading = "Tuning")]
    pub forward_chaining: bool,
    /// The seed of random folds
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Tuning")]
    pub seed: u64,
    /// What to tune by: s on the path of all rows, s on each fold's own path as in R, or another
    /// position [default: refit-fraction; fraction with a grid; step for LAR; penalty for the other penalties]
    #[arg(long, value_parser = one_of::<Axis>(Axis::NAMES), help_heading = "Tuning")]
    pub by: Option<Axis>,
    /// Choose among so many evenly spaced positions, by R's procedure, and not exactly
    #[arg(long, value_name = "POINTS", help_heading = "Tuning")]
    pub grid: Option<usize>,
    /// Choose among these positions
    #[arg(
        long,
        value_name = "S,...",
        value_delimiter = ',',
        value_parser = number::<f64>,
        conflicts_with = "grid",
        help_heading = "Tuning"
    )]
    pub grid_values: Vec<f64>,
    /// Save the one-standard-error choice, and not the minimum
    #[arg(long, help_heading = "Tuning")]
    pub one_se: bool,
    /// Save the path even with as many columns as rows, although the rows can be rebuilt from it
    #[arg(long, requires = "output")]
    pub keep_path: bool,
    /// Draw the refitted path with its choice; - for standard output
    #[arg(long, value_name = "FILE.svg")]
    pub path_plot: Option<PathBuf>,
    #[command(flatten)]
    pub estimator: EstimatorArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
}

#[derive(Args)]
pub struct KnotsArgs {
    /// A file that fit or cv saved
    #[arg(value_name = "PATH.json")]
    pub path: PathBuf,
    #[command(flatten)]
    pub estimate: EstimateArgs,
}

#[derive(Args)]
pub struct CoefArgs {
    /// A file that fit, cv or export saved
    #[arg(value_name = "PATH.json")]
    pub path: PathBuf,
    /// Every knot, although the file has a chosen position
    #[arg(long, conflicts_with = "position")]
    pub all_knots: bool,
    /// The units of the coefficients; the intercept stays in the data's own
    #[arg(long, value_parser = one_of::<Scale>(Scale::NAMES), default_value = "original")]
    pub scale: Scale,
    /// One row for each selected term at each position, the largest first
    #[arg(long, conflicts_with = "equivalents")]
    pub long: bool,
    /// Also give the parameters with which glmnet and scikit-learn reach the naive estimate
    #[arg(long)]
    pub equivalents: bool,
    #[command(flatten)]
    pub estimate: EstimateArgs,
    #[command(flatten)]
    pub position: PositionArgs,
}

#[derive(Args)]
pub struct PredictArgs {
    /// A file that fit, cv or export saved
    #[arg(value_name = "PATH.json")]
    pub path: PathBuf,
    /// A table with the columns that the model uses, in any order; - for standard input
    pub new_data: PathBuf,
    /// Columns of annotations in a transposed file, beyond those that the fit left out
    #[arg(long, value_name = "NAME,...")]
    pub ignore: Vec<String>,
    #[command(flatten)]
    pub estimate: EstimateArgs,
    #[command(flatten)]
    pub position: PositionArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
}

#[derive(Args)]
pub struct ScoreArgs {
    /// The column of observed values [default: that of the fit]
    #[arg(short, long, value_name = "NAME")]
    pub response: Option<String>,
    /// A second table that holds the response, joined on the row labels
    #[arg(long, value_name = "FILE")]
    pub response_file: Option<PathBuf>,
    #[command(flatten)]
    pub data: PredictArgs,
}

#[derive(Args)]
pub struct ExportArgs {
    /// A file that fit or cv saved
    #[arg(value_name = "PATH.json")]
    pub path: PathBuf,
    /// Where to write the model, for predict, score and coef; - for standard output
    #[arg(short, long, value_name = "MODEL.json")]
    pub output: PathBuf,
    #[command(flatten)]
    pub estimate: EstimateArgs,
    #[command(flatten)]
    pub position: PositionArgs,
}

#[derive(Args)]
pub struct PlotArgs {
    /// Files that fit or cv saved
    #[arg(value_name = "PATH.json", required = true)]
    pub files: Vec<PathBuf>,
    /// Where to write the figure; - for standard output
    #[arg(short, long, value_name = "FILE.svg")]
    pub output: PathBuf,
    /// Draw a cross-validation's refitted path, and not its curves; any option of a path implies this
    #[arg(long)]
    pub path: bool,
    /// What runs along the bottom of a path [default: fraction; step for LAR; on a grid, penalty]
    #[arg(long, value_parser = one_of::<Axis>(&Axis::NAMES[..4]))]
    pub axis: Option<Axis>,
    /// Make that axis logarithmic
    #[arg(long)]
    pub log: bool,
    /// Show only this part of that axis
    #[arg(long, value_name = "FROM,TO", value_parser = values::pair, allow_hyphen_values = true)]
    pub zoom: Option<(f64, f64)>,
    /// The units of the coefficients [default: unit-norm]
    #[arg(long, value_parser = one_of::<Scale>(Scale::NAMES))]
    pub scale: Option<Scale>,
    /// The variables to colour and name [default: the largest]
    #[arg(long, value_name = "NAME,...")]
    pub highlight: Vec<String>,
    /// How many variables to colour and name
    #[arg(long, value_name = "N")]
    pub labels: Option<usize>,
    /// The title
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
    /// The size in pixels [default: 720x480]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = values::size)]
    pub size: Option<(u32, u32)>,
    #[command(flatten)]
    pub estimate: EstimateArgs,
    #[command(flatten)]
    pub position: PositionArgs,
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
