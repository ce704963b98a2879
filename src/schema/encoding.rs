//! A frame as a matrix of terms: by a schema that is learned from it, or by one that was saved.

use std::collections::HashMap;

use nalgebra::DMatrixView;

use super::frame::{Cells, Fill};
use super::{Category, Column, Frame, Names, Schema};
use crate::error::{Error, Result};
use crate::memory::{bytes_of, check_memory, default_memory_limit, fallibly};
use crate::numeric::{Dense, Threads, kernels};

/// The level that a gap in a category becomes.
const MISSING: &str = "missing";

/// How a [`Frame`] becomes terms. A category has an indicator, named `column=level`, for each level
/// but its reference. Levels that are numbers come first, by value, and then words by code point.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Encoding {
    impute: bool,
    references: HashMap<String, String>,
    memory_limit: Option<u64>,
}

impl Encoding {
    /// A gap is an error, and a category's reference is its first level.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to fill gaps, in the fit and in its predictions. A number gets its column's mean in
    /// this frame. In a category a gap is the level `missing`, and a level that is not in this
    /// frame gets the means of the indicators.
    pub fn impute(self, impute: bool) -> Self {
        Self { impute, ..self }
    }

    /// The level of a category that the others are compared with.
    pub fn reference(mut self, column: impl Into<String>, level: impl Into<String>) -> Self {
        self.references.insert(column.into(), level.into());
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
        levels.sort_by(|a, b| value(a).total_cmp(&value(b)).then_with(|| a.cmp(b)));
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

/// The terms of a [`Frame`], for [`Dataset::from_encoded`](crate::Dataset::from_encoded).
pub struct Encoded {
    matrix: Dense,
    pub(crate) names: Names,
}

impl Encoded {
    /// A row for each of the frame's, and a column for each term. Every value is finite.
    pub fn matrix(&self) -> DMatrixView<'_, f64> {
        DMatrixView::from_slice(self.matrix.values(), self.matrix.rows(), self.matrix.cols())
    }

    /// The names of the terms.
    pub fn names(&self) -> &[String] {
        self.names.list()
    }

    /// The columns that have terms, as a category of one level has not.
    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.names.columns()
    }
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
        let limit = encoding.memory_limit.unwrap_or_else(default_memory_limit);
        check_memory(bytes_of(self.rows as f64 * terms.len() as f64), limit)?;

        let names =
            Names::new(terms)?.with_schema(Schema { categories: categories.clone(), means: None });
        let mut matrix = self.fill(&by_name, &names, encoding.impute)?;
        let means = encoding.impute.then(|| matrix.columns_mut().map(fill_with_mean).collect());
        Ok(Encoded { matrix, names: names.with_schema(Schema { categories, means }) })
    }

    /// Makes the terms that `names` has, as they were made for the fit.
    pub(crate) fn encode_as(&self, names: Names) -> Result<Encoded> {
        let mut matrix = self.fill(&self.by_name()?, &names, names.means().is_some())?;
        for (column, &mean) in matrix.columns_mut().zip(names.means().unwrap_or_default()) {
            fill_gaps(column, mean);
        }
        Ok(Encoded { matrix, names })
    }

    /// Where it `allows_gaps`, what is to be imputed is left not finite.
    fn fill(
        &self,
        by_name: &HashMap<&str, &Cells<'_>>,
        names: &Names,
        allows_gaps: bool,
    ) -> Result<Dense> {
        let mut matrix = fallibly(|| Ok(Dense::zeros(self.rows, names.len())))?;
        let (mut rest, mut numeric) =
            (matrix.values_mut(), Vec::<(&str, &Fill<'_>, &mut [f64])>::new());
        for column in names.columns() {
            let out;
            (out, rest) = rest.split_at_mut(self.rows * column.terms.len());
            // The nearest name is no help if the model needs that column too.
            let unknown = || {
                let mut spare = by_name.clone();
                names.columns().for_each(|used| _ = spare.remove(used.name));
                Error::unknown_name(column.name, spare.into_keys())
            };
            match (by_name.get(column.name).ok_or_else(unknown)?, column.levels) {
                (Cells::Numbers(fill), None) => numeric.push((column.name, fill, out)),
                (Cells::Levels(seen, codes), Some(levels)) => {
                    indicate(&column, levels, (seen, codes), allows_gaps, out)?
                }
                (_, levels) => {
                    let expected = if levels.is_some() { "levels" } else { "numbers" };
                    return Err(Error::WrongKind { column: column.name.into(), expected });
                }
            }
        }
        let threads = Threads::All.for_pass(self.rows * numeric.len());
        let share = threads.share(numeric.len());
        let filled = threads.map(numeric.chunks_mut(share), |columns| {
            columns.iter_mut().try_for_each(|(name, fill, out)| {
                fill(out);
                if allows_gaps || kernels::all_finite(out) {
                    return Ok(());
                }
                Err(Error::Gap {
                    column: (*name).into(),
                    row: out.iter().take_while(|v| v.is_finite()).count(),
                })
            })
        });
        filled.into_iter().collect::<Result<()>>().map(|()| matrix)
    }
}

/// Writes a category's indicators over the zeros of `out`.
fn indicate(
    column: &Column<'_>,
    levels: &[String],
    (seen, codes): (&[String], &[Option<usize>]),
    allows_gaps: bool,
    out: &mut [f64],
) -> Result<()> {
    let places: HashMap<&str, usize> = levels.iter().map(String::as_str).zip(0..).collect();
    let place = |level: &String| {
        let rewritten = || {
            level
                .parse()
                .ok()
                .filter(|_| column.matches_by_value)
                .map(|v: f64| (v + 0.0).to_string())
        };
        places.get(level.as_str()).or_else(|| places.get(rewritten()?.as_str())).copied()
    };
    let (known, missing): (Vec<_>, _) =
        (seen.iter().map(place).collect(), places.get(MISSING).copied());
    for (row, code) in codes.iter().enumerate() {
        match (*code, code.map_or(missing, |code| known[code])) {
            (None, _) if !allows_gaps => {
                return Err(Error::Gap { column: column.name.into(), row });
            }
            (Some(code), None) if !allows_gaps => {
                return Err(unknown_level(column.name, Some(row), &seen[code], levels));
            }
            (_, None) => {
                out.iter_mut().skip(row).step_by(codes.len()).for_each(|out| *out = f64::NAN)
            }
            (_, Some(0)) => {}
            (_, Some(place)) => out[(place - 1) * codes.len() + row] = 1.0,
        }
    }
    Ok(())
}

fn unknown_level(column: &str, row: Option<usize>, level: &str, known: &[String]) -> Error {
    Error::UnknownLevel { column: column.into(), row, level: level.into(), known: known.to_vec() }
}

/// Returns the mean, which is 0 for a column of nothing but gaps.
fn fill_with_mean(column: &mut [f64]) -> f64 {
    // About one of the values, so that a constant column stays exactly constant.
    let present = || column.iter().copied().filter(|value| value.is_finite());
    let origin = present().next().unwrap_or(0.0);
    let (sum, count) =
        present().fold((0.0, 0.0), |(sum, count), value| (sum + (value - origin), count + 1.0));
    let mean = origin + sum / f64::max(count, 1.0);
    fill_gaps(column, mean);
    mean
}

fn fill_gaps(column: &mut [f64], mean: f64) {
    kernels::update(column, |value| if value.is_finite() { value } else { mean });
}
