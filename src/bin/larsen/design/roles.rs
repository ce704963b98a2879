//! What the user says about the columns, and what of that is saved with a fit.

use larsen::Column;
use serde::{Deserialize, Serialize};

use crate::failure::{Result, refuse};
use crate::table::{Lookup, Wanted};

#[derive(Default)]
pub struct Roles<'a> {
    pub response: Option<&'a str>,
    /// Whether the job has one, named or not.
    pub needs_response: bool,
    pub weights: Option<&'a str>,
    /// Whether the weights are counts.
    pub repeats: bool,
    /// Folds or groups.
    pub ids: Option<&'a str>,
    pub label: Option<&'a str>,
    pub ignore: &'a [String],
    pub categorical: &'a [String],
    /// Columns, each with the level that the others are compared with.
    pub references: &'a [(String, String)],
    pub drop_missing: bool,
    pub impute: bool,
}

impl Roles<'_> {
    /// Of a response file, or before any predictor is added.
    pub fn wanted(&self, is_response_file: bool) -> Wanted {
        Wanted {
            numbers: self.response.iter().chain(&self.weights).map(|&name| name.into()).collect(),
            text: self.ids.iter().map(|&name| name.into()).collect(),
            ignored: self.ignore.to_vec(),
            others_label: is_response_file,
            ..Wanted::default()
        }
    }

    /// Lists of the columns that are categories whatever they hold.
    pub fn categories(&self) -> Vec<String> {
        self.categorical.iter().chain(self.references.iter().map(|pair| &pair.0)).cloned().collect()
    }
}

/// The command's part of a path's metadata, which other programs may use too.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub response: Option<String>,
    pub label: Option<String>,
    /// The columns of annotations in a transposed file.
    pub ignored_samples: Vec<String>,
    /// How many columns a Matrix Market file had, if they had no names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<usize>,
}

impl Origin {
    pub fn to_metadata(&self) -> serde_json::Value {
        serde_json::json!({ "table": self })
    }

    pub fn of(path: &larsen::Path) -> Result<Self> {
        match path.metadata().get("table").map_or(Ok(Self::default()), Self::deserialize) {
            Ok(origin) => Ok(origin),
            Err(error) => {
                refuse!("the saved description of the table is damaged ({error}); fit it again")
            }
        }
    }
}

/// The names that an option may give for the terms of a fit.
pub fn terms_and_categories<'a>(
    terms: &[String],
    columns: impl Iterator<Item = Column<'a>>,
) -> Lookup {
    let categories =
        columns.filter(|column| column.levels.is_some()).map(|own| own.name.to_owned());
    Lookup::new(terms.iter().cloned().chain(categories).collect(), "among the predictors")
}
