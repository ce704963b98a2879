//! One column of a package's frame, read as numbers or as levels.

use std::collections::HashMap;

use larsen::{Error, Frame};

use crate::failure::{Failure, Result};
use crate::keywords::Ids;

/// A borrowed column.
#[derive(Clone, Debug)]
pub enum Cells<'a> {
    /// NaN is a gap. The column has every `step`th of the values, from the first.
    Numbers {
        /// They end with the last row's.
        values: &'a [f64],
        /// At least 1.
        step: usize,
    },
    /// The nearest numbers, with NaN for a gap, and the last 64 bits of each, so that ids and levels keep every digit.
    Integers(&'a [f64], &'a [u64]),
    /// 0, 1, or NaN for a gap.
    Flags(&'a [f64]),
    /// A category.
    Levels {
        /// Distinct texts.
        levels: Vec<String>,
        /// Each row's index among those; any other number is a gap.
        codes: &'a [i32],
        /// Whether it is a factor, whose levels have an order of their own, and not plain text.
        is_declared: bool,
    },
    /// So many values of a kind, such as dates, that is an error only if the column is used.
    Unusable(usize, String),
}

impl<'a> Cells<'a> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers { values, step } => values.len().div_ceil(*step),
            Self::Integers(values, bits) => values.len().min(bits.len()),
            Self::Unusable(rows, _) => *rows,
            Self::Flags(values) => values.len(),
            Self::Levels { codes, .. } => codes.len(),
        }
    }

    /// For a category, its code.
    #[inline]
    fn number(&self, row: usize) -> f64 {
        match self {
            Self::Numbers { values, step } => values[row * step],
            Self::Integers(values, _) | Self::Flags(values) => values[row],
            Self::Unusable(..) => 0.0,
            Self::Levels { levels, codes, .. }
                if (0..levels.len() as i64).contains(&codes[row].into()) =>
            {
                codes[row].into()
            }
            Self::Levels { .. } => f64::NAN,
        }
    }

    pub(crate) fn is_gap(&self, row: usize) -> bool {
        !self.number(row).is_finite()
    }

    pub(crate) fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        self.check_numeric(name).map(|()| (0..self.len()).map(|row| self.number(row)).collect())
    }

    fn check_usable(&self, name: &str) -> Result<()> {
        let Self::Unusable(_, kind) = self else { return Ok(()) };
        Err(Failure::Type(format!(
            "column {name:?} holds {kind} values; convert it to numbers or a category, or name it in `ignore`"
        )))
    }

    fn check_numeric(&self, name: &str) -> Result<()> {
        self.check_usable(name)?;
        match self {
            Self::Levels { levels, .. } if !levels.is_empty() => {
                Err(Error::WrongKind { column: name.into(), expected: "numbers" }.into())
            }
            _ => Ok(()),
        }
    }

    /// In the order of their values.
    pub(crate) fn ids(&self, name: &str, rows: &[usize]) -> Result<Ids> {
        self.check_usable(name)?;
        if let Some(&row) = rows.iter().find(|&&row| self.is_gap(row)) {
            return Err(Error::Gap { column: name.into(), row }.into());
        }
        Ok(Ids::of(rows, |&a, &b| match self {
            Self::Integers(values, bits) => {
                values[a].total_cmp(&values[b]).then(bits[a].cmp(&bits[b]))
            }
            Self::Levels { levels, codes, is_declared: false } => {
                levels[codes[a] as usize].cmp(&levels[codes[b] as usize])
            }
            _ => (self.number(a) + 0.0).total_cmp(&(self.number(b) + 0.0)),
        }))
    }

    /// The levels, and each row's index among them. A flag takes the spelling that `known` has.
    pub(crate) fn coded(
        &self,
        name: &str,
        rows: &[usize],
        known: &[String],
    ) -> Result<(Vec<String>, Vec<Option<usize>>)> {
        self.check_usable(name)?;
        let present = rows.iter().map(|&row| Some(row).filter(|&row| !self.is_gap(row)));
        if let Self::Levels { levels, codes, .. } = self {
            return Ok((levels.clone(), present.map(|row| Some(codes[row?] as usize)).collect()));
        }
        let text = |row: usize| match self {
            Self::Integers(values, bits) if values[row] < 0.0 => {
                bits[row].cast_signed().to_string()
            }
            Self::Integers(_, bits) => bits[row].to_string(),
            Self::Flags(values) => {
                let spellings = if values[row] == 0.0 { ["FALSE", "0"] } else { ["TRUE", "1"] };
                let own = known
                    .iter()
                    .find(|level| spellings.iter().any(|own| level.eq_ignore_ascii_case(own)));
                own.map_or(spellings[0], String::as_str).to_owned()
            }
            _ => (self.number(row) + 0.0).to_string(),
        };
        let (mut levels, mut places) = (Vec::new(), HashMap::new());
        let mut code = |row| {
            *places.entry(text(row)).or_insert_with_key(|level| {
                levels.push(level.clone());
                levels.len() - 1
            })
        };
        let codes = present.map(|row| row.map(&mut code)).collect();
        Ok((levels, codes))
    }

    pub(crate) fn add_numbers(
        &'a self,
        frame: Frame<'a>,
        name: &str,
        rows: &'a [usize],
    ) -> Result<Frame<'a>> {
        self.check_numeric(name)?;
        Ok(frame.numbers_with(name, move |out| match self {
            Self::Numbers { values, step: 1 } if values.len() == out.len() => {
                out.copy_from_slice(values)
            }
            _ => out.iter_mut().zip(rows).for_each(|(out, &row)| *out = self.number(row)),
        }))
    }
}

/// Leaves out the levels that no row has.
pub(crate) fn drop_unused(levels: &mut Vec<String>, codes: &mut [Option<usize>]) {
    let mut is_used = vec![false; levels.len()];
    codes.iter().flatten().for_each(|&code| is_used[code] = true);
    let places = Vec::from_iter(
        is_used
            .iter()
            .scan(0, |count, &used| Some(std::mem::replace(count, *count + usize::from(used)))),
    );
    codes.iter_mut().flatten().for_each(|code| *code = places[*code]);
    let mut is_used = is_used.into_iter();
    levels.retain(|_| is_used.next() == Some(true));
}
