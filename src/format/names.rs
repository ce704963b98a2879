//! The saved form of the terms' names and their schema.

use serde::{Deserialize, Serialize};

use super::flaw::{Flaw, ensure};
use crate::schema::{Category, Names, Schema};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct NamesForm {
    pub names: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<CategoryForm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imputed: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct CategoryForm {
    pub column: String,
    pub first_term: usize,
    pub levels: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub matches_by_value: bool,
}

impl NamesForm {
    pub fn of(names: &Names) -> Self {
        let category = |category: &Category| {
            let Category { column, first_term, levels, matches_by_value } = category.clone();
            CategoryForm { column, first_term, levels, matches_by_value }
        };
        let categories = names.categories().iter().map(category).collect();
        Self { names: names.list().to_vec(), categories, imputed: names.means().map(Vec::from) }
    }

    pub fn into_names(self) -> Result<Names, Flaw> {
        let category = |CategoryForm { column, first_term, levels, matches_by_value }| Category {
            column,
            first_term,
            levels,
            matches_by_value,
        };
        let categories: Vec<Category> = self.categories.into_iter().map(category).collect();
        let fits = |own: &Category| {
            let terms =
                self.names.iter().skip(own.first_term).take(own.levels.len().saturating_sub(1));
            own.levels.len() > 1 && own.indicators().eq(terms.cloned())
        };
        let is_before =
            |a: &Category, b: &Category| a.first_term + a.levels.len() - 1 <= b.first_term;
        ensure(
            categories.iter().all(fits) && categories.is_sorted_by(is_before),
            "the categories do not fit the names",
        )?;
        ensure(
            self.imputed.as_ref().is_none_or(|means| means.len() == self.names.len()),
            "the imputed values do not fit the names",
        )?;
        let names = Names::new(self.names).map_err(|error| error.to_string())?;
        Ok(names.with_schema(Schema { categories, means: self.imputed }))
    }
}
