//! Counts, means and centred cross-products: all that a tall fit needs from the rows.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use nalgebra::{DMatrix, DVector};

use super::rows::Mean;
use super::sparse::SparseColumns;
use super::view::{IntoMatrixView, IntoVectorView, check_finite, check_finite_column};
use super::{Columns, Dataset, Predictors, Rows, Sample, check_squares};
use crate::control::{self, Cancel, Context, Stage, UNWATCHED};
use crate::error::{Error, Result, check_count, check_non_negative, check_positive, check_range};
use crate::matrix::SparseView;
use crate::memory::{bytes_of, check_memory, default_memory_limit};
use crate::numeric::factor::Cholesky;
use crate::numeric::{Dense, Threads, add_gram_fetching, kernels};
use crate::schema::Names;

/// Rows centred at once. With one more for the shift of the mean, a column is 4 KiB.
pub(crate) const BLOCK_ROWS: usize = 511;
/// Threads sum their own rows while a matrix for each takes no more values than this in all.
const SPLIT_ROWS_VALUES: usize = 4 << 20;
/// Reading and centring a value takes as long as its products with so many columns.
const CENTRING_COST: usize = 40;
/// Entries alone are the faster way to the products while there is at most one in so many cells, unless the
/// rows are under one in so many of the matrix's, which is gone through whole.
const SPARSE_GRAM: usize = 8;
const SPARSE_SHARE: usize = 64;
/// How far a given covariance matrix may be from symmetric and semi-definite, for its rounding.
const GIVEN_ROUNDING: f64 = 1e-9;

/// The count, means and centred cross-products of predictors and a response.
///
/// Moments of separate blocks of rows merge into those of all the rows, so data that is larger
/// than memory, or spread over machines, can be fitted with
/// [`ElasticNet::fit_moments`](crate::ElasticNet::fit_moments). They take O(p²) memory.
///
/// ```
/// use larsen::{At, Dataset, ElasticNet, Moments};
///
/// let data = larsen::diabetes();
/// let (x, y) = (data.x(), data.y());
/// let mut moments = Moments::new(&Dataset::new(x.rows(0, 200), &y[..200])?)?;
/// moments.merge(&Moments::new(&Dataset::new(x.rows(200, 242), &y[200..])?)?)?;
/// assert_eq!(moments.count(), 442.0);
///
/// let from_moments = ElasticNet::new(0.1).fit_moments(&moments)?.at(At::Fraction(0.5))?;
/// let from_rows = ElasticNet::new(0.1).fit(&data)?.at(At::Fraction(0.5))?;
/// assert!((from_moments.coefficients() - from_rows.coefficients()).amax() < 1e-9);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone)]
pub struct Moments {
    pub(crate) names: Names,
    pub(crate) sample: Sample,
    pub(crate) means: Vec<Mean>,
    /// The lower triangle, with the response last.
    pub(crate) products: Dense,
}

impl Moments {
    /// The moments of a block of rows, with its names and weights.
    ///
    /// # Errors
    /// If the (p + 1)² cross-products would pass the [default memory limit](crate::default_memory_limit), or overflow.
    pub fn new(data: &Dataset<'_, impl Predictors>) -> Result<Self> {
        let (rows, limit) = (Rows::all(data), default_memory_limit());
        control::run(None, limit, &Cancel::new(), UNWATCHED, |context| {
            Self::of_rows(&rows, context)
        })
    }

