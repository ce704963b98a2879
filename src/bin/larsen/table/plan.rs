//! How each field of a record is read. The columns that are used as numbers decide the decimal
//! mark, and the others have no say.

use std::collections::HashSet;

use super::layout::Layout;
use super::lookup::{Lookup, entries, loosened};
use super::number::{Decimal, Style, Word, is_number};
use super::reading::{Reading, Wanted};
use crate::failure::Flaw;

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    /// Its text is kept only where it is no number.
    Number,
    Text,
    /// Text that may label a row to be left out.
    Key,
    /// It must hold numbers, which TRUE and FALSE are, as they are to R and Python.
    Flag,
    /// In a transposed file, a column that is not a sample.
    Skip,
}

pub struct Plan {
    pub layout: Layout,
    pub style: Style,
    /// The few variables that are wanted from a transposed file may lie beyond the sample. They then
    /// keep their text, to be read again, and the style only serves to get past the others quickly.
    pub is_provisional: bool,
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
        let is_apart = |j: usize| text[j] || label[j] || has_words[j] || names.is_unnamed(j);
        let is_provisional = transpose && !wanted.others_predict && reading.decimal.is_none();
        let others_vote = wanted.others_predict || is_provisional;
        let votes = |&j: &usize| numbers[j] || (others_vote && !ignored[j] && !is_apart(j));
        let inferred =
            || Style::infer((0..names.len()).filter(votes).flat_map(sample), layout.separator);
        let style = match reading.decimal.map_or_else(inferred, |mark| Ok(Style::settled(mark))) {
            Err(_) if is_provisional => Style::settled(Decimal::Point),
            style => style.map_err(|(line, doubt)| Flaw::at(line, doubt))?,
        };

        let has_label = label.contains(&true);
        fields.extend((0..header.len()).map(|j| match transpose {
            true if j == 0 => Field::Text,
            true if not_samples[j] => Field::Skip,
            true => Field::Number,
            _ if label[j] => Field::Key,
            _ if numbers[j] && has_words[j] => Field::Flag,
            _ if !has_label && (j == 0 || is_apart(j)) && !text[j] => Field::Key,
            _ if j == 0 || is_apart(j) || wanted.others_label => Field::Text,
            _ => Field::Number,
        }));
        let mut runs = vec![0; fields.len() + 1];
        (0..fields.len())
            .rev()
            .filter(|&j| fields[j] == Field::Number)
            .for_each(|j| runs[j] = 1 + runs[j + 1]);
        let kept = [&wanted.text[..], if is_provisional { &wanted.numbers } else { &[] }].concat();
        let text_records =
            transpose.then(|| with_entries(&kept).iter().map(|name| loosened(name)).collect());
        Ok(Self {
            layout,
            style,
            is_provisional,
            fields,
            runs,
            ignored_rows,
            keep_empty_rows: reading.keep_empty_rows && !transpose,
            text_records,
        })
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
