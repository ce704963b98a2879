//! The library through its public names, one module per concern.

#[path = "../common/mod.rs"]
mod common;

mod awkward;
mod control;
mod errors;
mod evidence;
mod exact;
mod figures;
mod frames;
mod invariance;
mod moments;
mod options;
mod oracles;
mod penalties;
mod plots;
mod positions;
mod recorded;
mod row_major;
mod saving;
mod settings;
mod sparse;
mod statistics;
mod tuning;
