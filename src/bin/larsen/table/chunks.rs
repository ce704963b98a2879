//! Cutting a stream of text into chunks of whole records, which are parsed side by side.

use std::io::Read;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::fields::{Separator, closing_quote};
use crate::failure::Flaw;

/// Small under fuzzing, so that short inputs cross chunk boundaries.
const CHUNK_BYTES: usize = if cfg!(fuzzing) { 64 } else { 1 << 20 };
/// The head holds this many lines, if they fit in the longest record.
const HEAD_LINES: usize = 8;
const LONGEST_RECORD: usize = 256 << 20;

/// How the files start that people bring, and that are not read.
const FOREIGN: [(&[u8], &str); 12] = [
    (b"PK\x03\x04", "a workbook or a zip archive; save the sheet as CSV, or unpack it"),
    (b"\xd0\xcf\x11\xe0", "a workbook; save the sheet as CSV"),
    (b"\xfd7zXZ\0", "compressed with xz; pipe it through xzcat, with - as the file"),
    (b"BZh", "compressed with bzip2; pipe it through bzcat, with - as the file"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through zstdcat, with - as the file"),
    (b"PAR1\x15", "a Parquet file; save it as CSV"),
    (b"ARROW1\0", "an Arrow or Feather file; save it as CSV"),
    (b"\x89HDF", "an HDF5 file; save the table as CSV"),
    (b"\x93NUMPY", "a NumPy array; save it as CSV"),
    (b"X\n\0\0\0", "an RDS file; save it with write.csv"),
    (b"RDX3\n", "an RData file; save the table with write.csv"),
    (b"MATLAB 5.0", "a MATLAB file; save the table as CSV"),
];

/// What became of a chunk, and which thread parsed it.
type Parsed<T> = (usize, Result<T, Flaw>);

pub struct Chunks<R> {
    reader: R,
    /// Read, and not yet in a chunk.
    pub pending: Vec<u8>,
    exhausted: bool,
}

impl<R: Read + Send> Chunks<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, pending: Vec::new(), exhausted: false }
    }

    /// Reads at least a chunk more, and doubles what is pending, so that long lines cost linear time.
    fn read_more(&mut self) -> Result<(), Flaw> {
        if self.pending.len() >= LONGEST_RECORD {
            let message =
                "a row is longer than the limit of 256 MiB; look for a quote that never closes";
            return Err(Flaw::at(0, message));
        }
        let wanted = CHUNK_BYTES.max(self.pending.len());
        let room = self.pending.try_reserve(wanted + 1);
        room.map_err(|_| Flaw::whole("a line is too long for the memory there is"))?;
        let read = (&mut self.reader).take(wanted as u64).read_to_end(&mut self.pending);
        let read = read.map_err(|error| Flaw::whole(format!("cannot be read: {error}")))?;
        self.exhausted = read < wanted;
        Ok(())
    }

    /// The first lines, whole.
    pub fn head(&mut self) -> Result<&[u8], Flaw> {
        let end = loop {
            self.read_more()?;
            let text = &self.pending[..];
            if let Some(what) = foreign_format(text) {
                return Err(Flaw::whole(format!("this is {what}")));
            }
            let has_enough = lines(text).nth(HEAD_LINES).is_some() || text.len() >= LONGEST_RECORD;
            match last_line_end(text, 0..text.len()) {
                _ if self.exhausted => break text.len(),
                Some(end) if has_enough => break end,
                _ => {}
            }
        };
        Ok(&self.pending[..end])
    }

    /// The parsed chunks in order, as far as the first that fails, and the state of each thread.
    /// Without a separator, quotes mean nothing and every line is a record.
    pub fn parse<State: Default + Send, T: Send>(
        self,
        separator: Option<Separator>,
        parse: impl Fn(&[u8], &mut State) -> Result<T, Flaw> + Sync,
    ) -> (Vec<Parsed<T>>, Vec<State>) {
        let (is_small, queue, failed) =
            (self.exhausted, Mutex::new((self, 0)), AtomicBool::new(false));
        let work = |thread: usize| {
            let (mut chunk, mut state, mut parsed) = (Vec::new(), State::default(), Vec::new());
            while let Some(mut queue) = queue.lock().ok().filter(|_| !failed.load(Relaxed)) {
                let (read, index) = (queue.0.next_into(&mut chunk, separator), queue.1);
                failed.fetch_or(read.is_err(), Relaxed);
                queue.1 += 1;
                drop(queue);
                if read.is_ok() && chunk.is_empty() {
                    break;
                }
                let block = read.and_then(|()| parse(&chunk, &mut state));
                failed.fetch_or(block.is_err(), Relaxed);
                parsed.push((index, (thread, block)));
            }
            (parsed, state)
        };
        let threads =
            if is_small { vec![work(0)] } else { rayon::broadcast(|own| work(own.index())) };
        let (parsed, states): (Vec<_>, _) = threads.into_iter().unzip();
        let mut all: Vec<_> = parsed.into_iter().flatten().collect();
        all.sort_by_key(|(index, _)| *index);
        (all.into_iter().map(|(_, parsed)| parsed).collect(), states)
    }

    /// Puts the next records in `chunk`, which is left empty at the end of the text.
    fn next_into(&mut self, chunk: &mut Vec<u8>, separator: Option<Separator>) -> Result<(), Flaw> {
        // The reading goes into the caller's buffer, which is in the cache of the caller's core.
        chunk.clear();
        chunk.append(&mut self.pending);
        std::mem::swap(chunk, &mut self.pending);
        let end = loop {
            if !self.exhausted {
                self.read_more()?;
            }
            let whole = self.exhausted.then_some(self.pending.len());
            if let Some(end) = whole.or_else(|| last_record_end(&self.pending, separator)) {
                break end;
            }
        };
        chunk.extend(self.pending.drain(end..));
        std::mem::swap(chunk, &mut self.pending);
        Ok(())
    }
}

