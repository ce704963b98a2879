//! The names of the predictors.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use crate::error::{Error, Result, check_count};

/// Shared between the data, its paths and their models. Default names are made on first use.
#[derive(Clone, Debug)]
pub(crate) struct Names {
    len: usize,
    list: Arc<OnceLock<Vec<String>>>,
}

impl Names {
    /// `x1`, `x2`, and so on.
    pub fn numbered(len: usize) -> Self {
        Self { len, list: Arc::default() }
    }

    pub fn new(list: Vec<String>) -> Result<Self> {
        let mut seen = HashSet::with_capacity(list.len());
        if let Some(twice) = list.iter().find(|name| !seen.insert(name.as_str())) {
            return Err(Error::DuplicateName(twice.clone()));
        }
        Ok(Self { len: list.len(), list: Arc::new(OnceLock::from(list)) })
    }

    pub fn for_columns(count: usize, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let list: Vec<String> = names.into_iter().map(Into::into).collect();
        check_count("names, one per column", count, list.len())?;
        Self::new(list)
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
        Arc::ptr_eq(&self.list, &other.list) || self.list() == other.list()
    }
}
