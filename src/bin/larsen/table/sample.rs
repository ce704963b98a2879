//! The first records of a table, which show its separator and where its header is.

use std::collections::BTreeMap;

use clap::ValueEnum;

use super::fields::{Cursor, Separator, trim};
use super::number::{Word, is_number};
use crate::failure::Flaw;

/// The sample ends at this many records, or after a few once it has this many cells.
const SAMPLE_RECORDS: usize = 1000;
const SAMPLE_CELLS: usize = 20_000;
const FEW_RECORDS: usize = 6;

/// A line that is not blank, without its trailing empty cells.
pub struct Record {
    /// From 0.
    pub line: usize,
    pub cells: Vec<String>,
    /// With the trailing empty cells.
    pub width: usize,
    pub numbers: usize,
    pub start: usize,
    pub end: usize,
    pub next_line: usize,
}

impl Record {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn is_comment(&self) -> bool {
        self.cells[0].starts_with(['#', '!'])
    }
}

pub struct Sample {
    pub separator: Separator,
    pub records: Vec<Record>,
    /// What ended the sample, if not its size.
    pub flaw: Option<Flaw>,
}

impl Sample {
    /// The first records from `first_line` on, as the given or else the likeliest separator splits them.
    pub fn new(head: &[u8], separator: Option<Separator>, first_line: usize) -> Self {
        let is_present =
            |own: &&Separator| separator.is_none() && memchr::memchr(own.byte(), head).is_some();
        let tried = Separator::value_variants().iter().filter(is_present);
        let samples = tried.map(|&separator| Self::of(head, separator, first_line));
        let rated = samples.filter_map(|sample| Some((sample.merit()?, sample)));
        // Of equals the earlier wins, and a single column splits at nothing that it holds.
        let best = rated.reduce(|best, other| if other.0 > best.0 { other } else { best });
        best.map_or_else(
            || Self::of(head, separator.unwrap_or(Separator::Tab), first_line),
            |best| best.1,
        )
    }

    fn of(head: &[u8], separator: Separator, first_line: usize) -> Self {
        let (mut cursor, mut cells) = (Cursor::new(head, separator), 0);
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
                let numbers = record.iter().filter(|cell| is_number(cell)).count();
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
    pub fn usual(&self, measure: impl Fn(&Record) -> usize) -> usize {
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
    pub fn header_index(&self, expected_name: Option<&str>) -> usize {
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
