//! LIBSVM and SVMlight files: a line for each row, such as `1.5 qid:3 2:1 40:0.25 # a comment`.

use super::block::{Block, Entry, Parsed, index, read_blocks, shown, whole_number, words};
use super::file::SparseFile;
use crate::failure::{Result, refuse};
use crate::table::{Reading, Text, whole_lines};

/// So many lines are looked at, to tell a file by its content.
const TELLING_LINES: usize = 100;

pub fn is_libsvm(text: &Text<'_>, reading: &Reading) -> bool {
    let name = text.source.to_lowercase();
    if [".libsvm", ".svm"].iter().any(|end| name.trim_end_matches(".gz").ends_with(end)) {
        return true;
    }
    // Published files have any name, and a pipe has none. No table starts with such a line, unless
    // it has no header: times such as 12:30 look like entries.
    let mut block = Block::default();
    let mut parsed = whole_lines(text.head())
        .take(TELLING_LINES)
        .map_while(|line| parse_line(line, &mut block).ok().map(|()| !block.entries.is_empty()));
    !reading.no_header && parsed.any(|has_entries| has_entries)
}

pub fn read(text: Text<'_>, reading: &Reading) -> Result<SparseFile> {
    let source = text.source.clone();
    let mut blocks = read_blocks(text, (0, 1), reading.memory_limit, parse_line)?;
    let (mut heads, mut first, mut last) = (Vec::new(), 1, 0);
    for block in &mut blocks {
        if u32::try_from(heads.len() + block.heads.len()).is_err() {
            refuse!("{source}: there are more rows than the limit of {}", u32::MAX);
        }
        for entry in &mut block.entries {
            entry.row += heads.len() as u32;
            (first, last) = (first.min(entry.column), last.max(entry.column));
        }
        heads.extend(std::mem::take(&mut block.heads));
    }
    if heads.is_empty() {
        refuse!("{source}: there is no row of data");
    }
    let mut file = SparseFile::new(source, heads.len(), first as usize..last as usize + 1, blocks);
    file.queries = heads.iter().map(|head| head.1).collect();
    file.response = Some(heads.iter().map(|head| head.0).collect());
    Ok(file)
}

fn parse_line(line: &[u8], block: &mut Block) -> Parsed<()> {
    let mut words = words(&line[..memchr::memchr(b'#', line).unwrap_or(line.len())]);
    let Some(first) = words.next() else { return Ok(()) };
    let response = block.value(first).map_err(|flaw| match first {
        _ if first.contains(&b':') => "the line must start with its response".into(),
        _ if first.contains(&b',') => {
            format!("{flaw}. A row has one response, and no list of labels")
        }
        _ => flaw,
    })?;
    let (row, start, mut query) = (block.heads.len() as u32, block.entries.len(), None);
    for word in words {
        let Some(colon) = word.iter().position(|&byte| byte == b':') else {
            return Err(format!("{} is not an entry; write it as index:value", shown(word)));
        };
        match (&word[..colon], &word[colon + 1..]) {
            (b"qid", id) => {
                let flaw = || format!("the qid {} is not a whole number", shown(id));
                query = Some(whole_number(id).ok_or_else(flaw)?);
            }
            (column, value) => {
                let entry = Entry { row, column: index(column)?, value: block.value(value)? };
                block.entries.push(entry);
            }
        }
    }
    block.heads.push((response, query));
    let entries = &mut block.entries[start..];
    entries.sort_unstable_by_key(|entry| entry.column);
    match entries.windows(2).find(|pair| pair[0].column == pair[1].column) {
        Some(pair) => Err(format!("the index {} comes twice; keep one value", pair[0].column)),
        None => Ok(()),
    }
}
