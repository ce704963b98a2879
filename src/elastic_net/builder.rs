//! The estimator's constructors and setters.

use super::ElasticNet;
use crate::control::Cancel;
use crate::descent::Penalty;
use crate::lars::{Method, Sizes};
use crate::path::{Convention, Estimate};
use crate::problem::Sign;
use crate::settings::{FirstFit, Settings, ranks};

impl Default for ElasticNet {
    /// The lasso, or as the estimator of a cross-validation the default settings.
    fn default() -> Self {
        Settings::default().into()
    }
}

impl From<Settings> for ElasticNet {
    fn from(settings: Settings) -> Self {
        Self { settings, cancel: Cancel::new(), sizes: Sizes::USUAL }
    }
}

impl ElasticNet {
    /// The elastic net with ridge penalty `lambda2`. Settings are checked when fitting.
    pub fn new(lambda2: f64) -> Self {
        Settings { lambda2: Some(vec![lambda2]), ..Settings::default() }.into()
    }

    /// The elastic net whose path passes through another package's answer. The fitted path has
    /// that position as its [`choice`](crate::Path::choice).
    pub fn from_convention(convention: Convention) -> Self {
        Settings { convention: Some(convention), ..Settings::default() }.into()
    }

    /// All that has been set.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The term that makes the model sparse. Any but the L1 term gives a path on a grid, and by default
    /// the naive estimate.
    pub fn penalty(mut self, penalty: Penalty) -> Self {
        self.settings.penalty = penalty;
        self
    }

    /// The λ₁ of that grid, which are solved from the largest down. By default there are 100, falling
    /// geometrically from the one at which the first variable enters to 1e-3 of it, or 1e-2 if p ≥ n.
    pub fn penalties(mut self, penalties: impl IntoIterator<Item = f64>) -> Self {
        self.settings.penalties = Some(penalties.into_iter().collect());
        self
    }

    /// A group for each column, for the group lasso and the sup-norm. By default a category's indicators
    /// are a group, and any other term is its own.
    ///
    /// ```
    /// use larsen::{At, ElasticNet, Penalty};
    ///
    /// let kinds = ["age", "sex", "body", "body", "serum", "serum", "serum", "serum", "serum", "serum"];
    /// let path = ElasticNet::new(0.0).penalty(Penalty::GroupLasso).term_groups(kinds).fit(&larsen::diabetes())?;
    /// assert!(path.at(At::Step(1.0))?.selected().eq([2, 3]));
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn term_groups<Id: Ord>(mut self, groups: impl IntoIterator<Item = Id>) -> Self {
        self.settings.term_groups = Some(ranks(groups));
        self
    }

    /// Moves one term, or all a category's indicators, into the [group](Self::term_groups) of this name.
    pub fn term_group(mut self, term: impl Into<String>, group: impl Into<String>) -> Self {
        self.settings.named_groups.push((term.into(), group.into()));
        self
    }

    /// Whether to fit an unpenalised intercept. Without one, nothing is centred.
    pub fn intercept(mut self, intercept: bool) -> Self {
        self.settings.intercept = intercept;
        self
    }

    /// Whether to scale the columns to unit norm before penalising them.
    pub fn normalize(mut self, normalize: bool) -> Self {
        self.settings.normalize = Some(normalize);
        self
    }

    /// Which estimate the path reports. The correction presumes columns of unit norm, so without
    /// normalising the default is the naive one.
    pub fn estimate(mut self, estimate: Estimate) -> Self {
        self.settings.estimate = Some(estimate);
        self
    }

    /// Stops after so many moves. The fraction s is then relative to the last knot, as in R, unless
    /// there is a [`Self::max_fraction`] too.
    pub fn max_steps(mut self, steps: usize) -> Self {
        self.settings.max_steps = Some(steps);
        self
    }

    /// Stops at the last knot before the model would hold more penalised variables than this.
    pub fn max_variables(mut self, variables: usize) -> Self {
        self.settings.max_variables = Some(variables);
        self
    }

    /// Stops when λ₁ has fallen to this.
    pub fn min_penalty(mut self, penalty: f64) -> Self {
        self.settings.min_penalty = penalty;
        self
    }

