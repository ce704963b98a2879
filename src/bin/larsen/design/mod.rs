//! From a table's columns to the matrix of a fit or a prediction.

mod join;
mod matrix;
mod new_data;
mod predictors;
mod sheet;
mod side;
mod terms;
mod training;

pub use new_data::NewData;
pub use terms::Terms;
pub use training::{Roles, Training};
