//! Finding a column by a name as someone typed it.

use std::cell::OnceCell;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::failure::{Failure, Result, listed, quoted};

/// The first two columns that have a name.
type Matches = (usize, Option<usize>);

pub struct Lookup<'a> {
    names: &'a [String],
    /// Where the names come from, for messages.
    source: &'a str,
    exact: OnceCell<HashMap<&'a str, Matches>>,
    loose: OnceCell<HashMap<String, Matches>>,
}

/// A name without regard to letter case, to how accents are encoded, or to the kind of space.
fn loosened(name: &str) -> String {
    name.nfkc().collect::<String>().to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn index<K: std::hash::Hash + Eq>(keys: impl ExactSizeIterator<Item = K>) -> HashMap<K, Matches> {
    let mut index: HashMap<K, Matches> = HashMap::with_capacity(keys.len());
    for (column, key) in keys.enumerate() {
        index
            .entry(key)
            .and_modify(|found| found.1 = found.1.or(Some(column)))
            .or_insert((column, None));
    }
    index
}

impl<'a> Lookup<'a> {
    pub fn new(names: &'a [String], source: &'a str) -> Self {
        Self { names, source, exact: OnceCell::new(), loose: OnceCell::new() }
    }

    /// The column with this very name, or else the only one that nearly has it.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let exact = self.exact.get_or_init(|| index(self.names.iter().map(String::as_str)));
        let loose = || {
            self.loose
                .get_or_init(|| index(self.names.iter().map(|name| loosened(name))))
                .get(&loosened(name))
        };
        match exact.get(name).or_else(loose) {
            Some(&(first, Some(second))) => Err(Failure::Data(format!(
                "{}: two columns could be {}: {} and {}; rename one",
                self.source,
                quoted(name),
                quoted(&self.names[first]),
                quoted(&self.names[second]),
            ))),
            found => Ok(found.map(|found| found.0)),
        }
    }

    pub fn require(&self, name: &str) -> Result<usize> {
        self.find(name)?.ok_or_else(|| {
            let named: Vec<&str> =
                self.names.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
            let error = larsen::Error::unknown_name(name, named.iter().copied());
            let hint = match &error {
                _ if named.len() == self.names.len()
                    && named
                        .iter()
                        .all(|name| super::number::is_number(name, &mut String::new())) =>
                {
                    "; the first row holds only numbers, so add a header with the columns' names"
                        .into()
                }
                larsen::Error::UnknownName { nearest: Some(_), .. } => String::new(),
                _ => format!("; the columns are {}", listed(named.into_iter())),
            };
            Failure::Data(format!("{}: {error}{hint}", self.source))
        })
    }

    /// The names in lists like `a,b`. A list that is itself a name stays whole.
    pub fn split<'l>(&self, lists: &'l [String]) -> Vec<&'l str> {
        let names = |list: &'l String| match self.find(list) {
            Ok(None) => list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect(),
            _ => vec![list.as_str()],
        };
        lists.iter().flat_map(names).collect()
    }
}
