//! Choosing s and λ₂ by cross-validation.

mod fold_curves;
mod held_out;
mod piecewise;
mod problems;
mod run;
mod saving;
mod search;
mod tuned;

pub use run::CrossValidation;
pub use saving::Saved;
pub use tuned::{Choice, Curve, Tuned};
