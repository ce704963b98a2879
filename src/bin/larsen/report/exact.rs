//! CSV and JSON: complete, exact, and written as they are made.

use std::cell::Cell as Slot;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::Cell;
use crate::terminal::{is_unprintable, printable_except};

pub fn write_csv<'a>(
    out: &mut dyn Write,
    header: Vec<Cell<'a>>,
    rows: impl Iterator<Item = Vec<Cell<'a>>>,
) -> io::Result<()> {
    let (mut writer, mut digits) = (csv::Writer::from_writer(out), zmij::Buffer::new());
    let unwrapped = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    for row in [header].into_iter().chain(rows) {
        for cell in &row {
            match cell {
                Cell::Text(text) => writer.write_field(inert(text)),
                Cell::Count(count) => writer.write_field(count.to_string()),
                Cell::Number(value) => {
                    let text = digits.format(*value);
                    writer.write_field(text.strip_suffix(".0").unwrap_or(text))
                }
                Cell::Empty => writer.write_field(""),
            }
            .map_err(unwrapped)?;
        }
        writer.write_record(None::<&[u8]>).map_err(unwrapped)?;
    }
    writer.flush()
}

/// Text that a spreadsheet will not run as a formula, nor a terminal as an escape.
fn inert(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    format!("{}{}", if is_formula { "'" } else { "" }, printable_except(text, &['\n']))
}

pub fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, Escaping))?;
    writeln!(out)?;
    out.flush()
}

/// JSON only has to escape the first 32 control characters, but terminals act on more.
struct Escaping;

impl serde_json::ser::Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (start, letter) in fragment.char_indices().filter(|(_, letter)| is_unprintable(*letter))
        {
            write!(writer, "{}\\u{:04x}", &fragment[written..start], u32::from(letter))?;
            written = start + letter.len_utf8();
        }
        writer.write_all(&fragment.as_bytes()[written..])
    }
}

/// An iterator that serialises as a list, once, without being collected.
pub struct Streamed<I>(Slot<Option<I>>);

impl<I> Streamed<I> {
    pub fn new(items: I) -> Self {
        Self(Slot::new(Some(items)))
    }
}

impl<I: Iterator<Item: Serialize>> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.take().into_iter().flatten())
    }
}
