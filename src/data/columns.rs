//! Standardised columns, made on demand from the caller's data.

use super::problem::{DEPENDENT, Summary, norm_about, record_unpenalized, unpenalized_columns};
use super::rows::Mean;
use super::{Preparation, Rows, Scaling, twins};
use crate::error::Result;
use crate::numeric::factor::Cholesky;
use crate::numeric::{Dense, Threads, add_symmetric_product, kernels};

pub(crate) struct Columns<'a> {
    rows: &'a Rows<'a>,
    means: Vec<Mean>,
    multipliers: Vec<f64>,
    /// The standardised unpenalised columns.
    free: Dense,
    /// The regression of each standardised column on those.
    regressions: Dense,
    pub response: Vec<f64>,
    /// Every column at unit length in single precision, for screening. Tall data goes without,
    /// since it would be a copy of X.
    pub sketch: Option<Dense<f32>>,
}

#[derive(Clone, Copy, Default)]
struct Measured {
    mean: Mean,
    norm: f64,
    squares: f64,
    correlation: f64,
    key: f64,
}

pub(crate) fn sketch_into(out: &mut [f32], column: &[f64], length: f64) {
    let scale = if length > 0.0 { 1.0 / length } else { 0.0 };
    kernels::combine(out, column, |_, value| (value * scale) as f32);
}

impl<'a> Columns<'a> {
    /// Completes `scaling` in one pass over the data.
    pub(super) fn measure(
        rows: &'a Rows<'a>,
        preparation: &Preparation,
        scaling: &mut Scaling,
        threads: Threads,
    ) -> Result<(Self, Summary)> {
        let (n, p) = (rows.len(), rows.predictors());
        let (span, weight, intercept) = (rows.span(0..n), scaling.sample.weight, scaling.intercept);
        let centre = |j: usize, out: &mut [f64]| -> Result<Measured> {
            let mut mean = Mean::default();
            if intercept {
                mean = rows.centre(j, &span, out);
            } else {
                rows.read(j, 0, mean, out);
            }
            let squares = kernels::dot(out, out);
            if preparation.is_negligible(j, squares) {
                return Ok(Measured { mean, ..Default::default() });
            }
            rows.check_magnitude(j, squares, (!intercept).then_some(0.0))?;
            Ok(Measured {
                mean,
                norm: norm_about(mean.value(), squares, weight),
                squares,
                ..Default::default()
            })
        };

        let free_columns = unpenalized_columns(scaling);
        let mut free = Dense::zeros(n, free_columns.len());
        for (&j, column) in free_columns.iter().zip(free.columns_mut()) {
            scaling.norms[j] = centre(j, column)?.norm;
            let multiplier = scaling.multiplier(j);
            kernels::update(column, |value| value * multiplier);
        }
        let mut gram = Dense::zeros(free.cols(), free.cols());
        add_symmetric_product(gram.view_mut(), 1.0, free.view().transpose(), free.view(), threads);
        let factor = Cholesky::new(gram, DEPENDENT, threads);
        let project = |j: usize, column: &mut [f64], regression: &mut [f64]| -> Result<Measured> {
            let mut measured = centre(j, column)?;
            if !regression.is_empty() {
                regression
                    .iter_mut()
                    .zip(free.columns())
                    .for_each(|(out, z)| *out = kernels::dot(z, column));
                factor.solve(regression);
                subtract_fit(column, &free, regression);
                measured.squares = kernels::dot(column, column);
            }
            Ok(measured)
        };

        let mut response = vec![0.0; n];
        let mut response_regression = vec![0.0; free.cols()];
        let own = project(p, &mut response, &mut response_regression)?;
        if own.norm == 0.0 {
            response.fill(0.0);
        }
        let probe = twins::probe(n);
        let mut sketch = (p >= n).then(|| Dense::<f32>::zeros(n, p));
        let threads = threads.for_pass(n * p);
        let share = threads.share(p);
        let mut slices = sketch.as_mut().map(|sketch| sketch.values_mut().chunks_mut(share * n));
        let tasks =
            (0..p).step_by(share).map(|first| (first, slices.as_mut().and_then(Iterator::next)));
        let parts = threads.map(tasks, |(first, mut sketch)| -> Result<_> {
            let mut column = Dense::zeros(n, 1);
            let column = column.values_mut();
            let mut measured = vec![Measured::default(); share.min(p - first)];
            let mut regressions = Dense::zeros(free.cols(), measured.len());
            for (k, out) in measured.iter_mut().enumerate() {
                *out = project(first + k, column, regressions.column_mut(k))?;
                out.correlation = kernels::dot(column, &response);
                out.key = kernels::dot(column, &probe);
                if let Some(sketch) = &mut sketch {
                    sketch_into(&mut sketch[k * n..][..n], column, out.norm);
                }
            }
            Ok((measured, regressions))
        });

        let mut measured = Vec::with_capacity(p + 1);
        let mut regressions = Dense::zeros(free.cols(), 0);
        for part in parts {
            let (part, part_regressions) = part?;
            measured.extend(part);
            part_regressions.columns().for_each(|column| regressions.push_column(column));
        }
        measured.push(own);
        regressions.push_column(&response_regression);
        scaling.means = measured.iter().map(|m| m.mean.value()).collect();
        scaling.norms = measured.iter().map(|m| m.norm).collect();
        let means = measured.iter().map(|m| m.mean).collect();
        let multipliers: Vec<f64> = (0..=p).map(|j| scaling.multiplier(j)).collect();
        let scaled = |value: fn(&Measured, f64) -> f64| -> Vec<f64> {
            measured.iter().zip(&multipliers).map(|(m, &by)| value(m, by)).collect()
        };
        let summary = Summary {
            correlations: scaled(|m, by| m.correlation * by),
            squares: scaled(|m, by| m.squares * by * by),
            keys: scaled(|m, by| m.key * by),
        };
        let mut columns = Self {
            rows,
            means,
            multipliers: vec![1.0; p + 1],
            free,
            regressions,
            response,
            sketch,
        };
        columns.rescale(&multipliers);
        record_unpenalized(scaling, &factor, &columns.regressions);
        Ok((columns, summary))
    }

