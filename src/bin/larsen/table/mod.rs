//! Reading a table as people save it.
//!
//! The text is read in chunks that are parsed side by side, so only the numbers are ever held whole.

mod block;
mod chunks;
mod decimal;
mod fields;
mod layout;
mod lookup;
mod number;

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use rayon::prelude::*;

use crate::failure::{Failure, Result};
use block::Block;
use chunks::Chunks;
pub use fields::Separator;
use layout::Layout;
pub use lookup::Lookup;
pub use number::{Decimal, Word};

/// What the user has said about a file.
#[derive(Clone, Default)]
pub struct Reading {
    pub separator: Option<Separator>,
    pub decimal: Option<Decimal>,
    pub header_line: Option<usize>,
    pub encoding: Option<&'static encoding_rs::Encoding>,
    pub transpose: bool,
    pub label: Option<String>,
    /// A name that the header should hold, which helps to tell it from a title.
    pub expected_name: Option<String>,
    /// Whether a row of empty cells is a row. A blank line never is.
    pub keep_empty_rows: bool,
    pub memory_limit: u64,
}

/// What is wrong with a file, and on which line of a chunk, from 0.
pub struct Flaw {
    line: Option<usize>,
    message: String,
}

impl Flaw {
    fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    fn whole(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    fn into_failure(self, source: &str, first_line: usize) -> Failure {
        Failure::Data(match self.line {
            Some(line) => format!("{source}, line {}: {}", first_line + line, self.message),
            None => format!("{source}: {}", self.message),
        })
    }
}

/// Named columns of cells. A transposed table has the file's header as its first, unnamed column.
pub struct Table {
    /// The file's name, for messages.
    pub source: String,
    pub names: Vec<String>,
    pub rows: usize,
    pub transposed: bool,
    header: Vec<String>,
    header_line: usize,
    blocks: Vec<Block>,
}

impl Table {
    pub fn open(file: &Path, reading: &Reading) -> Result<Self> {
        if file.as_os_str() == "-" {
            return Self::read("standard input".into(), std::io::stdin(), reading);
        }
        let opened = std::fs::File::open(file);
        let opened = opened
            .map_err(|error| Failure::Data(format!("cannot read {}: {error}", file.display())))?;
        Self::read(file.display().to_string(), opened, reading)
    }

    pub fn read(source: String, bytes: impl Read + Send, reading: &Reading) -> Result<Self> {
        let mut bytes = BufReader::new(bytes);
        let is_gzip = bytes.fill_buf().is_ok_and(|start| start.starts_with(&[0x1f, 0x8b]));
        let bytes: Box<dyn Read + Send> = if is_gzip {
            Box::new(flate2::bufread::MultiGzDecoder::new(bytes))
        } else {
            Box::new(bytes)
        };
        let mut decoding = encoding_rs_io::DecodeReaderBytesBuilder::new();
        decoding.encoding(reading.encoding).bom_override(true).strip_bom(true).utf8_passthru(true);
        let mut chunks = Chunks::new(decoding.build(bytes), reading.memory_limit);

        let layout = chunks
            .head()
            .and_then(|head| Layout::of(head, reading))
            .map_err(|flaw| flaw.into_failure(&source, 1))?;
        chunks.start(layout.body_start, layout.separator);
        let budget = chunks.budget();
        let parse = |(index, chunk): (usize, std::result::Result<Vec<u8>, Flaw>)| {
            let block = chunk
                .and_then(|chunk| Block::parse(&chunk, &layout).inspect(|_| budget.recycle(chunk)));
            (index, budget.charge(block))
        };
        let mut parsed: Vec<_> = match chunks.is_one_chunk() {
            true => chunks.enumerate().map(parse).collect(),
            false => chunks.enumerate().par_bridge().map(parse).collect(),
        };
        parsed.sort_by_key(|(index, _)| *index);

        let (mut blocks, mut rows, mut line) = (Vec::new(), 0, layout.body_line);
        for (_, block) in parsed {
            let mut block = block.map_err(|flaw| flaw.into_failure(&source, line))?;
            (block.first_row, block.first_line) = (rows, line);
            (rows, line) = (rows + block.rows(), line + block.line_count);
            blocks.extend((block.rows() > 0).then_some(block));
        }
        if rows == 0 {
            return Err(Failure::Data(format!(
                "{source}: there is no row of data below the header"
            )));
        }
        let (header, header_line) = (layout.header, layout.header_line);
        let mut table = Self {
            source,
            names: header.clone(),
            rows,
            transposed: false,
            header,
            header_line,
            blocks,
        };
        if reading.transpose {
            table.names = [String::new()]
                .into_iter()
                .chain((0..rows).map(|row| table.text(row, 0).into()))
                .collect();
            (table.rows, table.transposed) = (table.header.len() - 1, true);
        }
        Ok(table)
    }

