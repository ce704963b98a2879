//! Splitting the rows.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::design::Rows;
use crate::error::{Error, Result, check_count};
use crate::numeric::SplitMix;
use crate::settings::{Folds, Kind};

const DEFAULT_FOLDS: usize = 10;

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

    pub fn rows<'a>(&self, all: &Rows<'a>, blocks: impl Iterator<Item = usize>) -> Rows<'a> {
        let mut rows: Vec<usize> = blocks.flat_map(|block| &self.blocks[block]).copied().collect();
        rows.sort();
        all.select(rows)
    }

    pub fn training(&self, block: usize) -> impl Iterator<Item = usize> + use<> {
        (0..if self.chained { block } else { self.blocks.len() })
            .filter(move |&other| other != block)
    }

    pub fn held_out_sizes(&self) -> impl Iterator<Item = usize> {
        self.blocks[self.held_out()].iter().map(Vec::len)
    }

    fn fewest_training_rows(&self) -> usize {
        let sizes = self.blocks.iter().map(Vec::len);
        if self.chained {
            self.blocks[0].len()
        } else {
            sizes.clone().sum::<usize>() - sizes.max().unwrap_or(0)
        }
    }
}

impl Folds {
    pub(super) fn split(&self, rows: &Rows<'_>) -> Result<Split> {
        let mut all: Vec<usize> = rows.indices().collect();
        let n = all.len();
        let blocks = match &self.kind {
            Kind::Random => {
                let count = self.count_within(n, "rows")?;
                SplitMix(self.seed).shuffle(&mut all);
                (0..count)
                    .map(|fold| all.iter().skip(fold).step_by(count).copied().collect())
                    .collect()
            }
            Kind::LeaveOneOut => all.iter().map(|&row| vec![row]).collect(),
            Kind::Given(ids) => gather(ids, rows)?,
            Kind::Grouped(ids) => {
                let mut groups = gather(ids, rows)?;
                let mut folds = vec![Vec::new(); self.count_within(groups.len(), "groups")?];
                SplitMix(self.seed).shuffle(&mut groups);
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
}

/// The rows of each id that has any, in the order of the ids.
fn gather(ids: &[usize], rows: &Rows<'_>) -> Result<Vec<Vec<usize>>> {
    check_count("fold or group ids, one per row", rows.of_all(), ids.len())?;
    let mut groups = BTreeMap::<usize, Vec<usize>>::new();
    rows.indices().for_each(|row| groups.entry(ids[row]).or_default().push(row));
    Ok(groups.into_values().collect())
}
