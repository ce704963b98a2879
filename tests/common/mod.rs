//! Seeded problems, shared by the tests, the benchmarks and the gallery.

#![allow(dead_code, reason = "each user takes a part")]

use larsen::nalgebra::{DMatrix, DVector};
use larsen::{Dataset, Estimate, Path};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    pub fn normal(&mut self) -> f64 {
        self.0.sample(rand_distr::StandardNormal)
    }

    pub fn within(&mut self, range: std::ops::Range<usize>) -> usize {
        self.0.random_range(range.start as u64..range.end as u64) as usize
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.within(0..options.len())]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Design {
    /// Each column is correlated 0.5 with the one before.
    Chain,
    /// Five hidden factors explain about half of each column.
    Factor,
    /// Zeros and ones in linkage, with many twins, and a response of small whole numbers.
    Genotypes,
    /// Smooth curves with little noise: badly conditioned.
    Spectra,
}

pub const DESIGNS: [Design; 4] =
    [Design::Chain, Design::Factor, Design::Genotypes, Design::Spectra];

#[derive(Clone, Debug)]
pub struct Problem {
    pub x: DMatrix<f64>,
    pub y: DVector<f64>,
}

impl Problem {
    pub fn draw(design: Design, n: usize, p: usize, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut x = DMatrix::from_fn(n, p, |_, _| random.normal());
        match design {
            Design::Chain => {
                (n..n * p).for_each(|i| x[i] = 0.5 * x[i - n] + 0.75_f64.sqrt() * x[i])
            }
            Design::Factor => {
                let factors = DMatrix::from_fn(n, 5, |_, _| random.normal());
                x += factors * DMatrix::from_fn(5, p, |_, _| random.normal() / 5_f64.sqrt());
            }
            Design::Genotypes => {
                for j in 0..p {
                    let (frequency, linkage) =
                        (0.15 + 0.35 * random.uniform(), random.pick(&[0.0, 0.6, 0.9, 1.0]));
                    for i in 0..n {
                        let inherited = j > 0 && random.chance(linkage);
                        x[(i, j)] = if inherited {
                            x[(i, j - 1)]
                        } else {
                            f64::from(u8::from(random.chance(frequency)))
                        };
                    }
                }
            }
            Design::Spectra => {
                let centres: Vec<f64> = (0..30).map(|_| random.uniform()).collect();
                let peaks = DMatrix::from_fn(30, p, |k, j| {
                    (-((j as f64 / p as f64 - centres[k]) / 0.08).powi(2)).exp()
                });
                x = DMatrix::from_fn(n, 30, |_, _| random.uniform()) * peaks + x * 1e-3;
            }
        }
        let mut y = DVector::zeros(n);
        for _ in 0..p.min(10) {
            y += x.column(random.within(0..p)) * random.normal();
        }
        let noise = 0.5 * y.variance().sqrt().max(0.5);
        y.apply(|value| *value += noise * random.normal());
        if design == Design::Genotypes {
            y.apply(|value| *value = value.round());
        }
        Self { x, y }
    }

    /// Gaussian bumps of one `width` over one random coordinate, and a sine wave: nearly singular.
    pub fn bumps(n: usize, p: usize, width: f64, noise: f64, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let places = DVector::from_fn(n, |_, _| random.uniform());
        let bump = |i: usize, j: usize| (places[i] - j as f64 / (p - 1) as f64) / width;
        let x = DMatrix::from_fn(n, p, |i, j| (-bump(i, j).powi(2)).exp());
        Self { x, y: places.map(|place| (9.0 * place).sin() + noise * random.normal()) }
    }

    /// Correlated columns whose units span so many `decades`, from 0.01 up.
    pub fn mixed_units(n: usize, p: usize, decades: f64, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let shared = DVector::from_fn(n, |_, _| random.normal()) * random.pick(&[0.0, 1.0, 3.0]);
        let mut x = DMatrix::from_fn(n, p, |i, _| shared[i] + random.normal());
        let y = x.columns(0, 5) * DVector::from_fn(5, |_, _| random.normal())
            + DVector::from_fn(n, |_, _| random.normal());
        for mut column in x.column_iter_mut() {
            column *= 10_f64.powf(decades * random.uniform() - 2.0);
        }
        Self { x, y }
    }

    pub fn from_columns(columns: &[&[f64]], y: &[f64]) -> Self {
        Self {
            x: DMatrix::from_fn(y.len(), columns.len(), |i, j| columns[j][i]),
            y: DVector::from_column_slice(y),
        }
    }

    pub fn data(&self) -> Dataset<'_> {
        Dataset::new(&self.x, &self.y).unwrap()
    }

    pub fn rows(&self, rows: &[usize]) -> Self {
        Self { x: self.x.select_rows(rows), y: self.y.select_rows(rows) }
    }

    /// Centred, with columns of unit norm.
    pub fn standardized(&self) -> Self {
        let mut x = self.x.clone();
        for mut column in x.column_iter_mut() {
            column.add_scalar_mut(-column.mean());
            column.try_normalize_mut(1e-12);
        }
        Self { x, y: self.y.add_scalar(-self.y.mean()) }
    }
}

/// The largest difference, relative to the largest wanted value.
pub fn difference(got: &[f64], want: &[f64]) -> f64 {
    assert_eq!(got.len(), want.len(), "the lengths differ");
    assert!(got.iter().all(|value| value.is_finite()), "{got:?} is not finite");
    let largest = want.iter().fold(0.0_f64, |top, value| top.max(value.abs()));
    let gap = got.iter().zip(want).fold(0.0_f64, |top, (got, want)| top.max((got - want).abs()));
    if largest > 0.0 { gap / largest } else { gap }
}

#[track_caller]
pub fn assert_close(got: &[f64], want: &[f64], tolerance: f64, what: impl std::fmt::Display) {
    let gap = difference(got, want);
    assert!(gap <= tolerance, "{what}: off by {gap:e}, allowed {tolerance:e}");
}

pub fn penalties(path: &Path) -> Vec<f64> {
    path.knots().map(|knot| knot.penalty).collect()
}

pub fn naive(path: &Path) -> Path {
    path.with_estimate(Estimate::Naive)
}

/// The path is optimal, its penalties fall strictly, and its events account for its zeros.
#[track_caller]
pub fn assert_sound(path: &Path, data: &Dataset<'_>, tolerance: f64, what: impl std::fmt::Display) {
    let error = path.optimality_error(data).unwrap();
    assert!(error <= tolerance, "{what}: optimality is off by {error:e}");
    assert!(penalties(path).is_sorted_by(|a, b| a > b), "{what}: the penalties do not fall");
    let mut inside: Vec<bool> =
        path.penalty_factors().iter().map(|&factor| factor == 0.0).collect();
    for (knot, model) in path.knots().zip(path.models()) {
        knot.left.iter().for_each(|&j| inside[j] = false);
        assert!(
            model.selected().all(|j| inside[j]),
            "{what}: a variable outside the model is not 0"
        );
        assert!(
            knot.step == path.steps() || knot.entered.len() + knot.left.len() > 0,
            "{what}: a knot has no event"
        );
        knot.entered.iter().for_each(|&j| inside[j] = true);
    }
}
