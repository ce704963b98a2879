//! The built-in example data.

use std::sync::LazyLock;

use nalgebra::DMatrix;

use super::Dataset;

const TABLE: &str = include_str!("diabetes.csv");
const PREDICTORS: usize = 10;

static VALUES: LazyLock<DMatrix<f64>> = LazyLock::new(|| {
    let cells = TABLE.lines().skip(1).flat_map(|line| line.split(','));
    let values: Vec<f64> = cells.map(|cell| cell.parse().expect("the table is numeric")).collect();
    DMatrix::from_row_slice(values.len() / (PREDICTORS + 1), PREDICTORS + 1, &values)
});

/// The diabetes data of Efron, Hastie, Johnstone and Tibshirani (2004): ten measurements of 442
/// patients, in their own units, and the progress of the disease a year later.
///
/// The values are from scikit-learn, under its BSD-3-Clause licence; see `NOTICE`.
///
/// ```
/// let data = larsen::diabetes();
/// assert_eq!((data.nrows(), data.names()[2].as_str()), (442, "bmi"));
/// ```
pub fn diabetes() -> Dataset<'static> {
    Dataset::new(VALUES.columns(0, PREDICTORS), VALUES.column(PREDICTORS))
        .and_then(|data| data.with_names(TABLE.split(',').take(PREDICTORS)))
        .expect("the table is a valid data set")
}
