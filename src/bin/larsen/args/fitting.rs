//! The commands that fit data.

use std::path::PathBuf;

use clap::Args;
use larsen::{Axis, Folds};

use super::estimator::EstimatorArgs;
use super::reading::ReadingArgs;
use super::values::{self, number, one_of};

#[derive(Args)]
pub struct DataArgs {
    /// A table with a header: CSV, TSV or the like. Or a LIBSVM or Matrix Market file. Perhaps gzipped; - for standard input
    pub data: PathBuf,
    /// The column to predict; a LIBSVM file has its own
    #[arg(short, long, value_name = "NAME")]
    pub response: Option<String>,
    /// A second table that holds the response, joined on the row labels; for a sparse file, in its order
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
    /// Draw the result; - for standard output
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("ridge").args(["lambda2", "glmnet", "sklearn", "sklearn_scaled"]))]
pub struct FitArgs {
    #[command(flatten)]
    pub data: DataArgs,
    /// Save the result, for knots, coef, predict and plot; - for standard output
    #[arg(short, long, value_name = "FILE.json")]
    pub output: Option<PathBuf>,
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
    /// Save the result, for knots, coef, predict and plot; - for standard output
    #[arg(short, long, value_name = "FILE.json")]
    pub output: Option<PathBuf>,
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
    #[arg(long, value_name = "N", default_value_t = Folds::DEFAULT_SEED, help_heading = "Tuning")]
    pub seed: u64,
    /// Pool the folds of so many random partitions
    #[arg(long, value_name = "R", default_value_t = 1, help_heading = "Tuning")]
    pub repeats: usize,
    /// Also measure the error honestly: predict each fold with a model tuned on the others alone
    #[arg(long, help_heading = "Tuning")]
    pub nested: bool,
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
    /// Write each row's out-of-fold prediction, the nested one with --nested; - for standard output
    #[arg(long, value_name = "FILE.csv")]
    pub predictions: Option<PathBuf>,
    /// Draw the observations against those; - for standard output
    #[arg(long, value_name = "FILE.svg")]
    pub prediction_plot: Option<PathBuf>,
    #[command(flatten)]
    pub estimator: EstimatorArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
}

#[derive(Args)]
pub struct StabilityArgs {
    #[command(flatten)]
    pub data: DataArgs,
    /// The ridge penalty [default: 0, the lasso]
    #[arg(long, value_name = "L", allow_hyphen_values = true)]
    pub lambda2: Option<f64>,
    /// The variables in each half's model [default: the most that keep the threshold within 0.75]
    #[arg(long, value_name = "Q", help_heading = "Selecting")]
    pub variables: Option<usize>,
    /// The number of halves [default: 100]
    #[arg(long, value_name = "B", help_heading = "Selecting")]
    pub subsamples: Option<usize>,
    /// The false selections to allow for, on average [default: 1]
    #[arg(long, value_name = "E", allow_hyphen_values = true, help_heading = "Selecting")]
    pub false_positives: Option<f64>,
    /// A column of groups, each of which stays whole in one half
    #[arg(long, value_name = "NAME", help_heading = "Selecting")]
    pub group_column: Option<String>,
    /// The seed of the halves
    #[arg(long, value_name = "N", default_value_t = Folds::DEFAULT_SEED, help_heading = "Selecting")]
    pub seed: u64,
    #[command(flatten)]
    pub estimator: EstimatorArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
}
