//! The exact elastic-net path, by Zou and Hastie's LARS-EN.
//!
//! For a fixed ridge penalty λ₂ the elastic-net coefficients are piecewise linear in the L1
//! penalty λ₁. [`ElasticNet`] finds every knot of that [`Path`], from the empty model to ridge
//! regression or least squares, on tall or wide data. A [`Model`] comes from any position
//! [`At`] which you ask, and [`CrossValidation`] chooses the position and λ₂.
//! [`PathPlot`] and [`CvPlot`] draw them as SVG. A [`Frame`] brings categories and gaps, and a
//! [`SparseView`] sparse data. There are other [`Penalty`] terms, and [`StabilitySelection`].
//!
//! ```
//! use larsen::nalgebra::{DMatrix, DVector};
//! use larsen::{At, CrossValidation, Dataset, ElasticNet, Folds};
//!
//! let x = DMatrix::from_fn(40, 6, |i, j| ((i * i + 3) as f64 * (j + 1) as f64).sin());
//! let y = DVector::from_fn(40, |i, _| 1.0 + 2.0 * x[(i, 0)] - x[(i, 3)] + 0.1 * (i as f64).cos());
//! let data = Dataset::new(&x, &y)?;
//!
//! let path = ElasticNet::new(0.1).fit(&data)?;
//! let model = path.at(At::Fraction(0.45))?;
//! println!("{} + {}", model.intercept(), model.coefficients());
//!
//! let tuned = CrossValidation::new([0.0, 0.1, 1.0]).folds(Folds::random(10, 42)).run(&data)?;
//! let predictions = tuned.model().predict(&x)?;
//! assert!((predictions - &y).amax() < 0.3);
//! # Ok::<(), larsen::Error>(())
//! ```
//!
//! Work runs on rayon's current thread pool, or on [so many threads](ElasticNet::threads), with
//! vector instructions chosen at run time, and any thread can [`Cancel`] it. [`Settings`] holds
//! every option as plain data.
//!
//! The default feature `cli` builds the `larsen` command; a library user can turn it off.

mod atomic_file;
mod choices;
mod control;
mod descent;
mod design;
mod elastic_net;
mod error;
mod format;
mod lars;
mod matrix;
mod memory;
mod numeric;
mod path;
mod plot;
mod problem;
mod resample;
mod schema;
mod settings;
mod text;

// The unit tests share the integration tests' problems, which name the crate.
#[cfg(test)]
extern crate self as larsen;

pub use {nalgebra, nalgebra_sparse};

pub use atomic_file::replace_file;
pub use control::{Cancel, Progress, Stage, start_threads};
pub use descent::Penalty;
pub use design::{
    Dataset, IntoAnyMatrix, IntoMatrixView, IntoVectorView, Moments, Predictors, diabetes,
};
pub use elastic_net::ElasticNet;
pub use error::{Error, Result};
pub use lars::{Method, Stop};
pub use matrix::{AnyMatrix, IntoSparseView, RowMajorView, SparseView};
pub use memory::{DEFAULT_MEMORY_LIMIT, Zeros, check_memory, default_memory_limit, parse_bytes};
pub use path::{At, Axis, Convention, Criterion, Estimate, Knot, Model, Path, Scale, Score};
pub use plot::{
    CoefficientPlot, CvPlot, PathPlot, PredictionPlot, SideBySide, StabilityPlot, check_figure_name,
};
pub use problem::Sign;
pub use resample::{
    Choice, CrossValidation, Curve, Nested, Saved, Stability, StabilitySelection, Tuned,
};
pub use schema::{Column, Encoded, Encoding, Frame, looks_like_labels};
pub use settings::{FirstFit, Folds, Grid, Rule, Settings};

/// The code in the README and the manual runs as documentation tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/method.md")]
#[doc = include_str!("../docs/tuning.md")]
struct Manual;
