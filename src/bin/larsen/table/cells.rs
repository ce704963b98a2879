//! A table that has been read: its cells by row and column, and what each column holds.

use std::collections::BTreeMap;

use larsen::Zeros;

use super::block::Block;
use super::fields::{NOT_UTF8, Separator};
use super::lookup::Lookup;
use super::number::{Style, Word};
use crate::failure::{Failure, Flaw, Result, quoted};

/// Named columns of cells. A transposed table has the file's header as its first, unnamed column.
pub struct Table {
    pub names: Lookup,
    pub rows: usize,
    pub transposed: bool,
    /// In a transposed file: the columns that were left out as annotations, and how many of the
    /// first variables it declares to be annotations.
    pub not_samples: Vec<String>,
    pub annotations: usize,
    pub notes: Vec<String>,
    /// With its line.
    header: (Vec<String>, usize),
    blocks: Vec<Block>,
    slabs: Vec<Zeros>,
    /// For each column, how many of the cells that keep their text are of each kind of [`Word`].
    profiles: Vec<[usize; 6]>,
}

impl Table {
    pub(super) fn new(
        source: &str,
        header: (Vec<String>, usize),
        blocks: Vec<Block>,
        slabs: Vec<Zeros>,
        transposed: bool,
    ) -> Result<Self> {
        let (mut names, width) = (header.0.clone(), header.0.len());
        let mut rows = blocks.iter().map(|block| block.lines.len()).sum();
        if transposed {
            (names, rows) = (vec![String::new()], width - 1);
            for block in &blocks {
                for (index, name, word) in block.texts().filter(|text| text.0 % width == 0) {
                    if word == Word::Garbled {
                        let line = block.lines[index / width] as usize;
                        return Err(Flaw::at(line, NOT_UTF8).of(source, block.first_line));
                    }
                    names.push(name.to_owned());
                }
            }
        }
        let (names, (not_samples, annotations, notes, profiles)) =
            (Lookup::new(names, source), Default::default());
        Ok(Self {
            names,
            rows,
            transposed,
            not_samples,
            annotations,
            notes,
            header,
            blocks,
            slabs,
            profiles,
        })
    }

    /// Reads some variables of a transposed file again, with the decimal mark that they alone show.
    pub(super) fn reread(&mut self, names: &[String], separator: Separator) -> Result<()> {
        let (is_used, width) = (self.names.marks(names), self.header.0.len());
        let cells = self.texts().filter(|cell| is_used[cell.1]);
        let style = Style::infer(cells.map(|(row, j, text, _)| ((row, j), text)), separator);
        let style = style.map_err(|((row, column), doubt)| self.failure(row, column, &doubt))?;
        for block in &mut self.blocks {
            let (is_used, values) =
                (&is_used[1 + block.first_record..], &mut self.slabs[block.slab]);
            block.reread(
                |i| i % width > 0 && is_used[i / width],
                style,
                &mut values[block.start..],
            );
        }
        Ok(())
    }

    pub(super) fn profiled(self) -> Self {
        let mut profiles = vec![[0; 6]; self.names.len()];
        self.texts().for_each(|(_, column, _, word)| profiles[column][word as usize] += 1);
        Self { profiles, ..self }
    }

    pub fn source(&self) -> &str {
        &self.names.source
    }

    pub fn columns(&self) -> std::ops::Range<usize> {
        0..self.names.len()
    }

    /// The block, and the record and field in it, of a cell; `None` for one in the file's header.
    fn find(&self, row: usize, column: usize) -> Option<(&Block, usize, usize)> {
        let (record, field) =
            if self.transposed { (column.checked_sub(1)?, row + 1) } else { (row, column) };
        let block = &self.blocks[self.blocks.partition_point(|own| own.first_record <= record) - 1];
        Some((block, record - block.first_record, field))
    }

