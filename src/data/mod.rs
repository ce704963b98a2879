//! Checked input, moments, and the standardised problem that the solver sees.

mod columns;
mod dataset;
mod diabetes;
mod moments;
mod names;
mod problem;
mod rotation;
mod rows;
mod sample;
mod scaling;
mod twins;
mod view;

pub(crate) use columns::{Columns, sketch_into};
pub use dataset::Dataset;
pub use diabetes::diabetes;
pub use moments::Moments;
pub(crate) use names::Names;
pub(crate) use problem::{Deferred, LeastSquares, Preparation, Problem, Source};
pub(crate) use rotation::Rotation;
pub(crate) use rows::{Mean, Rows};
pub(crate) use sample::Sample;
pub use scaling::Sign;
pub(crate) use scaling::{Scaling, Share, Twin, Unpenalized};
pub use view::{IntoMatrixView, IntoVectorView};
pub(crate) use view::{check_finite, check_finite_column, column_of};
