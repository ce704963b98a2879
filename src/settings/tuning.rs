//! The settings that only cross-validation has.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::choices::named;
use crate::error::{Result, check_fraction, check_non_negative, check_range};
use crate::path::Axis;

/// A thousand times what anyone draws, and still quick.
const MOST_GRID_POINTS: usize = 1_000_000;

/// How cross-validation splits the rows. Rows of weight 0 join no fold.
///
/// ```
/// use larsen::{CrossValidation, Folds};
///
/// let data = larsen::diabetes();
/// let clinics = (0..442).map(|row| row / 20);
/// for folds in [
///     Folds::random(None, 7),
///     Folds::random(5, 42),
///     Folds::from_ids((0..442).map(|row| row % 3)),
///     Folds::grouped(clinics, 5, 42),
///     Folds::leave_one_out(),
///     Folds::forward_chaining(4),
/// ] {
///     let tuned = CrossValidation::new([0.1]).folds(folds).run(&data)?;
///     println!("{} folds choose s = {:.2}", tuned.fold_count(), tuned.best().s);
/// }
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Folds {
    pub(crate) kind: Kind,
    /// `None` is ten, or as many as there can be.
    pub(crate) count: Option<usize>,
    pub(crate) seed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Random,
    Given(Vec<usize>),
    Grouped(Vec<usize>),
    LeaveOneOut,
    ForwardChaining,
}

/// Ten random folds, or one per row if there are fewer, with seed 1.
impl Default for Folds {
    fn default() -> Self {
        Self { kind: Kind::Random, count: None, seed: Self::DEFAULT_SEED }
    }
}

impl Folds {
    /// The seed unless one is given.
    pub const DEFAULT_SEED: u64 = 1;

    /// So many random folds of near-equal size. A seed gives the same folds on every platform.
    /// With `None`, ten folds, or one per row if there are fewer.
    pub fn random(count: impl Into<Option<usize>>, seed: u64) -> Self {
        Self { kind: Kind::Random, count: count.into(), seed }
    }

    /// One fold per distinct id, in sorted order, given an id per row.
    pub fn from_ids<Id: Ord>(ids: impl IntoIterator<Item = Id>) -> Self {
        Self { kind: Kind::Given(ranks(ids)), ..Self::default() }
    }

    /// So many random folds that each hold whole groups, given a group per row. With `None`,
    /// ten folds, or one per group if there are fewer.
    pub fn grouped<Id: Ord>(
        groups: impl IntoIterator<Item = Id>,
        count: impl Into<Option<usize>>,
        seed: u64,
    ) -> Self {
        Self { kind: Kind::Grouped(ranks(groups)), count: count.into(), seed }
    }

    /// One fold per row.
    pub fn leave_one_out() -> Self {
        Self { kind: Kind::LeaveOneOut, ..Self::default() }
    }

    /// For rows in time order: `count + 1` consecutive blocks, each after the first predicted from
    /// all before it. With `None`, ten folds, or as many as the rows allow.
    pub fn forward_chaining(count: impl Into<Option<usize>>) -> Self {
        Self { kind: Kind::ForwardChaining, count: count.into(), ..Self::default() }
    }

    pub(super) fn is_random(&self) -> bool {
        matches!(self.kind, Kind::Random | Kind::Grouped(_))
    }
}

/// Each id's place among the distinct ids, sorted.
pub(crate) fn ranks<Id: Ord>(ids: impl IntoIterator<Item = Id>) -> Vec<usize> {
    let ids: Vec<Id> = ids.into_iter().collect();
    let distinct: Vec<&Id> = ids.iter().collect::<BTreeSet<_>>().into_iter().collect();
    ids.iter().map(|id| distinct.partition_point(|other| *other < id)).collect()
}

/// The positions that a search is held to; see [`CrossValidation::grid`](crate::CrossValidation::grid).
///
/// ```
/// use larsen::{CrossValidation, Grid};
///
/// let tuned = CrossValidation::new([0.1]).grid(Grid::Points(21)).run(&larsen::diabetes())?;
/// assert_eq!(tuned.curves()[0].s[1], 0.05);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Grid {
    /// So many evenly spaced positions, both ends included. R's `cv.enet` is usually given 100.
    Points(usize),
    /// These values on the tuning axis.
    Values(Vec<f64>),
}

impl Grid {
    pub(super) fn validate(&self, axis: Axis) -> Result<()> {
        let (count, least) = match self {
            Self::Points(count) => (*count, 2),
            Self::Values(values) => {
                let check = if axis.is_fraction() { check_fraction } else { check_non_negative };
                values.iter().try_for_each(|&value| check("a grid value", value))?;
                (values.len(), 1)
            }
        };
        let (range, name) = (least..=MOST_GRID_POINTS, "the number of grid points");
        let expected = format!("from {least} to {MOST_GRID_POINTS}");
        check_range(name, count as f64, range.contains(&count), &expected)
    }
}

/// Which position a cross-validation settles on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// The least error. Equal errors go to the more regularised position, then the smaller λ₂.
    Minimum,
    /// The most regularised position, at the best λ₂, within one standard error of the minimum.
    OneStandardError,
}

named!(Rule, "rule", { Minimum => "minimum", OneStandardError => "one-standard-error" });
