//! The record of how the user's columns became the solver's variables.

use serde::{Deserialize, Serialize};

use crate::choices::named;
use crate::design::{Mean, Rows, Sample};
use crate::numeric::kernels;
use crate::schema::Names;

/// The signs that a coefficient may take; see [`ElasticNet::signs`](crate::ElasticNet::signs).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sign {
    /// No constraint.
    #[default]
    Any,
    /// At least 0.
    NonNegative,
    /// At most 0.
    NonPositive,
}

named!(Sign, "sign", {
    Any => "any",
    NonNegative => "non-negative",
    NonPositive => "non-positive",
});

/// A column that equals an earlier one, or its negative, once both are standardised.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Twin {
    pub column: usize,
    pub leader: usize,
    pub opposite: bool,
}

/// A column with factor 0. Its standardised coefficient is the last of `regressions` less the
/// others times the penalised columns' coefficients.
#[derive(Clone, Debug)]
pub(crate) struct Unpenalized {
    pub column: usize,
    pub regressions: Vec<f64>,
}

/// How the data became the solver's problem. The solver has one variable per column, and never
/// moves those of constant, excluded and unpenalised columns, or of twins after the first.
#[derive(Clone, Debug)]
pub(crate) struct Scaling {
    pub names: Names,
    pub sample: Sample,
    pub intercept: bool,
    pub normalize: bool,
    /// With the response last. All zero without an intercept.
    pub means: Vec<f64>,
    /// Euclidean norms about those means, with the response last. Zero marks a constant column.
    pub norms: Vec<f64>,
    /// Empty when all are 1.
    pub factors: Vec<f64>,
    /// Empty when there is no constraint.
    pub signs: Vec<Sign>,
    /// The first column of each column's group. Empty when each is its own.
    pub groups: Vec<usize>,
    pub twins: Vec<Twin>,
    pub unpenalized: Vec<Unpenalized>,
    /// The residual sum of squares before any penalised variable enters.
    pub first_rss: f64,
}

impl Scaling {
    /// With the default settings, and every column as if constant at 0.
    pub fn unmeasured(names: Names, sample: Sample) -> Self {
        Self {
            sample,
            intercept: true,
            normalize: true,
            means: vec![0.0; names.len() + 1],
            norms: vec![0.0; names.len() + 1],
            factors: Vec::new(),
            signs: Vec::new(),
            groups: Vec::new(),
            twins: Vec::new(),
            unpenalized: Vec::new(),
            first_rss: 0.0,
            names,
        }
    }

    pub fn predictors(&self) -> usize {
        self.names.len()
    }

    pub fn response_mean(&self) -> f64 {
        self.means[self.predictors()]
    }

    pub fn response_norm(&self) -> f64 {
        self.norms[self.predictors()]
    }

    pub fn factor(&self, j: usize) -> f64 {
        self.factors.get(j).copied().unwrap_or(1.0)
    }

    pub fn group(&self, j: usize) -> usize {
        self.groups.get(j).copied().unwrap_or(j)
    }

    /// Whether a column varies, and is neither unpenalised nor excluded.
    pub fn is_penalized(&self, j: usize) -> bool {
        self.norms[j] > 0.0 && self.factor(j) > 0.0 && self.factor(j).is_finite()
    }

    /// A column's factor for a positive coefficient and for a negative one: infinite if not allowed.
    pub fn bounds(&self, j: usize) -> [f64; 2] {
        [Sign::NonPositive, Sign::NonNegative]
            .map(|barring| if self.sign(j) == barring { f64::INFINITY } else { self.factor(j) })
    }

    pub fn sign(&self, j: usize) -> Sign {
        self.signs.get(j).copied().unwrap_or_default()
    }

    /// What column `j` was multiplied by, after centring: 0 if it is constant. The same number
    /// turns its standardised coefficient into one in the data's units.
    pub fn multiplier(&self, j: usize) -> f64 {
        match self.norms[j] {
            0.0 => 0.0,
            norm if self.normalize && j < self.predictors() => 1.0 / norm,
            _ => 1.0,
        }
    }

    /// With the response last.
    pub fn multipliers(&self) -> Vec<f64> {
        (0..self.norms.len()).map(|j| self.multiplier(j)).collect()
    }

    /// Reads column `j` of any rows as the fit standardised its own.
    pub fn read(&self, rows: &Rows<'_>, j: usize, out: &mut [f64]) {
        rows.read(j, Mean::exactly(self.means[j]), self.multiplier(j), out);
    }

    /// The degrees of freedom that no penalty touches.
    pub fn fixed_freedom(&self) -> usize {
        usize::from(self.intercept) + self.unpenalized.len()
    }

    /// The rows, less the intercept and the unpenalised columns.
    pub fn free_rows(&self) -> usize {
        self.sample.rows.unwrap_or(usize::MAX).saturating_sub(self.fixed_freedom())
    }

    /// Whether there are distinct columns enough for least squares to leave no residual.
    pub fn can_fit_exactly(&self) -> bool {
        let variables = (0..self.predictors()).filter(|&j| self.is_penalized(j)).count();
        let variables = variables.saturating_sub(self.twins.len());
        variables >= self.free_rows()
            || (variables + self.fixed_freedom()) as f64 >= self.sample.count
    }

    /// k twins with coefficient b each are one variable with √k times the column, the factor and b.
    /// This is that √k for each column: 0 for a twin after the first, and last 1 for the response.
    pub fn roots(&self) -> Vec<f64> {
        let mut copies = vec![1.0; self.norms.len()];
        for twin in &self.twins {
            copies[twin.leader] += 1.0;
            copies[twin.column] = 0.0;
        }
        kernels::update(&mut copies, f64::sqrt);
        copies
    }

    /// The solver's penalty factors.
    pub fn variable_factors(&self) -> Vec<f64> {
        let roots = self.roots();
        (0..self.predictors()).map(|j| self.factor(j) * roots[j].max(1.0)).collect()
    }
}
