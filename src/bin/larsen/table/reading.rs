//! What is known of a table before it is read.

use super::fields::Separator;
use super::number::Decimal;

/// What the user has said about a file.
#[derive(Clone, Default)]
pub struct Reading {
    pub separator: Option<Separator>,
    pub decimal: Option<Decimal>,
    pub header_line: Option<usize>,
    pub no_header: bool,
    pub encoding: Option<&'static encoding_rs::Encoding>,
    pub transpose: bool,
    /// The column of labels, and lists of the labels of rows to leave out.
    pub label: Option<String>,
    pub ignored_rows: Vec<String>,
    /// Whether a row of empty cells is a row. A blank line never is.
    pub keep_empty_rows: bool,
    /// The file that names the columns of a Matrix Market file.
    pub column_names: Option<std::path::PathBuf>,
    pub memory_limit: u64,
}

impl Reading {
    /// Another file of the same job has a layout of its own.
    pub fn for_second_file(&self) -> Self {
        let Self { decimal, encoding, memory_limit, .. } = *self;
        Self { decimal, encoding, memory_limit, ..Self::default() }
    }
}

/// The columns that have a use, by name or in lists. One that is absent is for the caller to report.
#[derive(Clone, Default)]
pub struct Wanted {
    /// These share one decimal mark. The first name also helps to tell the header from a title.
    pub numbers: Vec<String>,
    /// These keep their text as it was typed.
    pub text: Vec<String>,
    /// The column of labels, if it is there and the user names no other.
    pub label: Option<String>,
    /// In a transposed file these may be columns of annotations, which are then not samples.
    pub ignored: Vec<String>,
    /// Whether the other columns are predictors, and so numbers unless they hold words.
    pub others_predict: bool,
    /// Whether any of them may be needed as labels, though it holds numbers.
    pub others_label: bool,
}
