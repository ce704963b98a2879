//! What both formats share: lines of words, parsed into blocks of entries.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::failure::{Flaw, Result, quoted};
use crate::table::{TOO_LARGE, Text, Word, has_room, whole_lines};

#[derive(Clone, Copy)]
pub struct Entry {
    pub row: u32,
    /// As the file numbers it.
    pub column: u32,
    /// NaN for a gap.
    pub value: f64,
}

#[derive(Default)]
pub struct Block {
    pub entries: Vec<Entry>,
    /// The response and the query of each row, in a LIBSVM file.
    pub heads: Vec<(f64, Option<u64>)>,
    /// The first line with a gap.
    pub gap_line: Option<usize>,
    /// The line being read.
    line: usize,
}

/// What is wrong with a line.
pub type Parsed<T> = std::result::Result<T, String>;

impl Block {
    /// A number, or NaN for a missing or infinite one.
    #[inline]
    pub fn value(&mut self, word: &[u8]) -> Parsed<f64> {
        match fast_float2::parse::<f64, _>(word) {
            Ok(value) if value.is_finite() => Ok(value),
            _ if !word.is_empty() && Word::of(&String::from_utf8_lossy(word)) == Word::Missing => {
                self.gap_line.get_or_insert(self.line);
                Ok(f64::NAN)
            }
            _ => Err(format!("{} is not a number; write one like -1.5e3", shown(word))),
        }
    }
}

/// Parses the text from a byte and a line on, passing over empty lines.
pub fn read_blocks(
    mut text: Text<'_>,
    (start, mut line): (usize, usize),
    memory_limit: u64,
    parse_line: impl Fn(&[u8], &mut Block) -> Parsed<()> + Sync,
) -> Result<Vec<Block>> {
    let used = AtomicUsize::new(0);
    let parse = |chunk: &[u8], (): &mut ()| {
        let mut block = Block::default();
        for line in whole_lines(chunk).map(<[u8]>::trim_ascii) {
            if !line.is_empty() {
                parse_line(line, &mut block).map_err(|flaw| Flaw::at(block.line, flaw))?;
            }
            block.line += 1;
        }
        block.entries.shrink_to_fit();
        let bytes = size_of_val(&*block.entries) + size_of_val(&*block.heads);
        let fits = has_room(used.fetch_add(bytes, Relaxed) + bytes, memory_limit);
        if fits { Ok(block) } else { Err(Flaw::whole(TOO_LARGE)) }
    };
    text.chunks.pending.drain(..start);
    let mut blocks = Vec::new();
    for (_, block) in text.chunks.parse(None, parse).0 {
        let mut block = block.map_err(|flaw| flaw.of(&text.source, line))?;
        block.gap_line = block.gap_line.map(|own| line + own);
        line += block.line;
        blocks.push(block);
    }
    Ok(blocks)
}

pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

#[inline]
pub fn whole_number(word: &[u8]) -> Option<u64> {
    let push = |number: u64, &digit: &u8| {
        digit.is_ascii_digit().then(|| 10 * number + u64::from(digit - b'0'))
    };
    (1..20).contains(&word.len()).then(|| word.iter().try_fold(0, push))?
}

#[inline]
pub fn index(word: &[u8]) -> Parsed<u32> {
    whole_number(word).and_then(|number| number.try_into().ok()).ok_or_else(|| {
        format!("{} is no index; it must be a whole number up to {}", shown(word), u32::MAX)
    })
}

pub fn shown(word: &[u8]) -> String {
    quoted(&String::from_utf8_lossy(word))
}
