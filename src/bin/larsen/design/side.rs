//! One of the tables of a job: the use of each column, its gaps, and the rows that take part.

use std::collections::BTreeSet;

use larsen::Frame;

use crate::failure::{Failure, Result, counted, quoted, refuse};
use crate::table::{NOT_UTF8, Table, Word};

/// So many columns with gaps are named.
const WORST_COLUMNS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Use<'a> {
    Free,
    Ignored,
    /// To be printed, or joined on.
    Label,
    Numbers,
    /// With the levels of the fit, if that has been made.
    Levels(Option<&'a [String]>),
}

pub struct Side<'a> {
    pub table: &'a Table,
    pub uses: Vec<Use<'a>>,
    pub is_predictor: Vec<bool>,
    /// Its row for each row of the job.
    pub rows: Vec<usize>,
    /// For each column, the rows in which it has a gap.
    gaps: Vec<Vec<usize>>,
}

impl<'a> Side<'a> {
    pub fn new(table: &'a Table) -> Self {
        let (width, rows) = (table.names.len(), (0..table.rows).collect());
        let (uses, is_predictor) = (vec![Use::Free; width], vec![false; width]);
        Self { table, uses, is_predictor, rows, gaps: vec![Vec::new(); width] }
    }

    /// Gives the column of a name its use.
    pub fn take(&mut self, name: &str, how: Use<'a>) -> Result<usize> {
        let Some(column) = self.table.names.find(name)? else {
            refuse!("{}", self.absence(name, |j| self.uses[j] == Use::Free));
        };
        self.assign(column, how).map(|()| column)
    }

    /// The columns that some entries name. A range passes over those in it that have a use.
    pub fn select(&self, entries: Vec<&str>) -> Result<BTreeSet<usize>> {
        let mut selected = BTreeSet::new();
        for columns in entries.into_iter().map(|entry| self.table.names.select(entry)) {
            let columns = columns?;
            selected.extend(
                columns.iter().filter(|&&j| columns.len() == 1 || self.uses[j] == Use::Free),
            );
        }
        Ok(selected)
    }

    /// The message for a column that is not here. A file that lies the other way round gets a hint.
    pub fn absence(&self, name: &str, is_spare: impl Fn(usize) -> bool) -> String {
        let (table, message) = (self.table, self.table.names.absence(name, is_spare));
        let is_across = (0..table.rows).any(|row| table.text(row, 0).eq_ignore_ascii_case(name));
        let hint = ". That name is there, but across the table: check --transpose";
        message + if is_across { hint } else { "" }
    }

    pub fn assign(&mut self, column: usize, how: Use<'a>) -> Result<()> {
        match std::mem::replace(&mut self.uses[column], how) {
            Use::Free => Ok(()),
            Use::Ignored if how == Use::Ignored => Ok(()),
            _ => Err(Failure::Usage(format!(
                "the column {} is given two roles; keep one",
                quoted(&self.table.names[column])
            ))),
        }
    }

    /// Checks the used cells of its rows, and finds their gaps.
    pub fn screen(&mut self) -> Result<()> {
        let (table, mut takes_part) = (self.table, vec![false; self.table.rows]);
        self.rows.iter().for_each(|&row| takes_part[row] = true);
        for (row, column, text, word) in table.texts().filter(|cell| takes_part[cell.0]) {
            let is_gap = match (self.uses[column], word) {
                (Use::Free | Use::Ignored, _) => false,
                (_, Word::Garbled) => return Err(table.failure(row, column, NOT_UTF8)),
                (Use::Numbers, Word::Text | Word::Dressed) => {
                    return Err(self.not_a_number(row, column, word));
                }
                (Use::Label, _) | (_, Word::Number | Word::Text | Word::Dressed) => false,
                (Use::Levels(Some(known)), _) => !known.iter().any(|level| level == text),
                (Use::Levels(None), Word::Blank) => !table.holds_words(column),
                _ => true,
            };
            self.gaps[column].extend(is_gap.then_some(row));
        }
        let is_lost = |&j: &usize| matches!(self.uses[j], Use::Levels(_)) && !table.keeps_text(j);
        let message = "in a transposed file, name each category and not a range of them";
        table.columns().find(is_lost).map_or(Ok(()), |j| Err(table.failure(0, j, message)))
    }

