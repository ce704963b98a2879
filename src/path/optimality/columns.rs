//! Products with the standardised columns, in the plainest way and with none of the solver's code.

use crate::design::Rows;
use crate::numeric::sparse::Entries;
use crate::numeric::{Dense, Threads, add_product, kernels, product};
use crate::problem::Scaling;

/// Whole columns are standardised 32 MiB at a time.
const CHUNK_VALUES: usize = 1 << 22;

pub(super) struct Columns<'a> {
    rows: &'a Rows<'a>,
    scaling: &'a Scaling,
    /// Those that are read whole, and those that are at least half zeros, whose mean is taken out afterwards.
    whole: Vec<usize>,
    sparse: Vec<(usize, Entries<'a>)>,
    /// By row of the data set.
    roots: Vec<f64>,
}

impl<'a> Columns<'a> {
    pub fn new(rows: &'a Rows<'a>, scaling: &'a Scaling) -> Self {
        let (mut whole, mut sparse, x) = (Vec::new(), Vec::new(), rows.sparse());
        for j in 0..scaling.predictors() {
            match x.map(|x| x.column(j)).filter(|entries| 2 * entries.0.len() <= rows.len()) {
                Some(entries) => sparse.push((j, entries)),
                None => whole.push(j),
            }
        }
        Self { rows, scaling, whole, sparse, roots: rows.all_roots() }
    }

    /// So many vectors over the rows make a chunk.
    pub fn width(&self) -> usize {
        (CHUNK_VALUES / self.rows.len()).max(8)
    }

    fn for_each_chunk(&self, mut work: impl FnMut(&[usize], &Dense)) {
        let mut z = Dense::default();
        for some in self.whole.chunks(self.width()) {
            z.reuse(self.rows.len(), some.len());
            z.fill_columns(Threads::All, |k, out| self.scaling.read(self.rows, some[k], out));
            work(some, &z);
        }
    }

    pub fn lengths(&self) -> Vec<f64> {
        let (mut lengths, weight) =
            (vec![0.0; self.scaling.predictors()], kernels::dot(&self.roots, &self.roots));
        self.for_each_chunk(|some, z| {
            some.iter().zip(z.columns()).for_each(|(&j, z)| lengths[j] = kernels::norm(z))
        });
        for &(j, (rows, values)) in &self.sparse {
            let (mean, by) = (self.scaling.means[j], self.scaling.multiplier(j));
            let (mut squares, mut of_zeros) = (0.0, weight);
            for (&row, value) in rows.iter().zip(values) {
                squares += (self.roots[row] * (value - mean) * by).powi(2);
                of_zeros -= self.roots[row].powi(2);
            }
            lengths[j] = (squares + of_zeros.max(0.0) * (mean * by).powi(2)).sqrt();
        }
        lengths
    }

    /// Subtracts Zβ from each of `residuals`.
    pub fn subtract_fits(&self, beta: &Dense, residuals: &mut Dense) {
        self.for_each_chunk(|some, z| {
            let own = beta.select_rows(some);
            add_product(residuals.view_mut(), -1.0, z.view(), own.view(), Threads::All);
        });
        if self.sparse.is_empty() {
            return;
        }
        residuals.fill_columns(Threads::All, |k, out| {
            let (beta, mut fit, mut shift) = (beta.column(k), vec![0.0; self.roots.len()], 0.0);
            for &(j, (rows, values)) in self.sparse.iter().filter(|own| beta[own.0] != 0.0) {
                let coefficient = beta[j] * self.scaling.multiplier(j);
                rows.iter().zip(values).for_each(|(&row, value)| fit[row] += coefficient * value);
                shift += coefficient * self.scaling.means[j];
            }
            out.iter_mut()
                .zip(self.rows.indices())
                .for_each(|(out, row)| *out -= self.roots[row] * (fit[row] - shift));
        });
    }

    /// Zᵀ times each of `vectors`.
    pub fn correlate(&self, vectors: &Dense) -> Dense {
        let mut all = Dense::zeros(self.scaling.predictors(), vectors.cols());
        self.for_each_chunk(|some, z| {
            let mut own = Dense::zeros(some.len(), vectors.cols());
            product(own.view_mut(), z.view().transpose(), vectors.view(), Threads::All);
            for (out, own) in all.columns_mut().zip(own.columns()) {
                some.iter().zip(own).for_each(|(&j, &value)| out[j] = value);
            }
        });
        if self.sparse.is_empty() {
            return all;
        }
        all.fill_columns(Threads::All, |k, out| {
            let mut weighted = vec![0.0; self.roots.len()];
            self.rows
                .indices()
                .zip(vectors.column(k))
                .for_each(|(row, value)| weighted[row] = self.roots[row] * value);
            let sum: f64 = weighted.iter().sum();
            for &(j, (rows, values)) in &self.sparse {
                let product: f64 =
                    rows.iter().zip(values).map(|(&row, value)| weighted[row] * value).sum();
                out[j] = (product - self.scaling.means[j] * sum) * self.scaling.multiplier(j);
            }
        });
        all
    }
}
