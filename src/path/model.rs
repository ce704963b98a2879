//! One model from a path, and its predictions.

use std::sync::Arc;

use nalgebra::DVector;

use super::Estimate;
use crate::choices::named;
use crate::descent::Penalty;
use crate::design::{IntoAnyMatrix, IntoVectorView, Sample, check_finite_predictors, column_of};
use crate::error::{Error, Result, check_count, check_range};
use crate::lars::Method;
use crate::matrix::AnyMatrix;
use crate::memory::{bytes_of, check_memory, default_memory_limit};
use crate::numeric::{Threads, kernels, sparse};
use crate::schema::{Column, Frame, Names};
use crate::text;

/// Rows predicted at once, so that their sums stay in cache.
const PREDICTED_ROWS: usize = 4096;

/// The units of coefficients; see [`Model::coefficients_in`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Per unit of each column, as measured.
    Original,
    /// Per centred column of unit Euclidean norm, as in Zou and Hastie's and R's plots.
    UnitNorm,
    /// Per standard deviation with divisor n, as in glmnet and scikit-learn.
    PopulationSd,
    /// Per standard deviation with divisor n − 1, as after R's `scale`. If counts sum to 1 or
    /// less there is no such thing, and coefficients in it are not finite.
    SampleSd,
}

named!(Scale, "scale", {
    Original => "original",
    UnitNorm => "unit-norm",
    PopulationSd => "population-sd",
    SampleSd => "sample-sd",
});

impl Scale {
    /// For a fit of n = `count`.
    pub(crate) fn check(self, count: f64) -> Result<()> {
        check_range(
            "n, the rows or the sum of their counts,",
            count,
            self != Self::SampleSd || count > 1.0,
            "above 1 for the divisor n − 1",
        )
    }

    /// What a coefficient in the data's units is multiplied by.
    pub(crate) fn multiplier(self, norm: f64, sample: Sample) -> f64 {
        match self {
            Self::Original => 1.0,
            Self::UnitNorm => norm,
            Self::PopulationSd => norm / sample.weight.sqrt(),
            Self::SampleSd => norm * (sample.rescaling() / (sample.count - 1.0)).sqrt(),
        }
    }
}

/// An intercept and coefficients in the data's units, from one position on a path.
///
/// A model [saves](Self::save) on its own, and is the thing to share: unlike a path, its file holds nothing of the
/// data but the row count, and the spread, levels and any imputed mean of each column that it uses. It also
/// serialises, with every column's name, levels and mean unless it is [pruned](Self::pruned) first.
///
/// ```
/// use larsen::{At, ElasticNet, Model, Scale};
///
/// let data = larsen::diabetes();
/// let model = ElasticNet::new(0.1).fit(&data)?.at(At::Fraction(0.3))?;
/// for j in model.selected() {
///     println!("{:>4} {:9.3}", model.names()[j], model.coefficients()[j]);
/// }
/// let norm = model.coefficients_in(Scale::UnitNorm).abs().sum();
/// assert!((norm - model.l1_norm()).abs() < 1e-9);
///
/// let shared: Model = serde_json::from_str(&serde_json::to_string(&model)?)?;
/// let patient = [59.0, 2.0, 32.1, 101.0, 157.0, 93.2, 38.0, 4.0, 4.8598, 87.0];
/// assert!((shared.predict_row(&patient)? - model.predict(data.x())?[0]).abs() < 1e-9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) lambda2: f64,
    pub(crate) estimate: Estimate,
    /// Of its path.
    pub(crate) kind: (Method, Penalty),
    pub(crate) penalty: f64,
    pub(crate) l1_norm: f64,
    pub(crate) fraction: f64,
    pub(crate) step: f64,
    pub(crate) names: Names,
    pub(crate) intercept: f64,
    pub(crate) coefficients: DVector<f64>,
    pub(crate) sample: Sample,
    /// Only those of the selected columns matter, and only those are saved.
    pub(crate) norms: Arc<Vec<f64>>,
    pub(crate) metadata: Arc<serde_json::Value>,
    /// If it was pruned: how many terms the fit had, and where these stood among them.
    pub(crate) origin: Option<(usize, Vec<usize>)>,
}

