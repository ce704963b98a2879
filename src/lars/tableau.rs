//! A symmetric matrix under the sweep operator, with its updates held back.
//!
//! Swept on the active set A, the matrix holds −G_AA⁻¹, the regressions G_AA⁻¹G_AI of the
//! inactive variables on the active ones, and what is left of G_II. Entering and leaving are both
//! T ← T − uuᵀ/d. A step needs only one column, so these terms wait and go in together, at the
//! speed of a matrix product.

use super::backlog::Backlog;
use crate::numeric::kernels::{self, LANES};
use crate::numeric::{Dense, Threads, add_product, add_symmetric_product};

/// A backlog has a spare column for every so many variables, since those that return add terms.
const VARIABLES_PER_SPARE: usize = 6;

pub(super) struct Tableau {
    /// The lower triangle of the variables, padded to whole vectors. Below it are any passenger
    /// rows, which are updated like variables but never swept.
    matrix: Dense,
    width: usize,
    backlog: Option<Backlog>,
    /// The waiting vectors u, and after them the column that was last loaded.
    held: Dense,
    inverse_pivots: Vec<f64>,
    loaded: Option<usize>,
    passengers: usize,
    scales: Vec<f64>,
    scaled: Dense,
    threads: Threads,
}

impl Tableau {
    pub fn new(threads: Threads) -> Self {
        let (matrix, held, scaled) = Default::default();
        let (inverse_pivots, scales) = Default::default();
        Self {
            matrix,
            width: 0,
            backlog: None,
            held,
            inverse_pivots,
            loaded: None,
            passengers: 0,
            scales,
            scaled,
            threads,
        }
    }

    /// One that can put off the updates among its first variables; see [`Self::gather_first`].
    pub fn with_backlog(threads: Threads) -> Self {
        Self { backlog: Some(Backlog::default()), ..Self::new(threads) }
    }

    /// Starts again from a matrix of zeros, which the caller fills.
    pub fn reset(&mut self, variables: usize, passengers: usize) -> &mut Dense {
        let width = variables.next_multiple_of(LANES);
        // An odd number of cache lines per column keeps a row's entries in different cache sets.
        let height = ((width + passengers).div_ceil(LANES) | 1) * LANES;
        self.backlog = self.backlog.take().map(|_| Backlog::default());
        let cols = width + self.backlog.as_ref().map_or(0, |_| width / VARIABLES_PER_SPARE);
        if self.matrix.cols() == 0 {
            self.matrix = Dense::zeros(height, cols);
        } else {
            self.matrix.reuse(height, cols);
            self.matrix
                .columns_mut()
                .take(width)
                .enumerate()
                .for_each(|(j, column)| column[j..].fill(0.0));
        }
        // More waiting terms make a faster product and a slower load of each column. A small matrix
        // stays in cache, so its product needs fewer.
        let capacity = match width {
            _ if passengers > 0 => 96,
            ..384 => 32,
            384..1536 => 48,
            _ => 64,
        };
        self.held.reuse(height, capacity);
        (self.width, self.passengers) = (width, passengers);
        self.inverse_pivots.clear();
        self.loaded = None;
        &mut self.matrix
    }

