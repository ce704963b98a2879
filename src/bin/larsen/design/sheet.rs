//! A table with what its columns hold: numbers, categories or labels, and where values are missing.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::matrix::Matrix;
use super::terms::Category;
use crate::failure::{Failure, Result, listed, quoted};
use crate::table::{Lookup, Table, Word};

/// The cells of a column that hold no number.
#[derive(Clone, Copy, Default)]
struct Profile {
    missing: usize,
    blank: usize,
    dressed: usize,
    text: usize,
}

/// How a column is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Not,
    /// As numbers; if it is a predictor, it could be a category.
    Numbers {
        predictor: bool,
    },
    Levels,
}

/// A column of the table as columns of the matrix.
pub enum Source<'a> {
    Numbers(usize),
    Indicators(usize, &'a Category),
}

pub struct Sheet<'a> {
    pub table: &'a Table,
    pub lookup: Lookup<'a>,
    profiles: Vec<Profile>,
}

impl<'a> Sheet<'a> {
    pub fn new(table: &'a Table) -> Self {
        let mut profiles = vec![Profile::default(); table.names.len()];
        table.for_each_word(|_, column, text| {
            let profile = &mut profiles[column];
            *match Word::of(text) {
                Word::Missing => &mut profile.missing,
                Word::Blank => &mut profile.blank,
                Word::Dressed => &mut profile.dressed,
                Word::Text => &mut profile.text,
            } += 1;
        });
        Self { table, lookup: Lookup::new(&table.names, &table.source), profiles }
    }

    /// The column of a name. A file that lies the other way round gets a hint.
    pub fn require(&self, name: &str) -> Result<usize> {
        let starts_a_row =
            || (0..self.table.rows).any(|row| self.table.text(row, 0).eq_ignore_ascii_case(name));
        self.lookup.require(name).map_err(|failure| match failure {
            Failure::Data(message) if starts_a_row() => Failure::Data(format!(
                "{message}. That name is there, but across the table: check --transpose"
            )),
            failure => failure,
        })
    }

    /// A hint about the used column that is mostly missing, if there is one.
    pub fn emptiest(&self, uses: &[Use]) -> String {
        let missing = |&column: &usize| self.profiles[column].missing;
        let worst = self.columns().filter(|&column| uses[column] != Use::Not).max_by_key(missing);
        let sparse = worst.filter(|column| {
            2 * missing(column) > self.table.rows
                && uses[*column] != Use::Numbers { predictor: false }
        });
        sparse.map_or(String::new(), |column| {
            format!(". {} is mostly empty; --ignore leaves it out", quoted(self.name(column)))
        })
    }

    /// Whether a column holds 0, 1, 2, … or 1, 2, 3, …, as pandas and R number the rows.
    pub fn counts_rows(&self, column: usize) -> bool {
        let first = self.table.value(0, column);
        (first == 0.0 || first == 1.0)
            && (0..self.table.rows).all(|row| self.table.value(row, column) == first + row as f64)
    }

    pub fn columns(&self) -> std::ops::Range<usize> {
        0..self.profiles.len()
    }

