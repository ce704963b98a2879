//! Results: the fitted path, and everything that is read from it.

mod axis;
mod convention;
mod estimate;
mod exact;
mod index;
mod knot;
mod locate;
mod model;
mod models;
mod optimality;
mod position;
mod predictions;
mod score;
mod solutions;

pub use axis::Axis;
pub use convention::Convention;
pub use estimate::Estimate;
pub use exact::Path;
pub use knot::{Criterion, Knot};
pub use model::{Model, Scale};
pub use position::At;
pub(crate) use position::Place;
pub use score::Score;
