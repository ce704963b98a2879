//! Splitting the rows.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::design::{Dataset, Rows};
use crate::error::{Error, Result, check_count};
use crate::numeric::SplitMix;

const DEFAULT_FOLDS: usize = 10;
const DEFAULT_SEED: u64 = 1;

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
#[derive(Clone, Debug, PartialEq)]
pub struct Folds {
    kind: Kind,
    /// `None` is ten, or as many as there can be.
    count: Option<usize>,
    seed: u64,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Random,
    Given(Vec<usize>),
    Grouped(Vec<usize>),
    LeaveOneOut,
    ForwardChaining,
}

/// The rows in blocks. Each block is held out in turn and predicted from all the others or, when
/// chained, from those before it.
pub(super) struct Split {
    pub blocks: Vec<Vec<usize>>,
    pub chained: bool,
}

impl Split {
    pub fn held_out(&self) -> Range<usize> {
        usize::from(self.chained)..self.blocks.len()
    }

    pub fn rows<'a>(&self, data: &'a Dataset<'a>, blocks: impl Iterator<Item = usize>) -> Rows<'a> {
        let mut rows: Vec<usize> = blocks.flat_map(|block| &self.blocks[block]).copied().collect();
        rows.sort();
        Rows::select(data, rows)
    }

    pub fn training(&self, block: usize) -> impl Iterator<Item = usize> + use<> {
        (0..if self.chained { block } else { self.blocks.len() })
            .filter(move |&other| other != block)
    }

    pub fn fewest_training_rows(&self) -> usize {
        let sizes = self.blocks.iter().map(Vec::len);
        if self.chained {
            self.blocks[0].len()
        } else {
            sizes.clone().sum::<usize>() - sizes.max().unwrap_or(0)
        }
    }
}

/// Ten random folds, or one per row if there are fewer, with seed 1.
impl Default for Folds {
    fn default() -> Self {
        Self { kind: Kind::Random, count: None, seed: DEFAULT_SEED }
    }
}

impl Folds {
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

    pub(super) fn split(&self, data: &Dataset<'_>, rows: &Rows<'_>) -> Result<Split> {
        let mut all: Vec<usize> = rows.indices().collect();
        let n = all.len();
        let blocks = match &self.kind {
            Kind::Random => {
                let count = self.count_within(n, "rows")?;
                self.shuffle(&mut all);
                (0..count)
                    .map(|fold| all.iter().skip(fold).step_by(count).copied().collect())
                    .collect()
            }
            Kind::LeaveOneOut => all.iter().map(|&row| vec![row]).collect(),
            Kind::Given(ids) => gather(ids, data, &all)?,
            Kind::Grouped(ids) => {
                let mut groups = gather(ids, data, &all)?;
                let mut folds = vec![Vec::new(); self.count_within(groups.len(), "groups")?];
                self.shuffle(&mut groups);
                // The largest groups go first, each to the fold that is smallest so far.
                groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
                let mut sizes: BTreeSet<(usize, usize)> =
                    (0..folds.len()).map(|fold| (0, fold)).collect();
                for group in groups {
                    let (size, fold) = sizes.pop_first().unwrap_or_default();
                    sizes.insert((size + group.len(), fold));
                    folds[fold].extend(group);
                }
                folds
            }
            Kind::ForwardChaining => {
                let count = self.count_within(n.saturating_sub(2), "rows after the first two")?;
                let size = n / (count + 1);
                let (first, rest) = all.split_at(n - count * size);
                std::iter::once(first).chain(rest.chunks(size)).map(<[usize]>::to_vec).collect()
            }
        };
        let split = Split { blocks, chained: self.kind == Kind::ForwardChaining };
        if split.held_out().len() < 2 {
            return Err(Error::Folds(
                "all rows are in one fold, and cross-validation needs at least 2".into(),
            ));
        }
        if split.fewest_training_rows() < 2 {
            return Err(Error::Folds(format!(
                "a fold would leave only one of the {n} rows to fit on; use more rows, or smaller folds"
            )));
        }
        Ok(split)
    }

    fn count_within(&self, most: usize, what: &str) -> Result<usize> {
        match self.count.unwrap_or(DEFAULT_FOLDS.min(most).max(2)) {
            count @ ..2 => {
                Err(Error::Folds(format!("cross-validation needs at least 2 folds, not {count}")))
            }
            count if count > most => Err(Error::Folds(format!(
                "{count} folds need at least {count} {what}, but the data has {most}; use {}",
                if most < 2 { "more data" } else { "fewer folds" }
            ))),
            count => Ok(count),
        }
    }

    fn shuffle<T>(&self, items: &mut [T]) {
        let mut random = SplitMix(self.seed);
        (1..items.len()).rev().for_each(|last| items.swap(last, random.below(last + 1)));
    }
}

/// Each id's place among the distinct ids, sorted.
fn ranks<Id: Ord>(ids: impl IntoIterator<Item = Id>) -> Vec<usize> {
    let ids: Vec<Id> = ids.into_iter().collect();
    let distinct: Vec<&Id> = ids.iter().collect::<BTreeSet<_>>().into_iter().collect();
    ids.iter().map(|id| distinct.partition_point(|other| *other < id)).collect()
}

/// The rows of each id that has any, in the order of the ids.
fn gather(ids: &[usize], data: &Dataset<'_>, rows: &[usize]) -> Result<Vec<Vec<usize>>> {
    check_count("fold or group ids, one per row", data.nrows(), ids.len())?;
    let mut groups = vec![Vec::new(); ids.iter().max().map_or(0, |last| last + 1)];
    rows.iter().for_each(|&row| groups[ids[row]].push(row));
    groups.retain(|group| !group.is_empty());
    Ok(groups)
}