    /// Fills `out` with a column's numbers in these rows, which ascend: NaN where a cell holds none.
    pub fn copy(&self, column: usize, rows: &[usize], out: &mut [f64]) {
        if rows.len() < self.rows {
            return out.copy_from_slice(&self.numbers(column, rows));
        }
        self.copy_all(column, out);
    }

    fn copy_all(&self, column: usize, out: &mut [f64]) {
        if !self.transposed {
            for Block { lines, slab, start, first_record, .. } in &self.blocks {
                let own = &self.slabs[*slab][start + column * lines.len()..][..lines.len()];
                out[*first_record..][..own.len()].copy_from_slice(own);
            }
        } else if let Some((block, record, _)) = self.find(0, column) {
            let start = block.start + record * (self.rows + 1) + 1;
            out.copy_from_slice(&self.slabs[block.slab][start..][..self.rows]);
        }
    }

    /// A column's numbers in rows of any order.
    pub fn numbers(&self, column: usize, rows: &[usize]) -> Vec<f64> {
        let mut all = vec![f64::NAN; self.rows];
        self.copy_all(column, &mut all);
        rows.iter().map(|&row| all[row]).collect()
    }

    /// The cell as it was typed, or nothing if only its number was kept.
    pub fn text(&self, row: usize, column: usize) -> &str {
        let Some((block, record, field)) = self.find(row, column) else {
            return &self.header.0[row + 1];
        };
        block.text(record * self.header.0.len() + field).unwrap_or_default()
    }

    /// The row, column, text and kind of each cell that keeps its text, in the file's order.
    pub fn texts(&self) -> impl Iterator<Item = (usize, usize, &str, Word)> {
        let (width, labels) = (self.header.0.len(), self.header.0[1..].iter().enumerate());
        let labels =
            labels.filter(|_| self.transposed).map(|(row, text)| (row, 0, &**text, Word::Text));
        labels.chain(self.blocks.iter().flat_map(move |block| {
            block.texts().filter_map(move |(index, text, word)| {
                let (record, field) = (block.first_record + index / width, index % width);
                let (row, column) = if self.transposed {
                    (field.checked_sub(1)?, record + 1)
                } else {
                    (record, field)
                };
                Some((row, column, text, word))
            })
        }))
    }

    /// A failure that starts with where a cell is.
    pub fn failure(&self, row: usize, column: usize, message: &str) -> Failure {
        let (line, field) =
            self.find(row, column).map_or((self.header.1, row + 1), |(block, record, field)| {
                (block.first_line + block.lines[record] as usize, field)
            });
        let name = &self.header.0[field];
        let name = if name.is_empty() { (field + 1).to_string() } else { quoted(name) };
        Failure::Data(format!("{}, line {line}, column {name}: {message}", self.source()))
    }

    pub fn is_empty(&self, column: usize) -> bool {
        self.profiles[column][Word::Missing as usize] == self.rows
    }

    pub fn keeps_text(&self, column: usize) -> bool {
        self.profiles[column].iter().sum::<usize>() == self.rows
    }

    /// Whether words outnumber the cells that are or resemble numbers.
    pub fn holds_words(&self, column: usize) -> bool {
        let [numbers, _, _, dressed, text, garbled] = self.profiles[column];
        self.keeps_text(column) && text + garbled > numbers + dressed
    }

    /// How often each text occurs in a column, gaps aside.
    pub fn levels(&self, column: usize) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        (0..self.rows).for_each(|row| *counts.entry(self.text(row, column)).or_insert(0) += 1);
        counts.retain(|text, _| Word::of(text) != Word::Missing);
        counts
    }

    /// The rows of empty cells that were passed over.
    pub fn empty_rows(&self) -> usize {
        self.blocks.iter().map(|block| block.empty_rows).sum()
    }

    /// The bytes that the table holds.
    pub fn footprint(&self) -> u64 {
        (8 * self.rows * self.names.len() + self.blocks.iter().map(Block::footprint).sum::<usize>())
            as u64
    }
}
