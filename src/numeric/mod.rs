//! Storage, vector kernels and matrix products. Nothing here knows about regression.

mod buffer;
mod dense;
pub(crate) mod factor;
mod gram;
pub(crate) mod kernels;
mod packed;
pub(crate) mod pool;
pub(crate) mod sketch;
pub(crate) mod sparse;
mod threads;

pub(crate) use buffer::{Buffer, Refused};
pub(crate) use dense::{
    Dense, add_outer, add_product, add_symmetric_product, as_column, as_column_mut, product,
};
pub(crate) use gram::{add_gram, add_gram_fetching};
pub(crate) use packed::add_symmetric_times;
pub(crate) use threads::Threads;

/// SplitMix64: a seeded stream that is the same on every platform and in every release.
pub(crate) struct SplitMix(pub u64);

impl SplitMix {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }

    /// A whole number below `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next()) * bound as u128) >> 64) as usize
    }
}

/// The point `along` of the way from `from` to `to`, exact at both ends.
#[inline(always)]
pub(crate) fn lerp(from: f64, to: f64, along: f64) -> f64 {
    (1.0 - along) * from + along * to
}
