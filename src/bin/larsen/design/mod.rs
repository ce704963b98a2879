//! From a file's columns to the frame of a fit or a prediction.

mod groups;
mod input;
mod join;
mod new_data;
mod predictors;
mod roles;
mod side;
mod sparse_data;
mod sparse_input;
mod training;

pub use groups::read_groups;
pub use input::Input;
pub use new_data::NewData;
pub use roles::{Origin, Roles, terms_and_categories};
pub use training::{Labels, Training};
