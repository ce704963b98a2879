//! Splitting text into records and fields.
//!
//! The `csv` crate cannot take padding before a quote or runs of spaces as one separator, and
//! would copy every number before it is parsed.

use std::borrow::Cow;

use super::digits::short_decimal;
use crate::failure::Flaw;

pub const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8, or name its encoding, as in --encoding windows-1252";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Separator {
    #[value(alias = "\t", alias = "\\t")]
    Tab,
    #[value(alias = ";")]
    Semicolon,
    #[value(alias = ",")]
    Comma,
    #[value(alias = "|")]
    Bar,
    #[value(alias = " ")]
    Space,
}

impl Separator {
    pub fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Comma => b',',
            Self::Bar => b'|',
            Self::Space => b' ',
        }
    }

    pub fn is_padding(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self != Self::Tab)
    }

    pub fn ends_field(self, byte: u8) -> bool {
        byte == self.byte() || is_line_end(byte) || (self == Self::Space && byte == b'\t')
    }
}

pub fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The index of the quote that closes a field whose text starts at `from`.
pub fn closing_quote(text: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let quote = from + memchr::memchr(b'"', &text[from..])?;
        if text.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a [u8],
    separator: Separator,
    pub position: usize,
    /// Line ends passed so far.
    pub line: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], separator: Separator) -> Self {
        Self { text, separator, position: 0, line: 0 }
    }

    pub fn is_finished(&self) -> bool {
        self.position >= self.text.len()
    }

    pub fn is_at_line_end(&self) -> bool {
        self.text.get(self.position).is_none_or(|&byte| is_line_end(byte))
    }

    #[inline]
    fn skip_padding(&mut self) {
        while self.text.get(self.position).is_some_and(|&byte| self.separator.is_padding(byte)) {
            self.position += 1;
        }
    }

    /// Takes up to `most` fields that are plain finite numbers, as nearly all are, each with its
    /// separator. Returns how many.
    pub fn plain_numbers(&mut self, most: usize, mark: Option<u8>, values: &mut Vec<f64>) -> usize {
        let (mut rest, separator) = (&self.text[self.position..], self.separator);
        let (before, end) = (values.len(), separator.byte());
        // A mark that is the separator too is only ever met within quotes.
        let short_mark = mark.filter(|&mark| mark != end).unwrap_or(b'0');
        for _ in 0..most {
            let ends = |&(_, length): &(f64, usize)| rest.get(length) == Some(&end);
            let long = || {
                fast_float2::parse_partial(rest)
                    .ok()
                    .filter(|own: &(f64, _)| ends(own) && own.0.is_finite())
            };
            let found = short_decimal(rest, short_mark)
                .filter(ends)
                .or_else(|| (mark == Some(b'.')).then(long)?);
            let Some((value, length)) = found else { break };
            let padding = rest[length + 1..].iter().take_while(|&&byte| byte == b' ').count();
            let next = &rest[length + 1 + padding..];
            // Spaces at the end of a line separate nothing.
            if end == b' ' && next.first().is_none_or(u8::is_ascii_whitespace) {
                break;
            }
            values.push(value);
            rest = next;
        }
        self.position = self.text.len() - rest.len();
        values.len() - before
    }

    /// Takes the next field, without its quotes.
    pub fn field(&mut self) -> Result<Cow<'a, [u8]>, Flaw> {
        self.skip_padding();
        let mut quoted: &[u8] = &[];
        if self.text.get(self.position) == Some(&b'"') {
            let close = closing_quote(self.text, self.position + 1);
            let close = close.ok_or_else(|| {
                Flaw::at(self.line, "a quote opens here and never closes; remove or close it")
            })?;
            quoted = &self.text[self.position + 1..close];
            let is_break = |&i: &usize| quoted[i] == b'\n' || quoted.get(i + 1) != Some(&b'\n');
            self.line += memchr::memchr2_iter(b'\n', b'\r', quoted).filter(is_break).count();
            self.position = close + 1;
        }
        let rest = &self.text[self.position..];
        let bare = &rest
            [..rest.iter().position(|&byte| self.separator.ends_field(byte)).unwrap_or(rest.len())];
        self.position += bare.len();
        if quoted.is_empty() || (bare.is_empty() && !quoted.contains(&b'"')) {
            return Ok(if quoted.is_empty() { bare } else { quoted }.into());
        }
        let mut after_quote = false;
        let undoubled = quoted.iter().filter(|&&byte| {
            after_quote = byte == b'"' && !after_quote;
            byte != b'"' || after_quote
        });
        Ok(undoubled.chain(bare).copied().collect())
    }

    /// Steps over what ends a field, and tells whether the record has another.
    #[inline]
    pub fn next_field(&mut self) -> bool {
        if self.separator == Separator::Space {
            self.skip_padding();
        }
        match self.text.get(self.position) {
            None => false,
            Some(&byte) if is_line_end(byte) => {
                self.position +=
                    if self.text[self.position..].starts_with(b"\r\n") { 2 } else { 1 };
                self.line += 1;
                false
            }
            Some(_) => {
                self.position += usize::from(self.separator != Separator::Space);
                true
            }
        }
    }
}

/// Without the spaces and stray byte order marks around it.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|letter: char| {
        letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{200b}' | '\u{1a}')
    })
}
