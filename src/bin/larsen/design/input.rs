//! Opening the files of a job, whatever their kind.

use std::path::Path;

use super::roles::Roles;
use super::sparse_input::SparseInput;
use crate::failure::{Failure, Result};
use crate::sparse::SparseFile;
use crate::table::{Reading, Table, Text, Wanted};

pub enum Input {
    /// The data, and the response file if there is one, which has a layout of its own.
    Tables(Vec<Table>),
    Sparse(Box<SparseInput>),
}

impl Input {
    pub fn open(
        (data, wanted): (&Path, &Wanted),
        response_file: Option<&Path>,
        reading: &Reading,
        roles: &Roles<'_>,
    ) -> Result<Self> {
        let files = [Some(data), response_file, reading.column_names.as_deref()];
        if files.iter().flatten().filter(|file| file.as_os_str() == "-").count() > 1 {
            return Err(Failure::Usage(
                "only one of the files can come from standard input".into(),
            ));
        }
        let text = Text::open(data, reading)?;
        let second = response_file.map(|file| Text::open(file, reading)).transpose()?;
        Self::read((text, wanted), second, reading, roles)
    }

    pub fn read(
        (text, wanted): (Text<'_>, &Wanted),
        second: Option<Text<'_>>,
        reading: &Reading,
        roles: &Roles<'_>,
    ) -> Result<Self> {
        if SparseFile::recognises(&text, reading) {
            return Ok(Self::Sparse(Box::new(SparseInput::read(text, second, reading, roles)?)));
        }
        if roles.needs_response && roles.response.is_none() {
            return Err(Failure::Usage("name the column to predict with --response".into()));
        }
        if reading.column_names.is_some() {
            return Err(Failure::Usage(
                "--column-names does not apply to a table, whose header names them".into(),
            ));
        }
        let Some(second) = second else {
            return Ok(Self::Tables(vec![Table::read(text, reading, wanted)?]));
        };
        // A column of the response's name is not used, so it has no say.
        let (mut wanted, response) = (wanted.clone(), roles.response.unwrap_or_default());
        wanted.numbers.retain(|name| name != response);
        wanted.text.push(response.into());
        Ok(Self::Tables(vec![
            Table::read(text, reading, &wanted)?,
            Table::read(second, &reading.for_second_file(), &roles.wanted(true))?,
        ]))
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Tables(tables) => tables[0].rows,
            Self::Sparse(sparse) => sparse.file.rows,
        }
    }
}
