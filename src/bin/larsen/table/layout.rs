//! Finding the separator and the header from the first lines.

use std::collections::BTreeMap;

use clap::ValueEnum;

use super::fields::{Cursor, Separator, decode, trim};
use super::number::{Style, Word, is_number};
use super::{Flaw, Reading, decimal};

/// The sample ends at this many records, or after a few once it has this many cells.
const SAMPLE_RECORDS: usize = 1000;
const SAMPLE_CELLS: usize = 20_000;
const FEW_RECORDS: usize = 6;

pub struct Layout {
    pub separator: Separator,
    pub style: Style,
    pub header: Vec<String>,
    /// From 1.
    pub header_line: usize,
    /// The byte, and the line from 1, at which the rows start.
    pub body_start: usize,
    pub body_line: usize,
    /// The columns that may label the rows, whose text is kept even where it reads as a number.
    pub keeps_text: Vec<bool>,
    pub keep_empty_rows: bool,
}

/// A line that is not blank, without its trailing empty cells.
pub struct Record {
    /// From 0.
    pub line: usize,
    pub cells: Vec<String>,
    /// With the trailing empty cells.
    width: usize,
    numbers: usize,
    start: usize,
    end: usize,
    next_line: usize,
}

impl Record {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn is_comment(&self) -> bool {
        self.cells[0].starts_with(['#', '!'])
    }
}

struct Sample {
    separator: Separator,
    records: Vec<Record>,
    /// What ended the sample, if not its size.
    flaw: Option<Flaw>,
}

impl Sample {
    fn of(head: &[u8], separator: Separator, first_line: usize) -> Self {
        let (mut cursor, mut scratch, mut cells) = (Cursor::new(head, separator), String::new(), 0);
        let mut sample = Self { separator, records: Vec::new(), flaw: None };
        while !cursor.is_finished()
            && sample.records.len() < SAMPLE_RECORDS
            && (cells < SAMPLE_CELLS || sample.records.len() < FEW_RECORDS)
        {
            let (line, start, mut record) = (cursor.line, cursor.position, Vec::new());
            loop {
                match cursor.field() {
                    Ok(field) => record.push(trim(&String::from_utf8_lossy(&field)).to_owned()),
                    Err(flaw) => return Self { flaw: Some(flaw), ..sample },
                }
                if !cursor.next_field() {
                    break;
                }
            }
            let width = record.len();
            while record.pop_if(|cell| cell.is_empty()).is_some() {}
            if !record.is_empty() && line >= first_line {
                cells += width;
                let numbers = record.iter().filter(|cell| is_number(cell, &mut scratch)).count();
                let (end, next_line) = (cursor.position, cursor.line);
                sample.records.push(Record {
                    line,
                    cells: record,
                    width,
                    numbers,
                    start,
                    end,
                    next_line,
                });
            }
        }
        sample
    }

    /// The later half of the records, which no title reaches into.
    fn body(&self) -> &[Record] {
        &self.records[self.records.len() / 2..]
    }

    /// The commonest value of a measure in the body; the largest, if several are.
    fn usual(&self, measure: impl Fn(&Record) -> usize) -> usize {
        let mut counts = BTreeMap::new();
        self.body().iter().for_each(|record| *counts.entry(measure(record)).or_insert(0) += 1);
        counts
            .into_iter()
            .max_by_key(|&(value, count)| (count, value))
            .map_or(0, |(value, _)| value)
    }

    /// The right separator splits the rows, evenly, into the most numbers. `None` if it splits nothing.
    fn merit(&self) -> Option<usize> {
        let width = self.usual(|record| record.width);
        let even = self.body().iter().filter(|record| record.width == width);
        // A column of decimal commas splits at the comma too, but its header does not.
        let splits_header = self
            .records
            .iter()
            .any(|record| record.cells.len() > 1 && record.numbers < record.cells.len());
        let numbers =
            even.map(|record| record.numbers).sum::<usize>() * 1000 / self.body().len().max(1);
        (width > 1 && (width > 2 || splits_header || self.records[0].width > 1)).then_some(numbers)
    }

