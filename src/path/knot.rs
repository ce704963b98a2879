//! What happens at each knot, and how well the model fits there.

use serde::Serialize;

use super::{At, Path};
use crate::choices::named;
use crate::error::{Error, Result};
use crate::lars::Stop;

/// A penalty at which variables enter or leave, or the end of the path; or a point of a grid.
///
/// ```
/// let path = larsen::ElasticNet::new(0.0).fit(&larsen::diabetes())?;
/// let knots: Vec<larsen::Knot> = path.knots().collect();
/// assert_eq!(path.names()[knots[0].entered[0]], "bmi");
/// assert_eq!(path.names()[knots[10].left[0]], "hdl");
/// assert!((knots[12].r2 - 0.5177).abs() < 1e-4);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Knot {
    /// Moves from the empty model.
    pub step: usize,
    /// λ₁.
    pub penalty: f64,
    /// The L1 norm of the standardised coefficients, each times its penalty factor.
    pub l1_norm: f64,
    /// s: that norm over the one at the end of the whole path, or at the last knot if that is not known.
    pub fraction: f64,
    /// Penalised coefficients that are not 0 here.
    pub variables: usize,
    /// Degrees of freedom: the intercept and unpenalised columns, plus the trace of the smoother
    /// on the non-zero set, times 1 + λ₂ if corrected. On a grid that trace is approximate: it takes the
    /// terms or groups to be orthogonal.
    pub df: f64,
    /// The residual sum of squares, with any weights as given. The criteria take it with relative
    /// weights rescaled to sum to n.
    pub rss: f64,
    /// 1 − RSS over the sum of squares of the centred response; 0 if that is constant.
    pub r2: f64,
    /// RSS/σ² − n + 2·df, if the path has a [σ²](Path::noise_variance).
    pub cp: Option<f64>,
    /// RSS/σ² + 2·df, likewise.
    pub aic: Option<f64>,
    /// RSS/σ² + df·ln n, likewise.
    pub bic: Option<f64>,
    /// (RSS/n)/(1 − df/n)², if df < n.
    pub gcv: Option<f64>,
    /// The columns that enter here. Their coefficients are still 0, except on a grid.
    pub entered: Vec<usize>,
    /// The columns that leave here. Their coefficients are already 0.
    pub left: Vec<usize>,
}

/// A way to choose a position without refitting; see [`Path::best_by`] and [`Knot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// Mallows' Cp.
    Cp,
    /// Akaike's criterion.
    Aic,
    /// The Bayesian information criterion.
    Bic,
    /// Generalised cross-validation, which needs no σ², and so serves a path that stopped early.
    Gcv,
}

named!(Criterion, "criterion", { Cp => "cp", Aic => "aic", Bic => "bic", Gcv => "gcv" });

impl Path {
    /// The knots, from the empty model on. Their statistics need neither data nor coefficients.
    pub fn knots(&self) -> impl ExactSizeIterator<Item = Knot> + DoubleEndedIterator {
        self.knot_range().map(|step| self.knot(step))
    }

    fn knot(&self, step: usize) -> Knot {
        let (sums, index, correction, n) =
            (self.trace.knots[step], self.index(), self.correction(), self.count());
        let rss = (self.scaling.first_rss - correction * sums.cross
            + correction * (correction * sums.fitted - sums.cross))
            .max(0.0);
        let df = self.scaling.fixed_freedom() as f64 + correction * sums.freedom.max(0.0);
        let total = self.scaling.response_norm().powi(2);
        let squares = rss * self.scaling.sample.rescaling();
        let criterion = |rest: f64| self.noise_variance().map(|variance| squares / variance + rest);
        let columns = |entering: bool| {
            let events =
                self.trace.events_at(step).iter().filter(|event| (event.sign != 0) == entering);
            let mut columns: Vec<usize> =
                events.flat_map(|e| index.expansion.columns_of(&e.variable)).copied().collect();
            columns.sort_unstable();
            columns
        };
        Knot {
            step,
            penalty: self.penalty(step),
            l1_norm: self.l1_norm(step),
            fraction: self.fraction(step),
            variables: index.variables[step],
            df,
            rss,
            r2: if total > 0.0 && rss != total {
                1.0 - (rss.sqrt() / self.scaling.response_norm()).powi(2)
            } else {
                0.0
            },
            cp: criterion(2.0 * df - n),
            aic: criterion(2.0 * df),
            bic: criterion(df * n.ln()),
            gcv: (df < n).then(|| squares / n / (1.0 - df / n).powi(2)),
            entered: columns(true),
            left: columns(false),
        }
    }

    /// The knot at which a criterion is least; the earliest, if several are.
    ///
    /// # Errors
    /// If the criterion is absent at every knot, or least squares leaves no residual and no σ² was
    /// given. GCV would then choose the fit that interpolates; cross-validate instead.
    ///
    /// ```
    /// use larsen::{At, Criterion, ElasticNet};
    ///
    /// let path = ElasticNet::new(0.0).fit(&larsen::diabetes())?;
    /// assert_eq!(path.best_by(Criterion::Cp)?, At::Step(7.0));
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn best_by(&self, criterion: Criterion) -> Result<At> {
        self.require_kept()?;
        // A whole exact path has tried least squares, and a grid may not have.
        let has_tried = self.stop() == Stop::Complete && !self.is_on_grid();
        if self.noise_variance().is_none() && (has_tried || self.scaling.can_fit_exactly()) {
            return Err(Error::NoResidual);
        }
        let scored = self.knots().filter_map(|knot| {
            let value = match criterion {
                Criterion::Cp => knot.cp,
                Criterion::Aic => knot.aic,
                Criterion::Bic => knot.bic,
                Criterion::Gcv => knot.gcv,
            };
            Some((value?, knot.step))
        });
        let best = scored.min_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, step)| At::Step(step as f64)).ok_or(match criterion {
            Criterion::Gcv => Error::NoResidual,
            _ => Error::NoNoiseVariance,
        })
    }
}
