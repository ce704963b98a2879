//! The terms of a fit by name, and how they are made from the columns of a table.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::error::{Error, Result, check_count};

/// A column of a table that a fit or a model reads.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column<'a> {
    /// Its name.
    pub name: &'a str,
    /// For a category, the levels that the fit saw, with the reference first.
    pub levels: Option<&'a [String]>,
    /// Its terms: a number has one, and a category an indicator for each level but the reference.
    pub terms: Range<usize>,
    pub(crate) matches_by_value: bool,
}

/// Any term that is not an indicator is the numeric column of its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Schema {
    /// In the order of their terms.
    pub categories: Vec<Category>,
    /// Each term's training mean, if gaps are imputed.
    pub means: Option<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Category {
    pub column: String,
    pub first_term: usize,
    pub levels: Vec<String>,
    /// Format version 1 rewrote levels that were numbers, so that "2.0" is its level "2".
    pub matches_by_value: bool,
}

impl Category {
    pub fn indicators(&self) -> impl Iterator<Item = String> {
        self.levels.iter().skip(1).map(|level| format!("{}={level}", self.column))
    }
}

/// Shared between the data, its paths and their models. Default names are made on first use.
#[derive(Clone, Debug)]
pub(crate) struct Names {
    len: usize,
    list: Arc<OnceLock<Vec<String>>>,
    pub schema: Option<Arc<Schema>>,
}

impl Names {
    /// `x1`, `x2`, and so on.
    pub fn numbered(len: usize) -> Self {
        Self { len, list: Arc::default(), schema: None }
    }

    pub fn new(list: Vec<String>) -> Result<Self> {
        let mut seen = HashSet::with_capacity(list.len());
        if let Some(twice) = list.iter().find(|name| !seen.insert(name.as_str())) {
            return Err(Error::DuplicateName(twice.clone()));
        }
        Ok(Self { len: list.len(), list: Arc::new(OnceLock::from(list)), schema: None })
    }

    pub fn for_columns(count: usize, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let list: Vec<String> = names.into_iter().map(Into::into).collect();
        check_count("names, one per column", count, list.len())?;
        Self::new(list)
    }

    pub fn with_schema(self, schema: Schema) -> Self {
        Self { schema: (schema != Schema::default()).then(|| Arc::new(schema)), ..self }
    }

    pub fn categories(&self) -> &[Category] {
        self.schema.as_ref().map_or(&[], |schema| &schema.categories)
    }

    pub fn means(&self) -> Option<&[f64]> {
        self.schema.as_ref()?.means.as_deref()
    }

    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        let (mut categories, mut first) = (self.categories().iter().peekable(), 0);
        std::iter::from_fn(move || {
            let term = self.list().get(first)?;
            let category = categories.next_if(|category| category.first_term == first);
            let terms = first..first + category.map_or(1, |category| category.levels.len() - 1);
            first = terms.end;
            Some(Column {
                name: category.map_or(term, |category| &category.column),
                levels: category.map(|category| &category.levels[..]),
                terms,
                matches_by_value: category.is_some_and(|category| category.matches_by_value),
            })
        })
    }

    /// The columns that have a term in use, as names of their own, and where their terms stand here.
    pub fn restricted(&self, is_used: impl Fn(usize) -> bool) -> (Self, Vec<usize>) {
        let (mut terms, mut categories) = (Vec::new(), Vec::new());
        let mut all = self.categories().iter();
        for column in self.columns() {
            let category = column.levels.and_then(|_| all.next());
            if column.terms.clone().any(&is_used) {
                categories.extend(
                    category.map(|own| Category { first_term: terms.len(), ..own.clone() }),
                );
                terms.extend(column.terms);
            }
        }
        let list: Vec<String> = terms.iter().map(|&j| self.list()[j].clone()).collect();
        let means = self.means().map(|means| terms.iter().map(|&j| means[j]).collect());
        let names = Self { len: list.len(), list: Arc::new(list.into()), schema: None };
        (names.with_schema(Schema { categories, means }), terms)
    }

    /// The terms that each name stands for: itself, or all the indicators of a category.
    pub fn terms_of<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<Range<usize>>> {
        let known = std::cell::LazyCell::new(|| -> HashMap<&str, Range<usize>> {
            let terms = self.list().iter().enumerate().map(|(j, name)| (name.as_str(), j..j + 1));
            self.columns().map(|column| (column.name, column.terms)).chain(terms).collect()
        });
        let unknown = |name| Error::unknown_name(name, self.list().iter().map(String::as_str));
        names
            .into_iter()
            .map(|name| known.get(name).cloned().ok_or_else(|| unknown(name)))
            .collect()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn list(&self) -> &[String] {
        self.list.get_or_init(|| (1..=self.len).map(|j| format!("x{j}")).collect())
    }

    pub fn position(&self, name: &str) -> Result<usize> {
        let found = self.list().iter().position(|known| known == name);
        found.ok_or_else(|| Error::unknown_name(name, self.list().iter().map(String::as_str)))
    }

    /// How a message refers to column `j`, where the one after the predictors is the response.
    pub fn describe(&self, j: usize) -> String {
        self.list().get(j).map_or("the response".into(), |name| format!("column {name:?}"))
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        (Arc::ptr_eq(&self.list, &other.list) || self.list() == other.list())
            && self.categories() == other.categories()
    }
}
