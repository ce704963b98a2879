//! A sparse file with what stands beside it: the names of its columns, and a table in its order.

use std::collections::HashMap;
use std::path::Path;

use super::roles::Roles;
use crate::failure::{Failure, Flaw, Result, counted, quoted, refuse};
use crate::sparse::SparseFile;
use crate::table::{NOT_UTF8, Reading, Table, Text, Wanted, is_number, whole_lines};

/// What a row or a column takes in a job, though it be empty: a name, a mean, a correlation and so on.
const BYTES_EACH: u64 = 200;

pub struct SparseInput {
    pub file: SparseFile,
    pub table: Option<Table>,
    /// Whether that table is a bare list of numbers.
    pub is_bare: bool,
    /// Each column's number, if the user names them.
    numbers: Option<HashMap<String, usize>>,
}

impl SparseInput {
    pub fn read(
        text: Text<'_>,
        second: Option<Text<'_>>,
        reading: &Reading,
        roles: &Roles<'_>,
    ) -> Result<Self> {
        refuse_options(reading, roles, second.is_some())?;
        let file = SparseFile::read(text, reading)?;
        let numbers =
            reading.column_names.as_deref().map(|names| read_names(names, &file, reading));
        let mut input = Self { numbers: numbers.transpose()?, file, table: None, is_bare: false };
        input.check_memory(input.file.rows, "row", reading.memory_limit)?;
        if let Some(second) = second {
            input.read_second(second, reading, roles)?;
        }
        Ok(input)
    }

    fn read_second(&mut self, text: Text<'_>, reading: &Reading, roles: &Roles<'_>) -> Result<()> {
        let (source, plain) =
            (text.source.clone(), Reading { transpose: false, label: None, ..reading.clone() });
        if SparseFile::recognises(&text, &plain) {
            let vector = SparseFile::read(text, &plain)?;
            if vector.columns != (1..2) || !vector.states_size || vector.gap_line.is_some() {
                refuse!(
                    "{source}: the response must be a table, or a matrix of one column with no gap"
                );
            }
            self.check_rows(&source, vector.rows)?;
            self.file.response = Some(vector.numbers(1));
            return Ok(());
        }
        let first = whole_lines(text.head()).map(<[u8]>::trim_ascii).find(|line| !line.is_empty());
        self.is_bare = reading.header_line.is_none()
            && first.is_some_and(|line| is_number(&String::from_utf8_lossy(line)));
        let plain = Reading { no_header: plain.no_header || self.is_bare, ..plain };
        let wanted = Wanted {
            others_predict: roles.response.is_none() || self.is_bare,
            ..roles.wanted(true)
        };
        let table = Table::read(text, &plain, &wanted)?;
        self.check_rows(&source, table.rows)?;
        self.is_bare &= table.names.len() == 1;
        self.table = Some(table);
        Ok(())
    }

    fn check_rows(&self, source: &str, rows: usize) -> Result<()> {
        let file = &self.file;
        if rows == file.rows {
            return Ok(());
        }
        let is_across = file.states_size && rows == file.columns.len();
        let remedy =
            if is_across { "check --transpose" } else { "give one for each, in the same order" };
        refuse!(
            "{source} has {}, but {} has {}; {remedy}",
            counted(rows, "row"),
            file.source,
            file.rows
        )
    }

    pub fn check_memory(&self, count: usize, noun: &str, limit: u64) -> Result<()> {
        let needed = self.file.footprint() + BYTES_EACH * count as u64;
        larsen::check_memory(needed, limit).or_else(|error| {
            let (source, size) = (&self.file.source, counted(count, noun));
            refuse!("{source} has {size}, and so {error}: number them without gaps, or raise --memory-limit")
        })
    }

    /// The number of the column of this name.
    pub fn column(&self, name: &str) -> Option<usize> {
        let Some(numbers) = &self.numbers else {
            let number: u32 = name.strip_prefix('x')?.parse().ok()?;
            let exists = !self.file.states_size || self.file.columns.contains(&(number as usize));
            return (exists && name[1..] == number.to_string()).then_some(number as usize);
        };
        numbers.get(name).copied()
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> Vec<String> {
        let Some(numbers) = &self.numbers else {
            return self.file.columns.clone().map(|number| format!("x{number}")).collect();
        };
        let mut names = vec![String::new(); numbers.len()];
        numbers.iter().for_each(|(name, &number)| names[number - 1].clone_from(name));
        names
    }

    /// How many columns it has, if they are known by their place alone and that count is certain.
    pub fn unnamed_width(&self) -> Option<usize> {
        (self.file.states_size && self.numbers.is_none()).then(|| self.file.columns.len())
    }
}

fn refuse_options(reading: &Reading, roles: &Roles<'_>, has_table: bool) -> Result<()> {
    let given = [
        ("categorical", !roles.categorical.is_empty()),
        ("reference", !roles.references.is_empty()),
        ("impute", roles.impute),
        ("ignore-rows", !reading.ignored_rows.is_empty()),
        ("separator", reading.separator.is_some() && !has_table),
        ("decimal", reading.decimal.is_some() && !has_table),
        ("header-line", reading.header_line.is_some() && !has_table),
        ("no-header", reading.no_header && !has_table),
        ("label", roles.label.is_some() && !has_table),
    ];
    given.iter().find(|option| option.1).map_or(Ok(()), |(option, _)| {
        Err(Failure::Usage(format!("--{option} does not apply to a sparse file; remove it")))
    })
}

/// A name is what comes before any tab, so that a single-cell `features.tsv` serves as it is.
fn read_names(
    names: &Path,
    file: &SparseFile,
    reading: &Reading,
) -> Result<HashMap<String, usize>> {
    if !file.states_size {
        return Err(Failure::Usage(
            "--column-names does not apply to a LIBSVM file, whose indices name them".into(),
        ));
    }
    let Text { source, chunks, .. } = Text::open(names, reading)?;
    let mut listed = Vec::new();
    let parse = |chunk: &[u8], (): &mut ()| {
        let name = |(index, line)| {
            let line = std::str::from_utf8(line).map_err(|_| Flaw::at(index, NOT_UTF8))?;
            Ok(line.split('\t').next().unwrap_or_default().trim().to_owned())
        };
        whole_lines(chunk).enumerate().map(name).collect::<std::result::Result<Vec<_>, Flaw>>()
    };
    for (_, names) in chunks.parse(None, parse).0 {
        listed.extend(names.map_err(|flaw| flaw.of(&source, listed.len() + 1))?);
    }
    let mut numbers = HashMap::new();
    for (line, name) in (1..).zip(listed).filter(|(_, name)| !name.is_empty()) {
        if numbers.insert(name.clone(), numbers.len() + 1).is_some() {
            refuse!("{source}, line {line}: the name {} is used twice; rename one", quoted(&name));
        }
    }
    if numbers.len() != file.columns.len() {
        let remedy = if numbers.len() == file.rows {
            "check --transpose"
        } else {
            "give one to a line, with no header"
        };
        let (found, wanted) =
            (counted(numbers.len(), "name"), counted(file.columns.len(), "column"));
        refuse!("{source} has {found}, but {} has {wanted}; {remedy}", file.source);
    }
    Ok(numbers)
}