    fn not_a_number(&self, row: usize, column: usize, word: Word) -> Failure {
        let (table, text) = (self.table, self.table.text(row, column));
        let cause = match word {
            Word::Dressed if text.chars().all(|c| c.is_ascii_digit() || "+-.,eE".contains(c)) => {
                "its decimal mark is unclear or not the file's, so correct it, or set --decimal"
            }
            Word::Dressed => "write it as a plain number, without a unit or other sign",
            _ if table.transposed && row == 0 => {
                "correct it, or --ignore this column if it holds annotations"
            }
            _ if table.holds_words(column) => "this column must hold numbers",
            _ if row == 0 => {
                "correct it; if this row holds units or the real header, set --ignore-rows or --header-line"
            }
            _ => "correct it, or write NA if it is missing",
        };
        let name = quoted(&table.names[column]);
        let otherwise = format!(
            ". If {name} is no measurement, fit with it in --categorical, --label or --ignore"
        );
        let otherwise = if self.is_predictor[column] { &otherwise } else { "" };
        table.failure(row, column, &format!("{} is not a number; {cause}{otherwise}", quoted(text)))
    }

    /// The columns with most gaps among those that are `wanted`, with their counts.
    pub fn worst(&self, wanted: impl Fn(usize) -> bool) -> Option<String> {
        let mut columns: Vec<usize> =
            self.table.columns().filter(|&j| !self.gaps[j].is_empty() && wanted(j)).collect();
        columns.sort_by_key(|&j| std::cmp::Reverse(self.gaps[j].len()));
        let count =
            |&j: &usize| format!("{} in {}", self.gaps[j].len(), quoted(&self.table.names[j]));
        let mut parts: Vec<String> = columns.iter().take(WORST_COLUMNS).map(count).collect();
        let more = columns.len() - parts.len();
        parts.extend((more > 0).then(|| format!("and some in {}", counted(more, "more column"))));
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// Clears `kept`, by row of the job, for the rows with a gap that is not imputed. Unless it may
    /// `drop` them, the first is an error. Returns which columns they are in, and the ways out.
    pub fn drop_gaps(
        &self,
        kept: &mut [bool],
        imputes: bool,
        drop: bool,
    ) -> Result<Option<String>> {
        let matters = |j: usize| !(imputes && self.is_predictor[j]);
        let Some(worst) = self.worst(matters) else { return Ok(None) };
        let gaps = self
            .table
            .columns()
            .filter(|&j| matters(j))
            .flat_map(|j| self.gaps[j].iter().map(move |&row| (row, j)));
        let mut summary = format!("The gaps are {worst}");
        if gaps.clone().any(|(_, j)| self.is_predictor[j]) {
            summary += "; fitting with --impute fills those of predictors, and --ignore leaves a column out";
        }
        if let Some((row, column)) = gaps.clone().min().filter(|_| !drop) {
            let what = match self.table.text(row, column) {
                "" => "the cell is empty".into(),
                text => format!("{} is a missing or non-finite value", quoted(text)),
            };
            let message = format!(
                "{what}; fill it in, or add --drop-missing to pass over such rows. {summary}"
            );
            return Err(self.table.failure(row, column, &message));
        }
        let mut is_whole = vec![true; self.table.rows];
        gaps.for_each(|(row, _)| is_whole[row] = false);
        kept.iter_mut().zip(&self.rows).for_each(|(kept, &row)| *kept &= is_whole[row]);
        Ok(Some(summary))
    }

    pub fn levels(&self, column: usize) -> impl Iterator<Item = Option<&'a str>> {
        let is_present = move |row: &usize| self.gaps[column].binary_search(row).is_err();
        self.rows.iter().map(move |row| is_present(row).then(|| self.table.text(*row, column)))
    }

    /// These columns in its rows, under the given names.
    pub fn frame<'n>(
        &self,
        columns: impl IntoIterator<Item = (&'n str, usize)>,
    ) -> Result<Frame<'_>> {
        let (table, rows) = (self.table, &self.rows);
        let mut frame = Frame::new(rows.len());
        for (name, column) in columns {
            frame = match self.uses[column] {
                Use::Levels(_) => frame.levels(name, self.levels(column))?,
                _ => frame.numbers_with(name, move |out| table.copy(column, rows, out)),
            };
        }
        Ok(frame)
    }
}
