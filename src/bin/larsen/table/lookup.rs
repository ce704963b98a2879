//! Finding columns by their names as someone typed them.

use std::collections::HashMap;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

use super::number::is_number;
use crate::failure::{Failure, Result, listed, quoted, refuse};

pub struct Lookup {
    names: Vec<String>,
    /// Where the names come from, for messages.
    pub source: String,
    /// The columns of each name, and of each loosened name.
    indexes: [OnceLock<HashMap<String, Vec<usize>>>; 2],
}

/// A name without regard to letter case, to how accents are encoded, or to the kind of space.
pub fn loosened(name: &str) -> String {
    name.nfkc().collect::<String>().to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

impl std::ops::Deref for Lookup {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.names
    }
}

impl Lookup {
    pub fn new(names: Vec<String>, source: &str) -> Self {
        Self { names, source: source.into(), indexes: Default::default() }
    }

    /// pandas calls a column this when it reads one without a name.
    pub fn is_unnamed(&self, column: usize) -> bool {
        self[column].is_empty() || self[column].starts_with("Unnamed: ")
    }

    /// The columns with this very name, or else those that nearly have it.
    fn all(&self, name: &str) -> &[usize] {
        let keys: [fn(&str) -> String; 2] = [str::to_owned, loosened];
        let found = self.indexes.iter().zip(keys).find_map(|(index, key)| {
            let build = || {
                let mut index = HashMap::<_, Vec<_>>::with_capacity(self.len());
                self.iter()
                    .zip(0..)
                    .for_each(|(name, j)| index.entry(key(name)).or_default().push(j));
                index
            };
            index.get_or_init(build).get(&key(name))
        });
        found.map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let found = self.all(name);
        if let &[first, second, ..] = found {
            let [name, first, second] = [name, &self[first], &self[second]].map(quoted);
            refuse!(
                "{}: two columns could be {name}: {first} and {second}; rename one",
                self.source
            );
        }
        Ok(found.first().copied())
    }

    pub fn require(&self, name: &str) -> Result<usize> {
        self.find(name)?.ok_or_else(|| Failure::Data(self.absence(name, |_| true)))
    }

    /// The message for a name that is not here. Only a column that `is_spare` is suggested for it.
    pub fn absence(&self, name: &str, is_spare: impl Fn(usize) -> bool) -> String {
        let named = || self.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let spare = named().filter(|&(j, _)| is_spare(j)).map(|(_, name)| name.as_str());
        let error = larsen::Error::unknown_name(name, spare);
        let hint = match &error {
            larsen::Error::UnknownName { nearest: Some(nearest), .. }
                if !is_number(nearest) || is_number(name) =>
            {
                String::new()
            }
            _ if 2 * self.iter().filter(|name| is_number(name)).count() > self.len() => {
                "; the first row holds numbers, so if it is data, add a header or --no-header"
                    .into()
            }
            _ => format!(
                "; the columns are {}",
                listed(named().map(|own| own.1).collect::<Vec<_>>().iter())
            ),
        };
        format!("{}: {error}{hint}", self.source)
    }

    /// The entries of lists like `a,b`. A list that is itself a name stays whole.
    pub fn split<'l>(&self, lists: &'l [String]) -> Vec<&'l str> {
        let split = |list: &'l String| match self.all(list) {
            [] => entries(list).collect(),
            _ => vec![list.as_str()],
        };
        lists.iter().flat_map(split).collect()
    }

    /// The columns of an entry: those that share its name, or a range such as `a..e`.
    pub fn select(&self, entry: &str) -> Result<Vec<usize>> {
        match (self.all(entry), entry.split_once("..")) {
            ([], Some((from, to))) => {
                let (from, to) = (self.require(from.trim())?, self.require(to.trim())?);
                Ok((from.min(to)..=from.max(to)).collect())
            }
            (all @ [first, .., last], _) if self[*first] == self[*last] => Ok(all.to_vec()),
            _ => Ok(vec![self.require(entry)?]),
        }
    }

    /// For each column, whether the lists hold it.
    pub fn marks(&self, lists: &[String]) -> Vec<bool> {
        let mut marks = vec![false; self.len()];
        let is_known = |entry: &&str| !self.all(entry).is_empty() || entry.contains("..");
        let selected =
            self.split(lists).into_iter().filter(is_known).flat_map(|entry| self.select(entry));
        selected.flatten().for_each(|column| marks[column] = true);
        marks
    }
}
