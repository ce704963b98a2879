//! Splitting the rows.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::design::{Moments, Rows, Sample};
use crate::error::{Error, Result};
use crate::numeric::SplitMix;
use crate::settings::{Folds, Kind};

const DEFAULT_FOLDS: usize = 10;

/// The rows in blocks. Each block is held out in turn and predicted from all the others or, when
/// chained, from those before it.
pub(super) struct Split {
    /// Empty for moments.
    blocks: Vec<Vec<usize>>,
    pub samples: Vec<Sample>,
    pub chained: bool,
}

impl Split {
    pub fn held_out(&self) -> Range<usize> {
        usize::from(self.chained)..self.samples.len()
    }

    pub fn rows<'a>(&self, all: &Rows<'a>, blocks: impl Iterator<Item = usize>) -> Rows<'a> {
        let mut rows: Vec<usize> = blocks.flat_map(|block| &self.blocks[block]).copied().collect();
        rows.sort();
        all.select(rows)
    }

    pub fn training(&self, block: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        (0..if self.chained { block } else { self.samples.len() })
            .filter(move |&other| other != block)
    }

    pub fn sizes(&self) -> impl Iterator<Item = usize> + Clone {
        self.samples.iter().map(|sample| sample.rows.unwrap_or(sample.count as usize))
    }

    pub fn held_out_sizes(&self) -> impl Iterator<Item = usize> {
        self.sizes().skip(self.held_out().start)
    }

    /// Nesting leaves out two folds at a time.
    fn checked(self, is_nested: bool) -> Result<Self> {
        let (folds, mut sizes) = (self.held_out().len(), self.sizes().collect::<Vec<_>>());
        if folds < 2 {
            return Err(Error::Folds(
                "all rows are in one fold, and cross-validation needs at least 2".into(),
            ));
        }
        if is_nested && folds < 3 {
            return Err(Error::Folds(
                "nested cross-validation needs at least 3 folds, not 2".into(),
            ));
        }
        let (n, first) = (sizes.iter().sum::<usize>(), sizes[0]);
        sizes.sort_unstable();
        let fewest = if self.chained {
            first
        } else {
            sizes.iter().rev().skip(1 + usize::from(is_nested)).sum()
        };
        if fewest < 2 {
            return Err(Error::Folds(format!(
                "a fold would leave only one of the {n} rows to fit on; use more rows, or smaller folds"
            )));
        }
        Ok(self)
    }
}

impl Folds {
    /// The folds that come as moments are fixed.
    pub(super) fn of_moments(&self, folds: &[Moments], is_nested: bool) -> Result<Split> {
        let samples = folds.iter().map(|fold| fold.sample).collect();
        Split { blocks: Vec::new(), samples, chained: self.kind == Kind::ForwardChaining }
            .checked(is_nested)
    }

    /// One partition after another, from one stream of random numbers.
    pub(super) fn splits(
        &self,
        rows: &Rows<'_>,
        is_nested: bool,
    ) -> impl Iterator<Item = Result<Split>> {
        let mut random = SplitMix(self.seed);
        (0..).map(move |repeat| self.split(rows, repeat == 0, &mut random)?.checked(is_nested))
    }

    /// What stays whole when the rows are halved: each group, or else each row.
    pub(super) fn units(&self, rows: &Rows<'_>) -> Result<Vec<Vec<usize>>> {
        match &self.kind {
            Kind::Grouped(ids) => gather(ids, rows),
            _ => Ok(rows.indices().map(|row| vec![row]).collect()),
        }
    }

    fn split(&self, rows: &Rows<'_>, is_first: bool, random: &mut SplitMix) -> Result<Split> {
        let mut all: Vec<usize> = rows.indices().collect();
        let n = all.len();
        let blocks: Vec<Vec<usize>> = match &self.kind {
            Kind::Random => {
                let count = self.count_within(n, "rows")?;
                random.shuffle(&mut all);
                (0..count)
                    .map(|fold| all.iter().skip(fold).step_by(count).copied().collect())
                    .collect()
            }
            Kind::LeaveOneOut => all.iter().map(|&row| vec![row]).collect(),
            Kind::Given(ids) => gather(ids, rows)?,
            Kind::Grouped(ids) => {
                let mut groups = gather(ids, rows)?;
                let mut folds = vec![Vec::new(); self.count_within(groups.len(), "groups")?];
                random.shuffle(&mut groups);
                // The largest groups go first, each to the fold that is smallest so far.
                // Groups of distinct sizes would then fall alike in every repeat.
                if is_first {
                    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
                }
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
        let samples = blocks.iter().map(|block| rows.select(block.clone()).sample()).collect();
        Ok(Split { blocks, samples, chained: self.kind == Kind::ForwardChaining })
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
    Ok(rows.by_id(ids)?.into_values().collect())
}