    /// Stops at this fraction s, which stays relative to the whole path's last norm. With λ₂ > 0 and
    /// free signs that norm is one solve unless λ₂ is tiny, so the rest of the path is not paid for; otherwise it is.
    ///
    /// ```
    /// use larsen::{At, ElasticNet};
    ///
    /// let (data, at) = (larsen::diabetes(), At::Fraction(0.25));
    /// let (whole, start) = (ElasticNet::new(0.1).fit(&data)?, ElasticNet::new(0.1).max_fraction(0.3).fit(&data)?);
    /// assert!(start.steps() < whole.steps());
    /// assert!((start.at(at)?.coefficients() - whole.at(at)?.coefficients()).amax() < 1e-10);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn max_fraction(mut self, fraction: f64) -> Self {
        self.settings.max_fraction = Some(fraction);
        self
    }

    /// Whether variables may leave.
    ///
    /// ```
    /// use larsen::{ElasticNet, Method};
    ///
    /// let path = ElasticNet::new(0.0).method(Method::Lar).fit(&larsen::diabetes())?;
    /// assert_eq!(path.steps(), 10);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn method(mut self, method: Method) -> Self {
        self.settings.method = method;
        self
    }

    /// Whether to keep every penalised coefficient at or above 0.
    pub fn positive(mut self, positive: bool) -> Self {
        self.settings.positive = positive;
        self
    }

    /// Constrains the sign of each column's coefficient.
    ///
    /// ```
    /// use larsen::{At, ElasticNet, Sign};
    ///
    /// let mut signs = [Sign::Any; 10];
    /// signs[1] = Sign::NonNegative;
    /// let path = ElasticNet::new(0.1).signs(signs).fit(&larsen::diabetes())?;
    /// assert_eq!(path.at(At::Fraction(1.0))?.coefficients()[1], 0.0);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn signs(mut self, signs: impl IntoIterator<Item = Sign>) -> Self {
        self.settings.signs = Some(signs.into_iter().collect());
        self
    }

    /// One factor wⱼ per column, which makes the L1 term Σ wⱼ|βⱼ|.
    ///
    /// Factor 0 treats the column like the intercept: always in the model, never shrunk or
    /// rescaled. Factor ∞ leaves it out.
    pub fn penalty_factors(mut self, factors: impl IntoIterator<Item = f64>) -> Self {
        self.settings.penalty_factors = Some(factors.into_iter().collect());
        self
    }

    /// The [penalty factor](Self::penalty_factors) of one term, or of all a category's indicators, by name.
    pub fn penalty_factor(mut self, name: impl Into<String>, factor: f64) -> Self {
        self.settings.named_factors.push((name.into(), factor));
        self
    }

    /// The adaptive lasso (Zou 2006) or elastic net (Zou and Zhang 2009): each penalty factor is
    /// divided by |β̂ⱼ|^γ, for the standardised coefficients β̂ of a [first fit](FirstFit). Columns
    /// that it leaves at 0 are left out. A group's factor is divided by ‖β̂_g‖^γ.
    ///
    /// ```
    /// use larsen::{At, ElasticNet, FirstFit};
    ///
    /// let first = FirstFit::ElasticNet { lambda2: 0.1, at: At::Variables(5) };
    /// let path = ElasticNet::new(0.1).adaptive(1.0).first_fit(first).fit(&larsen::diabetes())?;
    /// assert_eq!(path.penalty_factors().iter().filter(|w| w.is_finite()).count(), 5);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn adaptive(mut self, gamma: f64) -> Self {
        self.settings.adaptive = Some(gamma);
        self
    }

    /// Breiman's non-negative garrote: the coefficients are cⱼ·β̂ⱼ for a [first fit](FirstFit) β̂,
    /// with cⱼ ≥ 0 and the penalty λ₁·Σcⱼ. The path's L1 norm is Σcⱼ. It needs λ₂ = 0.
    ///
    /// ```
    /// let path = larsen::ElasticNet::new(0.0).garrote().fit(&larsen::diabetes())?;
    /// let least_squares = path.at(larsen::At::Fraction(1.0))?;
    /// assert!((least_squares.l1_norm() - 10.0).abs() < 1e-9);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn garrote(mut self) -> Self {
        self.settings.garrote = true;
        self
    }

    /// The first fit of the adaptive penalty or the garrote.
    pub fn first_fit(mut self, first: FirstFit) -> Self {
        self.settings.first_fit = first;
        self
    }

    /// The σ² for Cp, AIC and BIC, in place of that from least squares.
    pub fn noise_variance(mut self, variance: f64) -> Self {
        self.settings.noise_variance = Some(variance);
        self
    }

    /// The most memory, in bytes, that a fit may take beyond the caller's data. A job that is
    /// estimated to need more is refused before it starts, and a path with far more knots than
    /// usual once it reaches the limit.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.settings.memory_limit = Some(bytes);
        self
    }

    /// Whether the path is to be saved. A wide one is rotated so that its file shows no row, and may
    /// leave that until then. Doing it in the fit takes less time and memory in all, keeps to the
    /// [memory limit](Self::memory_limit), and makes the loaded path the same to the last bit.
    pub fn for_saving(mut self, for_saving: bool) -> Self {
        self.settings.for_saving = for_saving;
        self
    }

    /// Ends any fit or cross-validation with [`Error::Cancelled`](crate::Error::Cancelled) soon after this flag is set.
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Runs on a pool of so many threads, or with 0 one per core, and not on rayon's current pool.
    /// Unlike rayon's global pool, this one works in a forked process.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = Some(threads);
        self
    }
}
