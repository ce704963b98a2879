//! The path. Other files of this module each read one thing from it.

use std::sync::{Arc, LazyLock, OnceLock};

use super::index::Index;
use super::{At, Axis, Estimate, Model};
use crate::descent::Penalty;
use crate::error::{Error, Result, check_positive};
use crate::lars::{Method, Stop, Trace};
use crate::problem::{Deferred, Scaling};
use crate::schema::Column;
use crate::text;

/// The piecewise-linear path of coefficients for one λ₂, from the empty model onwards.
///
/// With another [`Penalty`] it is a grid of points, which stand in for the knots.
///
/// A path is immutable, and cheap to clone. It serialises with serde, as it is [saved](Self::save).
///
/// ```
/// use larsen::{At, ElasticNet, Estimate, Stop};
///
/// let data = larsen::diabetes();
/// let path = ElasticNet::new(1.0).fit(&data)?;
/// assert_eq!((path.lambda2(), path.stop()), (1.0, Stop::Complete));
///
/// let corrected = path.at(At::Fraction(0.45))?;
/// let naive = path.with_estimate(Estimate::Naive).at(At::Fraction(0.45))?;
/// assert_eq!(*corrected.coefficients(), naive.coefficients() * 2.0);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone)]
pub struct Path {
    pub(crate) scaling: Arc<Scaling>,
    pub(crate) trace: Arc<Trace>,
    pub(crate) lambda2: f64,
    pub(crate) method: Method,
    pub(crate) kind: Penalty,
    pub(crate) estimate: Estimate,
    /// Least squares costs a tenth of a tall fit, and only the criteria need it.
    noise_variance: Arc<LazyLock<Option<f64>, Deferred<Option<f64>>>>,
    pub(crate) choice: Option<At>,
    pub(super) metadata: Arc<serde_json::Value>,
    index: Arc<OnceLock<Index>>,
    /// Empty unless the path was not kept.
    pub(crate) stand_ins: Arc<[(At, Model)]>,
}

impl Path {
    pub(crate) fn new(
        scaling: Arc<Scaling>,
        trace: Trace,
        lambda2: f64,
        (method, kind): (Method, Penalty),
        estimate: Estimate,
    ) -> Self {
        let (trace, metadata, index) = (Arc::new(trace), Arc::default(), Arc::default());
        Self {
            scaling,
            trace,
            lambda2,
            method,
            kind,
            estimate,
            noise_variance: Arc::new(LazyLock::new(Box::new(|| None))),
            choice: None,
            metadata,
            index,
            stand_ins: Arc::default(),
        }
    }

    /// The stand-in for a path, given at least one of its models with the position that names it.
    pub(crate) fn withheld(chosen: Vec<(At, Model)>, estimate: Estimate) -> Self {
        let Model { names, sample, lambda2, kind, .. } = &chosen[0].1;
        let scaling = Arc::new(Scaling::unmeasured(names.clone(), *sample));
        let path = Self::new(scaling, Trace::empty(), *lambda2, *kind, estimate);
        Self { stand_ins: chosen.into(), ..path }
    }

    /// Whether the path itself is here. It is not if it came from a model's file, or a
    /// [`Tuned`](crate::Tuned) one of wide data that holds just the two chosen models. It then has no knots, gives those models,
    /// and refuses any other position.
    pub fn is_kept(&self) -> bool {
        self.stand_ins.is_empty()
    }

    pub(crate) fn require_kept(&self) -> Result<()> {
        if self.is_kept() { Ok(()) } else { Err(Error::NotKept) }
    }

    /// What the path is, as its figure's title says it.
    ///
    /// ```
    /// let path = larsen::ElasticNet::new(0.1).fit(&larsen::diabetes())?;
    /// assert_eq!(path.title(), "Elastic net, λ₂ = 0.1");
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn title(&self) -> String {
        let lambda2 = text::number(self.lambda2, 4);
        match (self.method, self.estimate) {
            (Method::Lar, _) => "Least-angle regression".into(),
            _ if self.lambda2 == 0.0 => self.kind.title(),
            (_, Estimate::Naive) if self.is_on_grid() => {
                format!("{}, λ₂ = {lambda2}", self.kind.title())
            }
            _ if self.is_on_grid() => format!("{}, λ₂ = {lambda2}, corrected", self.kind.title()),
            (_, Estimate::Corrected) => format!("Elastic net, λ₂ = {lambda2}"),
            (_, Estimate::Naive) => format!("Naive elastic net, λ₂ = {lambda2}"),
        }
    }

