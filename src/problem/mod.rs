//! The problem that a solver sees, and the way back from it to the user's columns.

mod augmented;
mod direct;
mod expansion;
mod preparation;
mod reduction;
mod scaling;
mod standardized;
mod twins;

pub(crate) use augmented::Augmented;
pub(crate) use direct::Deferred;
pub(crate) use expansion::Expansion;
pub(crate) use preparation::Preparation;
pub(crate) use reduction::DEPENDENT;
pub use scaling::Sign;
pub(crate) use scaling::{Scaling, Twin, Unpenalized};
pub(crate) use standardized::{LeastSquares, Problem};
