//! The way back from the solver's variables to coefficients of the user's columns.

use serde::{Deserialize, Serialize};

use super::{Names, Sample};
use crate::numeric::{Dense, kernels};

/// The signs that a coefficient may take; see [`ElasticNet::signs`](crate::ElasticNet::signs).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    /// No constraint.
    #[default]
    Any,
    /// At least 0.
    NonNegative,
    /// At most 0.
    NonPositive,
}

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
    pub twins: Vec<Twin>,
    pub unpenalized: Vec<Unpenalized>,
    /// The residual sum of squares before any penalised variable enters.
    pub first_rss: f64,
}

/// A column's standardised coefficient is `multiplier` times that of the solver's `variable`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Share {
    pub variable: usize,
    pub multiplier: f64,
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
        let can_enter =
            |&j: &usize| self.norms[j] > 0.0 && self.factor(j) > 0.0 && self.factor(j).is_finite();
        let variables = (0..self.predictors()).filter(can_enter).count();
        let variables = variables.saturating_sub(self.twins.len());
        variables >= self.free_rows()
            || (variables + self.fixed_freedom()) as f64 >= self.sample.count
    }

    /// How many columns each variable stands for: 0 for a twin after the first.
    pub fn copies(&self) -> Vec<u32> {
        let mut copies = vec![1; self.predictors()];
        for twin in &self.twins {
            copies[twin.leader] += 1;
            copies[twin.column] = 0;
        }
        copies
    }

    /// k twins with coefficient b each are one variable with √k times the column, the factor and b.
    pub fn variable_factors(&self) -> Vec<f64> {
        let copies = self.copies().into_iter().enumerate();
        copies.map(|(j, k)| self.factor(j) * f64::from(k.max(1)).sqrt()).collect()
    }

    /// Twins share a coefficient equally under a ridge penalty. The lasso gives it to the first.
    pub fn shares(&self, lambda2: f64) -> Vec<Share> {
        let mut shares: Vec<Share> =
            (0..self.predictors()).map(|variable| Share { variable, multiplier: 1.0 }).collect();
        let copies = self.copies();
        for &Twin { column, leader, opposite } in &self.twins {
            let root = f64::from(copies[leader]).sqrt();
            if lambda2 > 0.0 {
                shares[leader].multiplier = 1.0 / root;
                let multiplier = if opposite { -1.0 / root } else { 1.0 / root };
                shares[column] = Share { variable: leader, multiplier };
            } else {
                shares[leader].multiplier = root;
            }
        }
        shares
    }

    /// Writes the standardised coefficients of all columns, given `gain` times the solver's.
    pub fn expand(&self, shares: &[Share], solution: &[f64], gain: f64, out: &mut [f64]) {
        for (out, share) in out.iter_mut().zip(shares) {
            // Adding zero turns −0 into 0.
            *out = gain * share.multiplier * solution[share.variable] + 0.0;
        }
        let refit =
            |free: &Unpenalized| free.regressions[out.len()] - kernels::dot(out, &free.regressions);
        let refitted: Vec<f64> = self.unpenalized.iter().map(refit).collect();
        self.unpenalized.iter().zip(refitted).for_each(|(free, value)| out[free.column] = value);
    }

    /// The transpose of [`Self::expand`]. Rewrites `forms`, whose rows are linear forms in the
    /// standardised coefficients, as forms in the solver's, and returns their constant terms.
    pub fn pull_back(&self, shares: &[Share], forms: &mut Dense) -> Vec<f64> {
        let mut constants = vec![0.0; forms.rows()];
        let free: Vec<_> =
            self.unpenalized.iter().map(|u| forms.column(u.column).to_vec()).collect();
        for (own, Unpenalized { regressions, .. }) in free.iter().zip(&self.unpenalized) {
            kernels::add_scaled(&mut constants, regressions[shares.len()], own);
            for (form, regression) in forms.columns_mut().zip(regressions) {
                kernels::add_scaled(form, -regression, own);
            }
        }
        for (j, share) in shares.iter().enumerate() {
            if share.multiplier != 1.0 {
                kernels::update(forms.column_mut(j), |x| x * share.multiplier);
            }
            if share.variable != j {
                let own = forms.column(j).to_vec();
                kernels::add_scaled(forms.column_mut(share.variable), 1.0, &own);
            }
        }
        constants
    }
}
