//! A few hundred columns, copied out so that their many products run at full speed, unless they are sparse.

use faer::MatMut;

use super::Columns;
use crate::numeric::{Dense, Threads, add_gram, add_product, as_column, kernels, product};

pub(crate) struct Subset<'a> {
    columns: &'a dyn Columns,
    variables: Vec<usize>,
    z: Option<Dense>,
    /// The Gram matrix of the first slots, as far as it is known.
    gram: Dense,
    threads: Threads,
}

impl<'a> Subset<'a> {
    pub fn empty(columns: &'a dyn Columns, threads: Threads) -> Self {
        Self {
            columns,
            variables: Vec::new(),
            z: (!columns.is_sparse()).then(Dense::default),
            gram: Dense::default(),
            threads,
        }
    }

    /// Holds these variables from now on. Their places in the list are their slots.
    /// The first were in the slots `kept`.
    pub fn choose(&mut self, variables: &[usize], kept: &[usize]) {
        let known = if self.gram.rows() == self.variables.len() { kept } else { &[] };
        let mut gram = Dense::zeros(known.len(), known.len());
        gram.gather_lower(&self.gram, known, self.threads);
        self.gram = gram;
        variables.clone_into(&mut self.variables);
        self.z.iter_mut().for_each(|z| self.columns.gather(variables, z, self.threads));
    }

    /// y − Zβ for each column β of `coefficients`.
    pub fn residuals(&self, coefficients: &Dense, out: &mut Dense) {
        out.reuse(self.columns.rows(), coefficients.cols());
        out.columns_mut().for_each(|r| r.copy_from_slice(self.columns.response()));
        let Some(z) = &self.z else {
            return self.columns.subtract_fits(&self.variables, coefficients, out, self.threads);
        };
        // Most candidates never enter, so leave their columns out.
        let is_used = |&slot: &usize| coefficients.columns().any(|beta| beta[slot] != 0.0);
        let used: Vec<usize> = (0..z.cols()).filter(is_used).collect();
        let leading = used.iter().enumerate().take_while(|(index, slot)| index == *slot).count();
        add_product(
            out.view_mut(),
            -1.0,
            z.view().subcols(0, leading),
            coefficients.view().subrows(0, leading),
            self.threads,
        );
        let rest = &used[leading..];
        let (z, beta) = (z.select_columns(rest.iter().copied()), coefficients.select_rows(rest));
        add_product(out.view_mut(), -1.0, z.view(), beta.view(), self.threads);
    }

    /// Zᵀr for the slots from `first` on.
    pub fn correlate(&self, first: usize, residual: &[f64], out: &mut [f64]) {
        let Some(z) = &self.z else {
            return out.copy_from_slice(
                self.columns
                    .correlate(&self.variables[first..], as_column(residual), self.threads)
                    .values(),
            );
        };
        let parts =
            self.threads.for_pass(out.len() * residual.len()).map_ranges(out.len(), |slots| {
                slots.map(|slot| kernels::dot(z.column(first + slot), residual)).collect::<Vec<_>>()
            });
        out.copy_from_slice(&parts.concat());
    }

    /// Zᵀ(y − Zβ).
    pub fn correlations(&self, coefficients: &[f64], out: &mut [f64]) {
        let mut residual = Dense::from_column(self.columns.response());
        self.subtract_fit(coefficients, &mut residual);
        self.correlate(0, residual.values(), out);
    }

    /// ‖Zv‖².
    pub fn squares(&self, combination: &[f64]) -> f64 {
        let mut sum = Dense::zeros(self.columns.rows(), 1);
        self.subtract_fit(&combination[..self.variables.len()], &mut sum);
        kernels::dot(sum.values(), sum.values())
    }

    fn subtract_fit(&self, coefficients: &[f64], out: &mut Dense) {
        let Some(z) = &self.z else {
            let coefficients = Dense::from_column(coefficients);
            return self.columns.subtract_fits(&self.variables, &coefficients, out, self.threads);
        };
        for (z, &value) in z.columns().zip(coefficients).filter(|(_, value)| **value != 0.0) {
            kernels::add_scaled(out.values_mut(), -value, z);
        }
    }

    /// The lower triangle of the Gram matrix. It is kept, since one who asks once asks again.
    pub fn gram(&mut self) -> &Dense {
        let (known, size) = (self.gram.rows(), self.variables.len());
        if known < size {
            let (mut gram, mut cross) = (Dense::zeros(size, size), Dense::default());
            let (mut old, _, mut border, corner) = gram.view_mut().split_at_mut(known, known);
            old.copy_from(self.gram.view());
            self.cross(known, &mut cross);
            border.copy_from(cross.view());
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
        let count = self.variables.len() - first;
        let out = out.submatrix_mut(0, 0, count, count);
        match &self.z {
            Some(z) => add_gram(out, z.view().split_at_col(first).1, self.threads),
            None => self.columns.add_gram(&self.variables[first..], out, self.threads),
        }
    }

    /// The products of the slots from `first` on, as rows, with the earlier ones.
    pub fn cross(&self, first: usize, out: &mut Dense) {
        let Some(z) = &self.z else {
            let (earlier, later) = self.variables.split_at(first);
            *out = self.columns.cross(later, earlier, self.threads);
            return;
        };
        let (earlier, later) = z.view().split_at_col(first);
        out.reuse(later.ncols(), first);
        product(out.view_mut(), later.transpose(), earlier, self.threads);
    }
}
