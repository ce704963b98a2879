//! How each field of a record is read. The columns that are used as numbers decide the decimal
//! mark, and the others have no say.

use std::collections::HashSet;

use super::fields::Separator;
use super::layout::Layout;
use super::lookup::{Lookup, entries, loosened};
use super::number::{Decimal, Style, Word, is_number};
use super::reading::{Reading, Wanted};
use crate::failure::{Flaw, quoted};

/// More would only take time: a later cell that contradicts the mark is an error.
const MOST_VOTES: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    /// Its text is kept only where it is no number.
    Number,
    Text,
    /// Text that may label a row to be left out.
    Key,
    /// In a transposed file, a column that is not a sample.
    Skip,
}

pub struct Plan {
    pub layout: Layout,
    pub style: Style,
    pub fields: Vec<Field>,
    /// From each field on, how many in a row are numbers.
    pub runs: Vec<usize>,
    pub ignored_rows: HashSet<String>,
    pub keep_empty_rows: bool,
    /// In a transposed file, the loosened names of the variables that keep their text.
    text_records: Option<HashSet<String>>,
}

impl Plan {
    pub fn new(head: &[u8], reading: &Reading, wanted: &Wanted) -> Result<Self, Flaw> {
        let expected = wanted.numbers.iter().chain(&wanted.text).next();
        let (layout, mut rows) = Layout::of(head, reading, expected.map(String::as_str))?;
        let with_entries = |lists: &[String]| -> Vec<String> {
            lists.iter().flat_map(|list| entries(list).chain([&**list])).map(Into::into).collect()
        };
        let ignored_rows: HashSet<String> =
            with_entries(&reading.ignored_rows).into_iter().collect();
        let (header, transpose) = (Lookup::new(layout.header.clone(), ""), reading.transpose);
        let (mut fields, mut not_samples) = (Vec::new(), header.marks(&wanted.ignored));
        for (index, name) in header.iter().enumerate() {
            not_samples[index] |= index <= layout.annotations.0 || ignored_rows.contains(name);
        }
        rows.retain(|row| transpose || !row.cells.iter().any(|cell| ignored_rows.contains(cell)));
        rows.drain(..layout.annotations.1.min(rows.len()));

        // The sample of a variable is a column of these rows, or in a transposed file one of them.
        let firsts = Lookup::new(rows.iter().map(|row| row.cells[0].clone()).collect(), "");
        let (names, length) =
            if transpose { (&firsts, header.len()) } else { (&header, rows.len()) };
        let (rows, not_samples) = (&rows, &not_samples);
        let sample = |variable: usize| {
            (0..length).filter(|&i| !(transpose && not_samples[i])).filter_map(move |i| {
                let (row, field) =
                    if transpose { (&rows[variable], i) } else { (&rows[i], variable) };
                Some((row.line, row.cells.get(field)?.as_str()))
            })
        };
        let mut has_words = vec![false; names.len()];
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| row.numbers < row.cells.len())
        {
            for (field, cell) in row.cells.iter().enumerate().take(header.len()) {
                let is_word = !is_number(cell) && Word::of(cell) == Word::Text;
                has_words[if transpose { index } else { field }] |=
                    is_word && !(transpose && not_samples[field]);
            }
        }
        let label = if reading.label.is_some() { &reading.label } else { &wanted.label };
        let [numbers, text, ignored, label] =
            [&wanted.numbers[..], &wanted.text, &wanted.ignored, label.as_slice()]
                .map(|lists| names.marks(lists));
        // The variables of a transposed file's model may all lie beyond the sample.
        let others_vote = wanted.others_predict || (transpose && !numbers.contains(&true));
        let is_apart = |j: usize| text[j] || label[j] || has_words[j] || names.is_unnamed(j);
        let votes = |&j: &usize| numbers[j] || (others_vote && !ignored[j] && !is_apart(j));
        let style = match reading.decimal {
            Some(mark) => Style::settled(mark),
            None => infer_style((0..names.len()).filter(votes).flat_map(sample), layout.separator)?,
        };

        let has_label = label.contains(&true);
        fields.extend((0..header.len()).map(|j| match transpose {
            true if j == 0 => Field::Text,
            true if not_samples[j] => Field::Skip,
            true => Field::Number,
            _ if label[j] => Field::Key,
            _ if !has_label && (j == 0 || is_apart(j)) && !text[j] => Field::Key,
            _ if j == 0 || is_apart(j) || wanted.others_label => Field::Text,
            _ => Field::Number,
        }));
        let mut runs = vec![0; fields.len() + 1];
        (0..fields.len())
            .rev()
            .filter(|&j| fields[j] == Field::Number)
            .for_each(|j| runs[j] = 1 + runs[j + 1]);
        let text_records = with_entries(&wanted.text).iter().map(|name| loosened(name)).collect();
        let (text_records, keep_empty_rows) =
            (transpose.then_some(text_records), reading.keep_empty_rows && !transpose);
        Ok(Self { layout, style, fields, runs, ignored_rows, keep_empty_rows, text_records })
    }

    /// Whether a record is a variable that keeps its text, given its cells that are no plain numbers.
    pub fn is_text_record(&self, name: &str, words: impl Iterator<Item = Word>) -> bool {
        let Some(names) = &self.text_records else { return false };
        let (mut text, mut gaps) = (0, 0);
        for word in words.skip(1) {
            text += usize::from(matches!(word, Word::Text | Word::Garbled));
            gaps += usize::from(matches!(word, Word::Missing | Word::Blank));
        }
        let samples = || self.fields.iter().filter(|&&field| field == Field::Number).count();
        (text > 0 && 2 * text + gaps > samples())
            || (!names.is_empty() && names.contains(&loosened(name)))
    }
}

/// A cell that reads with one mark alone is a vote for it. One like 1,234 reads with both.
fn infer_style<'a>(
    cells: impl Iterator<Item = (usize, &'a str)>,
    separator: Separator,
) -> Result<Style, Flaw> {
    let (mut points, mut commas, mut doubtful, mut scratch) = (0, 0, None, String::new());
    // Points group thousands only where commas are decimal, and there cells part at semicolons.
    let is_open = separator == Separator::Semicolon;
    for (line, cell) in cells.filter(|(_, cell)| cell.contains(['.', ','])).take(MOST_VOTES) {
        let mut reads = |mark| Style::settled(mark).parse(cell, &mut scratch).is_some();
        match (reads(Decimal::Point), reads(Decimal::Comma)) {
            (true, false) => points += 1,
            (false, true) => commas += 1,
            (true, true) if cell.contains(',') || is_open => {
                doubtful = doubtful.or(Some((line, cell)))
            }
            (true, true) if separator == Separator::Comma => points += 1,
            _ => {}
        }
    }
    let (decimal, settled) = match doubtful {
        // A mark that some cells contradict is not trusted to explain the other one away.
        _ if commas > points => (Decimal::Comma, points == 0),
        _ if points > 0 => (Decimal::Point, commas == 0),
        Some((line, cell)) => {
            let remedy = "add --decimal point or --decimal comma";
            let message = format!(
                "{} may have a decimal mark or a thousands separator; {remedy}",
                quoted(cell)
            );
            return Err(Flaw::at(line, message));
        }
        None => return Ok(Style { decimal: Decimal::Point, settled: false, is_open }),
    };
    Ok(Style { decimal, settled, is_open: false })
}
