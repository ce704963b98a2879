//! Fitting parts of the rows: how they are split, one scheduler, and cross-validation on top.

mod cv;
mod scheduler;
mod split;
mod training_sets;

pub use cv::{Choice, CrossValidation, Curve, Saved, Tuned};
