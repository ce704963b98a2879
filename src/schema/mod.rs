//! From typed columns to the terms of a model: levels, indicators, imputation, matching by name.

mod encoded;
mod encoding;
mod filling;
mod frame;
mod names;

pub use encoded::Encoded;
pub use encoding::{Encoding, looks_like_labels};
pub use frame::Frame;
pub use names::Column;
pub(crate) use names::{Category, Names, Schema};
