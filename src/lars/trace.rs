//! The solver's result: the naive path of the standardised problem.

mod coefficients;
mod knots;
mod residuals;
mod whole;

pub(crate) use coefficients::{Coefficients, Stretch, Wanted};
pub(crate) use knots::{Event, KnotSums, Replay};
pub(crate) use residuals::Residuals;
pub use whole::Stop;
pub(crate) use whole::Trace;
