//! All that a solver may ask of the matrix, whatever holds it.

use std::sync::OnceLock;

use super::dense::DenseColumns;
use super::sparse::SparseColumns;
use super::{Columns, Coordinates, Moments, Rows, Sample, Survey, check_squares, gram};
use crate::control::Context;
use crate::error::Result;
use crate::memory::bytes_of;
use crate::numeric::{Dense, Threads, add_gram, add_outer};
use crate::schema::Names;

/// What a fit starts from.
#[derive(Clone)]
pub(crate) enum Training<'a> {
    Rows(&'a Rows<'a>),
    Moments(Moments),
}

impl Training<'_> {
    pub fn describe(&self) -> (Names, Sample) {
        match self {
            Self::Rows(rows) => (rows.names().clone(), rows.sample()),
            Self::Moments(moments) => (moments.names.clone(), moments.sample),
        }
    }
}

enum Store<'a> {
    /// The lower triangle of ZᵀZ.
    Gram(Dense),
    Dense(DenseColumns<'a>),
    Sparse(Box<SparseColumns<'a>>),
}

/// The store as it is read.
enum View<'a> {
    Gram(&'a Dense),
    Columns(&'a dyn Columns),
}

/// A dense copy of sparse columns, with its sketch, is worth making for a model of so many variables once it
/// is no larger than a few of their tableaus.
pub(crate) fn is_worth_copying(n: f64, p: f64, variables: f64) -> bool {
    n * p <= 4.0 * variables * variables
}

/// The rotated columns with their sketch, and the eigendecomposition.
pub(crate) fn rotation_values(n: f64, p: f64) -> f64 {
    1.5 * n * p + 4.0 * n * n
}

/// The sum of squares of each column and the response, which must all be in the working range.
pub(crate) fn squares(rows: &Rows<'_>, centred: bool, threads: Threads) -> Result<Vec<f64>> {
    let (all, size) = (rows.span(0..rows.len()), rows.predictors() + 1);
    let squares = match rows.sparse() {
        Some(x) => SparseColumns::new(rows, x, centred, threads).1.squares,
        None => threads
            .for_pass(rows.len() * size)
            .map_ranges(size, |columns| {
                let mut column = vec![0.0; rows.len()];
                columns.map(|j| rows.measure(j, &all, centred, &mut column).1).collect::<Vec<_>>()
            })
            .concat(),
    };
    squares
        .iter()
        .enumerate()
        .try_for_each(|(j, &own)| check_squares(rows.names(), j, own))
        .map(|()| squares)
}

/// The matrix Z. The response rides along as a last column, since it is prepared like the others.
pub(crate) struct Design<'a> {
    store: Store<'a>,
    /// The norm of each column before any projection, which sets the scale of its rounding.
    /// Zero takes a column out.
    pub lengths: Vec<f64>,
    /// Whether paths for several λ₂ are to be followed on it.
    pub is_shared: bool,
    /// What was projected out of each column, in orthonormal coordinates.
    explained: Dense,
    rotated: OnceLock<Option<Coordinates>>,
    plain: OnceLock<Coordinates>,
}

impl<'a> Design<'a> {
    /// The columns in their own units, about their means if `centred`.
    pub fn new(training: Training<'a>, centred: bool, threads: Threads) -> (Self, Survey) {
        let (store, survey) = match training {
            Training::Rows(rows) => match rows.sparse() {
                Some(x) => {
                    let (columns, survey) = SparseColumns::new(rows, x, centred, threads);
                    (Store::Sparse(Box::new(columns)), survey)
                }
                None => {
                    let (columns, survey) = DenseColumns::new(rows, centred, threads);
                    (Store::Dense(columns), survey)
                }
            },
            Training::Moments(moments) => {
                let (gram, survey) = gram::from_moments(moments, centred);
                (Store::Gram(gram), survey)
            }
        };
        let lengths = survey.squares.iter().map(|squares| squares.sqrt()).collect();
        (
            Self {
                store,
                lengths,
                is_shared: false,
                explained: Dense::default(),
                rotated: OnceLock::new(),
                plain: OnceLock::new(),
            },
            survey,
        )
    }

    pub fn scale(&mut self, by: &[f64]) {
        self.lengths.iter_mut().zip(by).for_each(|(length, by)| *length *= by);
        match &mut self.store {
            Store::Gram(gram) => gram.scale_symmetric(by),
            Store::Dense(columns) => columns.scale(by),
            Store::Sparse(columns) => columns.scale(by),
        }
    }

    /// Takes from each column its regression on the `free` ones. `explained` is that fit in
    /// orthonormal coordinates.
    pub fn project_out(&mut self, free: &[usize], regressions: &Dense, explained: &Dense) {
        self.explained = explained.clone();
        match &mut self.store {
            Store::Gram(gram) => {
                add_outer(gram.view_mut(), -1.0, explained.view().transpose(), Threads::One)
            }
            Store::Sparse(columns) => columns.project_out(free, regressions, explained),
            Store::Dense(columns) => columns.project_out(free, regressions),
        }
    }

    fn view(&self) -> View<'_> {
        match &self.store {
            Store::Gram(gram) => View::Gram(gram),
            Store::Dense(columns) => View::Columns(columns),
            Store::Sparse(columns) => View::Columns(&**columns),
        }
    }

    /// The columns themselves, unless only their moments are known.
    pub fn columns(&self) -> Option<&dyn Columns> {
        if let View::Columns(columns) = self.view() { Some(columns) } else { None }
    }

    /// Whether a model of so many variables may copy all the columns, as the two below do.
    pub fn may_copy(&self, variables: usize, memory_limit: u64) -> bool {
        let Store::Sparse(columns) = &self.store else { return true };
        let (n, p) = (columns.rows() as f64, self.lengths.len() as f64);
        self.known_coordinates().is_some()
            || (is_worth_copying(n, p, variables as f64) && self.may_rotate(memory_limit))
    }

    pub fn may_rotate(&self, memory_limit: u64) -> bool {
        let (n, p) = (self.columns().map_or(0, Columns::rows), self.lengths.len());
        bytes_of(rotation_values(n as f64, p as f64)) <= memory_limit
    }

    /// The columns in the coordinates of their singular vectors, computed once for all λ₂. There
    /// are none for moments, or if the job is cancelled meanwhile.
    pub fn rotated(&self, context: Context<'_>) -> Option<&Coordinates> {
        let columns = self.columns()?;
        self.rotated.get_or_init(|| Coordinates::rotated(columns, &self.lengths, context)).as_ref()
    }

    /// Gives up what only the working set uses, unless another path may.
    pub fn leave_working_set(&self) {
        if let (Store::Dense(columns), false) = (&self.store, self.is_shared) {
            columns.drop_sketch();
        }
    }

    /// A copy of the columns as they are.
    pub fn plain(&self, threads: Threads) -> Option<&Coordinates> {
        let columns = self.columns()?;
        Some(self.plain.get_or_init(|| Coordinates::plain(columns, &self.lengths, threads)))
    }

    /// Either of those, if something has needed it.
    pub fn known_coordinates(&self) -> Option<&Coordinates> {
        self.rotated.get().and_then(Option::as_ref).or(self.plain.get())
    }

    /// Writes the Gram block of `variables` over the zeros in the lower triangle of `out`.
    pub fn gram(&self, variables: &[usize], out: &mut Dense, threads: Threads) {
        match self.view() {
            View::Gram(gram) => out.gather_lower(gram, variables, threads),
            View::Columns(columns) => {
                columns.add_gram(variables, out.corner_mut(variables.len()), threads)
            }
        }
    }

    /// That block as it was before any projection.
    pub fn unprojected_gram(&self, variables: &[usize], threads: Threads) -> Dense {
        let mut gram = Dense::zeros(variables.len(), variables.len());
        self.gram(variables, &mut gram, threads);
        if self.explained.rows() > 0 {
            add_gram(
                gram.view_mut(),
                self.explained.select_columns(variables.iter().copied()).view(),
                threads,
            );
        }
        gram
    }

    /// A Gram matrix that covers `variables`, and the columns that it is of. One that is held
    /// already is not copied.
    pub fn into_gram(self, variables: &[usize], threads: Threads) -> (Dense, Vec<usize>) {
        if let Store::Gram(gram) = self.store {
            return (gram, (0..self.lengths.len()).collect());
        }
        let mut gram = Dense::zeros(variables.len(), variables.len());
        self.gram(variables, &mut gram, threads);
        (gram, variables.to_vec())
    }

    /// The products of `some` columns with `others`, as a column for each of the others.
    pub fn cross(&self, some: &[usize], others: &[usize], threads: Threads) -> Dense {
        match self.view() {
            View::Gram(gram) => {
                let mut out = Dense::zeros(some.len(), others.len());
                out.fill_columns(threads, |j, column| {
                    column
                        .iter_mut()
                        .zip(some)
                        .for_each(|(out, &k)| *out = gram.symmetric(others[j], k));
                });
                out
            }
            View::Columns(columns) => columns.cross(some, others, threads),
        }
    }

    /// zⱼᵀ(y − Zβ), with a row for each column β of `solutions` and a column for each of `variables`.
    pub fn correlations(&self, solutions: &Dense, variables: &[usize], threads: Threads) -> Dense {
        match self.view() {
            View::Columns(columns) => {
                columns.correlate(variables, columns.residuals(solutions, threads).view(), threads)
            }
            View::Gram(gram) => {
                let all =
                    threads.for_pass(gram.values().len() / 2).map(solutions.columns(), |beta| {
                        let mut all: Vec<f64> =
                            (0..beta.len()).map(|j| gram.symmetric(beta.len(), j)).collect();
                        gram.add_symmetric_times(-1.0, beta, &mut all);
                        all
                    });
                let mut out = Dense::zeros(all.len(), variables.len());
                out.fill_columns(Threads::One, |k, out| {
                    out.iter_mut().zip(&all).for_each(|(out, all)| *out = all[variables[k]]);
                });
                out
            }
        }
    }

    /// Whether column `a` is `sign` times column `b`, but for `tolerance` of its length.
    pub fn are_equal(&self, a: usize, b: usize, sign: f64, tolerance: f64) -> bool {
        let tolerance = tolerance * self.lengths[a];
        match self.view() {
            View::Gram(gram) => self.lengths.iter().enumerate().all(|(i, length)| {
                (gram.symmetric(i, a) - sign * gram.symmetric(i, b)).abs() <= tolerance * length
            }),
            View::Columns(columns) => columns.are_equal(a, b, sign, tolerance),
        }
    }

    /// How many numbers are held, counting two in single precision as one.
    pub fn held_values(&self) -> usize {
        let rotated = self.rotated.get().into_iter().flatten();
        let with_sketch = rotated.map(|own| own.columns.values().len() * 3 / 2).sum::<usize>();
        with_sketch
            + self.plain.get().map_or(0, |own| own.columns.values().len())
            + match self.view() {
                View::Gram(gram) => gram.values().len(),
                View::Columns(columns) => {
                    columns.sketch().map_or(0, |sketch| sketch.values().len() / 2)
                }
            }
    }
}
