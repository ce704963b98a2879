//! Matrix Market files: a banner, the size, and then entries or every value, column by column.

use super::block::{Block, Entry, Parsed, index, read_blocks, shown, whole_number, words};
use super::file::SparseFile;
use crate::failure::{Flaw, Result, refuse};
use crate::table::{Reading, Text, whole_lines};

struct Header {
    rows: u32,
    columns: u32,
    /// How many entries are listed, unless every value is.
    listed: Option<u64>,
    is_pattern: bool,
    /// The sign of each entry's mirror image, if only a triangle is given.
    mirror: Option<f64>,
}

pub fn is_market(text: &Text<'_>) -> bool {
    words(text.head()).next().is_some_and(|tag| tag.eq_ignore_ascii_case(b"%%MatrixMarket"))
}

pub fn read(text: Text<'_>, reading: &Reading) -> Result<SparseFile> {
    let source = text.source.clone();
    let (header, body) = Header::read(text.head()).map_err(|flaw| flaw.of(&source, 1))?;
    let parse_line = |line: &[u8], block: &mut Block| header.parse_line(line, block);
    let mut blocks = read_blocks(text, body, reading.memory_limit, parse_line)?;
    let found = blocks.iter().map(|block| block.entries.len() as u64).sum::<u64>();
    if found != header.expected() {
        let cause = if found < header.expected() { "it may be cut short" } else { "correct that" };
        refuse!(
            "{source}: its size line calls for {} entries, but it has {found}; {cause}",
            header.expected()
        );
    }
    if header.listed.is_none() {
        let entries = blocks.iter_mut().flat_map(|block| &mut block.entries);
        entries.zip(header.places()).for_each(|(entry, place)| (entry.row, entry.column) = place);
    }
    for Block { entries, .. } in &mut blocks {
        if let Some(sign) = header.mirror {
            let off_diagonal = entries.iter().filter(|entry| entry.row + 1 != entry.column);
            let images: Vec<Entry> = off_diagonal.map(|entry| transposed(entry, sign)).collect();
            entries.extend(images);
        }
        if reading.transpose {
            entries.iter_mut().for_each(|entry| *entry = transposed(entry, 1.0));
        }
    }
    let (rows, columns) = (header.rows as usize, header.columns as usize);
    let (rows, columns) = if reading.transpose { (columns, rows) } else { (rows, columns) };
    let mut file = SparseFile::new(source, rows, 1..columns + 1, blocks);
    file.states_size = true;
    Ok(file)
}

/// Rows count from 0, and columns from 1.
fn transposed(entry: &Entry, sign: f64) -> Entry {
    Entry { row: entry.column - 1, column: entry.row + 1, value: sign * entry.value }
}

impl Header {
    /// With the byte and the line at which the entries start.
    fn read(head: &[u8]) -> std::result::Result<(Self, (usize, usize)), Flaw> {
        let (mut banner, mut end) = (None, 0);
        for (number, line) in whole_lines(head).enumerate() {
            end += line.len();
            match (line.trim_ascii(), banner) {
                ([], _) | ([b'%', ..], Some(_)) => {}
                (line, None) => banner = Some((number, line)),
                (line, Some((first, banner))) => {
                    let header = Self::of(banner).map_err(|flaw| Flaw::at(first, flaw))?;
                    let header = header.sized(line).map_err(|flaw| Flaw::at(number, flaw))?;
                    return Ok((header, (end, number + 2)));
                }
            }
        }
        Err(Flaw::whole("no line in its first megabyte gives the size of the matrix"))
    }

    fn of(banner: &[u8]) -> Parsed<Self> {
        let banner = String::from_utf8_lossy(banner).to_lowercase();
        let [_, "matrix", layout @ ("coordinate" | "array"), field, symmetry] =
            banner.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err(
                "the banner should read like %%MatrixMarket matrix coordinate real general".into(),
            );
        };
        let unread = |word: &str, known| {
            format!("a {} matrix cannot be read; it must be {known}", shown(word.as_bytes()))
        };
        let is_pattern = match field {
            "real" | "double" | "integer" | "unsigned-integer" => false,
            "pattern" if layout == "coordinate" => true,
            _ => return Err(unread(field, "real or integer, or a pattern of coordinates")),
        };
        let mirror = match symmetry {
            "general" => None,
            "symmetric" => Some(1.0),
            "skew-symmetric" => Some(-1.0),
            _ => return Err(unread(symmetry, "general, symmetric or skew-symmetric")),
        };
        let listed = (layout == "coordinate").then_some(0);
        Ok(Self { rows: 0, columns: 0, listed, is_pattern, mirror })
    }

    fn sized(self, line: &[u8]) -> Parsed<Self> {
        let (rows, columns, listed) = match (&words(line).collect::<Vec<_>>()[..], self.listed) {
            (&[rows, columns], None) => (rows, columns, None),
            (&[rows, columns, listed], Some(_)) if whole_number(listed).is_some() => {
                (rows, columns, whole_number(listed))
            }
            (_, None) => return Err("this line should count the rows and columns".into()),
            _ => return Err("this line should count the rows, columns and entries".into()),
        };
        match (index(rows)?, index(columns)?) {
            (0, _) | (_, 0) => Err("the matrix has no row or no column".into()),
            (rows, columns) if rows != columns && self.mirror.is_some() => {
                Err("a symmetric matrix must be square; call it general".into())
            }
            (rows, columns) => Ok(Self { rows, columns, listed, ..self }),
        }
    }

    fn parse_line(&self, line: &[u8], block: &mut Block) -> Parsed<()> {
        if line[0] == b'%' {
            return Ok(());
        }
        let mut words = words(line);
        let entry = match ([(); 4].map(|()| words.next()), self.listed) {
            ([Some(value), None, ..], None) => {
                Entry { row: 0, column: 1, value: block.value(value)? }
            }
            ([Some(row), Some(column), value, None], Some(_))
                if value.is_none() == self.is_pattern =>
            {
                let (row, column) = (index(row)?, index(column)?);
                if !(1..=self.rows).contains(&row) || !(1..=self.columns).contains(&column) {
                    return Err(format!(
                        "row {row}, column {column} is outside the matrix of {} × {}; both count from 1",
                        self.rows, self.columns
                    ));
                }
                Entry {
                    row: row - 1,
                    column,
                    value: value.map_or(Ok(1.0), |own| block.value(own))?,
                }
            }
            (_, None) => return Err("each line of an array holds one value".into()),
            _ if self.is_pattern => {
                return Err("each line of a pattern holds a row and a column".into());
            }
            _ => return Err("each line holds a row, a column and a value".into()),
        };
        block.entries.push(entry);
        Ok(())
    }

    fn expected(&self) -> u64 {
        let (rows, columns) = (u64::from(self.rows), u64::from(self.columns));
        self.listed.unwrap_or(match self.mirror {
            None => rows * columns,
            Some(1.0) => rows * (rows + 1) / 2,
            Some(_) => rows * (rows - 1) / 2,
        })
    }

    /// The row and column of each value of an array.
    fn places(&self) -> impl Iterator<Item = (u32, u32)> {
        (1..=self.columns).flat_map(|column| {
            let first = self.mirror.map_or(0, |sign| column - u32::from(sign > 0.0));
            (first..self.rows).map(move |row| (row, column))
        })
    }
}