    pub fn name(&self, column: usize) -> &'a str {
        &self.table.names[column]
    }

    pub fn is_empty(&self, column: usize) -> bool {
        self.profiles[column].missing == self.table.rows
    }

    /// pandas calls a column this when it reads one without a name.
    pub fn is_unnamed(&self, column: usize) -> bool {
        self.name(column).is_empty() || self.name(column).starts_with("Unnamed: ")
    }

    /// Whether words outnumber the cells that are or resemble numbers.
    pub fn holds_words(&self, column: usize) -> bool {
        let Profile { missing, blank, text, .. } = self.profiles[column];
        2 * text > self.table.rows - missing - blank
    }

    /// Whether the column's words differ in every one of these rows that has one.
    pub fn is_distinct(&self, column: usize, rows: impl Iterator<Item = usize>) -> bool {
        let (mut seen, mut count) = (HashSet::new(), 0);
        let mut present =
            rows.inspect(|_| count += 1).filter(|&row| !self.is_missing(row, column, Use::Levels));
        present.all(|row| seen.insert(self.table.text(row, column))) && 2 * seen.len() > count
    }

    /// R's row names or pandas' index: a column without a name before all that have one.
    pub fn row_names(&self) -> Option<usize> {
        self.columns()
            .take_while(|&column| self.is_unnamed(column))
            .find(|&column| !self.is_empty(column))
    }

    /// The first free column of words, for choice one that differs in every row, or else the row names.
    pub fn label_column(&self, is_free: impl Fn(usize) -> bool) -> Option<usize> {
        let words = || self.columns().filter(|&column| is_free(column) && self.holds_words(column));
        let distinct = words().find(|&column| self.is_distinct(column, 0..self.table.rows));
        distinct.or(self.row_names().filter(|&column| is_free(column))).or_else(|| words().next())
    }

    /// A cell as the level of a category. Numbers are written one way, so that 1 and 1.0 agree.
    pub fn level(&self, row: usize, column: usize) -> Cow<'a, str> {
        match self.table.value(row, column) {
            value if value.is_nan() => self.table.text(row, column),
            value => (value + 0.0).to_string().into(),
        }
    }

    fn is_missing(&self, row: usize, column: usize, how: Use) -> bool {
        self.table.value(row, column).is_nan()
            && self.counts_as_missing(Word::of(&self.table.text(row, column)), column, how)
    }

    fn counts_as_missing(&self, word: Word, column: usize, how: Use) -> bool {
        word == Word::Missing
            || (word == Word::Blank && (how != Use::Levels || !self.holds_words(column)))
    }

    /// Checks the used cells of the rows that are `kept`, and clears that for the rows with a
    /// missing value. Unless `drop_missing`, such a value is an error that ends with `remedy`.
    pub fn screen_rows(
        &self,
        uses: &[Use],
        kept: &mut [bool],
        drop_missing: bool,
        remedy: &str,
    ) -> Result<()> {
        let (mut stray, mut gap, mut gaps) = (None, None, Vec::new());
        self.table.for_each_word(|row, column, text| {
            if uses[column] == Use::Not || !kept[row] {
                return;
            }
            let word = Word::of(text);
            if self.counts_as_missing(word, column, uses[column]) {
                gap = gap.or(Some((row, column)));
                gaps.push(row);
            } else if uses[column] != Use::Levels {
                stray = stray.or(Some((row, column, word)));
            }
        });
        if let Some((row, column, word)) = stray {
            return Err(self.not_a_number(row, column, word, uses[column]));
        }
        if let Some((row, column)) = gap.filter(|_| !drop_missing) {
            let what = match &*self.table.text(row, column) {
                "" => "the cell is empty".into(),
                text => format!("{} is a missing or non-finite value", quoted(text)),
            };
            return Err(Failure::Data(format!(
                "{}: {what}; fill it in, or add --drop-missing {remedy}{}",
                self.table.place(row, column),
                self.emptiest(uses)
            )));
        }
        gaps.into_iter().for_each(|row| kept[row] = false);
        Ok(())
    }

    fn not_a_number(&self, row: usize, column: usize, word: Word, how: Use) -> Failure {
        let (text, name) = (self.table.text(row, column), quoted(self.name(column)));
        let is_marks_only = text.chars().all(|c| c.is_ascii_digit() || "+-.,eE".contains(c));
        let cause = match word {
            Word::Dressed if is_marks_only => {
                "its decimal mark is not the file's, so correct it, or set --decimal"
            }
            Word::Dressed => "write it as a plain number, without a unit or other sign",
            _ if self.table.transposed && row == 0 => {
                "correct it, or --ignore this column if it holds annotations"
            }
            _ if self.holds_words(column) => "this column must hold numbers",
            _ if row == 0 && !self.table.transposed => {
                "correct it; if this row holds units or the real header, remove it or set --header-line"
            }
            _ => "correct it, or write NA if it is missing",
        };
        let otherwise = match how {
            Use::Numbers { predictor: true } => format!(
                ". If {name} is no measurement, name it in --categorical, --label or --ignore"
            ),
            _ => String::new(),
        };
        Failure::Data(format!(
            "{}: {} is not a number; {cause}{otherwise}",
            self.table.place(row, column),
            quoted(&text)
        ))
    }

    pub fn numbers(&self, column: usize, rows: &[usize]) -> Vec<f64> {
        rows.iter().map(|&row| self.table.value(row, column)).collect()
    }

    /// The matrix of these rows.
    pub fn matrix(
        &self,
        sources: &[Source<'_>],
        rows: &[usize],
        memory_limit: u64,
    ) -> Result<Matrix> {
        let width = |source: &Source<'_>| match source {
            Source::Numbers(_) => 1,
            Source::Indicators(_, category) => category.indicators().len(),
        };
        let (n, p) = (rows.len(), sources.iter().map(width).sum::<usize>());
        let needed = (8 * n as u64).saturating_mul(p as u64).saturating_add(self.table.footprint());
        if let Err(error) = larsen::check_memory(needed, memory_limit) {
            return Err(match sources.iter().max_by_key(|source| width(source)) {
                Some(Source::Indicators(_, Category { column, levels }))
                    if 2 * levels.len() > p =>
                {
                    Failure::Data(format!(
                        "{error}: the category {} has {} levels, which each take a column; name it in --ignore or --label, or raise --memory-limit",
                        quoted(column),
                        levels.len(),
                    ))
                }
                _ => error.into(),
            });
        }
        let mut matrix = Matrix::zeros(n, p)?;
        let (mut outs, mut copies) = (matrix.columns_mut(), Vec::new());
        for source in sources {
            match *source {
                Source::Numbers(column) => copies.extend(outs.next().map(|out| (column, out))),
                Source::Indicators(column, category) => {
                    let mut indicators: Vec<&mut [f64]> =
                        outs.by_ref().take(width(source)).collect();
                    let levels: HashMap<&str, usize> =
                        category.levels.iter().map(String::as_str).zip(0..).collect();
                    for (position, &row) in rows.iter().enumerate() {
                        match levels.get(&*self.level(row, column)) {
                            Some(0) => {}
                            Some(level) => indicators[level - 1][position] = 1.0,
                            None => return Err(self.unseen_level(row, column, category)),
                        }
                    }
                }
            }
        }
        self.table.copy_columns(rows, &mut copies);
        Ok(matrix)
    }

    fn unseen_level(&self, row: usize, column: usize, category: &Category) -> Failure {
        Failure::Data(format!(
            "{}: the fit never saw the category {}, only {}; correct or remove the row",
            self.table.place(row, column),
            quoted(&self.level(row, column)),
            listed(category.levels.iter()),
        ))
    }
}
