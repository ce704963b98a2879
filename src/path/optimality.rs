//! Checking a path against its data, by the definition. Only a grid's penalty is the solver's own code.

mod columns;

use columns::Columns;

use super::{Estimate, Path, Place};
use crate::control::{Cancel, Context};
use crate::descent::{Blocks, LEAST_CORRELATION};
use crate::design::{Dataset, Predictors, Rows};
use crate::error::{Result, check_count};
use crate::lars::Method;
use crate::numeric::{Dense, Threads, add_gram, kernels};
use crate::problem::Sign;

impl Path {
    /// The worst breach of the optimality conditions on `data`, at every knot and, unless on a grid, halfway
    /// between knots, relative to the largest correlation of a standardised column with the response.
    ///
    /// For the data that the path was fitted on, expect about 1e-15, and more, rarely over
    /// 1e-10, when that is badly conditioned. Each knot costs a pass over the entries.
    ///
    /// # Errors
    /// If `data` has another number of columns.
    ///
    /// ```
    /// let data = larsen::diabetes();
    /// let path = larsen::ElasticNet::new(0.1).fit(&data)?;
    /// assert!(path.optimality_error(&data)? < 1e-12);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn optimality_error(&self, data: &Dataset<'_, impl Predictors>) -> Result<f64> {
        self.optimality_error_until(data, &Cancel::new())
    }

    /// The same, unless `cancel` is set meanwhile. On a whole wide path it takes far longer than the fit.
    ///
    /// # Errors
    /// As for [`Self::optimality_error`], and if it is cancelled.
    pub fn optimality_error_until(
        &self,
        data: &Dataset<'_, impl Predictors>,
        cancel: &Cancel,
    ) -> Result<f64> {
        self.require_kept()?;
        let (scaling, rows) = (&self.scaling, Rows::all(data));
        let (n, p) = (rows.len(), scaling.predictors());
        check_count("columns in the data", p, data.ncols())?;
        let read = |j: usize, out: &mut [f64]| scaling.read(&rows, j, out);
        let (columns, mut response) = (Columns::new(&rows, scaling), Dense::zeros(n, 1));
        read(p, response.column_mut(0));
        let (lengths, least) =
            (columns.lengths(), LEAST_CORRELATION * kernels::norm(response.values()));
        let first = columns.correlate(&response);
        let largest = first
            .values()
            .iter()
            .zip(&lengths)
            .fold(0.0_f64, |top, (own, length)| top.max(own.abs()).max(least * length));
        let gram = |some: &[usize], threads| {
            let (mut z, mut gram) =
                (Dense::zeros(n, some.len()), Dense::zeros(some.len(), some.len()));
            z.fill_columns(threads, |k, out| read(some[k], out));
            add_gram(gram.view_mut(), z.view(), threads);
            gram
        };
        let live: Vec<usize> =
            (0..p).filter(|&j| scaling.is_penalized(j) && lengths[j] > 0.0).collect();
        let blocks = self
            .is_on_grid()
            .then(|| {
                Blocks::new(
                    (self.kind, self.lambda2),
                    scaling,
                    (&live, &lengths),
                    &gram,
                    Context::unattended(Threads::All),
                )
            })
            .transpose()?;
        let naive = self.with_estimate(Estimate::Naive);
        let places: Vec<Place> = (0..=2 * self.steps())
            .step_by(1 + usize::from(self.is_on_grid()))
            .map(|k| Place { knot: k / 2, along: 0.5 * (k % 2) as f64 })
            .collect();
        let (mut worst, mut residuals) = (0.0_f64, Dense::default());
        for places in places.chunks(self.batch().min(columns.width())) {
            cancel.check()?;
            let beta = naive.standardized(places, Threads::All);
            residuals.reuse(n, places.len());
            residuals.columns_mut().for_each(|r| r.copy_from_slice(response.values()));
            columns.subtract_fits(&beta, &mut residuals);
            let gradients = columns.correlate(&residuals);
            for ((place, gradients), beta) in
                places.iter().zip(gradients.columns()).zip(beta.columns())
            {
                let t = place.value(|knot| self.trace.knots[knot].t);
                for j in (0..p).filter(|&j| blocks.is_none() || !scaling.is_penalized(j)) {
                    worst = worst.max(self.breach(j, t, gradients[j], beta[j]));
                }
                for (blocks, block) in blocks
                    .iter()
                    .flat_map(|blocks| (0..blocks.len()).map(move |block| (blocks, block)))
                {
                    let [beta, gradients] = [beta, gradients]
                        .map(|all| Vec::from_iter(blocks.variables(block).iter().map(|&j| all[j])));
                    worst = worst.max(blocks.breach(block, t, &beta, &gradients));
                }
            }
        }
        Ok(if largest > 0.0 { worst / largest } else { worst })
    }

    fn breach(&self, j: usize, t: f64, correlation: f64, beta: f64) -> f64 {
        let factor = self.scaling.factor(j);
        let (gradient, bound) = (correlation - self.lambda2 * beta, factor * t);
        match (self.scaling.sign(j), self.method) {
            _ if !gradient.is_finite() => f64::INFINITY,
            (Sign::NonNegative, _) if beta < 0.0 => f64::INFINITY,
            (Sign::NonPositive, _) if beta > 0.0 => f64::INFINITY,
            _ if factor == 0.0 => correlation.abs(),
            _ if factor.is_infinite() => 0.0,
            (Sign::Any, _) if beta == 0.0 => gradient.abs() - bound,
            (Sign::NonNegative, _) if beta == 0.0 => gradient - bound,
            (Sign::NonPositive, _) if beta == 0.0 => -gradient - bound,
            (_, Method::Lar) => (gradient.abs() - bound).abs(),
            (_, Method::Lasso) => (gradient - bound.copysign(beta)).abs(),
        }
    }
}
