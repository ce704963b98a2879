//! Results as tables for people, and as CSV and JSON for programs.

mod aligned;
mod exact;

use std::borrow::Cow;

pub use aligned::{abridged, rounded, write_aligned};
pub use exact::{Streamed, write_csv, write_json};

#[derive(Clone)]
pub enum Cell<'a> {
    Text(Cow<'a, str>),
    Count(usize),
    Number(f64),
    Empty,
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<usize> for Cell<'_> {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for Cell<'_> {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<Option<f64>> for Cell<'_> {
    fn from(value: Option<f64>) -> Self {
        value.map_or(Self::Empty, Self::Number)
    }
}

/// A row of cells from values of any of their types.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { Vec::from([$($crate::report::Cell::from($value)),*]) };
}
pub(crate) use cells;
