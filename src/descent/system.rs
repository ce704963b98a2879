//! The Hessian on a face, factored: A = YᵀY + diag(κ), for the fit Y and the curvature κ of each direction.

use super::face::Vectors;
use super::members::Members;
use crate::error::Result;
use crate::numeric::factor::Cholesky;
use crate::numeric::{
    Dense, Threads, add_gram, add_outer, add_product, as_column, as_column_mut, kernels, product,
};

/// A pivot under this share of its diagonal entry is taken not to be positive.
const LEAST_PIVOT: f64 = 1e-14;
/// Eliminating a direction divides by its curvature, and loses as many digits as that is small.
const LEAST_ELIMINATED: f64 = 1e-8;

pub(super) struct System {
    pub directions: Vectors,
    /// The directions that `factor` is of.
    kept: Vec<usize>,
    factor: Cholesky,
    eliminated: Option<Eliminated>,
}

/// Directions can outnumber the rows. Woodbury's identity replaces those that have a curvature by the
/// n × n matrix M = I + Y·κ⁻¹·Yᵀ.
struct Eliminated {
    directions: Vec<usize>,
    /// Their fits, each divided by √κ.
    fits: Dense,
    factor: Cholesky,
    /// The kept directions' fits, divided by that factor.
    others: Dense,
}

/// The directions that are eliminated and those that are kept, and the multiplications that it takes.
pub(super) struct Plan {
    eliminated: Vec<usize>,
    kept: Vec<usize>,
    pub cost: f64,
}

impl Plan {
    pub fn new(members: &Members<'_>, directions: &Vectors) -> Self {
        let n = if members.has_gram { 0.0 } else { members.matrix.rows() as f64 };
        let factoring = |size: usize| (n / 2.0 + size as f64 / 6.0) * (size as f64).powi(2);
        let all = 0..directions.len();
        let whole = Self {
            eliminated: Vec::new(),
            kept: all.clone().collect(),
            cost: factoring(all.len()),
        };
        let is_curved =
            |&k: &usize| directions.numbers[k] > LEAST_ELIMINATED * squares(members, directions, k);
        let (eliminated, kept): (Vec<usize>, Vec<usize>) = all.clone().partition(is_curved);
        let cost = n * n * (all.len() as f64 / 2.0 + n / 6.0) + factoring(kept.len());
        if members.has_gram || whole.cost <= cost { whole } else { Self { eliminated, kept, cost } }
    }
}

/// About the sum of squares of a direction's fit.
fn squares(members: &Members<'_>, directions: &Vectors, k: usize) -> f64 {
    directions.get(k).iter().map(|&(slot, value)| value * value * members.metric[slot]).sum()
}

impl System {
    /// Each diagonal entry gains the share `damping` of itself, so that a singular matrix will do.
    pub fn new(
        members: &Members<'_>,
        directions: Vectors,
        plan: Plan,
        damping: f64,
        threads: Threads,
    ) -> Result<Self> {
        let Plan { eliminated, kept, .. } = plan;
        let rows = members.matrix.rows();
        let fitted = if members.has_gram {
            0
        } else {
            directions.len() + if eliminated.is_empty() { 0 } else { rows }
        };
        members.check_room((kept.len() as f64).powi(2) + rows as f64 * fitted as f64)?;
        let fit = |k: usize, scale: f64, out: &mut [f64]| {
            for &(slot, value) in directions.get(k) {
                kernels::add_scaled(out, scale * value, members.matrix.column(slot));
            }
        };
        let (mut matrix, mut rest) = (Dense::zeros(kept.len(), kept.len()), None);
        if members.has_gram {
            matrix.fill_columns(threads, |k, out| {
                let mut products = vec![0.0; rows];
                fit(k, 1.0, &mut products);
                (k..out.len()).for_each(|i| out[i] = directions.dot(i, &products));
            });
        } else {
            let (mut others, mut fits) =
                (Dense::zeros(rows, kept.len()), Dense::zeros(rows, eliminated.len()));
            others.fill_columns(threads, |k, out| fit(kept[k], 1.0, out));
            fits.fill_columns(threads, |k, out| {
                fit(eliminated[k], directions.numbers[eliminated[k]].sqrt().recip(), out)
            });
            let factor = (!eliminated.is_empty()).then(|| {
                let mut matrix = Dense::diagonal(rows, 1.0);
                add_outer(matrix.view_mut(), 1.0, fits.view(), threads);
                Cholesky::new(matrix, LEAST_PIVOT, threads)
            });
            factor.iter().for_each(|factor| factor.solve_first_half(others.view_mut(), threads));
            add_gram(matrix.view_mut(), others.view(), threads);
            rest = factor.map(|factor| Eliminated { directions: eliminated, fits, factor, others });
        }
        for (index, (column, &k)) in matrix.columns_mut().zip(&kept).enumerate() {
            column[index] += directions.numbers[k] + damping * column[index];
        }
        Ok(Self {
            factor: Cholesky::new(matrix, LEAST_PIVOT, threads),
            directions,
            kept,
            eliminated: rest,
        })
    }

    /// The directions with which the matrix would not be positive definite. A solve leaves them out.
    pub fn frozen(&self) -> Vec<usize> {
        (0..self.kept.len())
            .filter(|&k| self.factor.is_dependent(k))
            .map(|k| self.kept[k])
            .collect()
    }

    /// The values that a solve reads.
    pub fn size(&self) -> usize {
        self.kept.len().pow(2)
            + self
                .eliminated
                .as_ref()
                .map_or(0, |own| own.fits.rows() * (2 * self.directions.len() + own.fits.rows()))
    }

    /// The move on the face that balances a pull. Both are by slot.
    pub fn solve(&self, pull: &[f64]) -> Vec<f64> {
        let (directions, mut step) = (&self.directions, vec![0.0; pull.len()]);
        let mut kept: Vec<f64> = self.kept.iter().map(|&k| directions.dot(k, pull)).collect();
        if let Some(Eliminated { directions: own, fits, factor, others }) = &self.eliminated {
            let scale = |k: usize| directions.numbers[k].sqrt().recip();
            let mut moves: Vec<f64> =
                own.iter().map(|&k| scale(k) * directions.dot(k, pull)).collect();
            let mut fit = vec![0.0; fits.rows()];
            product(as_column_mut(&mut fit), fits.view(), as_column(&moves), Threads::One);
            factor.solve_first_half(as_column_mut(&mut fit), Threads::One);
            kept.iter_mut()
                .zip(others.columns())
                .for_each(|(pull, other)| *pull -= kernels::dot(other, &fit));
            self.factor.solve(&mut kept);
            add_product(
                as_column_mut(&mut fit),
                1.0,
                others.view(),
                as_column(&kept),
                Threads::One,
            );
            factor.solve_second_half(as_column_mut(&mut fit), Threads::One);
            moves
                .iter_mut()
                .zip(fits.columns())
                .for_each(|(pull, own)| *pull -= kernels::dot(own, &fit));
            own.iter()
                .zip(moves)
                .for_each(|(&k, size)| directions.add_to(k, scale(k) * size, &mut step));
        } else {
            self.factor.solve(&mut kept);
        }
        self.kept.iter().zip(kept).for_each(|(&k, size)| directions.add_to(k, size, &mut step));
        step
    }
}
