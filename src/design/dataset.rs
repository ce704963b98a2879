//! Predictors and a response, checked once.

use nalgebra::{DMatrix, DMatrixView};

use super::view::{
    IntoAnyMatrix, IntoMatrixView, IntoVectorView, Predictors, check_finite_column,
    check_finite_predictors,
};
use crate::error::{Error, Result, check_count, check_non_negative, check_positive};
use crate::matrix::{AnyMatrix, IntoSparseView, SparseView};
use crate::schema::{Encoded, Names};

/// Borrowed predictors and a response, with optional names and row weights.
///
/// ```
/// use larsen::Dataset;
/// use larsen::nalgebra::{dmatrix, dvector};
///
/// let x = dmatrix![1.5, 170.0; 2.5, 165.0; 0.5, 180.0];
/// let y = dvector![3.25, 4.5, 1.75];
/// let data = Dataset::new(&x, &y)?.with_names(["dose", "height"])?.with_weights(&[1.0, 2.0, 1.0])?;
/// assert_eq!((data.nrows(), data.ncols()), (3, 2));
/// assert_eq!(data.names()[1], "height");
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset<'a, X = DMatrixView<'a, f64>> {
    pub(crate) x: X,
    pub(crate) y: &'a [f64],
    pub(crate) weights: Option<Vec<f64>>,
    /// Whether the weights are counts, so that n is their sum.
    pub(crate) repeats: bool,
    pub(crate) names: Names,
}

impl<'a> Dataset<'a> {
    /// Borrows `x`, with one row per observation, and `y`. The columns are named `x1`, `x2`, ….
    ///
    /// # Errors
    /// If the row counts differ, there is no row or no column, or a value is NaN or infinite.
    pub fn new(x: impl IntoMatrixView<'a>, y: impl IntoVectorView<'a>) -> Result<Self> {
        Self::checked(x.into_matrix_view(), y.into_slice(), None)
    }

    /// The predictors.
    pub fn x(&self) -> DMatrixView<'a, f64> {
        self.x
    }
}

impl<'a> Dataset<'a, SparseView<'a>> {
    /// Borrows a sparse `x`, and `y`. Every fit gives the result of the dense matrix, and centres it implicitly.
    ///
    /// # Errors
    /// As for [`Dataset::new`].
    ///
    /// ```
    /// use larsen::nalgebra_sparse::CscMatrix;
    /// use larsen::{Dataset, ElasticNet};
    ///
    /// let (x, y) = (CscMatrix::identity(1000), Vec::from_iter((0..1000).map(|i| f64::from(i).exp2().recip())));
    /// assert_eq!(ElasticNet::new(0.0).max_variables(5).fit(&Dataset::from_sparse(&x, &y)?)?.steps(), 5);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn from_sparse(x: impl IntoSparseView<'a>, y: impl IntoVectorView<'a>) -> Result<Self> {
        Self::checked(x.into_sparse_view()?, y.into_slice(), None)
    }
}

impl<'a> Dataset<'a, AnyMatrix<'a>> {
    /// Borrows the terms of a [`Frame`](crate::Frame), and `y`. Fits then keep its schema.
    ///
    /// # Errors
    /// As for [`Dataset::new`].
    pub fn from_encoded(x: &'a Encoded, y: impl IntoVectorView<'a>) -> Result<Self> {
        Self::checked(x.view(), y.into_slice(), Some(x.names.clone()))
    }

    /// Borrows an `x` of any layout, such as a [`RowMajorView`](crate::RowMajorView), and `y`.
    ///
    /// # Errors
    /// As for [`Dataset::new`].
    pub fn from_any(x: impl IntoAnyMatrix<'a>, y: impl IntoVectorView<'a>) -> Result<Self> {
        Self::checked(x.into_any_matrix()?, y.into_slice(), None)
    }
}

