//! The settings that go with a penalty: its grid and its groups.

use std::collections::HashMap;

use super::Settings;
use crate::descent::Penalty;
use crate::error::{Error, Result, check_count, check_range};
use crate::lars::Method;
use crate::path::Axis;
use crate::schema::Names;

/// A hundred times the usual grid.
const MOST_PENALTIES: usize = 10_000;
const PENALTY_RANGE: std::ops::RangeInclusive<f64> = 1e-300..=1e300;

impl Settings {
    pub(super) fn validate_penalty(&self, tunes: bool) -> Result<()> {
        let (penalty, on_grid) = (self.penalty, self.penalty.is_on_grid());
        penalty.validate()?;
        let has_groups = self.term_groups.is_some() || !self.named_groups.is_empty();
        let (exact_only, own_grid) = (
            "leave it out, or use the elastic net",
            "it is tuned by its penalties, which you can list",
        );
        let settings = [
            (
                !on_grid && self.penalties.is_some(),
                "penalties",
                "their path is exact, so ask it for those positions",
            ),
            (
                !penalty.has_groups() && has_groups,
                "term_groups",
                "leave them out, or choose the group lasso or the sup-norm",
            ),
            (on_grid && self.positive, "positive", exact_only),
            (on_grid && self.signs.is_some(), "signs", exact_only),
            (on_grid && self.method == Method::Lar, "method", exact_only),
            (on_grid && self.garrote, "garrote", exact_only),
            (on_grid && self.convention.is_some(), "convention", "give lambda2 instead"),
            (
                on_grid && self.max_fraction.is_some(),
                "max_fraction",
                "stop by the penalty or the variables",
            ),
            (on_grid && tunes && self.tuning_axis() != Axis::Penalty, "by", own_grid),
            (on_grid && tunes && self.grid.is_some(), "grid", own_grid),
            (
                penalty == Penalty::OrthonormalGroupLasso && !self.normalizes(),
                "normalize",
                "its groups are always normalised",
            ),
        ];
        if let Some((_, setting, remedy)) = settings.into_iter().find(|own| own.0) {
            return Err(Error::NotApplicable { setting, penalty: penalty.name(), remedy });
        }
        let Some(penalties) = &self.penalties else { return Ok(()) };
        let count = penalties.len();
        check_range(
            "the number of penalties",
            count as f64,
            (1..=MOST_PENALTIES).contains(&count),
            "from 1 to 10000",
        )?;
        penalties.iter().try_for_each(|own| {
            check_range(
                "a penalty of the grid",
                *own,
                PENALTY_RANGE.contains(own),
                "above 0, between 1e-300 and 1e300",
            )
        })
    }

    /// The first column of each column's group, or nothing if the penalty has no groups.
    pub(super) fn resolve_groups(&self, names: &Names, factors: &[f64]) -> Result<Vec<usize>> {
        if !self.penalty.has_groups() {
            return Ok(Vec::new());
        }
        #[derive(Clone, PartialEq, Eq, Hash)]
        enum Id<'a> {
            Listed(usize),
            Named(&'a str),
        }
        let mut ids: Vec<Id<'_>> = match &self.term_groups {
            Some(listed) => listed.iter().copied().map(Id::Listed).collect(),
            None => names
                .columns()
                .flat_map(|own| std::iter::repeat_n(Id::Listed(own.terms.start), own.terms.len()))
                .collect(),
        };
        check_count("groups, one per column", names.len(), ids.len())?;
        for (terms, (_, group)) in names
            .terms_of(self.named_groups.iter().map(|own| &*own.0))?
            .into_iter()
            .zip(&self.named_groups)
        {
            for j in terms {
                if let Id::Named(_) = std::mem::replace(&mut ids[j], Id::Named(group)) {
                    return Err(Error::GroupedTwice(names.list()[j].clone()));
                }
            }
        }
        let mut firsts = HashMap::new();
        let groups: Vec<usize> =
            ids.into_iter().enumerate().map(|(j, id)| *firsts.entry(id).or_insert(j)).collect();
        match (0..factors.len()).find(|&j| factors[j] != factors[groups[j]]) {
            Some(j) => Err(Error::Conflict(format!(
                "{} and {} are in one group, so they must have the same penalty factor",
                names.describe(groups[j]),
                names.describe(j)
            ))),
            None => Ok(groups),
        }
    }
}
