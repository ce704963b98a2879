//! LARS-EN: least-angle regression, with the lasso's rule for leaving, on the augmented data.
//!
//! The penalty is counted as t = λ₁/2, which is the size of the active variables' correlations:
//! Efron's Ĉ, which falls along the path, and not the papers' bound t on the L1 norm.
//!
//! [`walk`] is the one event loop. The three routes differ only in which variables it walks on, and
//! in how they keep its equiangular direction:
//!
//! - [`whole_gram`]: all variables, by [`swept_gram`].
//! - [`working_set`]: the active variables and those nearest to entering, by the same.
//! - [`row_space`]: those nearest to entering or leaving, by [`swept_rows`], from an n × n matrix.
//!   A long path is cut into [`legs`], one for each thread.
//!
//! The last two run in [`blocks`] of knots, which [`screen`] verifies against every column.
//! Whatever the route, the [`certificate`] then checks the result against the data.

mod backlog;
mod blocks;
mod certificate;
mod course;
mod drift;
mod forecast;
mod handover;
mod job;
mod keeper;
mod legs;
mod pace;
mod ratio_test;
mod recorder;
mod row_matrix;
mod row_space;
mod row_start;
mod row_tableau;
mod screen;
mod solve;
mod swept_gram;
mod swept_rows;
mod tableau;
mod trace;
mod walk;
mod whole_gram;
mod working_set;

pub(crate) use handover::starts_early;
pub use job::Method;
pub(crate) use job::{Job, Limits, Sizes};
pub(crate) use solve::solve;
pub use trace::Stop;
pub(crate) use trace::{Coefficients, Event, KnotSums, Replay, Residuals, Stretch, Trace, Wanted};
