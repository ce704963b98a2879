//! Writing a frame's terms, dense or sparse, with their gaps filled.

use std::cell::LazyCell;
use std::collections::HashMap;

use nalgebra_sparse::CscMatrix;

use super::encoded::Terms;
use super::frame::{Cells, Fill};
use super::{Column, Names};
use crate::error::{Error, Result};
use crate::memory::{bytes_of, check_memory, fallibly};
use crate::numeric::{Dense, Threads, kernels};

/// The level that a gap in a category becomes.
pub(super) const MISSING: &str = "missing";
/// The terms are held sparse when there are so many for each column, and at least so many in all.
const SPARSE_TERMS_PER_COLUMN: usize = 8;
const SPARSE_TERMS: usize = 64;

#[derive(Clone, Copy)]
pub(super) enum Gaps<'a> {
    Refused,
    OwnMeans,
    /// For each term.
    SavedMeans(&'a [f64]),
}

enum Source<'a> {
    Numbers(&'a Fill<'a>),
    /// Each row's place among the levels, unless it is to be imputed.
    Places(Vec<Option<usize>>),
}

/// The terms, and the value that each one's gaps take.
pub(super) fn fill(
    rows: usize,
    by_name: &HashMap<&str, &Cells<'_>>,
    names: &Names,
    gaps: Gaps<'_>,
    memory_limit: u64,
) -> Result<(Terms, Vec<f64>)> {
    let sources = names
        .columns()
        .map(|column| Ok((find(&column, by_name, names, gaps)?, column)))
        .collect::<Result<Vec<_>>>()?;
    let mut means =
        if let Gaps::SavedMeans(means) = gaps { means.to_vec() } else { vec![0.0; names.len()] };
    for (source, column) in sources.iter().filter(|_| matches!(gaps, Gaps::OwnMeans)) {
        if let Source::Places(places) = source {
            let means = &mut means[column.terms.clone()];
            places
                .iter()
                .flatten()
                .filter(|&&place| place > 0)
                .for_each(|place| means[place - 1] += 1.0);
            kernels::update(means, |count| count / rows as f64);
        }
    }
    let terms = if names.len() >= SPARSE_TERMS.max(SPARSE_TERMS_PER_COLUMN * sources.len()) {
        Terms::Sparse(fill_sparse(rows, &sources, gaps, &mut means, memory_limit)?)
    } else {
        check_memory(bytes_of(rows as f64 * names.len() as f64), memory_limit)?;
        Terms::Dense(fill_dense(rows, &sources, gaps, &mut means)?)
    };
    Ok((terms, means))
}

fn find<'a>(
    column: &Column<'_>,
    by_name: &HashMap<&str, &'a Cells<'a>>,
    names: &Names,
    gaps: Gaps<'_>,
) -> Result<Source<'a>> {
    // The nearest name is no help if the model needs that column too.
    let unknown = || {
        let mut spare = by_name.clone();
        names.columns().for_each(|used| _ = spare.remove(used.name));
        Error::unknown_name(column.name, spare.into_keys())
    };
    match (by_name.get(column.name).ok_or_else(unknown)?, column.levels) {
        (Cells::Numbers(fill), None) => Ok(Source::Numbers(fill)),
        (Cells::Levels(seen, codes), Some(levels)) => {
            places(column, levels, (seen, codes), !matches!(gaps, Gaps::Refused))
                .map(Source::Places)
        }
        (_, levels) => Err(Error::WrongKind {
            column: column.name.into(),
            expected: if levels.is_some() { "levels" } else { "numbers" },
        }),
    }
}

fn places(
    column: &Column<'_>,
    levels: &[String],
    (seen, codes): (&[String], &[Option<usize>]),
    allows_gaps: bool,
) -> Result<Vec<Option<usize>>> {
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
    let spellings = LazyCell::new(|| by_spelling(levels));
    let is_misspelt = |(level, place): (&String, &Option<usize>)| {
        place.is_none() && spellings.contains_key(&spelling(level))
    };
    let misspelt: Vec<bool> = seen.iter().zip(&known).map(is_misspelt).collect();
    let of_row = |(row, code): (usize, &Option<usize>)| match (
        *code,
        code.map_or(missing, |code| known[code]),
    ) {
        (None, _) if !allows_gaps => Err(Error::Gap { column: column.name.into(), row }),
        (Some(code), None) if !allows_gaps || misspelt[code] => {
            Err(unknown_level(column.name, Some(row), &seen[code], levels))
        }
        (_, place) => Ok(place),
    };
    codes.iter().enumerate().map(of_row).collect()
}

pub(super) fn unknown_level(
    column: &str,
    row: Option<usize>,
    level: &str,
    known: &[String],
) -> Error {
    let alike = by_spelling(known).remove(&spelling(level)).cloned();
    Error::UnknownLevel {
        column: column.into(),
        row,
        level: level.into(),
        known: known.to_vec(),
        alike,
    }
}

