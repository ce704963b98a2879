//! How a table's columns became the terms of a model, which is saved with the path.

use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};
use crate::table::Lookup;

/// A column of levels. Each level but the first has an indicator term.
#[derive(Clone, Serialize, Deserialize)]
pub struct Category {
    pub column: String,
    pub levels: Vec<String>,
}

impl Category {
    pub fn indicators(&self) -> impl ExactSizeIterator<Item = String> {
        self.levels.iter().skip(1).map(|level| format!("{}={level}", self.column))
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// The path has these already.
    #[serde(skip)]
    pub names: Vec<String>,
    pub response: Option<String>,
    pub label: Option<String>,
    pub categories: Vec<Category>,
    /// The columns of annotations in a transposed file.
    pub ignored_samples: Vec<String>,
}

/// The command's part of a path's metadata, which other programs may use too.
const KEY: &str = "table";

impl Terms {
    pub fn to_metadata(&self) -> serde_json::Value {
        serde_json::json!({ KEY: self })
    }

    /// A path that another program saved has numeric columns only.
    pub fn of(path: &larsen::Path) -> Result<Self> {
        let saved = path.metadata().get(KEY).map_or(Ok(Self::default()), Self::deserialize);
        let damaged = |error| {
            Failure::Data(format!(
                "the saved path's description of its table is damaged ({error}); fit it again"
            ))
        };
        Ok(Self { names: path.names().to_vec(), ..saved.map_err(damaged)? })
    }

    /// The terms that a name stands for: itself, or all the indicators of a category.
    pub fn named(&self, name: &str) -> Result<Vec<String>> {
        if self.names.iter().any(|known| known == name) {
            return Ok(vec![name.to_owned()]);
        }
        let columns = self.categories.iter().map(|category| category.column.clone());
        let all: Vec<String> = self.names.iter().cloned().chain(columns).collect();
        let found = Lookup::new(&all, "among the predictors").require(name)?;
        Ok(match found.checked_sub(self.names.len()) {
            Some(category) => self.categories[category].indicators().collect(),
            None => vec![all[found].clone()],
        })
    }
}