impl<'a> Dataset<'a, DMatrix<f64>> {
    /// Copies the predictors from a list of rows, and borrows `y`.
    ///
    /// # Errors
    /// As for [`Dataset::new`], and if the rows differ in length.
    ///
    /// ```
    /// let data = larsen::Dataset::from_rows(&[[1.5, 170.0], [2.5, 165.0], [0.5, 180.0]], &[3.25, 4.5, 1.75])?;
    /// assert_eq!(data.x()[(2, 1)], 180.0);
    /// assert_eq!(larsen::ElasticNet::new(0.0).fit(&data)?.names(), ["x1", "x2"]);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn from_rows(rows: &[impl AsRef<[f64]>], y: impl IntoVectorView<'a>) -> Result<Self> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        rows.iter()
            .try_for_each(|row| check_count("values in each row", width, row.as_ref().len()))?;
        Self::checked(
            DMatrix::from_fn(rows.len(), width, |i, j| rows[i].as_ref()[j]),
            y.into_slice(),
            None,
        )
    }

    /// The predictors.
    pub fn x(&self) -> DMatrixView<'_, f64> {
        self.x.as_view()
    }
}

impl<'a, X: Predictors> Dataset<'a, X> {
    /// Encoded terms come with their names, and are known to be finite.
    fn checked(held: X, y: &'a [f64], encoded: Option<Names>) -> Result<Self> {
        let (rows, columns) = held.held().shape();
        check_count("values in y, one per row of x", rows, y.len())?;
        for (what, found) in [("row", rows), ("predictor column", columns)] {
            if found == 0 {
                return Err(Error::TooSmall { what, needed: 1, found });
            }
        }
        if encoded.is_none() {
            check_finite_predictors(held.held())?;
        }
        let names = encoded.unwrap_or_else(|| Names::numbered(columns));
        check_finite_column("y", y, 0)?;
        Ok(Self { names, x: held, y, weights: None, repeats: false })
    }

    /// Names the columns.
    ///
    /// # Errors
    /// Unless there is one distinct name per column.
    pub fn with_names(mut self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        self.names = Names::for_columns(self.ncols(), names)?;
        Ok(self)
    }

    /// Weights each row's squared error; 0 leaves the row out.
    ///
    /// The weights are relative, as in R's `lm`: for the criteria, σ² and standard deviations, n is
    /// the number of rows of positive weight. The objective keeps the weights as they are given.
    ///
    /// # Errors
    /// Unless there is one finite weight ≥ 0 per row, and at least one is above 0.
    pub fn with_weights<'w>(mut self, weights: impl IntoVectorView<'w>) -> Result<Self> {
        let weights = weights.into_slice();
        check_count("weights, one per row", self.nrows(), weights.len())?;
        if let Some(row) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
            check_non_negative(
                &format!("the weight of row {row} (counting from 0)"),
                weights[row],
            )?;
        }
        check_positive("the sum of the weights", weights.iter().sum())?;
        (self.weights, self.repeats) = (Some(weights.to_vec()), false);
        Ok(self)
    }

    /// Repeats the rows: a count of 2 is the row twice, so n is the sum of the counts. They need
    /// not be whole, and they replace any weights.
    ///
    /// # Errors
    /// As for [`Self::with_weights`].
    pub fn with_counts<'w>(self, counts: impl IntoVectorView<'w>) -> Result<Self> {
        Ok(Self { repeats: true, ..self.with_weights(counts)? })
    }

    /// The number of rows, n.
    pub fn nrows(&self) -> usize {
        self.y.len()
    }

    /// The number of predictors, p.
    pub fn ncols(&self) -> usize {
        self.names.len()
    }

    /// The names of the predictors.
    pub fn names(&self) -> &[String] {
        self.names.list()
    }

    /// The response.
    pub fn y(&self) -> &'a [f64] {
        self.y
    }
}

impl<X: Predictors> std::fmt::Debug for Dataset<'_, X> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Dataset")
            .field("nrows", &self.nrows())
            .field("ncols", &self.ncols())
            .field("weighted", &self.weights.is_some())
            .finish()
    }
}
