//! Fitting parts of the rows: how they are split, one scheduler, and on top cross-validation and
//! stability selection.

mod cv;
mod halves;
mod scheduler;
mod split;
mod stability;
mod training_sets;

pub use cv::{Choice, CrossValidation, Curve, Nested, Saved, Tuned};
pub use stability::{Stability, StabilitySelection};
