//! From the solver's variables back to the standardised coefficients of all the columns.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Scaling, Unpenalized};
use crate::numeric::{Dense, kernels};

/// A column's standardised coefficient is `multiplier` times that of the solver's `variable`.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub variable: usize,
    pub multiplier: f64,
}

pub(crate) struct Expansion {
    scaling: Arc<Scaling>,
    /// For the twins, by column. Any other column is its own variable.
    shares: Vec<(usize, Share)>,
    /// The columns that move with each variable that has twins, itself first.
    groups: HashMap<usize, Vec<usize>>,
}

impl Expansion {
    /// Twins share a coefficient equally under a ridge penalty. The lasso gives it to the first.
    pub fn new(scaling: &Arc<Scaling>, lambda2: f64) -> Self {
        let roots = if scaling.twins.is_empty() { Vec::new() } else { scaling.roots() };
        let (mut shares, mut groups) = (Vec::new(), HashMap::<usize, Vec<usize>>::new());
        for twin in &scaling.twins {
            let (variable, root) = (twin.leader, roots[twin.leader]);
            let multiplier = if lambda2 > 0.0 { 1.0 / root } else { root };
            let group = groups.entry(variable).or_insert_with(|| {
                shares.push((variable, Share { variable, multiplier }));
                vec![variable]
            });
            if lambda2 > 0.0 {
                group.push(twin.column);
                let multiplier = if twin.opposite { -multiplier } else { multiplier };
                shares.push((twin.column, Share { variable, multiplier }));
            }
        }
        shares.sort_unstable_by_key(|(column, _)| *column);
        Self { scaling: scaling.clone(), shares, groups }
    }

    pub fn share(&self, column: usize) -> Share {
        let found = self.shares.binary_search_by_key(&column, |(column, _)| *column);
        found.map_or(Share { variable: column, multiplier: 1.0 }, |index| self.shares[index].1)
    }

    /// The columns whose coefficients move with a variable.
    pub fn columns_of<'a>(&'a self, variable: &'a usize) -> &'a [usize] {
        self.groups.get(variable).map_or(std::slice::from_ref(variable), Vec::as_slice)
    }

    /// The columns that cannot enter although they vary and are not excluded: the unpenalised
    /// columns reproduce them or, in the lasso, an earlier twin does.
    pub fn lost_columns(&self, live: &[usize]) -> Vec<usize> {
        let scaling = &self.scaling;
        let mut is_lost: Vec<bool> = (0..scaling.predictors())
            .map(|j| scaling.norms[j] > 0.0 && scaling.factor(j).is_finite())
            .collect();
        let sharing = self.shares.iter().map(|(column, _)| column);
        let kept = scaling.unpenalized.iter().map(|free| &free.column).chain(sharing);
        kept.chain(live).for_each(|&j| is_lost[j] = false);
        (0..is_lost.len()).filter(|&j| is_lost[j]).collect()
    }

    /// Turns the solver's coefficients, times `correction`, into those of all the columns.
    pub fn expand(&self, coefficients: &mut [f64], correction: f64) {
        // Adding zero turns −0 into 0.
        kernels::update(coefficients, |value| correction * value + 0.0);
        // A leader comes before its twins, so it changes last.
        for &(column, Share { variable, multiplier }) in self.shares.iter().rev() {
            coefficients[column] = multiplier * coefficients[variable] + 0.0;
        }
        let refit = |free: &Unpenalized| {
            free.regressions[coefficients.len()] - kernels::dot(coefficients, &free.regressions)
        };
        let refitted: Vec<f64> = self.scaling.unpenalized.iter().map(refit).collect();
        for (free, value) in self.scaling.unpenalized.iter().zip(refitted) {
            coefficients[free.column] = value;
        }
    }

    /// The transpose of [`Self::expand`]. Rewrites `forms`, whose rows are linear forms in the
    /// standardised coefficients, as forms in the solver's, and returns their constant terms.
    pub fn pull_back(&self, forms: &mut Dense) -> Vec<f64> {
        let (unpenalized, mut constants) = (&self.scaling.unpenalized, vec![0.0; forms.rows()]);
        let free = forms.select_columns(unpenalized.iter().map(|free| free.column));
        for (own, Unpenalized { regressions, .. }) in free.columns().zip(unpenalized) {
            kernels::add_scaled(&mut constants, regressions[forms.cols()], own);
            for (form, regression) in forms.columns_mut().zip(regressions) {
                kernels::add_scaled(form, -regression, own);
            }
        }
        for &(column, Share { variable, multiplier }) in &self.shares {
            kernels::update(forms.column_mut(column), |x| x * multiplier);
            if variable != column {
                let own = forms.column(column).to_vec();
                kernels::add_scaled(forms.column_mut(variable), 1.0, &own);
            }
        }
        constants
    }
}