    /// The block, and the row and column in it, of a cell; `None` for one in the file's header.
    fn find(&self, row: usize, column: usize) -> Option<(&Block, usize, usize)> {
        let (row, column) =
            if self.transposed { (column.checked_sub(1)?, row + 1) } else { (row, column) };
        let block = &self.blocks[self.blocks.partition_point(|block| block.first_row <= row) - 1];
        Some((block, row - block.first_row, column))
    }

    /// NaN unless the cell holds a finite number.
    pub fn value(&self, row: usize, column: usize) -> f64 {
        self.find(row, column).map_or(f64::NAN, |(block, row, column)| block.row(row)[column])
    }

    /// The cell as written, or its number if only that was kept.
    pub fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        match self.find(row, column) {
            Some((block, row, column)) => block
                .text(row, column)
                .map_or_else(|| block.row(row)[column].to_string().into(), Cow::from),
            None => self.header[row + 1].as_str().into(),
        }
    }

    pub fn line(&self, row: usize, column: usize) -> usize {
        self.find(row, column).map_or(self.header_line, |(block, row, _)| block.line(row))
    }

    /// Where a cell is, as the start of a message.
    pub fn place(&self, row: usize, column: usize) -> String {
        let name = if self.transposed { &self.header[row + 1] } else { &self.names[column] };
        let name = if name.is_empty() {
            (1 + if self.transposed { row + 1 } else { column }).to_string()
        } else {
            crate::failure::quoted(name)
        };
        format!("{}, line {}, column {name}", self.source, self.line(row, column))
    }

    /// Calls `visit(row, column, text)` for each cell that holds no finite number, in the file's order.
    pub fn for_each_word(&self, mut visit: impl FnMut(usize, usize, &str)) {
        if self.transposed {
            self.header[1..].iter().enumerate().for_each(|(row, label)| visit(row, 0, label));
        }
        for block in &self.blocks {
            for (row, column, text) in block.words() {
                match (self.transposed, column) {
                    (false, _) => visit(block.first_row + row, column, text),
                    (true, 0) => {}
                    (true, _) => visit(column - 1, block.first_row + row + 1, text),
                }
            }
        }
    }

    /// Copies the given rows, ascending, of each (column, destination).
    pub fn copy_columns(&self, rows: &[usize], targets: &mut [(usize, &mut [f64])]) {
        // A cache line of columns at a time uses all that is fetched from the row-major blocks.
        let copy = |targets: &mut [(usize, &mut [f64])]| {
            if self.transposed {
                for (column, out) in targets {
                    let values =
                        self.find(0, *column).map_or(&[][..], |(block, row, _)| block.row(row));
                    out.iter_mut().zip(rows).for_each(|(out, row)| {
                        *out = values.get(row + 1).copied().unwrap_or(f64::NAN)
                    });
                }
                return;
            }
            let mut blocks = self.blocks.iter().peekable();
            for (position, &row) in rows.iter().enumerate() {
                while blocks.next_if(|block| block.first_row + block.rows() <= row).is_some() {}
                let values =
                    blocks.peek().map_or(&[][..], |block| block.row(row - block.first_row));
                targets.iter_mut().for_each(|(column, out)| out[position] = values[*column]);
            }
        };
        if rows.len() * targets.len() < 1 << 18 {
            targets.chunks_mut(8).for_each(copy)
        } else {
            targets.par_chunks_mut(8).for_each(copy)
        }
    }

    /// The rows of empty cells that were passed over.
    pub fn skipped_rows(&self) -> usize {
        self.blocks.iter().map(|block| block.skipped_rows).sum()
    }

    /// The bytes that the table holds.
    pub fn footprint(&self) -> u64 {
        self.blocks.iter().map(Block::footprint).sum()
    }
}
