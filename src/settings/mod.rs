//! Every option of a fit or a cross-validation, its default, and the one check of them all.

mod all;
mod penalty;
mod tuning;
mod validation;

pub use all::{FirstFit, Settings};
pub use tuning::{Folds, Grid, Rule};
pub(crate) use tuning::{Kind, ranks};
pub(crate) use validation::{FACTOR_RANGE, FIXED_FOLDS};
