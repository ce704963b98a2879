//! Whether a piece of work may spread over rayon's current pool.

use faer::Par;
use rayon::prelude::*;

use super::pool::{self, Global};

/// Below these sizes, waking another thread costs more than it saves.
const PARALLEL_PRODUCT_MULTIPLICATIONS: usize = 6_000_000;
const PARALLEL_PASS_VALUES: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(crate) enum Threads {
    #[default]
    One,
    All,
}

impl Threads {
    pub fn count(self) -> usize {
        let has_pool =
            || rayon::current_thread_index().is_some() || matches!(pool::global(), Global::Running);
        if self == Self::All && has_pool() { rayon::current_num_threads() } else { 1 }
    }

    pub fn only_if(self, worthwhile: bool) -> Self {
        if worthwhile { self } else { Self::One }
    }

    pub fn for_product(self, multiplications: usize) -> Self {
        self.only_if(multiplications >= PARALLEL_PRODUCT_MULTIPLICATIONS)
    }

    pub fn for_pass(self, values: usize) -> Self {
        self.only_if(values >= PARALLEL_PASS_VALUES)
    }

    /// How many of `items` to put in one task, leaving a few tasks per thread for balance.
    pub fn share(self, items: usize) -> usize {
        match self.count() {
            1 => items.max(1),
            count => items.div_ceil(4 * count).max(1),
        }
    }

    pub fn par(self) -> Par {
        match self.count() {
            1 => Par::Seq,
            count => Par::rayon(count),
        }
    }

    /// The results of `work` on each task, in order.
    pub fn map<T: Send, R: Send>(
        self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        if self.count() == 1 {
            return tasks.into_iter().map(work).collect();
        }
        let tasks: Vec<T> = tasks.into_iter().collect();
        if tasks.len() < 2 {
            return tasks.into_iter().map(work).collect();
        }
        tasks.into_par_iter().with_max_len(1).map(&work).collect()
    }

    /// The results of `work` on consecutive ranges that cover `0..len`.
    pub fn map_ranges<R: Send>(
        self,
        len: usize,
        work: impl Fn(std::ops::Range<usize>) -> R + Sync,
    ) -> Vec<R> {
        let share = self.share(len);
        self.map((0..len).step_by(share), |start| work(start..len.min(start + share)))
    }
}
