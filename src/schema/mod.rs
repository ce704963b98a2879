//! From typed columns to the terms of a model: levels, indicators, imputation, matching by name.

mod encoding;
mod frame;
mod names;

pub use encoding::{Encoded, Encoding};
pub use frame::Frame;
pub use names::Column;
pub(crate) use names::{Category, Names, Schema};
