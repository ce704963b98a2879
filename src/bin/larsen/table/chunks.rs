//! Cutting a stream of text into chunks of whole records, within the memory limit.

use std::io::Read;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::Flaw;
use super::block::Block;
use super::fields::{Separator, closing_quote, is_line_end};

/// Small under fuzzing, so that short inputs cross chunk boundaries.
const CHUNK_BYTES: usize = if cfg!(fuzzing) { 64 } else { 1 << 20 };
/// The head holds this many lines, if they fit in the longest record.
const HEAD_LINES: usize = 8;
const LONGEST_RECORD: usize = 256 << 20;

/// The memory that the parsed chunks have taken, and whether one of them has failed.
pub struct Budget {
    limit: u64,
    used: AtomicU64,
    failed: AtomicBool,
    /// Buffers of parsed chunks. Freed ones would leave holes between the blocks.
    spare: Mutex<Vec<Vec<u8>>>,
}

impl Budget {
    pub fn recycle(&self, mut chunk: Vec<u8>) {
        chunk.clear();
        if let Ok(mut spare) = self.spare.lock() {
            spare.push(chunk);
        }
    }

    pub fn charge(&self, block: Result<Block, Flaw>) -> Result<Block, Flaw> {
        let charged = block.and_then(|block| {
            let used = self.used.fetch_add(block.footprint(), Ordering::Relaxed) + block.footprint();
            // The numbers are copied once more, into the matrix. Asking for that room now ends the
            // reading with an error, before some small allocation aborts it.
            let is_refused = || std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(used as usize).is_err();
            if 2 * used > self.limit || is_refused() {
                let message = "the table needs more memory than --memory-limit or the system allows; raise that, or use fewer rows or columns";
                return Err(Flaw::whole(message));
            }
            Ok(block)
        });
        self.failed.fetch_or(charged.is_err(), Ordering::Relaxed);
        charged
    }
}

pub struct Chunks<R> {
    reader: R,
    pending: Vec<u8>,
    exhausted: bool,
    separator: Separator,
    budget: Arc<Budget>,
}

impl<R: Read> Chunks<R> {
    pub fn new(reader: R, limit: u64) -> Self {
        let budget = Arc::new(Budget {
            limit,
            used: AtomicU64::new(0),
            failed: AtomicBool::new(false),
            spare: Mutex::default(),
        });
        Self { reader, pending: Vec::new(), exhausted: false, separator: Separator::Comma, budget }
    }

    pub fn budget(&self) -> Arc<Budget> {
        self.budget.clone()
    }

    pub fn is_one_chunk(&self) -> bool {
        self.exhausted
    }

    /// Reads at least a chunk more, and doubles what is pending, so that long lines cost linear time.
    fn read_more(&mut self) -> Result<(), Flaw> {
        let wanted = CHUNK_BYTES.max(self.pending.len());
        self.pending
            .try_reserve_exact(
                (self.pending.len() + wanted + 1).next_multiple_of(CHUNK_BYTES / 2)
                    - self.pending.len(),
            )
            .map_err(|_| Flaw::whole("a line is too long for the memory there is"))?;
        let read = (&mut self.reader).take(wanted as u64).read_to_end(&mut self.pending);
        self.exhausted =
            read.map_err(|error| Flaw::whole(format!("cannot be read: {error}")))? < wanted;
        Ok(())
    }

    /// The first lines, whole.
    pub fn head(&mut self) -> Result<&[u8], Flaw> {
        loop {
            self.read_more()?;
            if self.pending.starts_with(b"PK\x03\x04")
                || self.pending.starts_with(b"\xd0\xcf\x11\xe0")
            {
                return Err(Flaw::whole(
                    "this is a workbook or an archive, not text; save the sheet as CSV",
                ));
            }
            if memchr::memchr(0, &self.pending).is_some() {
                return Err(Flaw::whole(
                    "this is not text, or is UTF-16 with no byte order mark; for that, add --encoding utf-16le",
                ));
            }
            if self.exhausted {
                return Ok(&self.pending);
            }
            let lines =
                self.pending.split(|&byte| is_line_end(byte)).filter(|line| !line.is_empty());
            if lines.take(HEAD_LINES + 1).count() > HEAD_LINES
                || self.pending.len() >= LONGEST_RECORD
            {
                let end = last_line_end(&self.pending, 0..self.pending.len());
                return end.map(|end| &self.pending[..end]).ok_or_else(too_long);
            }
        }
    }

    /// Drops what comes before the first row of data.
    pub fn start(&mut self, position: usize, separator: Separator) {
        self.pending.drain(..position);
        self.separator = separator;
    }

    /// The end of the last whole record: the last line end that is not within quotes.
    fn last_record_end(&self) -> Option<usize> {
        let (text, separator) = (&self.pending[..], self.separator);
        let (mut end, mut outside_from, mut position) = (None, 0, 0);
        while let Some(quote) =
            memchr::memchr(b'"', &text[position..]).map(|offset| position + offset)
        {
            position = quote + 1;
            let mut before = text[..quote]
                .iter()
                .rev()
                .skip_while(|&&byte| separator.is_padding(byte) && !separator.ends_field(byte));
            if before.next().is_none_or(|&byte| separator.ends_field(byte)) {
                end = last_line_end(text, outside_from..quote).or(end);
                let Some(close) = closing_quote(text, position) else { return end };
                (outside_from, position) = (close + 1, close + 1);
            }
        }
        last_line_end(text, outside_from..text.len()).or(end)
    }

    fn next_chunk(&mut self) -> Result<Vec<u8>, Flaw> {
        loop {
            if self.exhausted {
                return Ok(std::mem::take(&mut self.pending));
            }
            if let Some(end) = self.last_record_end() {
                let mut rest = self
                    .budget
                    .spare
                    .lock()
                    .ok()
                    .and_then(|mut spare| spare.pop())
                    .unwrap_or_default();
                rest.extend_from_slice(&self.pending[end..]);
                self.pending.truncate(end);
                return Ok(std::mem::replace(&mut self.pending, rest));
            }
            if self.pending.len() >= LONGEST_RECORD {
                return Err(too_long());
            }
            self.read_more()?;
        }
    }
}

impl<R: Read> Iterator for Chunks<R> {
    type Item = Result<Vec<u8>, Flaw>;

    fn next(&mut self) -> Option<Self::Item> {
        let finished = (self.exhausted && self.pending.is_empty())
            || self.budget.failed.load(Ordering::Relaxed);
        (!finished).then(|| {
            self.next_chunk().inspect_err(|_| self.budget.failed.store(true, Ordering::Relaxed))
        })
    }
}

fn too_long() -> Flaw {
    Flaw::at(0, "a row is longer than the limit of 256 MiB; look for a quote that never closes")
}

/// The position after the last line end in `range`. A return at the very end may be half of one.
fn last_line_end(text: &[u8], range: std::ops::Range<usize>) -> Option<usize> {
    let end = range.end.min(text.len() - usize::from(text.ends_with(b"\r"))).max(range.start);
    memchr::memrchr2(b'\n', b'\r', &text[range.start..end]).map(|offset| range.start + offset + 1)
}
