//! The options that choose a penalty other than the L1 term.

use std::path::PathBuf;

use clap::Args;
use larsen::Penalty;

use super::values::number;

#[derive(Args)]
#[command(next_help_heading = "Other penalties, on a grid")]
#[command(group = clap::ArgGroup::new("kind").args(["scad", "mcp", "lq", "group_lasso", "sup_norm"]))]
pub struct PenaltyArgs {
    /// SCAD, with A above 2; 3.7 is usual
    #[arg(long, value_name = "A", allow_hyphen_values = true)]
    scad: Option<f64>,
    /// MCP, with G above 1; 3 is usual
    #[arg(long, value_name = "G", allow_hyphen_values = true)]
    mcp: Option<f64>,
    /// The sum of the coefficients to the power Q, between 0 and 1
    #[arg(long, value_name = "Q", allow_hyphen_values = true)]
    lq: Option<f64>,
    /// The group lasso: each group of terms is in the model or out of it as a whole
    #[arg(long)]
    group_lasso: bool,
    /// Penalise each group's fit and not its coefficients, as grpreg does
    #[arg(long, requires = "group_lasso", conflicts_with_all = ["scad", "mcp", "lq", "sup_norm"])]
    orthonormal_groups: bool,
    /// The largest coefficient of each group
    #[arg(long)]
    sup_norm: bool,
    /// A table of term and group [default: each category is a group, and each other term]
    #[arg(long, value_name = "FILE")]
    pub term_groups: Option<PathBuf>,
    /// The grid of lambda1 [default: 100, down to 1e-3 of the first, or 1e-2 on wide data]
    #[arg(long, value_name = "L,...", value_delimiter = ',', value_parser = number::<f64>, allow_hyphen_values = true)]
    pub penalties: Option<Vec<f64>>,
}

impl PenaltyArgs {
    pub fn get(&self) -> Penalty {
        let chosen = [
            self.scad.map(Penalty::Scad),
            self.mcp.map(Penalty::Mcp),
            self.lq.map(Penalty::Lq),
            self.orthonormal_groups.then_some(Penalty::OrthonormalGroupLasso),
            self.group_lasso.then_some(Penalty::GroupLasso),
            self.sup_norm.then_some(Penalty::SupNorm),
        ];
        chosen.into_iter().flatten().next().unwrap_or_default()
    }
}
