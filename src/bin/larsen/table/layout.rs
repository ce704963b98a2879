//! The header of a table, and where its rows start.

use super::fields::{NOT_UTF8, Separator};
use super::number::{Word, any_number, is_number};
use super::reading::Reading;
use super::sample::{Record, Sample};
use crate::failure::Flaw;

pub struct Layout {
    pub separator: Separator,
    pub header: Vec<String>,
    /// From 1.
    pub header_line: usize,
    /// The byte, and the line from 1, at which the rows start.
    pub body: (usize, usize),
    /// The columns after the first, and the first rows, that a GCT file declares to be annotations.
    pub annotations: (usize, usize),
}

impl Layout {
    /// Also gives the first rows.
    pub fn of(
        head: &[u8],
        reading: &Reading,
        expected_name: Option<&str>,
    ) -> Result<(Self, Vec<Record>), Flaw> {
        let gct = gct_annotations(head);
        let header_line = reading.header_line.or(gct.map(|_| 3));
        let separator = reading.separator.or(gct.map(|_| Separator::Tab));
        let mut sample = Sample::new(head, separator, header_line.map_or(0, |line| line - 1));
        let (separator, width) = (sample.separator, sample.usual(|record| record.width));
        if sample.records.is_empty() {
            return Err(sample.flaw.unwrap_or(Flaw::whole("there is no header and no row")));
        }
        let is_row = |record: &Record| record.width == width && !record.is_comment();
        let index = match header_line {
            Some(_) => 0,
            None if reading.no_header => sample.records.iter().position(is_row).unwrap_or(0),
            None => sample.header_index(expected_name.filter(|_| !reading.transpose)),
        };
        let (record, rows) = (&sample.records[index], &sample.records[index + 1..]);
        let (mut header, mut body) = (record.cells.clone(), (record.end, record.next_line + 1));
        if reading.no_header {
            header = (1..=width).map(|column| format!("V{column}")).collect();
            body = (record.start, record.line + 1);
        } else if std::str::from_utf8(&head[record.start..record.end]).is_err() {
            return Err(Flaw::at(record.line, NOT_UTF8));
        } else if header_line.is_none() && !reading.transpose && resembles_rows(record, rows) {
            let line = record.line + 1;
            return Err(Flaw::at(
                record.line,
                format!(
                    "this looks like data; add a header with the columns' names, or --no-header to call them V1, V2, …; if it is the header, add --header-line {line}"
                ),
            ));
        }
        // numpy's savetxt puts "# " before the header.
        if header[0] == "#" && separator == Separator::Space && header.len() > 1 {
            header.remove(0);
        } else if let Some(name) = header[0].strip_prefix("# ").filter(|_| header.len() > 1) {
            header[0] = name.to_owned();
        }
        // R's write.table has no name above its row names.
        let lacks_one = !rows.is_empty() && sample.usual(|row| row.cells.len()) == header.len() + 1;
        if lacks_one && has_row_names(rows, record, separator, head) {
            header.insert(0, String::new());
        }
        let (header_line, annotations) = (record.line + 1, gct.unwrap_or_default());
        sample.records.drain(..index + usize::from(!reading.no_header));
        Ok((Self { separator, header, header_line, body, annotations }, sample.records))
    }
}

/// Version 1.2 has a column of descriptions. Version 1.3 gives its counts after the table's size.
fn gct_annotations(head: &[u8]) -> Option<(usize, usize)> {
    let start = String::from_utf8_lossy(&head[..head.len().min(1 << 16)]);
    let mut words = start.split_whitespace();
    let (version, mut counts) = (words.next()?, words.map_while(|word| word.parse().ok()));
    counts.nth(1)?;
    match version {
        "#1.2" => Some((1, 0)),
        "#1.3" => counts.next().zip(counts.next()),
        _ => None,
    }
}

/// Whether a header has no word above any column of numbers, and most of its numbers lie among
/// those below them. Wavelengths do not, and pandas' 0, 1, 2, … are let pass.
fn resembles_rows(header: &Record, rows: &[Record]) -> bool {
    let (mut numbers, mut among) = (Vec::new(), 0);
    for (column, name) in header.cells.iter().enumerate().filter(|_| header.numbers > 0) {
        let below = rows.iter().filter_map(|row| any_number(row.cells.get(column)?));
        let range = below.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        match (any_number(name), range) {
            (Some(value), Some((least, most))) => {
                among += usize::from((2.0 * least - most..=2.0 * most - least).contains(&value));
                numbers.push(value);
            }
            (None, Some(_)) if Word::of(name) == Word::Text => return false,
            _ => {}
        }
    }
    let counts =
        numbers.iter().enumerate().all(|(index, &value)| value == numbers[0] + index as f64);
    2 * among > numbers.len() && !(counts && numbers.len() > 1 && [0.0, 1.0].contains(&numbers[0]))
}

/// Whether the first cells look like R's row names, and not like data whose header lacks a name:
/// all different, and words, quoted, or whole numbers that rise, unless those could be the start of
/// numbers with a decimal comma.
fn has_row_names(rows: &[Record], header: &Record, separator: Separator, head: &[u8]) -> bool {
    let firsts: std::collections::BTreeSet<&String> =
        rows.iter().map(|row| &row.cells[0]).collect();
    let counts: Option<Vec<u64>> = rows.iter().map(|row| row.cells[0].parse().ok()).collect();
    let are_words = rows.iter().all(|row| head[row.start] == b'"' || !is_number(&row.cells[0]));
    let ends_unnamed = header.width > header.cells.len() && separator != Separator::Space;
    firsts.len() == rows.len()
        && !ends_unnamed
        && (are_words
            || (separator != Separator::Comma && counts.is_some_and(|counts| counts.is_sorted())))
}