/// The intercept and the selected terms as a formula, to five digits or the given precision.
impl std::fmt::Display for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let digits = f.precision().unwrap_or(5);
        f.write_str(&text::number(self.intercept, digits))?;
        self.selected().try_for_each(|j| {
            let (value, name) = (self.coefficients[j], text::printable(&self.names()[j]));
            write!(
                f,
                " {} {}·{name}",
                if value < 0.0 { '−' } else { '+' },
                text::number(value.abs(), digits)
            )
        })
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        let numbers = |m: &Self| {
            [
                m.lambda2,
                m.penalty,
                m.l1_norm,
                m.fraction,
                m.step,
                m.intercept,
                m.sample.count,
                m.sample.weight,
            ]
        };
        numbers(self) == numbers(other)
            && (self.estimate, &self.names) == (other.estimate, &other.names)
            && self.coefficients == other.coefficients
            && self.selected().all(|j| self.norms[j] == other.norms[j])
    }
}

impl Model {
    /// The intercept; 0 if none was fitted.
    pub fn intercept(&self) -> f64 {
        self.intercept
    }

    /// One coefficient per column, in the data's units. Those outside the model are exactly 0.
    pub fn coefficients(&self) -> &DVector<f64> {
        &self.coefficients
    }

    /// The coefficient of the column with this name.
    ///
    /// # Errors
    /// If there is no such column.
    ///
    /// ```
    /// let model = larsen::ElasticNet::new(0.0).fit(&larsen::diabetes())?.at(larsen::At::Step(2.0))?;
    /// assert_eq!(model.coefficient("bmi")?, model.coefficients()[2]);
    /// assert_eq!(model.to_string(), "−78.428 + 3.9006·bmi + 27.509·ltg");
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn coefficient(&self, name: &str) -> Result<f64> {
        Ok(self.coefficients[self.names.position(name)?])
    }

    /// The coefficients per unit norm or per standard deviation of their columns. Without an
    /// intercept, these spreads are taken about 0.
    pub fn coefficients_in(&self, scale: Scale) -> DVector<f64> {
        let pairs = self.coefficients.iter().zip(self.norms.iter());
        let scaled =
            pairs.map(
                |(&b, &norm)| if b == 0.0 { 0.0 } else { b * scale.multiplier(norm, self.sample) },
            );
        DVector::from_iterator(self.norms.len(), scaled)
    }

    /// The columns whose coefficient is not 0.
    pub fn selected(&self) -> impl Iterator<Item = usize> {
        (0..self.coefficients.len()).filter(|&j| self.coefficients[j] != 0.0)
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        self.names.list()
    }

    /// λ₁.
    pub fn penalty(&self) -> f64 {
        self.penalty
    }

    /// λ₂.
    pub fn lambda2(&self) -> f64 {
        self.lambda2
    }

    /// The L1 norm of the standardised coefficients, each times its penalty factor.
    pub fn l1_norm(&self) -> f64 {
        self.l1_norm
    }

    /// s, as for a [`Knot`](crate::Knot::fraction).
    pub fn fraction(&self) -> f64 {
        self.fraction
    }

    /// The number of moves from the empty model.
    pub fn step(&self) -> f64 {
        self.step
    }

    /// Which estimate this is.
    pub fn estimate(&self) -> Estimate {
        self.estimate
    }

    /// What was attached to its path; see [`Path::with_metadata`](crate::Path::with_metadata).
    pub fn metadata(&self) -> &serde_json::Value {
        &self.metadata
    }

    /// The same model with only the terms of the columns that it uses, as its file holds it.
    #[must_use]
    pub fn pruned(&self) -> Self {
        let (names, terms) = self.names.restricted(|j| self.coefficients[j] != 0.0);
        let origin = match &self.origin {
            Some((count, places)) => (*count, terms.iter().map(|&j| places[j]).collect()),
            None => (self.names.len(), terms.clone()),
        };
        Self {
            names,
            coefficients: self.coefficients.select_rows(&terms),
            norms: Arc::new(terms.iter().map(|&j| self.norms[j]).collect()),
            metadata: self.metadata.clone(),
            origin: Some(origin),
            ..*self
        }
    }