    /// Moments from the sample covariance matrix (divisor `count − 1`) and the means of the
    /// predictors and the response, with the response last in both.
    ///
    /// # Errors
    /// If the sizes disagree, or the matrix is not symmetric and positive semi-definite.
    ///
    /// ```
    /// use larsen::nalgebra::dmatrix;
    /// use larsen::{At, ElasticNet, Moments};
    ///
    /// let covariance = dmatrix![4.0, 2.0; 2.0, 9.0];
    /// let moments = Moments::from_covariance(50.0, &[1.0, 10.0], &covariance)?.with_names(["dose"])?;
    /// let model = ElasticNet::new(0.0).fit_moments(&moments)?.at(At::Fraction(1.0))?;
    /// assert!((model.coefficients()[0] - 0.5).abs() < 1e-12);
    /// assert!((model.intercept() - 9.5).abs() < 1e-12);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn from_covariance<'a>(
        count: f64,
        means: impl IntoVectorView<'a>,
        covariance: impl IntoMatrixView<'a>,
    ) -> Result<Self> {
        let (means, covariance) = (means.into_slice(), covariance.into_matrix_view());
        let size = means.len();
        check_range("the count", count, count.is_finite() && count > 1.0, "finite and above 1")?;
        check_count("rows in the covariance matrix, one per mean", size, covariance.nrows())?;
        check_count("columns in the covariance matrix, one per mean", size, covariance.ncols())?;
        check_finite("the covariance matrix", &covariance)?;
        let mut products = Dense::zeros(size, size);
        for (j, column) in products.columns_mut().enumerate() {
            for i in j..size {
                let (lower, upper) = (covariance[(i, j)], covariance[(j, i)]);
                let scale = covariance[(i, i)].abs().sqrt() * covariance[(j, j)].abs().sqrt();
                if (lower - upper).abs() > GIVEN_ROUNDING * scale {
                    let name = format!("the covariance at row {i}, column {j}");
                    return Err(Error::out_of_range(name, lower, format!("its mirror, {upper}")));
                }
                column[i] = lower * (count - 1.0);
            }
        }
        let means = means.iter().copied().map(Mean::exactly).collect();
        let names = Names::numbered(size.saturating_sub(1));
        let sample = Sample { rows: None, count, weight: count };
        Self { names, sample, means, products }.validated()
    }

    /// Names the predictors.
    ///
    /// # Errors
    /// Unless there is one distinct name per predictor.
    pub fn with_names(mut self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        self.names = Names::for_columns(self.names.len(), names)?;
        Ok(self)
    }

    /// Adds the rows that `other` summarises.
    ///
    /// # Errors
    /// If the two have different columns.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check_alike(other)?;
        self.absorb(other);
        Ok(())
    }

    /// n: the number of rows of positive weight, or the sum of their counts.
    pub fn count(&self) -> f64 {
        self.sample.count
    }

    /// The names of the predictors.
    pub fn names(&self) -> &[String] {
        self.names.list()
    }

    /// The means of the predictors, and last that of the response.
    pub fn means(&self) -> DVector<f64> {
        DVector::from_iterator(self.means.len(), self.means.iter().map(|mean| mean.value()))
    }

    /// The centred sums of squares and products, with the response last.
    pub fn cross_products(&self) -> DMatrix<f64> {
        DMatrix::from_fn(self.means.len(), self.means.len(), |i, j| self.products.symmetric(i, j))
    }

    pub(crate) fn check_alike(&self, other: &Self) -> Result<()> {
        check_count("predictors in the moments to merge", self.names.len(), other.names.len())?;
        if self.names == other.names { Ok(()) } else { Err(Error::DifferentColumns) }
    }

    /// The sum of squares of each column and the response, about its mean if `centred`.
    pub(crate) fn squares(&self, centred: bool) -> Vec<f64> {
        let shift =
            |mean: &Mean| if centred { 0.0 } else { self.sample.weight * mean.value().powi(2) };
        self.means
            .iter()
            .enumerate()
            .map(|(j, mean)| self.products.symmetric(j, j) + shift(mean))
            .collect()
    }

    pub(crate) fn empty(names: &Names) -> Self {
        let size = names.len() + 1;
        let (means, products) = (vec![Mean::default(); size], Dense::zeros(size, size));
        Self { names: names.clone(), sample: Sample::EMPTY, means, products }
    }

    pub(crate) fn of_rows(rows: &Rows<'_>, context: Context<'_>) -> Result<Self> {
        check_memory(bytes_of((rows.predictors() as f64 + 1.0).powi(2)), context.memory_limit)?;
        let all = Self::of_part(rows, context)?;
        let mut squares = all.products.columns().enumerate();
        squares.try_for_each(|(j, column)| {
            check_squares(rows.names(), j, rows.unless_vanished(j, column[j], true))
        })?;
        Ok(all)
    }

    /// For some of the rows, among which a column may be too small to square.
    pub(crate) fn of_part(rows: &Rows<'_>, context: Context<'_>) -> Result<Self> {
        let (len, size) = (rows.len(), rows.predictors() + 1);
        let threads = context.threads.for_product(len * size * (size + CENTRING_COST) / 2);
        let split = len >= 2 * size && threads.count() * size * size <= SPLIT_ROWS_VALUES;
        let share = len.div_ceil(threads.only_if(split).count()).max(1);
        let done = AtomicUsize::new(0);
        let parts = threads.map((0..len).step_by(share), |start| {
            let mut part = Self::empty(rows.names());
            part.add_rows(rows, start..len.min(start + share), threads.only_if(!split), |count| {
                context.report(Stage::Rows, done.fetch_add(count, Ordering::Relaxed) + count, len)
            })?;
            Ok(part)
        });
        let mut parts = parts.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        let mut total = parts.next().unwrap_or_else(|| Self::empty(rows.names()));
        parts.for_each(|part| total.absorb(&part));
        Ok(total)
    }

    /// Centres each block of rows on its own mean, so that nothing cancels and X is never copied.
    pub(crate) fn add_rows(
        &mut self,
        rows: &Rows<'_>,
        range: Range<usize>,
        threads: Threads,
        after_block: impl Fn(usize) -> Result<()>,
    ) -> Result<()> {
        let size = self.means.len();
        if let Some(x) = rows.sparse().filter(|x| {
            range.len() * SPARSE_SHARE >= x.nrows() && x.entries() * SPARSE_GRAM <= x.nrows() * size
        }) {
            let part = rows.select(rows.indices().skip(range.start).take(range.len()).collect());
            self.add_entries(&part, x, threads);
            return after_block(range.len());
        }
        let mut block = Dense::default();
        let mut means = vec![Mean::default(); size];
        for start in range.clone().step_by(BLOCK_ROWS) {
            let len = BLOCK_ROWS.min(range.end - start);
            let span = rows.span(start..start + len);
            // An odd number of cache lines per column keeps a row's entries in different cache sets.
            block.reuse(((len + 1).div_ceil(kernels::LANES) | 1) * kernels::LANES, size);
            let pass = threads.for_pass(len * size);
            let (group, height) = (pass.share(size), block.rows());
            let groups = block.values_mut().chunks_mut(group * height).zip(means.chunks_mut(group));
            pass.map(groups.enumerate(), |(index, (columns, means))| {
                for (k, (column, mean)) in columns.chunks_mut(height).zip(means).enumerate() {
                    *mean = rows.centre(index * group + k, &span, &mut column[..len]);
                }
            });
            for (column, shift) in block.columns_mut().zip(self.shift_means(&means, span.sample)) {
                column[len] = shift;
            }
            let next = rows.stored(start + len..range.end.min(start + len + BLOCK_ROWS));
            add_gram_fetching(
                self.products.view_mut(),
                block.view().subrows(0, len + 1),
                &next,
                threads,
            );
            after_block(len)?;
        }
        Ok(())
    }

    fn add_entries(&mut self, rows: &Rows<'_>, x: SparseView<'_>, threads: Threads) {
        let (p, (columns, survey)) =
            (rows.predictors(), SparseColumns::new(rows, x, true, threads));
        // The survey's sums of squares have cancelled less.
        let before: Vec<f64> = (0..=p).map(|j| self.products.symmetric(j, j)).collect();
        columns.add_gram(&Vec::from_iter(0..p), self.products.corner_mut(p), threads);
        let shift = self.shift_means(&columns.whole.means, rows.sample());
        for (j, own) in self.products.columns_mut().enumerate() {
            own[p] += survey.correlations[j];
            own[j] = before[j] + survey.squares[j];
            kernels::add_scaled(&mut own[j..], shift[j], &shift[j..]);
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        let shift = self.shift_means(&other.means, other.sample);
        for (j, (own, added)) in
            self.products.columns_mut().zip(other.products.columns()).enumerate()
        {
            kernels::add_scaled(&mut own[j..], 1.0, &added[j..]);
            kernels::add_scaled(&mut own[j..], shift[j], &shift[j..]);
        }
    }

    /// Chan's update. Moves the means, and returns the vector whose outer product the
    /// cross-products gain beyond those of the added rows.
    fn shift_means(&mut self, means: &[Mean], added: Sample) -> Vec<f64> {
        let weight = self.sample.weight;
        if weight == 0.0 {
            self.means.copy_from_slice(means);
        }
        let share = added.weight / (weight + added.weight);
        let root = (weight * share).sqrt();
        self.sample = self.sample.plus(added);
        let shifts = self.means.iter_mut().zip(means).map(|(own, added)| {
            let gap = added.minus(*own);
            own.offset += share * gap;
            root * gap
        });
        shifts.collect()
    }

    pub(crate) fn validated(self) -> Result<Self> {
        let size = self.means.len();
        if size < 2 {
            return Err(Error::TooSmall {
                what: "columns, with the response",
                needed: 2,
                found: size,
            });
        }
        check_positive("the count", self.sample.count)?;
        check_positive("the total weight", self.sample.weight)?;
        check_finite_column("the means", self.means().as_slice(), 0)?;
        let mut loosened = self.products.clone();
        for (j, column) in loosened.columns_mut().enumerate() {
            check_non_negative(&format!("the variance of {}", self.names.describe(j)), column[j])?;
            column[j] = (column[j] * (1.0 + GIVEN_ROUNDING)).max(f64::MIN_POSITIVE);
        }
        let factor = Cholesky::new(loosened, f64::EPSILON, Threads::All);
        if let Some(j) = (0..size).find(|&j| factor.is_dependent(j)) {
            return Err(Error::NotCovariance { column: self.names.describe(j) });
        }
        Ok(self)
    }
}

impl std::fmt::Debug for Moments {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Moments")
            .field("count", &self.sample.count)
            .field("predictors", &self.names.len())
            .finish_non_exhaustive()
    }
}