    /// The ridge penalty λ₂.
    pub fn lambda2(&self) -> f64 {
        self.lambda2
    }

    /// Whether variables could leave.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The term that makes its models sparse.
    pub fn penalty_kind(&self) -> Penalty {
        self.kind
    }

    pub(crate) fn is_on_grid(&self) -> bool {
        self.kind.is_on_grid()
    }

    /// The steps of a grid at which the solution jumps, since the minimum that it was following has
    /// gone or a variable cannot enter gradually. Only the concave penalties have any.
    pub fn jumps(&self) -> &[usize] {
        &self.trace.jumps
    }

    /// The estimate that models, norms and statistics refer to.
    pub fn estimate(&self) -> Estimate {
        self.estimate
    }

    /// Why the path ends where it does.
    pub fn stop(&self) -> Stop {
        self.trace.stop
    }

    /// The fraction s at the last knot. It is 1 unless a [`max_fraction`](crate::ElasticNet::max_fraction)
    /// has made s relative to a longer path.
    pub fn last_fraction(&self) -> f64 {
        self.trace.last_fraction
    }

    /// The number of moves from the empty model to the end: one less than the number of knots.
    pub fn steps(&self) -> usize {
        self.trace.knots.len() - 1
    }

    /// n: the number of rows of positive weight that were fitted, or the sum of their counts.
    pub fn count(&self) -> f64 {
        self.scaling.sample.count
    }

    /// The names of the predictors.
    pub fn names(&self) -> &[String] {
        self.scaling.names.list()
    }