    /// The padded number of variables, where the passenger rows start.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.matrix.rows()
    }

    /// The current column `j`.
    pub fn column(&mut self, j: usize) -> &[f64] {
        if self.loaded != Some(j) {
            self.load(j);
        }
        self.held.column(self.inverse_pivots.len())
    }

    fn load(&mut self, j: usize) {
        if self.inverse_pivots.len() == self.held.cols() {
            self.flush();
        }
        let height = self.height();
        let (waiting, rest) =
            self.held.values_mut().split_at_mut(self.inverse_pivots.len() * height);
        let column = &mut rest[..height];
        let row = self.matrix.values()[j..].iter().step_by(height);
        column[..j].iter_mut().zip(row).for_each(|(out, value)| *out = *value);
        column[j..].copy_from_slice(&self.matrix.column(j)[j..]);
        self.backlog
            .iter_mut()
            .for_each(|backlog| backlog.apply(&self.matrix, j, column, self.threads));
        self.scales.clone_from(&self.inverse_pivots);
        self.scales.iter_mut().enumerate().for_each(|(k, scale)| *scale *= waiting[k * height + j]);
        kernels::subtract_columns(column, waiting, &self.scales);
        self.loaded = Some(j);
    }

    /// Sweeps variable `j` in or out on `pivot`, its diagonal entry, and returns the vector u.
    pub fn sweep(&mut self, j: usize, entering: bool, pivot: f64) -> &[f64] {
        self.column(j);
        let (height, waiting) = (self.height(), self.inverse_pivots.len());
        // With row and column j cleared and uⱼ = ∓1, the update writes them without cancellation.
        self.matrix.values_mut()[j..]
            .iter_mut()
            .step_by(height)
            .take(j)
            .for_each(|value| *value = 0.0);
        self.matrix.column_mut(j)[j..].fill(0.0);
        self.backlog.iter().for_each(|backlog| backlog.clear(&mut self.matrix, j));
        self.held.columns_mut().take(waiting).for_each(|u| u[j] = 0.0);
        self.held.column_mut(waiting)[j] = if entering { -1.0 } else { 1.0 };
        self.inverse_pivots.push(1.0 / pivot);
        self.loaded = None;
        self.held.column(waiting)
    }

    /// The same for a walk, whose `end` follows. Variable j's own value there changes between a
    /// correlation and a coefficient.
    pub fn pivot(&mut self, j: usize, entering: bool, end: &mut [f64]) {
        let pivot = self.column(j)[j];
        let step = std::mem::take(&mut end[j]) / pivot;
        kernels::add_scaled(end, -step, self.sweep(j, entering, pivot));
    }

    /// Applies the waiting terms, and returns the matrix, which is current but for any backlog.
    pub fn flush(&mut self) -> &Dense {
        let (width, waiting) = (self.width(), self.inverse_pivots.len());
        self.scaled.reuse(width, waiting);
        for ((out, u), &scale) in
            self.scaled.columns_mut().zip(self.held.columns()).zip(&self.inverse_pivots)
        {
            kernels::combine(out, &u[..width], |_, value| value * scale);
        }
        if let Some(backlog) = self.backlog.take_if(|backlog| backlog.is_in_debt()) {
            backlog.settle(&mut self.matrix, self.threads);
        }
        let skipped = self
            .backlog
            .as_mut()
            .map_or(0, |own| own.keep(&mut self.matrix, &self.held, &self.inverse_pivots));
        let (held, held_passengers) = self.held.view().subcols(0, waiting).split_at_row(width);
        let (square, passengers) =
            self.matrix.view_mut().subcols_mut(0, width).split_at_row_mut(width);
        let scaled = self.scaled.view().transpose();
        let (square, held) = (square.split_at_row_mut(skipped).1, held.split_at_row(skipped).1);
        add_symmetric_product(square, -1.0, held, scaled, self.threads);
        if self.passengers > 0 {
            add_product(passengers, -1.0, held_passengers, scaled, self.threads);
        }
        self.inverse_pivots.clear();
        self.loaded = None;
        &self.matrix
    }

    /// Whether this is the time for [`Self::gather_first`], since a flush is about due.
    pub fn wants_gathering(&self) -> bool {
        self.backlog.is_some() && self.inverse_pivots.len() + 1 >= self.held.cols()
    }

    /// Moves these variables forward, into the corner whose updates are put off. Returns the
    /// exchanges of places that it made.
    pub fn gather_first(&mut self, mut slots: Vec<usize>) -> Vec<(usize, usize)> {
        self.flush();
        let Some(Backlog { corner, .. }) = &mut self.backlog else { return Vec::new() };
        slots.retain(|slot| slot >= corner);
        slots.sort_unstable();
        let swaps: Vec<(usize, usize)> = (*corner..).zip(slots).collect();
        *corner += swaps.len();
        swaps.iter().filter(|(a, b)| a < b).for_each(|&(a, b)| self.matrix.swap_symmetric(a, b));
        swaps
    }

    /// `out −= T · vector`, over the variables.
    pub fn subtract_times(&self, vector: &[f64], out: &mut [f64]) {
        self.matrix.add_symmetric_times(-1.0, vector, out);
        let waiting = self.held.columns().zip(self.inverse_pivots.iter().copied());
        for (u, inverse_pivot) in
            waiting.chain(self.backlog.iter().flat_map(|own| own.terms(&self.matrix)))
        {
            let len = u.len().min(vector.len());
            kernels::add_scaled(
                &mut out[..len],
                inverse_pivot * kernels::dot(&u[..len], vector),
                &u[..len],
            );
        }
    }
}
