//! Choosing s and λ₂ by cross-validation.

mod builder;
mod choosing;
mod fold_curves;
mod held_out;
mod out_of_fold;
mod piecewise;
mod problems;
mod run;
mod saving;
mod search;
mod tuned;
mod whole;

pub use builder::CrossValidation;
pub use saving::Saved;
pub use tuned::{Choice, Curve, Nested, Tuned};
