//! How well predictions match what was observed.

use serde::Serialize;

use crate::design::{IntoVectorView, check_finite_column};
use crate::error::{Error, Result, check_count};
use crate::numeric::kernels;

/// The errors of some predictions.
///
/// ```
/// let score = larsen::Score::new(&[1.0, 2.0, 6.0], &[1.0, 3.0, 4.0])?;
/// assert_eq!(score.mae, 1.0);
/// assert!((score.r2.unwrap() - 9.0 / 14.0).abs() < 1e-15);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// 1 − the squared error over that of these observations' own mean; none if they are all equal.
    pub r2: Option<f64>,
}

impl Score {
    /// Scores the predictions.
    ///
    /// # Errors
    /// Unless there is a finite prediction for each finite observation, and at least one.
    pub fn new<'a, 'b>(
        observed: impl IntoVectorView<'a>,
        predicted: impl IntoVectorView<'b>,
    ) -> Result<Self> {
        let (observed, predicted) = (observed.into_slice(), predicted.into_slice());
        check_count("predictions, one per observation", observed.len(), predicted.len())?;
        check_finite_column("y", observed, 0).and(check_finite_column(
            "the predictions",
            predicted,
            0,
        ))?;
        let &[origin, ..] = observed else {
            return Err(Error::TooSmall { what: "row", needed: 1, found: 0 });
        };
        let n = observed.len() as f64;
        let errors: Vec<f64> = observed.iter().zip(predicted).map(|(y, fit)| y - fit).collect();
        let offset = observed.iter().map(|y| y - origin).sum::<f64>() / n;
        let centred: Vec<f64> = observed.iter().map(|y| y - origin - offset).collect();
        let (error, spread) = (kernels::norm(&errors), kernels::norm(&centred));
        Ok(Self {
            rmse: error / n.sqrt(),
            mae: errors.iter().map(|error| error.abs()).sum::<f64>() / n,
            r2: (spread > 0.0).then(|| 1.0 - (error / spread).powi(2)),
        })
    }
}
