//! Standardised columns, made on demand from the caller's matrix.

use std::sync::{Arc, Mutex};

use super::columns::{Columns, sketch_into};
use super::survey::{Survey, probe};
use super::{Mean, Rows};
use crate::numeric::{Dense, Threads, kernels};

/// Tall data with more values than this goes without a sketch, which would be a copy of X.
const MOST_TALL_SKETCH: usize = 1 << 22;

pub(crate) fn keeps_sketch(n: usize, p: usize) -> bool {
    p >= n || n.saturating_mul(p) <= MOST_TALL_SKETCH
}

pub(super) struct DenseColumns<'a> {
    pub rows: &'a Rows<'a>,
    pub means: Vec<Mean>,
    pub multipliers: Vec<f64>,
    /// The standardised unpenalised columns, and the regression of each column on those.
    pub free: Dense,
    pub regressions: Dense,
    response: Vec<f64>,
    /// It is of the columns before any are
    /// projected out, whose products with a residual are the same.
    sketch: Mutex<Option<Arc<Dense<f32>>>>,
}

impl<'a> DenseColumns<'a> {
    /// Centres the columns, if asked to, and surveys them in one pass over the data.
    pub fn new(rows: &'a Rows<'a>, centred: bool, threads: Threads) -> (Self, Survey) {
        let (n, p, all) = (rows.len(), rows.predictors(), rows.span(0..rows.len()));
        let (probe, mut response) = (kernels::padded(&probe(n)), vec![0.0; n]);
        let (response_mean, response_squares) = rows.measure(p, &all, centred, &mut response);
        let padded_response = kernels::padded(&response);
        let mut sketch = keeps_sketch(n, p).then(|| Dense::<f32>::zeros(n, p));
        let threads = threads.for_pass(n * p);
        let share = threads.share(p);
        let mut slices = sketch.as_mut().map(|sketch| sketch.values_mut().chunks_mut(share * n));
        let tasks =
            (0..p).step_by(share).map(|first| (first, slices.as_mut().and_then(Iterator::next)));
        let parts = threads.map(tasks, |(first, mut sketch)| {
            let mut padded = Dense::zeros(probe.len(), 1);
            let padded = padded.values_mut();
            let survey = |j: usize| {
                let mean = rows.about_mean(j, &all, centred, &mut padded[..n]);
                let [squares, correlation, key] =
                    kernels::dots(padded, [padded, &padded_response, &probe]);
                let (column, squares) = (&padded[..n], rows.unless_vanished(j, squares, centred));
                if let Some(sketch) = &mut sketch {
                    sketch_into(&mut sketch[(j - first) * n..][..n], column, squares.sqrt());
                }
                (mean, [squares, correlation, key])
            };
            (first..p.min(first + share)).map(survey).collect::<Vec<_>>()
        });
        Self::surveyed(
            rows,
            parts.into_iter().flatten(),
            (response_mean, response_squares, response),
            sketch,
        )
    }

    /// From each column's mean, and its products with itself, the response and the probe.
    pub fn surveyed(
        rows: &'a Rows<'a>,
        columns: impl Iterator<Item = (Mean, [f64; 3])>,
        (response_mean, response_squares, response): (Mean, f64, Vec<f64>),
        sketch: Option<Dense<f32>>,
    ) -> (Self, Survey) {
        let last = (response_mean, [response_squares, response_squares, 0.0]);
        let (means, sums): (Vec<Mean>, Vec<[f64; 3]>) = columns.chain([last]).unzip();
        let [squares, correlations, keys] =
            [0, 1, 2].map(|k| sums.iter().map(|own| own[k]).collect());
        let survey = Survey {
            means: means.iter().map(|m| m.value()).collect(),
            squares,
            correlations,
            keys,
        };
        let (free, regressions) = (Dense::zeros(rows.len(), 0), Dense::zeros(0, means.len()));
        let (multipliers, sketch) = (vec![1.0; means.len()], Mutex::new(sketch.map(Arc::new)));
        (Self { rows, means, multipliers, free, regressions, response, sketch }, survey)
    }

    pub fn scale(&mut self, by: &[f64]) {
        kernels::combine(&mut self.multipliers, by, |own, by| own * by);
        for (regression, &by) in self.regressions.columns_mut().zip(by) {
            regression.iter_mut().for_each(|value| *value *= by);
        }
        self.renew_response();
    }

    pub fn project_out(&mut self, free: &[usize], regressions: &Dense) {
        let mut columns = Dense::default();
        self.gather(free, &mut columns, Threads::One);
        (self.free, self.regressions) = (columns, regressions.clone());
        self.renew_response();
    }

    pub fn drop_sketch(&self) {
        self.sketch.lock().into_iter().for_each(|mut sketch| *sketch = None);
    }

    fn renew_response(&mut self) {
        let mut response = vec![0.0; self.rows.len()];
        self.read(self.rows.predictors(), &mut response);
        self.response = response;
    }
}

impl Columns for DenseColumns<'_> {
    fn response(&self) -> &[f64] {
        &self.response
    }

    fn read(&self, j: usize, out: &mut [f64]) {
        self.rows.read(j, self.means[j], self.multipliers[j], out);
        for (z, coefficient) in self.free.columns().zip(self.regressions.column(j)) {
            kernels::add_scaled(out, -coefficient, z);
        }
    }

    fn sketch(&self) -> Option<Arc<Dense<f32>>> {
        self.sketch.lock().ok()?.clone()
    }
}
