//! The values that options take.

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// One of the library's named options.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = larsen::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// An entry of a list, which may have spaces after its commas.
pub fn number<T: FromStr>(text: &str) -> Result<T, T::Err> {
    text.trim().parse()
}

pub fn reference(text: &str) -> Result<(String, String), &'static str> {
    two(text, &['=']).ok_or("expected a column and one of its levels, such as site=north")
}

fn two<T: FromStr>(text: &str, separators: &[char]) -> Option<(T, T)> {
    let (first, second) = text.split_once(separators)?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}

pub fn pair(text: &str) -> Result<(f64, f64), &'static str> {
    two(text, &[',']).ok_or("expected two numbers with a comma between, such as 0.5,2")
}

pub fn size(text: &str) -> Result<(u32, u32), &'static str> {
    two(text, &['x', 'X', '×', ',']).ok_or("expected a width and a height, such as 800x500")
}

pub fn bytes(text: &str) -> Result<u64, &'static str> {
    larsen::parse_bytes(text).ok_or("expected a size such as 500M or 32G")
}

pub fn encoding(text: &str) -> Result<&'static encoding_rs::Encoding, &'static str> {
    encoding_rs::Encoding::for_label_no_replacement(text.as_bytes()).ok_or(
        "expected an encoding such as windows-1252, latin1, macintosh, shift_jis, gbk or utf-16le",
    )
}

/// `NAME=W,...`. A name may hold commas and equals signs: each entry ends at its number.
pub fn factors(text: &str) -> Result<Vec<(String, f64)>, &'static str> {
    let (mut entries, mut start) = (Vec::new(), 0);
    for end in text.match_indices(',').map(|(end, _)| end).chain([text.len()]) {
        if let Some((name, factor)) = text[start..end].rsplit_once('=')
            && let Ok(factor) = factor.trim().parse()
        {
            entries.push((name.trim().to_owned(), factor));
            start = end + 1;
        }
    }
    if start > text.len() {
        Ok(entries)
    } else {
        Err("expected NAME=W,..., such as age=0,dose=2.5,site=inf")
    }
}
