//! Random complementary halves of the rows, and their moments.

use std::collections::BTreeMap;

use crate::control::{Context, Stage};
use crate::design::{BLOCK_ROWS, Moments, Rows};
use crate::error::{Error, Result};
use crate::numeric::SplitMix;

/// With more pairs to a pass, each cell's rows lie too far apart to stay in cache.
const MOST_PAIRS: u32 = 4;
/// A cell of fewer rows costs more to merge than it saves.
const LEAST_CELL_ROWS: usize = 256;
/// The cells of one pass hold no more values than this.
const MOST_CELL_VALUES: usize = 4 << 20;
/// Each cell takes so many of its rows in turn, so that all read the same stretch of memory.
const ROWS_PER_TURN: usize = BLOCK_ROWS;
/// The side of an odd unit.
const NEITHER: u8 = 2;

/// The pair that a seed gives, and one of its two sides.
pub(super) type Half = (u64, u8);

pub(super) struct Halves<'a> {
    rows: &'a Rows<'a>,
    /// What stays whole: each group, or else each row.
    units: Vec<Vec<usize>>,
}

impl<'a> Halves<'a> {
    pub fn new(rows: &'a Rows<'a>, units: Vec<Vec<usize>>) -> Result<Self> {
        let mut sizes: Vec<usize> = units.iter().map(Vec::len).collect();
        sizes.sort_unstable();
        if sizes[..sizes.len() / 2].iter().sum::<usize>() >= 2 {
            return Ok(Self { rows, units });
        }
        Err(Error::Folds(format!(
            "half of these {} rows or groups could hold under 2 rows to fit on; use more data",
            units.len()
        )))
    }

    /// They come in complementary pairs.
    pub fn draw(seed: u64, count: usize) -> Vec<Half> {
        let mut seeds = SplitMix(seed);
        std::iter::repeat_with(|| seeds.next())
            .flat_map(|seed| [(seed, 0), (seed, 1)])
            .take(count)
            .collect()
    }

    /// The side of each row of the data set.
    fn sides(&self, seed: u64) -> Vec<u8> {
        let (mut order, size) = (Vec::from_iter(0..self.units.len()), self.units.len() / 2);
        SplitMix(seed).shuffle(&mut order);
        let mut of_units = vec![NEITHER; order.len()];
        order
            .chunks(size)
            .zip([0, 1])
            .for_each(|(own, side)| own.iter().for_each(|&unit| of_units[unit] = side));
        let mut sides = vec![NEITHER; self.rows.of_all()];
        self.units
            .iter()
            .zip(of_units)
            .for_each(|(unit, side)| unit.iter().for_each(|&row| sides[row] = side));
        sides
    }

    pub fn rows(&self, (seed, side): Half) -> Rows<'a> {
        let sides = self.sides(seed);
        self.rows.select(self.rows.indices().filter(|&row| sides[row] == side).collect())
    }

    /// How many halves to give [`Self::moments`] at once.
    pub fn per_pass(&self) -> usize {
        let p = self.rows.predictors() + 1;
        let cells = (self.rows.len() / LEAST_CELL_ROWS.max(p)).min(MOST_CELL_VALUES / p / p);
        match cells.checked_ilog2() {
            Some(pairs @ 2..) if self.rows.sparse().is_none() => 2 * pairs.min(MOST_PAIRS) as usize,
            _ => 1,
        }
    }

    /// The cells, with those of odd units, and the halves that they add up to.
    pub fn values_per_pass(&self) -> f64 {
        let halves = self.per_pass();
        let matrices = if halves > 1 { (1 << (halves / 2)) + 3 * halves / 2 } else { 0 };
        matrices as f64 * (self.rows.predictors() as f64 + 1.0).powi(2)
    }

    /// k pairs cut the rows into 2ᵏ cells, and each half is a sum of cells. So one pass serves them all.
    pub fn moments(&self, halves: &[Half], context: Context<'_>) -> Result<Vec<Moments>> {
        if let [only] = halves {
            return Ok(vec![Moments::of_part(&self.rows(*only), context)?]);
        }
        let sides = Vec::from_iter(halves.iter().step_by(2).map(|half| self.sides(half.0)));
        let mut cells = BTreeMap::<u32, Vec<usize>>::new();
        for row in self.rows.indices() {
            let key = sides.iter().rev().fold(0, |key, own| key << 2 | u32::from(own[row]));
            cells.entry(key).or_default().push(row);
        }
        let empty = || Moments::empty(self.rows.names());
        let mut cells = Vec::from_iter(
            cells.into_iter().map(|(key, own)| (key, self.rows.select(own), empty())),
        );
        for start in
            (0..cells.iter().map(|cell| cell.1.len()).max().unwrap_or(0)).step_by(ROWS_PER_TURN)
        {
            for (_, rows, moments) in &mut cells {
                let turn = start..rows.len().min(start + ROWS_PER_TURN);
                moments
                    .add_rows(rows, turn, context.threads, |_| context.report(Stage::Rows, 0, 0))?;
            }
        }
        let sum = |(place, half): (usize, &Half)| {
            let mut sum = empty();
            let own =
                cells.iter().filter(|cell| cell.0 >> (2 * (place / 2)) & 3 == u32::from(half.1));
            own.for_each(|cell| sum.absorb(&cell.2));
            sum
        };
        Ok(halves.iter().enumerate().map(sum).collect())
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::design::Dataset;
    use crate::numeric::Threads;

    #[test]
    fn a_shared_pass_gives_each_half_its_own_moments() {
        let x = DMatrix::from_fn(9001, 3, |i, j| ((i * i * (j + 1)) as f64).sin() + 1e6);
        let (y, weights) = (
            DVector::from_fn(9001, |i, _| i as f64),
            Vec::from_iter((0..9001).map(|i| f64::from(i % 7))),
        );
        let data = Dataset::new(&x, &y).unwrap().with_weights(&weights).unwrap();
        let (rows, context) = (Rows::all(&data), Context::unattended(Threads::One));
        let units = Vec::from_iter(rows.indices()).chunks(2).map(<[usize]>::to_vec).collect();
        let (halves, drawn) = (Halves::new(&rows, units).unwrap(), Halves::draw(1, 7));
        assert_eq!(halves.per_pass(), 8);
        for (got, half) in halves.moments(&drawn, context).unwrap().iter().zip(drawn) {
            let want = &halves.moments(&[half], context).unwrap()[0];
            assert_eq!(got.sample, want.sample);
            assert!(
                (got.cross_products() - want.cross_products())
                    .component_div(&want.cross_products())
                    .amax()
                    < 1e-9
            );
        }
    }
}
