//! The grid solver, for the penalties whose paths are not piecewise linear.
//!
//! At each t = λ₁/2 of a falling grid it minimises ½‖y − Zβ‖² + ½λ₂‖β‖² + Σ P(t·w, β_b) over
//! [`blocks`] of coefficients. Each P is one file of [`penalties`].
//!
//! A [`point`] starts from the ones before it, and is settled on the working set of [`members`] by
//! block coordinate descent. Where that would crawl, [`newton`] steps along the [`face`] on which the
//! penalty is smooth. Every few points, the [`screen`] verifies them against every column.

mod blocks;
mod face;
mod frame;
mod grid;
mod job;
mod members;
mod newton;
mod penalties;
mod point;
mod recorder;
mod screen;
mod state;
mod system;

pub(crate) use blocks::Blocks;
pub(crate) use grid::{POINTS, follow, usual_grid};
pub(crate) use job::Job;
pub use penalties::Penalty;
pub(crate) use screen::LEAST_CORRELATION;
