//! The commands that read a saved file.

use std::path::PathBuf;

use clap::Args;
use larsen::{Axis, Scale};

use super::position::{EstimateArgs, PositionArgs};
use super::reading::ReadingArgs;
use super::values::{self, one_of};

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
    /// Draw the observations against the predictions; - for standard output
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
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
    /// Files that fit or cv saved, or with --coefficients one from export too
    #[arg(value_name = "PATH.json", required = true)]
    pub files: Vec<PathBuf>,
    /// Where to write the figure; - for standard output
    #[arg(short, long, value_name = "FILE.svg")]
    pub output: PathBuf,
    /// Draw a cross-validation's refitted path, and not its curves; any option of a path implies this
    #[arg(long)]
    pub path: bool,
    /// Draw one model's coefficients against the position of their columns, such as the wavelength
    #[arg(long, conflicts_with_all = ["path", "axis", "log", "highlight"])]
    pub coefficients: bool,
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
