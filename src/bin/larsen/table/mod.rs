//! Reading a table as people save it.
//!
//! The first lines give its [`layout`]. With what the caller wants of each column, that makes a
//! [`plan`], by which chunks of the text are parsed side by side. The text is never held whole.

mod block;
mod cells;
mod chunks;
mod digits;
mod fields;
mod layout;
mod lookup;
mod number;
mod plan;
mod read;
mod reading;
mod sample;
mod text;

pub use cells::Table;
pub use chunks::whole_lines;
pub use fields::{NOT_UTF8, Separator};
pub use lookup::{Lookup, loosened};
pub use number::{Decimal, Word, is_number};
pub use read::{TOO_LARGE, has_room};
pub use reading::{Reading, Wanted};
pub use text::Text;
