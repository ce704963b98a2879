//! Some rows of a data set, read one centred column at a time.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use nalgebra::DMatrixView;

use super::{Dataset, Predictors, Sample, column_of};
use crate::control::Context;
use crate::error::{Error, Result, check_count};
use crate::matrix::{AnyMatrix, SparseView};
use crate::memory::bytes_of;
use crate::numeric::kernels;
use crate::schema::Names;

const FETCHED_ROWS: usize = 512;
/// A matrix with more than one entry in so many is faster to use as if it were dense.
const SPARSE_FROM: usize = 4;
const UNSELECTED: usize = usize::MAX;

/// A mean as one of the column's own values plus a small offset. Subtracting the two in turn
/// loses nothing when the mean is large and the spread is small.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mean {
    pub origin: f64,
    pub offset: f64,
}

impl Mean {
    pub fn exactly(origin: f64) -> Self {
        Self { origin, offset: 0.0 }
    }

    pub fn value(self) -> f64 {
        self.origin + self.offset
    }

    pub fn minus(self, other: Self) -> f64 {
        (self.origin - other.origin) + (self.offset - other.offset)
    }
}

/// A range of [`Rows`].
pub(crate) struct Span<'a> {
    start: usize,
    /// The heaviest row, whose values cannot be far from the means.
    origin_row: usize,
    roots: Cow<'a, [f64]>,
    pub sample: Sample,
}

#[derive(Clone, Copy)]
struct Borrowed<'a> {
    x: AnyMatrix<'a>,
    y: &'a [f64],
    weights: Option<&'a [f64]>,
    repeats: bool,
    names: &'a Names,
}

/// Rows with positive weight. Column `predictors()` is the response.
#[derive(Clone)]
pub(crate) struct Rows<'a> {
    data: Borrowed<'a>,
    /// `None` stands for every row, in order.
    selected: Option<Vec<usize>>,
    /// The square root of each selected row's weight.
    roots: Option<Vec<f64>>,
    /// Where each row of the data set stands among the selected, for reading entries.
    places: OnceLock<Vec<usize>>,
}

