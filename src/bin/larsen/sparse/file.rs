//! A sparse file that has been read, and the matrix of some of its rows and columns.

use std::ops::Range;

use larsen::nalgebra_sparse::CscMatrix;

use super::block::{Block, Entry};
use crate::failure::{Failure, Result};

/// Putting entries in their columns waits on memory, so a few threads each take a range of the columns.
const SCATTERS: usize = 4;
const ENTRIES_PER_SCATTER: usize = 1 << 16;

pub struct SparseFile {
    pub source: String,
    pub rows: usize,
    /// The numbers of its columns. Unless it states its size, any others are empty.
    pub columns: Range<usize>,
    pub states_size: bool,
    pub response: Option<Vec<f64>>,
    /// The `qid` of every row.
    pub queries: Option<Vec<u64>>,
    /// The first line with a gap.
    pub gap_line: Option<usize>,
    blocks: Vec<Block>,
}

impl SparseFile {
    pub(super) fn new(
        source: String,
        rows: usize,
        columns: Range<usize>,
        blocks: Vec<Block>,
    ) -> Self {
        let gap_line = blocks.iter().find_map(|block| block.gap_line);
        Self {
            source,
            rows,
            columns,
            states_size: false,
            response: None,
            queries: None,
            gap_line,
            blocks,
        }
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.blocks.iter().flat_map(|block| &block.entries)
    }

    /// The bytes that it holds.
    pub fn footprint(&self) -> u64 {
        self.blocks.iter().map(|block| size_of_val(&*block.entries) as u64).sum()
    }

    /// The row and column of each missing or infinite entry.
    pub fn gaps(&self) -> impl Iterator<Item = (usize, usize)> {
        let blocks = self.blocks.iter().filter(|block| block.gap_line.is_some());
        let gaps = blocks.flat_map(|block| &block.entries).filter(|entry| entry.value.is_nan());
        gaps.map(|entry| (entry.row as usize, entry.column as usize))
    }

    /// A column's value in every row.
    pub fn numbers(&self, column: usize) -> Vec<f64> {
        let mut numbers = vec![0.0; self.rows];
        let entries = self.entries().filter(|entry| entry.column as usize == column);
        entries.for_each(|entry| numbers[entry.row as usize] += entry.value);
        numbers
    }

    /// A matrix of these rows, which ascend, and so many columns. `place` gives each of the file's
    /// columns its own, or leaves it out. Entries in one place add up, as in R and SciPy.
    pub fn matrix(
        &self,
        rows: &[usize],
        width: usize,
        place: impl Fn(usize) -> Option<usize> + Sync,
    ) -> Result<CscMatrix<f64>> {
        let mut row_places = vec![None; self.rows];
        rows.iter().zip(0u32..).for_each(|(&row, place)| row_places[row] = Some(place));
        let placed = || {
            self.entries().filter(|entry| entry.value != 0.0).filter_map(|entry| {
                Some((row_places[entry.row as usize]?, place(entry.column as usize)?, entry.value))
            })
        };
        let mut offsets = vec![0; width + 1];
        placed().for_each(|(_, column, _)| offsets[column + 1] += 1);
        (0..width).for_each(|column| offsets[column + 1] += offsets[column]);
        let (mut indices, mut values) = (vec![0; offsets[width]], vec![0.0; offsets[width]]);
        rayon::scope(|scope| {
            let (mut indices, mut values, mut first) = (&mut indices[..], &mut values[..], 0);
            let parts = SCATTERS.min(1 + indices.len() / ENTRIES_PER_SCATTER);
            for part in 1..=parts {
                let last = offsets.partition_point(|&start| start < offsets[width] * part / parts);
                let mut next =
                    Vec::from_iter(offsets[first..last].iter().map(|start| start - offsets[first]));
                let count = ..offsets[last] - offsets[first];
                let own = indices.split_off_mut(count).zip(values.split_off_mut(count));
                let (indices, values) = own.expect("the offsets count the entries");
                scope.spawn(move |_| {
                    placed().for_each(|(row, column, value)| {
                        if let Some(next) = next.get_mut(column.wrapping_sub(first)) {
                            (indices[*next], values[*next]) = (row as usize, value);
                            *next += 1;
                        }
                    });
                });
                first = last;
            }
        });
        sort_and_merge(&mut offsets, &mut indices, &mut values);
        CscMatrix::try_from_csc_data(rows.len(), width, offsets, indices, values)
            .map_err(|error| Failure::Data(format!("{}: {error}", self.source)))
    }
}

/// In place: the conversion in `nalgebra-sparse` would hold three more copies of the entries.
fn sort_and_merge(offsets: &mut [usize], rows: &mut Vec<usize>, values: &mut Vec<f64>) {
    if offsets.windows(2).all(|ends| rows[ends[0]..ends[1]].is_sorted_by(|a, b| a < b)) {
        return;
    }
    let (mut start, mut kept, mut column) = (0, 0, Vec::new());
    for end in &mut offsets[1..] {
        column.clear();
        column.extend((start..*end).map(|entry| (rows[entry], values[entry])));
        column.sort_by_key(|entry| entry.0);
        for same in column.chunk_by(|a, b| a.0 == b.0) {
            (rows[kept], values[kept]) = (same[0].0, same.iter().map(|entry| entry.1).sum());
            kept += 1;
        }
        start = std::mem::replace(end, kept);
    }
    rows.truncate(kept);
    values.truncate(kept);
}