    /// The columns of a table that its terms are made from.
    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.names.columns()
    }

    /// A prediction for each row of a frame, which needs only the columns that the model uses.
    ///
    /// # Errors
    /// If one of those is absent or of the wrong kind or, unless the fit imputed, has a gap or a
    /// level that the fit never saw.
    pub fn predict_frame(&self, frame: &Frame<'_>) -> Result<DVector<f64>> {
        let pruned = self.pruned();
        pruned.predict_matrix(frame.encode_as(pruned.names.clone())?.view())
    }

    /// A prediction for each row of `x`, dense or sparse, whose columns are the terms of the fit in order. A
    /// [pruned](Self::pruned) model takes those, or just its own.
    ///
    /// # Errors
    /// If the number of columns differs, or a value is NaN or infinite.
    pub fn predict<'a>(&self, x: impl IntoAnyMatrix<'a>) -> Result<DVector<f64>> {
        self.predict_matrix(x.into_any_matrix()?)
    }

    pub(super) fn predict_matrix(&self, x: AnyMatrix<'_>) -> Result<DVector<f64>> {
        let (rows, columns) = x.shape();
        let places =
            self.origin.as_ref().filter(|(count, _)| *count == columns).map(|(_, places)| places);
        if places.is_none() {
            check_count("columns to predict from", self.coefficients.len(), columns)?;
        }
        check_memory(bytes_of(rows as f64), default_memory_limit())?;
        let terms = || {
            self.coefficients
                .iter()
                .enumerate()
                .map(|(term, &own)| (places.map_or(term, |places| places[term]), own))
        };
        let mut predictions = vec![self.intercept; rows];
        match &x {
            AnyMatrix::Dense(x) => {
                // Zero coefficients take part too, so that a value that is not finite shows in the result.
                Threads::All.for_pass(x.len() / 4).map(
                    predictions.chunks_mut(PREDICTED_ROWS).enumerate(),
                    |(block, out)| {
                        for (j, coefficient) in terms() {
                            kernels::add_scaled(
                                out,
                                coefficient,
                                &column_of(x, j)[block * PREDICTED_ROWS..][..out.len()],
                            );
                        }
                    },
                );
            }
            // The columns that it has dropped may hold anything.
            AnyMatrix::RowMajor(x) if places.is_some() => {
                for (i, out) in predictions.iter_mut().enumerate() {
                    let row = x.rows(i..i + 1);
                    *out += terms().map(|(j, coefficient)| coefficient * row[j]).sum::<f64>();
                }
            }
            AnyMatrix::RowMajor(x) => {
                let all = self.coefficients.as_slice();
                let blocks = predictions.chunks_mut(PREDICTED_ROWS).enumerate();
                Threads::All.for_pass(rows * columns / 4).map(blocks, |(block, out)| {
                    for (out, i) in out.iter_mut().zip(block * PREDICTED_ROWS..) {
                        *out += kernels::dot(x.rows(i..i + 1), all);
                    }
                });
            }
            AnyMatrix::Sparse(x) => {
                for (j, coefficient) in terms().filter(|term| term.1 != 0.0) {
                    sparse::spread(predictions.as_chunks_mut().0, x.column(j), [coefficient]);
                }
            }
        }
        check_predictions(&predictions, x).map(|()| predictions.into())
    }

    /// The prediction for one row.
    ///
    /// # Errors
    /// As for [`Self::predict`].
    pub fn predict_row<'a>(&self, row: impl IntoVectorView<'a>) -> Result<f64> {
        let row = row.into_slice();
        let is_whole = row.len() == self.coefficients.len();
        match is_whole.then(|| self.intercept + kernels::dot(row, self.coefficients.as_slice())) {
            Some(prediction) if prediction.is_finite() => Ok(prediction),
            _ => Ok(self.predict(nalgebra::DMatrixView::from_slice(row, 1, row.len()))?[0]),
        }
    }
}

/// Finds the cause of any that is not finite.
pub(super) fn check_predictions(predictions: &[f64], x: AnyMatrix<'_>) -> Result<()> {
    if kernels::all_finite(predictions) {
        return Ok(());
    }
    check_finite_predictors(x)?;
    Err(Error::Magnitude { what: "a prediction".into() })
}
