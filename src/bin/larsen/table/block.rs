//! The cells of one chunk of rows.

use super::Flaw;
use super::fields::{Cursor, decode};
use super::layout::Layout;
use super::number::Decimal;
use crate::failure::{counted, quoted};

#[derive(Default)]
pub struct Block {
    /// Row by row, with NaN for a cell that holds no finite number.
    values: Vec<f64>,
    width: usize,
    /// Each row's line within the chunk.
    lines: Vec<u32>,
    /// For the cells whose text is kept: the index in `values`, and where the text ends in `arena`.
    texts: Vec<(u32, u32)>,
    arena: String,
    pub line_count: usize,
    pub skipped_rows: usize,
    pub first_row: usize,
    pub first_line: usize,
}

impl Block {
    pub fn parse(chunk: &[u8], layout: &Layout) -> Result<Self, Flaw> {
        let (mut cursor, mut scratch) = (Cursor::new(chunk, layout.separator), String::new());
        let mut block = Self { width: layout.header.len(), ..Self::default() };
        // No cell is shorter than its separator.
        let lines = memchr::memchr_iter(b'\n', chunk).count() + 1;
        block.values.reserve((lines * block.width).min(chunk.len() / 2 + 1));
        while !cursor.is_finished() {
            block.parse_row(&mut cursor, layout, &mut scratch)?;
        }
        block.values.shrink_to_fit();
        block.line_count = cursor.line;
        Ok(block)
    }

    fn parse_row(
        &mut self,
        cursor: &mut Cursor<'_>,
        layout: &Layout,
        scratch: &mut String,
    ) -> Result<(), Flaw> {
        let (line, before) = (cursor.line, (self.values.len(), self.texts.len(), self.arena.len()));
        let start = cursor.position;
        let plain = layout.style.decimal == Decimal::Point;
        let (mut cells, mut empty, mut surplus) = (0, 0, None);
        let end = loop {
            let keeps_text = layout.keeps_text.get(cells);
            if let Some(value) =
                (plain && keeps_text == Some(&false)).then(|| cursor.plain_number()).flatten()
            {
                self.values.push(value);
            } else {
                let field = cursor.field()?;
                let text = decode(&field, line)?;
                empty += usize::from(text.is_empty());
                match keeps_text {
                    Some(&keeps_text) => {
                        self.push(text, layout.style.parse(text, scratch), keeps_text)
                    }
                    None if text.is_empty() || surplus.is_some() => {}
                    None => surplus = Some(quoted(text)),
                }
            }
            cells += 1;
            let end = cursor.position;
            if !cursor.next_field() {
                break end;
            }
        };
        let is_empty_row = cells == empty && cells >= self.width && end > start;
        let is_comment = (cells != self.width || cells == empty + 1)
            && self.width > 1
            && ["# ", "!"].iter().any(|mark| self.arena[before.2..].starts_with(mark));
        if (cells == empty && !(is_empty_row && layout.keep_empty_rows)) || is_comment {
            self.skipped_rows += usize::from(is_empty_row);
            self.values.truncate(before.0);
            self.texts.truncate(before.1);
            self.arena.truncate(before.2);
            return Ok(());
        }
        if cells < self.width || surplus.is_some() {
            let remedy = match surplus {
                Some(cell) => format!(
                    "{cell} stands under no name, so name its column, or quote a cell that holds the separator"
                ),
                None => {
                    "complete or remove the row; a missing value still needs its cell, as in NA"
                        .into()
                }
            };
            let (cells, names) = (counted(cells, "cell"), self.width);
            return Err(Flaw::at(
                line,
                format!(
                    "the row has {cells}, but the header (line {}) has {names}; {remedy}",
                    layout.header_line
                ),
            ));
        }
        self.lines.push(line as u32);
        Ok(())
    }

    fn push(&mut self, text: &str, value: Option<f64>, keeps_text: bool) {
        if keeps_text || value.is_none() {
            self.arena.push_str(text);
            self.texts.push((self.values.len() as u32, self.arena.len() as u32));
        }
        self.values.push(value.unwrap_or(f64::NAN));
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    pub fn line(&self, row: usize) -> usize {
        self.first_line + self.lines[row] as usize
    }

    fn kept_text(&self, entry: usize) -> &str {
        let start = entry.checked_sub(1).map_or(0, |previous| self.texts[previous].1);
        &self.arena[start as usize..self.texts[entry].1 as usize]
    }

    pub fn text(&self, row: usize, column: usize) -> Option<&str> {
        let index = (row * self.width + column) as u32;
        self.texts
            .binary_search_by_key(&index, |entry| entry.0)
            .ok()
            .map(|entry| self.kept_text(entry))
    }

    /// The row, column and text of each cell that holds no finite number.
    pub fn words(&self) -> impl Iterator<Item = (usize, usize, &str)> {
        let cells = self.texts.iter().map(|entry| entry.0 as usize).enumerate();
        let words = cells.filter(|&(_, index)| self.values[index].is_nan());
        words.map(|(entry, index)| (index / self.width, index % self.width, self.kept_text(entry)))
    }

    pub fn footprint(&self) -> u64 {
        (8 * self.values.len() + 4 * self.lines.len() + 8 * self.texts.len() + self.arena.len())
            as u64
    }
}