/// Each line with its end, which may be that of any system.
pub fn whole_lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', text)
            .map_or(text.len(), |at| at + 1 + usize::from(text[at..].starts_with(b"\r\n")));
        text.split_off(..end).filter(|line| !line.is_empty())
    })
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    whole_lines(text).filter(|line| !b"\r\n".contains(&line[0]))
}

fn foreign_format(head: &[u8]) -> Option<&'static str> {
    let first =
        lines(head).map(<[u8]>::trim_ascii).find(|line| !line.is_empty() && line[0] != b'%');
    if first
        .and_then(|line| line.get(..9))
        .is_some_and(|tag| tag.eq_ignore_ascii_case(b"@relation"))
    {
        return Some("an ARFF file; save it as CSV");
    }
    let binary =
        "not text, or is UTF-16 with no byte order mark; for that, add --encoding utf-16le";
    let known = FOREIGN.iter().find(|(start, _)| head.starts_with(start));
    known.map(|known| known.1).or_else(|| memchr::memchr(0, head).map(|_| binary))
}

/// The end of the last whole record: the last line end that is not within quotes.
fn last_record_end(text: &[u8], separator: Option<Separator>) -> Option<usize> {
    let Some(separator) = separator else { return last_line_end(text, 0..text.len()) };
    let (mut end, mut outside_from, mut position) = (None, 0, 0);
    while let Some(offset) = memchr::memchr(b'"', &text[position..]) {
        let quote = position + offset;
        position = quote + 1;
        let is_padding = |&byte: &u8| separator.is_padding(byte) && !separator.ends_field(byte);
        if text[..quote]
            .iter()
            .rfind(|byte| !is_padding(byte))
            .is_none_or(|&b| separator.ends_field(b))
        {
            end = last_line_end(text, outside_from..quote).or(end);
            let Some(close) = closing_quote(text, position) else { return end };
            (outside_from, position) = (close + 1, close + 1);
        }
    }
    last_line_end(text, outside_from..text.len()).or(end)
}

/// The position after the last line end in `range`. A return at the very end may be half of one.
fn last_line_end(text: &[u8], range: std::ops::Range<usize>) -> Option<usize> {
    let end = range.end.min(text.len() - usize::from(text.ends_with(b"\r"))).max(range.start);
    memchr::memrchr2(b'\n', b'\r', &text[range.start..end]).map(|offset| range.start + offset + 1)
}