    /// The first record that is about as wide as the rows, unless the next is a likelier header.
    fn header_index(&self, expected_name: Option<&str>) -> usize {
        let (records, filled) = (&self.records, self.usual(Record::filled));
        let reach = self.usual(|record| record.cells.len());
        let is_wide = |record: &Record| {
            record.cells.len() + 1 >= reach
                && (record.filled() + 1 >= filled || 4 * record.filled() > 3 * filled)
        };
        let has_numbers = self.usual(|record| record.numbers) > 0;
        let is_words = |record: &Record| {
            record.numbers == 0 && record.cells.iter().any(|cell| Word::of(cell) == Word::Text)
        };
        let is_title = |index: usize| {
            let (this, Some(next)) =
                (&records[index], records.get(index + 1).filter(|_| index + 2 < records.len()))
            else {
                return false;
            };
            let looks_apart = this.is_comment()
                || next.line > this.next_line
                || this.cells.len() < next.cells.len();
            has_numbers
                && ((looks_apart && is_words(next)) || (this.is_comment() && next.is_comment()))
        };
        let first = (0..records.len())
            .find(|&index| is_wide(&records[index]) && !is_title(index))
            .unwrap_or(0);
        // A title as wide as the table gives way to the row of words below it that has the expected name.
        let has_name = |record: &Record| {
            record
                .cells
                .iter()
                .any(|cell| expected_name.is_some_and(|name| name.eq_ignore_ascii_case(cell)))
        };
        let mut candidates = (first..records.len())
            .take_while(|&index| index == first || (has_numbers && is_words(&records[index])));
        candidates.find(|&index| has_name(&records[index])).unwrap_or(first)
    }
}

impl Layout {
    pub fn of(head: &[u8], reading: &Reading) -> Result<Self, Flaw> {
        let sample_with =
            |separator| Sample::of(head, separator, reading.header_line.map_or(0, |line| line - 1));
        let sample = match reading.separator {
            Some(separator) => sample_with(separator),
            None => {
                let is_present =
                    |separator: &&Separator| memchr::memchr(separator.byte(), head).is_some();
                let samples = Separator::value_variants()
                    .iter()
                    .filter(is_present)
                    .map(|&separator| sample_with(separator));
                let rated = samples.filter_map(|sample| Some((sample.merit()?, sample)));
                // Of equals the earlier wins, and a single column splits at nothing that it holds.
                rated
                    .reduce(|best, other| if other.0 > best.0 { other } else { best })
                    .map_or_else(|| sample_with(Separator::Tab), |best| best.1)
            }
        };
        if sample.records.is_empty() {
            return Err(sample.flaw.unwrap_or(Flaw::whole("there is no header and no row")));
        }
        let index = if reading.header_line.is_some() {
            0
        } else {
            sample.header_index(reading.expected_name.as_deref().filter(|_| !reading.transpose))
        };
        let (record, rows) = (&sample.records[index], &sample.records[index + 1..]);
        decode(&head[record.start..record.end], record.line)?;

        let mut header = record.cells.clone();
        // numpy's savetxt puts "# " before the header.
        if header[0] == "#" && sample.separator == Separator::Space && header.len() > 1 {
            header.remove(0);
        } else if let Some(name) = header[0].strip_prefix("# ").filter(|_| header.len() > 1) {
            header[0] = name.to_owned();
        }
        // R's write.table has no name above its row names.
        if !rows.is_empty()
            && sample.usual(|row| row.cells.len()) == header.len() + 1
            && has_row_names(rows, record, sample.separator, head)
        {
            header.insert(0, String::new());
        }
        let style = reading.decimal.map_or_else(
            || decimal::infer(rows, sample.separator),
            |mark| Ok(Style::settled(mark)),
        )?;
        let mut scratch = String::new();
        let mut keeps_text = |(column, name): (usize, &String)| {
            let is_word =
                |cell: &String| !is_number(cell, &mut scratch) && Word::of(cell) == Word::Text;
            column == 0
                || name.is_empty()
                || reading
                    .label
                    .as_ref()
                    .is_some_and(|label| label.to_lowercase() == name.to_lowercase())
                || rows.iter().filter_map(|row| row.cells.get(column)).any(is_word)
        };
        Ok(Self {
            separator: sample.separator,
            style,
            keeps_text: header.iter().enumerate().map(&mut keeps_text).collect(),
            header,
            header_line: record.line + 1,
            keep_empty_rows: reading.keep_empty_rows && !reading.transpose,
            body_start: record.end,
            body_line: record.next_line + 1,
        })
    }
}

/// Whether the first cells look like R's row names, and not like data whose header lacks a name:
/// all different, and words, quoted, or whole numbers that rise, unless those could be the start of
/// numbers with a decimal comma.
fn has_row_names(rows: &[Record], header: &Record, separator: Separator, head: &[u8]) -> bool {
    let firsts: std::collections::BTreeSet<&String> =
        rows.iter().map(|row| &row.cells[0]).collect();
    let counts: Option<Vec<u64>> = rows.iter().map(|row| row.cells[0].parse().ok()).collect();
    let are_words = rows
        .iter()
        .all(|row| head[row.start] == b'"' || !is_number(&row.cells[0], &mut String::new()));
    let ends_unnamed = header.width > header.cells.len() && separator != Separator::Space;
    firsts.len() == rows.len()
        && !ends_unnamed
        && (are_words
            || (separator != Separator::Comma && counts.is_some_and(|counts| counts.is_sorted())))
}