    /// The columns of a table that those were made from.
    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.scaling.names.columns()
    }

    /// The means that the predictors were centred by, and last that of the response; all 0 without an intercept.
    pub fn means(&self) -> &[f64] {
        &self.scaling.means
    }

    /// What each centred predictor was divided by: its norm if normalising, and otherwise 1.
    pub fn scales(&self) -> Vec<f64> {
        let norms = &self.scaling.norms[..self.scaling.predictors()];
        norms.iter().map(|&norm| if self.scaling.normalize { norm } else { 1.0 }).collect()
    }

    /// Whether the fit [imputed](crate::Encoding::impute) gaps, so that its predictions do.
    pub fn imputes(&self) -> bool {
        self.scaling.names.means().is_some()
    }

    /// The columns that are zero after centring, or all zero when there is no intercept.
    /// Their coefficients are 0.
    pub fn constant_columns(&self) -> Vec<usize> {
        (0..self.scaling.predictors())
            .filter(|&j| self.scaling.norms[j] == 0.0 && self.is_kept())
            .collect()
    }

    /// The columns that were left out because others reproduce them to about seven digits: the
    /// unpenalised columns, an earlier twin in the lasso, or those in the model where a whole path
    /// ends. A lasso with more columns than rows leaves most columns out, and lists only the first
    /// two kinds.
    pub fn dependent_columns(&self) -> &[usize] {
        &self.trace.dependent
    }

    /// How far the path was off when its fit checked it against the data or moments: the worst
    /// breach of the optimality conditions, relative to the norms of the column and the response.
    ///
    /// It is never above 1e-4, and about 1e-15 unless columns are nearly dependent. A path from a
    /// file of format version 1 has none. On a grid it is the worst of all the points, relative to the first
    /// correlation, and never above 1e-9.
    ///
    /// ```
    /// let path = larsen::ElasticNet::new(0.1).fit(&larsen::diabetes())?;
    /// assert!(path.measured_error().is_some_and(|error| error < 1e-13));
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn measured_error(&self) -> Option<f64> {
        self.trace.error
    }

    /// The penalty factor of each column, including any adaptive weights.
    pub fn penalty_factors(&self) -> Vec<f64> {
        (0..self.scaling.predictors()).map(|j| self.scaling.factor(j)).collect()
    }

    /// The σ² in Cp, AIC and BIC: the one given, or that of least squares if the path is whole and
    /// least squares leaves a residual. That is worked out on first use, here or for the knots or
    /// saving; until then a tall path keeps its p × p cross-products.
    pub fn noise_variance(&self) -> Option<f64> {
        **self.noise_variance
    }

    /// The same path with this σ² in its criteria, or without those, which spares least squares.
    ///
    /// # Errors
    /// Unless it is finite and above 0.
    pub fn with_noise_variance(&self, variance: Option<f64>) -> Result<Self> {
        check_positive("the noise variance", variance.unwrap_or(1.0))?;
        let mut path = self.clone();
        path.set_noise_variance(Box::new(move || variance));
        Ok(path)
    }

    pub(crate) fn set_noise_variance(&mut self, variance: Deferred<Option<f64>>) {
        self.noise_variance = Arc::new(LazyLock::new(variance));
    }

    /// The position that cross-validation, a [`Convention`](crate::Convention) or [`Self::with_choice`] chose.
    pub fn choice(&self) -> Option<At> {
        self.choice
    }

    /// The same path, reporting the given estimate. A chosen position stays the same point.
    #[must_use]
    pub fn with_estimate(&self, estimate: Estimate) -> Self {
        let mut path = Self { estimate, ..self.clone() };
        if let Some(At::Norm(norm)) = self.choice.filter(|_| self.is_kept()) {
            let whole = if self.is_on_grid() { f64::INFINITY } else { path.l1_norm(path.steps()) };
            path.choice =
                Some(At::Norm((norm * (path.correction() / self.correction())).min(whole)));
        }
        path
    }

    /// Whatever a program has attached to the path; `Null` if nothing.
    pub fn metadata(&self) -> &serde_json::Value {
        &self.metadata
    }

    /// Attaches a value that is saved with the path. Its models carry it too.
    #[must_use]
    pub fn with_metadata(self, metadata: serde_json::Value) -> Self {
        let metadata = Arc::new(metadata);
        let attach = |(at, model): &(At, Model)| {
            (*at, Model { metadata: metadata.clone(), ..model.clone() })
        };
        Self { stand_ins: self.stand_ins.iter().map(attach).collect(), metadata, ..self }
    }

    /// What the naive coefficients are multiplied by.
    pub(crate) fn correction(&self) -> f64 {
        self.estimate.correction(self.lambda2)
    }

    /// The knots' numbers: none if the path was not kept.
    pub(super) fn knot_range(&self) -> std::ops::Range<usize> {
        0..self.steps() + usize::from(self.is_kept())
    }

    pub(crate) fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::new(&self.scaling, &self.trace, self.lambda2);
            if self.is_on_grid() {
                // Those that enter at a point are in its model.
                index.variables.clone_from(&index.piece_variables);
            }
            index
        })
    }

    pub(crate) fn value_on(&self, axis: Axis, knot: usize) -> f64 {
        match axis {
            Axis::Fraction | Axis::RefitFraction => self.fraction(knot),
            Axis::Norm => self.l1_norm(knot),
            Axis::Step => knot as f64,
            Axis::Penalty => self.penalty(knot),
        }
    }

    pub(crate) fn penalty(&self, knot: usize) -> f64 {
        2.0 * self.trace.knots[knot].t
    }

    pub(crate) fn l1_norm(&self, knot: usize) -> f64 {
        self.correction() * self.trace.knots[knot].l1
    }

    pub(crate) fn fraction(&self, knot: usize) -> f64 {
        match self.trace.knots[self.steps()].l1 {
            0.0 => 0.0,
            last => self.trace.knots[knot].l1 / last * self.trace.last_fraction,
        }
    }
}

impl std::fmt::Debug for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Path")
            .field("lambda2", &self.lambda2)
            .field("estimate", &self.estimate)
            .field("predictors", &self.scaling.predictors())
            .field("steps", &self.steps())
            .field("stop", &self.stop())
            .field("choice", &self.choice)
            .finish_non_exhaustive()
    }
}