/// What is left of a level when another program has saved it: True as TRUE, or 2 as 2.0.
fn spelling(level: &str) -> String {
    let level = level.trim();
    // A longer code has more digits than a number keeps.
    let number = level.parse::<f64>().ok().filter(|_| level.len() <= 15);
    number.map_or_else(|| level.to_lowercase(), |value| (value + 0.0).to_string())
}

/// It is empty if the spelling is meant, as in the genotypes AA and Aa.
fn by_spelling(levels: &[String]) -> HashMap<String, &String> {
    let all: HashMap<_, _> = levels.iter().map(|level| (spelling(level), level)).collect();
    if all.len() == levels.len() { all } else { HashMap::new() }
}

fn write_numbers(
    name: &str,
    fill: &Fill<'_>,
    gaps: Gaps<'_>,
    mean: &mut f64,
    out: &mut [f64],
) -> Result<()> {
    fill(out);
    match gaps {
        Gaps::Refused => {
            let gap = |row| Err(Error::Gap { column: name.into(), row });
            return kernels::first_not_finite(out).map_or(Ok(()), gap);
        }
        Gaps::OwnMeans => *mean = mean_of_present(out),
        Gaps::SavedMeans(_) => {}
    }
    let mean = *mean;
    kernels::update(out, |value| if value.is_finite() { value } else { mean });
    Ok(())
}

/// It is 0 for a column of nothing but gaps.
fn mean_of_present(column: &[f64]) -> f64 {
    // About one of the values, so that a constant column stays exactly constant.
    let present = || column.iter().copied().filter(|value| value.is_finite());
    let origin = present().next().unwrap_or(0.0);
    let (sum, count) =
        present().fold((0.0, 0.0), |(sum, count), value| (sum + (value - origin), count + 1.0));
    origin + sum / f64::max(count, 1.0)
}

/// Calls `write(row, indicator, value)` for each value of a category that may not be 0, row by row.
fn indicate(places: &[Option<usize>], means: &[f64], mut write: impl FnMut(usize, usize, f64)) {
    for (row, place) in places.iter().enumerate() {
        match place {
            None => {
                means.iter().enumerate().for_each(|(indicator, &mean)| write(row, indicator, mean))
            }
            Some(0) => {}
            Some(place) => write(row, place - 1, 1.0),
        }
    }
}

fn fill_dense(
    rows: usize,
    sources: &[(Source<'_>, Column<'_>)],
    gaps: Gaps<'_>,
    means: &mut [f64],
) -> Result<Dense> {
    let mut matrix = fallibly(|| Ok(Dense::zeros(rows, means.len())))?;
    let (mut rest, mut means, mut tasks) = (matrix.values_mut(), means, Vec::new());
    for (source, column) in sources {
        let (out, own);
        ((out, rest), (own, means)) =
            (rest.split_at_mut(rows * column.terms.len()), means.split_at_mut(column.terms.len()));
        tasks.push((source, column.name, own, out));
    }
    let threads = Threads::All.for_pass(rows * tasks.len());
    let share = threads.share(tasks.len());
    let filled = threads.map(tasks.chunks_mut(share), |tasks| {
        tasks.iter_mut().try_for_each(|(source, name, means, out)| match source {
            Source::Numbers(fill) => write_numbers(name, fill, gaps, &mut means[0], out),
            Source::Places(places) => {
                indicate(places, means, |row, indicator, value| {
                    out[indicator * rows + row] = value
                });
                Ok(())
            }
        })
    });
    filled.into_iter().collect::<Result<()>>().map(|()| matrix)
}

fn fill_sparse(
    rows: usize,
    sources: &[(Source<'_>, Column<'_>)],
    gaps: Gaps<'_>,
    means: &mut [f64],
    memory_limit: u64,
) -> Result<CscMatrix<f64>> {
    let imputed = |(source, column): &(Source<'_>, Column<'_>)| match source {
        Source::Places(places) => {
            (places.iter().filter(|place| place.is_none()).count() * column.terms.len()) as f64
        }
        Source::Numbers(_) => 0.0,
    };
    let entries = (rows * sources.len()) as f64 + sources.iter().map(imputed).sum::<f64>();
    check_memory(bytes_of(4.0 * entries), memory_limit)?;
    let (mut offsets, mut indices, mut values) =
        (vec![0], Vec::with_capacity(entries as usize), Vec::with_capacity(entries as usize));
    for (source, column) in sources {
        let (means, mut terms) =
            (&mut means[column.terms.clone()], vec![Vec::new(); column.terms.len()]);
        match source {
            Source::Numbers(fill) => {
                let mut numbers = vec![0.0; rows];
                write_numbers(column.name, fill, gaps, &mut means[0], &mut numbers)?;
                terms[0].extend(numbers.into_iter().enumerate().filter(|entry| entry.1 != 0.0));
            }
            Source::Places(places) => {
                indicate(places, means, |row, indicator, value| terms[indicator].push((row, value)))
            }
        }
        for term in terms {
            indices.extend(term.iter().map(|entry| entry.0));
            values.extend(term.iter().map(|entry| entry.1));
            offsets.push(values.len());
        }
    }
    Ok(CscMatrix::try_from_csc_data(rows, means.len(), offsets, indices, values)
        .expect("each term's rows rise"))
}
