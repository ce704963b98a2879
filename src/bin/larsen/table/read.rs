//! From text to a table, within the memory limit.

use std::hint::black_box;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use larsen::Zeros;
use larsen::nalgebra::{DMatrixView, DMatrixViewMut};

use super::block::Block;
use super::cells::Table;
use super::chunks::Chunks;
use super::lookup::entries;
use super::plan::{Field, Plan};
use super::reading::{Reading, Wanted};
use super::text::Text;
use crate::failure::{Flaw, Result, counted, quoted, refuse};

/// Numbers go in slabs of this many, on huge pages: ordinary ones take longer to map than to fill.
const SLAB_VALUES: usize = 1 << 21;
pub const TOO_LARGE: &str = "the table needs more memory than --memory-limit or the system allows; raise that, or use fewer rows or columns";

impl Table {
    pub fn open(file: &Path, reading: &Reading, wanted: &Wanted) -> Result<Self> {
        Self::read(Text::open(file, reading)?, reading, wanted)
    }

    pub fn read(text: Text<'_>, reading: &Reading, wanted: &Wanted) -> Result<Self> {
        let plan = Plan::new(text.head(), reading, wanted);
        let (source, mut chunks) = (&text.source, text.chunks);
        let plan = plan.map_err(|flaw| flaw.of(source, 1))?;
        let (layout, (start, mut line)) = (&plan.layout, plan.layout.body);
        if layout.annotations.1 > 0 && !reading.transpose {
            refuse!("{source}: a GCT file has its samples in columns; add --transpose");
        }
        chunks.pending.drain(..start);

        let (mut blocks, mut records, mut ignored) = (Vec::new(), 0, Vec::new());
        let (parsed, slabs) = parse(chunks, &plan, reading);
        for block in parsed {
            let mut block = block.map_err(|flaw| flaw.of(source, line))?;
            (block.first_record, block.first_line) = (records, line);
            (records, line) = (records + block.lines.len(), line + block.line_count);
            ignored.append(&mut block.ignored_rows);
            blocks.push(block);
        }
        let (mut header, mut not_samples) = (Vec::new(), Vec::new());
        for (name, field) in layout.header.iter().zip(&plan.fields) {
            match field {
                Field::Skip if plan.ignored_rows.contains(name) => &mut ignored,
                Field::Skip => &mut not_samples,
                _ => &mut header,
            }
            .push(name.clone());
        }
        let found: std::collections::HashSet<&str> = ignored.iter().map(String::as_str).collect();
        let lists = reading.ignored_rows.iter().filter(|list| !found.contains(list.as_str()));
        if let Some(label) =
            lists.flat_map(|list| entries(list)).find(|label| !found.contains(label))
        {
            refuse!(
                "{source}: no row is labelled {}; correct --ignore-rows, or name the labels' column with --label",
                quoted(label)
            );
        }
        if records == 0 || (reading.transpose && header.len() == 1) {
            refuse!("{source}: there is no row of data below the header");
        }
        let mut table =
            Self::new(source, (header, layout.header_line), blocks, slabs, reading.transpose)?;
        (table.not_samples, table.annotations) = (not_samples, layout.annotations.1);
        if !ignored.is_empty() {
            table.notes.push(format!("ignored {}", counted(ignored.len(), "row")));
        }
        if plan.is_provisional {
            table.reread(&wanted.numbers, layout.separator)?;
        }
        Ok(table.profiled())
    }
}

/// The blocks in order, as far as the first that fails, and the slabs that hold their numbers.
fn parse<R: Read + Send>(
    chunks: Chunks<R>,
    plan: &Plan,
    reading: &Reading,
) -> (Vec<std::result::Result<Block, Flaw>>, Vec<Zeros>) {
    let used = AtomicUsize::new(0);
    let parse = |chunk: &[u8], (values, shelf): &mut (Vec<f64>, Shelf)| {
        let mut block = Block::parse(chunk, plan, values)?;
        let bytes = block.footprint() + size_of_val(&**values);
        let fits = has_room(used.fetch_add(bytes, Relaxed) + bytes, reading.memory_limit);
        let records = if reading.transpose { 1 } else { block.lines.len() };
        let place = fits.then(|| shelf.store(values, records)).flatten();
        (block.slab, block.start) = place.ok_or(Flaw::whole(TOO_LARGE))?;
        Ok(block)
    };
    let (parsed, states) = chunks.parse(Some(plan.layout.separator), parse);
    let (mut first_slabs, mut slabs) = (Vec::new(), Vec::new());
    for (_, shelf) in states {
        first_slabs.push(slabs.len());
        slabs.extend(shelf.slabs);
    }
    let placed = |(thread, block): (usize, std::result::Result<Block, Flaw>)| {
        block.map(|mut block| {
            block.slab += first_slabs[thread];
            block
        })
    };
    (parsed.into_iter().map(placed).collect(), slabs)
}

/// The numbers are copied once more, into the matrix. Asking for that room now ends the reading with
/// an error, before some small allocation aborts it.
pub fn has_room(used: usize, limit: u64) -> bool {
    2 * used as u64 <= limit && black_box(&mut Vec::<u8>::new()).try_reserve_exact(used).is_ok()
}

/// One thread's numbers.
#[derive(Default)]
struct Shelf {
    slabs: Vec<Zeros>,
    filled: usize,
}

impl Shelf {
    /// Stores so many records field by field, and returns the slab and the start.
    fn store(&mut self, values: &[f64], records: usize) -> Option<(usize, usize)> {
        if self.slabs.last().is_none_or(|slab| slab.len() < self.filled + values.len()) {
            let roomy = self.slabs.last().map_or(0, |slab| SLAB_VALUES.min(4 * slab.len()));
            self.slabs.push(Zeros::new(values.len().max(roomy)).ok()?);
            self.filled = 0;
        }
        let (slab, start, width) =
            (self.slabs.len() - 1, self.filled, values.len() / records.max(1));
        self.filled += values.len();
        let mut out = DMatrixViewMut::from_slice(&mut self.slabs[slab][start..], records, width);
        DMatrixView::from_slice(values, width, records).transpose_to(&mut out);
        Some((slab, start))
    }
}
