//! The cells of one chunk of records.

use super::fields::{Cursor, trim};
use super::number::{Style, Word};
use super::plan::{Field, Plan};
use crate::failure::{Flaw, counted, quoted};

/// A cell whose text is kept: its place among the block's cells, and where it ends in the arena.
struct Text {
    index: u32,
    end: u32,
    word: Word,
}

#[derive(Default)]
pub struct Block {
    /// Each record's line within the chunk.
    pub lines: Vec<u32>,
    texts: Vec<Text>,
    arena: String,
    pub line_count: usize,
    pub empty_rows: usize,
    pub ignored_rows: Vec<String>,
    pub first_record: usize,
    pub first_line: usize,
    /// Where its numbers lie, variable by variable.
    pub slab: usize,
    pub start: usize,
}

impl Block {
    /// Leaves the numbers in `values`, record by record, with NaN for a cell that holds none.
    pub fn parse(chunk: &[u8], plan: &Plan, values: &mut Vec<f64>) -> Result<Self, Flaw> {
        let (mut cursor, mut block) = (Cursor::new(chunk, plan.layout.separator), Self::default());
        values.clear();
        while !cursor.is_finished() {
            block.parse_record(&mut cursor, plan, false, values)?;
        }
        block.line_count = cursor.line;
        Ok(block)
    }

    fn parse_record(
        &mut self,
        cursor: &mut Cursor<'_>,
        plan: &Plan,
        is_text: bool,
        values: &mut Vec<f64>,
    ) -> Result<(), Flaw> {
        let (start, before) = (cursor.clone(), (values.len(), self.texts.len(), self.arena.len()));
        let (mut cells, mut empty, mut surplus, mut ignored) = (0, 0, None, None);
        let mut scratch = String::new();
        loop {
            let run = plan.runs.get(cells).filter(|_| !is_text);
            cells += cursor.plain_numbers(run.copied().unwrap_or(0), plan.style.mark(), values);
            let (field, bytes) = (plan.fields.get(cells).copied(), cursor.field()?);
            let legible = std::str::from_utf8(&bytes);
            let lossy = legible.map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
            let text = trim(&lossy);
            empty += usize::from(text.is_empty());
            match field {
                Some(Field::Skip) => {}
                Some(Field::Key) if plan.ignored_rows.contains(text) => {
                    ignored = Some(text.to_owned())
                }
                Some(field) => {
                    let flag = || {
                        ["false", "true"]
                            .iter()
                            .position(|own| field == Field::Flag && text.eq_ignore_ascii_case(own))
                    };
                    let value =
                        plan.style.parse(text, &mut scratch).or_else(|| Some(flag()? as f64));
                    if field != Field::Number || is_text || value.is_none() {
                        let word = match value {
                            Some(_) => Word::Number,
                            None if legible.is_err() => Word::Garbled,
                            None => Word::of(text),
                        };
                        self.arena.push_str(text);
                        let (index, end) = (values.len() as u32, self.arena.len() as u32);
                        self.texts.push(Text { index, end, word });
                    }
                    values.push(value.unwrap_or(f64::NAN));
                }
                None => surplus = surplus.or((!text.is_empty()).then(|| quoted(text))),
            }
            cells += 1;
            if !cursor.next_field() {
                break;
            }
        }

        let (width, texts) = (plan.fields.len(), &self.texts[before.1..]);
        let first = texts.first().map_or("", |text| &self.arena[before.2..text.end as usize]);
        let is_empty_row = cells == empty && cells >= width && !start.is_at_line_end();
        let is_comment = (cells != width || cells == empty + 1)
            && width > 1
            && (first.starts_with("# ") || first.starts_with('!'));
        let is_skipped = cells == empty && !(is_empty_row && plan.keep_empty_rows);
        let is_dropped = is_skipped || is_comment || ignored.is_some();
        if !is_dropped && (cells < width || surplus.is_some()) {
            let remedy = surplus.map_or(
                "complete or remove the row; a missing value still needs its cell, as in NA".into(),
                |cell| format!("{cell} stands under no name, so name its column, or quote a cell that holds the separator"),
            );
            let (cells, line) = (counted(cells, "cell"), plan.layout.header_line);
            let message = format!("the row has {cells}, but line {line} has {width}; {remedy}");
            return Err(Flaw::at(start.line, message));
        }
        // In a transposed file it takes the whole record to tell that a variable is text.
        let is_again = !is_dropped
            && !is_text
            && plan.is_text_record(first, texts.iter().map(|text| text.word));
        if !is_dropped && !is_again {
            self.lines.push(start.line as u32);
            return Ok(());
        }
        values.truncate(before.0);
        self.texts.truncate(before.1);
        self.arena.truncate(before.2);
        self.empty_rows += usize::from(is_empty_row);
        self.ignored_rows.extend(ignored);
        if is_again { self.parse_record(&mut start.clone(), plan, true, values) } else { Ok(()) }
    }

    /// Reads the `wanted` cells again from their text. `values` are the block's, record by record.
    pub fn reread(&mut self, wanted: impl Fn(usize) -> bool, style: Style, values: &mut [f64]) {
        for entry in 0..self.texts.len() {
            let (index, text, word) = self.kept(entry);
            if wanted(index) && word != Word::Garbled {
                let value = style.parse(text, &mut String::new());
                self.texts[entry].word = value.map_or_else(|| Word::of(text), |_| Word::Number);
                values[index] = value.unwrap_or(f64::NAN);
            }
        }
    }

    fn kept(&self, entry: usize) -> (usize, &str, Word) {
        let start = entry.checked_sub(1).map_or(0, |previous| self.texts[previous].end);
        let Text { index, end, word } = self.texts[entry];
        (index as usize, &self.arena[start as usize..end as usize], word)
    }

    pub fn text(&self, index: usize) -> Option<&str> {
        let entry = self.texts.binary_search_by_key(&(index as u32), |text| text.index);
        entry.ok().map(|entry| self.kept(entry).1)
    }

    /// The place, text and kind of each cell whose text is kept.
    pub fn texts(&self) -> impl Iterator<Item = (usize, &str, Word)> {
        (0..self.texts.len()).map(|entry| self.kept(entry))
    }

    /// In bytes, without the numbers.
    pub fn footprint(&self) -> usize {
        size_of_val(&*self.lines) + size_of_val(&*self.texts) + self.arena.len()
    }
}
