//! A frame's terms: by a schema that is learned from it, or by one that was saved.

use std::collections::{HashMap, HashSet};

use super::encoded::Encoded;
use super::filling::{Gaps, MISSING, fill, unknown_level};
use super::frame::Cells;
use super::{Category, Frame, Names, Schema};
use crate::error::{Error, Result};
use crate::memory::default_memory_limit;

/// How a [`Frame`] becomes terms. A category has an indicator, named `column=level`, for each level
/// but its reference. Levels that are numbers come first, by value, and then words by code point.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Encoding {
    impute: bool,
    references: HashMap<String, String>,
    unsorted: HashSet<String>,
    memory_limit: Option<u64>,
}

impl Encoding {
    /// A gap is an error, and a category's reference is its first level.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to fill gaps, in the fit and in its predictions. A number gets its column's mean in
    /// this frame. In a category a gap is the level `missing`, and a level that is not in this
    /// frame gets the means of the indicators, unless it looks like another spelling of one that is.
    pub fn impute(self, impute: bool) -> Self {
        Self { impute, ..self }
    }

    /// The level of a category that the others are compared with.
    pub fn reference(mut self, column: impl Into<String>, level: impl Into<String>) -> Self {
        self.references.insert(column.into(), level.into());
        self
    }

    /// Leaves a category's levels in the order in which they were [given](Frame::coded), or first appear.
    pub fn keep_order(mut self, column: impl Into<String>) -> Self {
        self.unsorted.insert(column.into());
        self
    }

    /// The most bytes that the matrix may take, in place of the [default](crate::default_memory_limit).
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    fn levels(
        &self,
        column: &str,
        seen: &[String],
        codes: &[Option<usize>],
    ) -> Result<Vec<String>> {
        let value = |level: &str| {
            level.parse().ok().filter(|v: &f64| v.is_finite()).unwrap_or(f64::INFINITY)
        };
        let mut levels = seen.to_vec();
        if !self.unsorted.contains(column) {
            levels.sort_by(|a, b| value(a).total_cmp(&value(b)).then_with(|| a.cmp(b)));
        }
        if self.impute && codes.contains(&None) && !levels.iter().any(|level| level == MISSING) {
            levels.push(MISSING.into());
        }
        if let Some(reference) = self.references.get(column) {
            let place = levels.iter().position(|level| level == reference);
            let place = place.ok_or_else(|| unknown_level(column, None, reference, &levels))?;
            levels[..=place].rotate_right(1);
        }
        Ok(levels)
    }
}

/// Whether a column of words would be taken for a category by mistake, given how many of so many
/// `rows` have each word: there are eight or more, and most rows' occur once, as names do.
///
/// ```
/// assert!(larsen::looks_like_labels([1; 20], 20));
/// assert!(!larsen::looks_like_labels([2; 10], 20));
/// ```
pub fn looks_like_labels(counts: impl IntoIterator<Item = usize>, rows: usize) -> bool {
    let (words, singles) = counts.into_iter().fold((0, 0), |(words, singles), count| {
        (words + usize::from(count > 0), singles + usize::from(count == 1))
    });
    words >= 8 && 2 * singles > rows
}

impl Frame<'_> {
    /// Makes the terms of a fit from every column.
    ///
    /// # Errors
    /// If there is a gap that is not imputed, a name is used twice, a reference is not a level of a
    /// category, or the matrix would pass the memory limit.
    pub fn encode(&self, encoding: &Encoding) -> Result<Encoded> {
        let (mut terms, mut categories, by_name) = (Vec::new(), Vec::new(), self.by_name()?);
        for name in encoding.references.keys() {
            if !matches!(by_name.get(name.as_str()), Some(Cells::Levels(..))) {
                return Err(Error::WrongKind { column: name.clone(), expected: "levels" });
            }
        }
        for (name, cells) in &self.columns {
            let Cells::Levels(seen, codes) = cells else {
                terms.push(name.clone());
                continue;
            };
            if let Some(row) = codes.iter().position(Option::is_none).filter(|_| !encoding.impute) {
                return Err(Error::Gap { column: name.clone(), row });
            }
            let levels = encoding.levels(name, seen, codes)?;
            let category = Category {
                column: name.clone(),
                first_term: terms.len(),
                levels,
                matches_by_value: false,
            };
            terms.extend(category.indicators());
            categories.extend((category.levels.len() > 1).then_some(category));
        }
        let (limit, names) =
            (encoding.memory_limit.unwrap_or_else(default_memory_limit), Names::new(terms)?);
        let names = names.with_schema(Schema { categories: categories.clone(), means: None });
        let gaps = if encoding.impute { Gaps::OwnMeans } else { Gaps::Refused };
        let (matrix, means) = fill(self.rows, &by_name, &names, gaps, limit)?;
        Ok(Encoded {
            matrix,
            names: names
                .with_schema(Schema { categories, means: encoding.impute.then_some(means) }),
        })
    }

    /// Makes the terms that `names` has, as they were made for the fit.
    pub(crate) fn encode_as(&self, names: Names) -> Result<Encoded> {
        let gaps = names.means().map_or(Gaps::Refused, Gaps::SavedMeans);
        Ok(Encoded {
            matrix: fill(self.rows, &self.by_name()?, &names, gaps, default_memory_limit())?.0,
            names,
        })
    }
}