enum Stored<'a> {
    Values(&'a [f64]),
    /// With the step from one row to the next.
    Strided(&'a [f64], usize),
    Entries(&'a [usize], &'a [f64]),
}

impl<'a> Rows<'a> {
    pub fn all(data: &'a Dataset<'_, impl Predictors>) -> Self {
        let (x, weights) = (data.x.held(), data.weights.as_deref());
        let counted = weights
            .filter(|w| w.contains(&0.0))
            .map(|w| (0..w.len()).filter(|&i| w[i] > 0.0).collect());
        Self::new(
            Borrowed { x, y: data.y, weights, repeats: data.repeats, names: &data.names },
            counted,
        )
    }

    /// Some of these rows, by their rising places in the data set.
    pub fn select(&self, indices: Vec<usize>) -> Self {
        Self::new(self.data, Some(indices))
    }

    /// Runs a job that goes down the columns many times. Rows that lie one after another are copied for
    /// it, unless it then lacks memory.
    pub fn by_columns<T>(
        &self,
        context: Context<'_>,
        job: impl Fn(&Rows<'_>, Context<'_>) -> Result<T>,
    ) -> Result<T> {
        let (rows, columns) = self.data.x.shape();
        let bytes = bytes_of(rows as f64 * columns as f64);
        if let AnyMatrix::RowMajor(x) = self.data.x
            && bytes <= context.memory_limit / 2
        {
            let copy = x.by_columns(context.threads);
            let x = AnyMatrix::Dense(DMatrixView::from_slice(copy.values(), rows, columns));
            let copied = Rows { data: Borrowed { x, ..self.data }, ..self.clone() };
            match job(&copied, Context { memory_limit: context.memory_limit - bytes, ..context }) {
                Err(Error::Memory { .. }) => {}
                done => return done,
            }
        }
        job(self, context)
    }

    /// The rows that have each id, given one for each row of the data set.
    pub fn by_id(&self, ids: &[usize]) -> Result<BTreeMap<usize, Vec<usize>>> {
        check_count("fold or group ids, one per row", self.of_all(), ids.len())?;
        let mut groups = BTreeMap::<usize, Vec<usize>>::new();
        self.indices().for_each(|row| groups.entry(ids[row]).or_default().push(row));
        Ok(groups)
    }

    /// How many rows the data set has.
    pub fn of_all(&self) -> usize {
        self.data.y.len()
    }

    fn new(data: Borrowed<'a>, selected: Option<Vec<usize>>) -> Self {
        let mut rows = Self { data, selected, roots: None, places: OnceLock::new() };
        rows.roots = data.weights.map(|w| rows.indices().map(|i| w[i].sqrt()).collect());
        rows
    }

    /// Where the rows stand in the data set.
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(|i| self.index(i))
    }

    fn index(&self, i: usize) -> usize {
        self.selected.as_ref().map_or(i, |selected| selected[i])
    }

    pub fn len(&self) -> usize {
        self.selected.as_ref().map_or(self.of_all(), Vec::len)
    }

    pub fn predictors(&self) -> usize {
        self.data.names.len()
    }

    pub fn names(&self) -> &Names {
        self.data.names
    }

    fn sample_of(&self, range: Range<usize>) -> Sample {
        let rows = range.len();
        let weight = match self.data.weights {
            Some(weights) => range.map(|i| weights[self.index(i)]).sum(),
            None => rows as f64,
        };
        Sample {
            rows: Some(rows),
            count: if self.data.repeats { weight } else { rows as f64 },
            weight,
        }
    }

    pub fn sample(&self) -> Sample {
        self.sample_of(0..self.len())
    }

    /// Prepares to centre a range of rows.
    pub fn span(&self, range: Range<usize>) -> Span<'_> {
        let roots: Cow<'_, [f64]> = match &self.roots {
            Some(roots) => roots[range.clone()].into(),
            None => vec![1.0; range.len()].into(),
        };
        let weighed = if self.roots.is_some() { roots.len() } else { 1 };
        let heaviest =
            (0..weighed).fold(0, |best, i| if roots[i] > roots[best] { i } else { best });
        Span {
            start: range.start,
            origin_row: self.index(range.start + heaviest),
            sample: self.sample_of(range),
            roots,
        }
    }

    /// The matrix, if it has few enough entries for them to be worked on alone.
    pub fn sparse(&self) -> Option<SparseView<'a>> {
        let AnyMatrix::Sparse(x) = self.data.x else { return None };
        (SPARSE_FROM * x.entries() <= x.nrows().saturating_mul(x.ncols())).then_some(x)
    }

    #[inline]
    fn column(&self, j: usize) -> Stored<'_> {
        match &self.data.x {
            _ if j == self.predictors() => Stored::Values(self.data.y),
            AnyMatrix::Dense(x) => Stored::Values(column_of(x, j)),
            AnyMatrix::RowMajor(x) => {
                let (values, step) = x.column(j);
                Stored::Strided(values, step)
            }
            AnyMatrix::Sparse(x) => {
                let (rows, values) = x.column(j);
                Stored::Entries(rows, values)
            }
        }
    }

    fn value(&self, row: usize, j: usize) -> f64 {
        match self.column(j) {
            Stored::Values(values) => values[row],
            Stored::Strided(values, step) => values[row * step],
            Stored::Entries(rows, values) => {
                rows.binary_search(&row).map_or(0.0, |entry| values[entry])
            }
        }
    }

    /// Those of some entries that are in these rows, by their places here.
    fn placed(&self, rows: &[usize], values: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let places = self.selected.as_ref().map(|selected| {
            self.places.get_or_init(|| {
                let mut places = vec![UNSELECTED; self.of_all()];
                selected.iter().zip(0..).for_each(|(&row, place)| places[row] = place);
                places
            })
        });
        let entries = rows
            .iter()
            .map(move |&row| places.map_or(row, |places| places[row]))
            .zip(values.iter().copied());
        entries.filter(|entry| entry.0 != UNSELECTED)
    }

    /// Where each column keeps a range of rows, if they lie together.
    pub fn stored(&self, range: Range<usize>) -> Vec<&[f64]> {
        let columns =
            if self.selected.is_some() || range.is_empty() { 0 } else { self.predictors() + 1 };
        if let AnyMatrix::RowMajor(x) = self.data.x
            && columns > 0
        {
            return vec![x.rows(range)];
        }
        let values = |j| {
            if let Stored::Values(values) = self.column(j) {
                Some(&values[range.clone()])
            } else {
                None
            }
        };
        (0..columns).map_while(values).collect()
    }

    /// The square root of the weight of each row of the data set: 0 for one that is not among these.
    pub fn all_roots(&self) -> Vec<f64> {
        let mut all = vec![0.0; self.of_all()];
        self.indices().enumerate().for_each(|(place, row)| {
            all[row] = self.roots.as_ref().map_or(1.0, |roots| roots[place])
        });
        all
    }

    /// The same rows, each with weight 1.
    pub fn unweighted(&self) -> Self {
        Self { data: Borrowed { weights: None, ..self.data }, roots: None, ..self.clone() }
    }

    /// Writes `√weight · (value − mean) · multiplier` of column `j`.
    pub fn read(&self, j: usize, mean: Mean, multiplier: f64, out: &mut [f64]) {
        self.read_from(0, j, mean, multiplier, out);
    }

    fn read_from(&self, start: usize, j: usize, mean: Mean, multiplier: f64, out: &mut [f64]) {
        let centred = move |value: f64| ((value - mean.origin) - mean.offset) * multiplier;
        match (self.column(j), &self.selected) {
            (Stored::Values(column), Some(selected)) => {
                // Skipping rows defeats the processor's own fetching of a short column's successor.
                if column.len() <= FETCHED_ROWS
                    && j + 1 < self.predictors()
                    && let Stored::Values(next) = self.column(j + 1)
                {
                    kernels::prefetch_all(next);
                }
                out.iter_mut()
                    .zip(&selected[start..])
                    .for_each(|(out, &i)| *out = centred(column[i]));
            }
            (Stored::Values(column), None) => {
                kernels::combine(out, &column[start..start + out.len()], |_, value| centred(value))
            }
            (Stored::Strided(values, step), Some(selected)) => {
                out.iter_mut()
                    .zip(&selected[start..])
                    .for_each(|(out, &i)| *out = centred(values[i * step]));
            }
            (Stored::Strided(values, step), None) => {
                let column = values[start * step..].iter().step_by(step);
                out.iter_mut().zip(column).for_each(|(out, &value)| *out = centred(value));
            }
            (Stored::Entries(rows, values), _) => {
                let (first, len) =
                    (rows.partition_point(|&row| row < self.index(start)), out.len());
                out.fill(centred(0.0));
                let entries = self
                    .placed(&rows[first..], &values[first..])
                    .take_while(|entry| entry.0 < start + len);
                entries.for_each(|(place, value)| out[place - start] = centred(value));
            }
        }
        if let Some(roots) = &self.roots {
            kernels::combine(out, &roots[start..start + out.len()], |value, root| value * root);
        }
    }

    /// Like [`Self::read`], about the span's own mean, which it returns.
    pub fn centre(&self, j: usize, span: &Span<'_>, out: &mut [f64]) -> Mean {
        let origin = self.value(span.origin_row, j);
        self.read_from(span.start, j, Mean::exactly(origin), 1.0, out);
        let offset = kernels::dot(out, &span.roots) / span.sample.weight;
        kernels::add_scaled(out, -offset, &span.roots);
        Mean { origin, offset }
    }

    /// Reads all of column `j`, about its mean if `centred`, and returns that.
    pub fn about_mean(&self, j: usize, all: &Span<'_>, centred: bool, out: &mut [f64]) -> Mean {
        if centred {
            return self.centre(j, all, out);
        }
        self.read(j, Mean::default(), 1.0, out);
        Mean::default()
    }

    /// The same, with its sum of squares.
    pub fn measure(&self, j: usize, all: &Span<'_>, centred: bool, out: &mut [f64]) -> (Mean, f64) {
        (
            self.about_mean(j, all, centred, out),
            self.unless_vanished(j, kernels::dot(out, out), centred),
        )
    }

    /// A linear model's prediction for each row, and the weighted sum of its squared errors.
    pub fn predict(&self, intercept: f64, coefficients: &[f64]) -> (Vec<f64>, f64) {
        let (mut predictions, mut column) = (vec![intercept; self.len()], vec![0.0; self.len()]);
        let unweighted = self.unweighted();
        for (j, &coefficient) in coefficients.iter().enumerate().filter(|own| *own.1 != 0.0) {
            unweighted.read(j, Mean::default(), coefficient, &mut column);
            kernels::add_scaled(&mut predictions, 1.0, &column);
        }
        let square = |(i, own): (usize, &f64)| {
            self.data.weights.map_or(1.0, |w| w[i]) * (self.data.y[i] - own).powi(2)
        };
        let squares = self.indices().zip(&predictions).map(square).sum();
        (predictions, squares)
    }

    /// A column's sum of squares, made positive if it is 0 only because the squares vanished.
    pub fn unless_vanished(&self, j: usize, squares: f64, centred: bool) -> f64 {
        if squares != 0.0 {
            return squares;
        }
        let level = if centred { self.value(self.index(0), j) } else { 0.0 };
        let varies = match self.column(j) {
            Stored::Values(_) | Stored::Strided(..) => {
                self.indices().any(|i| self.value(i, j) != level)
            }
            Stored::Entries(rows, values) => {
                self.placed(rows, values).any(|entry| entry.1 != level)
                    || (level != 0.0 && self.placed(rows, values).count() < self.len())
            }
        };
        if varies { f64::MIN_POSITIVE } else { 0.0 }
    }
}
