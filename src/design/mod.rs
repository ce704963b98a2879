//! Checked input, and the seam between the solvers and the matrix.

mod basis;
mod columns;
mod coordinates;
mod dataset;
mod dense;
mod diabetes;
mod gram;
mod moments;
mod rows;
mod sample;
mod seam;
mod sparse;
mod subset;
mod survey;
mod view;

pub(crate) use basis::{Basis, row_products};
pub(crate) use columns::Columns;
pub(crate) use coordinates::{Coordinates, Rotation};
pub use dataset::Dataset;
pub(crate) use dense::keeps_sketch;
pub use diabetes::diabetes;
pub(crate) use moments::BLOCK_ROWS;
pub use moments::Moments;
pub(crate) use rows::{Mean, Rows};
pub(crate) use sample::Sample;
pub(crate) use seam::{Design, Training, is_worth_copying, rotation_values, squares};
pub(crate) use subset::Subset;
pub(crate) use survey::{Survey, WORKING_SQUARES, check_squares};
pub use view::{IntoAnyMatrix, IntoMatrixView, IntoVectorView, Predictors};
pub(crate) use view::{check_finite_column, check_finite_predictors, column_of};
