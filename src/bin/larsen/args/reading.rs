//! How a table is read.

use clap::Args;

use super::values;
use crate::table::{Decimal, Reading, Separator};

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
    /// The names of a Matrix Market file's columns, one to a line [default: x1, x2, ...]
    #[arg(long, value_name = "FILE")]
    pub column_names: Option<std::path::PathBuf>,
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
            column_names: self.column_names.clone(),
            memory_limit,
            ..Reading::default()
        }
    }
}
