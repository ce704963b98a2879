//! A few hundred columns, copied out so that their many products run at full speed.

use faer::MatMut;

use super::Columns;
use crate::numeric::{Dense, Threads, add_gram, add_product, kernels, product};

pub(crate) struct Subset<'a> {
    columns: &'a dyn Columns,
    z: Dense,
    /// The Gram matrix of the first slots, as far as it is known.
    gram: Dense,
    threads: Threads,
}

impl<'a> Subset<'a> {
    pub fn empty(columns: &'a dyn Columns, threads: Threads) -> Self {
        Self { columns, z: Dense::default(), gram: Dense::default(), threads }
    }

    /// Holds these variables from now on. Their places in the list are their slots.
    /// The first were in the slots `kept`.
    pub fn choose(&mut self, variables: &[usize], kept: &[usize]) {
        let known = if self.gram.rows() == self.z.cols() { kept } else { &[] };
        let mut gram = Dense::zeros(known.len(), known.len());
        gram.gather_lower(&self.gram, known, self.threads);
        self.gram = gram;
        self.columns.gather(variables, &mut self.z, self.threads);
    }

    /// y − Zβ for each column β of `coefficients`.
    pub fn residuals(&self, coefficients: &Dense, out: &mut Dense) {
        out.reuse(self.z.rows(), coefficients.cols());
        out.columns_mut().for_each(|r| r.copy_from_slice(self.columns.response()));
        // Most candidates never enter, so leave their columns out.
        let is_used = |&slot: &usize| coefficients.columns().any(|beta| beta[slot] != 0.0);
        let used: Vec<usize> = (0..self.z.cols()).filter(is_used).collect();
        let leading = used.iter().enumerate().take_while(|(index, slot)| index == *slot).count();
        let (z, beta) =
            (self.z.view().subcols(0, leading), coefficients.view().subrows(0, leading));
        add_product(out.view_mut(), -1.0, z, beta, self.threads);
        let rest = &used[leading..];
        let (z, beta) =
            (self.z.select_columns(rest.iter().copied()), coefficients.select_rows(rest));
        add_product(out.view_mut(), -1.0, z.view(), beta.view(), self.threads);
    }

    /// Zᵀr for the slots from `first` on.
    pub fn correlate(&self, first: usize, residual: &[f64], out: &mut [f64]) {
        let parts =
            self.threads.for_pass(out.len() * residual.len()).map_ranges(out.len(), |slots| {
                slots
                    .map(|slot| kernels::dot(self.z.column(first + slot), residual))
                    .collect::<Vec<_>>()
            });
        out.copy_from_slice(&parts.concat());
    }

    /// Zᵀ(y − Zβ).
    pub fn correlations(&self, coefficients: &[f64], out: &mut [f64]) {
        let mut residual = self.columns.response().to_vec();
        for (z, &value) in self.z.columns().zip(coefficients).filter(|(_, value)| **value != 0.0) {
            kernels::add_scaled(&mut residual, -value, z);
        }
        self.correlate(0, &residual, out);
    }

    /// The lower triangle of the Gram matrix. It is kept, since one who asks once asks again.
    pub fn gram(&mut self) -> &Dense {
        let (known, size) = (self.gram.rows(), self.z.cols());
        if known < size {
            let mut gram = Dense::zeros(size, size);
            let (mut old, _, border, corner) = gram.view_mut().split_at_mut(known, known);
            let (earlier, later) = self.z.view().split_at_col(known);
            old.copy_from(self.gram.view());
            product(border, later.transpose(), earlier, self.threads);
            self.add_gram(known, corner);
            self.gram = gram;
        }
        &self.gram
    }

    pub fn gram_values(&self) -> usize {
        self.gram.values().len()
    }

    /// Adds the Gram block of the slots from `first` on to the lower triangle of `out`.
    pub fn add_gram(&self, first: usize, out: MatMut<'_, f64>) {
        let z = self.z.view().split_at_col(first).1;
        add_gram(out.submatrix_mut(0, 0, z.ncols(), z.ncols()), z, self.threads);
    }

    /// The products of the slots from `first` on, as rows, with the earlier ones.
    pub fn cross(&self, first: usize, out: &mut Dense) {
        let (earlier, later) = self.z.view().split_at_col(first);
        out.reuse(later.ncols(), first);
        product(out.view_mut(), later.transpose(), earlier, self.threads);
    }
}