    pub(super) fn rescale(&mut self, multipliers: &[f64]) {
        kernels::combine(&mut self.multipliers, multipliers, |own, by| own * by);
        for (regression, &by) in self.regressions.columns_mut().zip(multipliers) {
            regression.iter_mut().for_each(|value| *value *= by);
        }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn read(&self, j: usize, out: &mut [f64]) {
        self.rows.read(j, 0, self.means[j], out);
        let multiplier = self.multipliers[j];
        kernels::update(out, |value| value * multiplier);
        subtract_fit(out, &self.free, self.regressions.column(j));
    }

    pub fn gather(&self, variables: &[usize], out: &mut Dense, threads: Threads) {
        out.reuse(self.rows(), variables.len());
        out.fill_columns(threads, |k, column| self.read(variables[k], column));
    }

    /// y − Zβ for each column β of `solutions`.
    pub fn residuals(&self, solutions: &Dense, threads: Threads) -> Dense {
        let is_used = |&j: &usize| solutions.columns().any(|beta| beta[j] != 0.0);
        let used: Vec<usize> = (0..solutions.rows()).filter(is_used).collect();
        let threads = threads.for_pass(used.len() * self.rows());
        let fits = threads.map_ranges(used.len(), |range| {
            let (mut fit, mut z) =
                (Dense::zeros(self.rows(), solutions.cols()), vec![0.0; self.rows()]);
            for &j in &used[range] {
                self.read(j, &mut z);
                for (fit, beta) in fit.columns_mut().zip(solutions.columns()) {
                    if beta[j] != 0.0 {
                        kernels::add_scaled(fit, beta[j], &z);
                    }
                }
            }
            fit
        });
        let mut residuals = Dense::zeros(self.rows(), solutions.cols());
        residuals.columns_mut().for_each(|r| r.copy_from_slice(&self.response));
        fits.iter().for_each(|fit| kernels::add_scaled(residuals.values_mut(), -1.0, fit.values()));
        residuals
    }

    /// ZᵀR, with a row for each of `variables`.
    pub fn correlate(&self, variables: &[usize], residuals: &Dense, threads: Threads) -> Dense {
        let threads = threads.for_pass(variables.len() * self.rows());
        let parts = threads.map_ranges(variables.len(), |range| {
            let (mut z, mut products) = (vec![0.0; self.rows()], Vec::new());
            for &j in &variables[range] {
                self.read(j, &mut z);
                products.extend(residuals.columns().map(|r| kernels::dot(&z, r)));
            }
            products
        });
        let (products, count) = (parts.concat(), residuals.cols());
        let mut out = Dense::zeros(variables.len(), count);
        out.fill_columns(Threads::One, |k, out| {
            out.iter_mut().zip(products.chunks(count)).for_each(|(out, own)| *out = own[k]);
        });
        out
    }
}

fn subtract_fit(column: &mut [f64], free: &Dense, regression: &[f64]) {
    for (z, coefficient) in free.columns().zip(regression) {
        kernels::add_scaled(column, -coefficient, z);
    }
}
