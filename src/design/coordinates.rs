//! Wide data copied out for the n × n form, as a rule in the coordinates of its left singular vectors.
//!
//! Rotating the rows changes no product of columns, so the path is the same. The rotated matrix
//! is determined by those products, so saving it saves no row. Its rows are graded in size, which
//! keeps the form accurate when λ₂ is small. Where nothing needs that, the rows stay as they are
//! until the path is saved, since the rotation costs about as much as the path.

use std::ops::Range;
use std::sync::Arc;

use super::basis::Basis;
use super::columns::{Columns, sketch_into};
use crate::control::Context;
use crate::numeric::{Dense, Threads, kernels};

/// Enough columns for a product to run at full speed.
const CHUNK_COLUMNS: usize = 256;

pub(crate) struct Coordinates {
    /// One column per variable; zero for those that cannot enter.
    pub columns: Arc<Dense>,
    /// If rotated, only the part that the columns can reach.
    pub response: Vec<f64>,
    /// The columns at unit length in single precision, and those lengths. If rotated, they are
    /// first divided by the spreads.
    sketch: Option<Arc<Dense<f32>>>,
    pub sketch_lengths: Vec<f64>,
    pub rotation: Option<Rotation>,
}

/// What rotating shows.
pub(crate) struct Rotation {
    pub unreachable_squares: f64,
    pub rank: usize,
    /// The size of each coordinate. Screening divides the columns by it and multiplies the
    /// residual, which leaves their products alone and tightens the bounds on them.
    pub spreads: Vec<f64>,
}

impl Coordinates {
    /// Leaves out the columns of length 0. The response's length comes last.
    pub(super) fn plain(source: &dyn Columns, lengths: &[f64], threads: Threads) -> Self {
        let (p, response) = (lengths.len() - 1, source.response().to_vec());
        let mut columns = Dense::zeros(source.rows(), p);
        columns.fill_columns(threads, |j, out| {
            if lengths[j] > 0.0 {
                source.read(j, out);
            }
        });
        let made = source.is_sparse().then(|| {
            let mut sketch = Dense::zeros(source.rows(), p);
            sketch.fill_columns(threads, |j, out| sketch_into(out, columns.column(j), lengths[j]));
            Arc::new(sketch)
        });
        let (sketch, sketch_lengths) = (made.or_else(|| source.sketch()), lengths[..p].to_vec());
        Self { columns: Arc::new(columns), response, sketch, sketch_lengths, rotation: None }
    }

    /// The same, rotated, unless the job is cancelled meanwhile.
    pub(super) fn rotated(
        source: &dyn Columns,
        lengths: &[f64],
        context: Context<'_>,
    ) -> Option<Self> {
        let (n, p) = (source.rows(), lengths.len() - 1);
        let read = |j: usize, out: &mut [f64]| {
            if lengths[j] > 0.0 { source.read(j, out) } else { out.fill(0.0) }
        };
        let mut basis = Basis::new(n, p, &read, context)?;
        let inverse_spreads: Vec<f64> = basis.spreads.iter().map(|spread| 1.0 / spread).collect();
        let (mut sketch, mut sketch_lengths) = (Dense::<f32>::zeros(n, p), vec![0.0; p]);
        let chunks = sketch
            .values_mut()
            .chunks_mut(CHUNK_COLUMNS * n)
            .zip(sketch_lengths.chunks_mut(CHUNK_COLUMNS));
        let columns = basis.rotate_columns(
            p,
            &read,
            context,
            (CHUNK_COLUMNS, chunks),
            |(sketch, lengths), rotated| {
                let mut whitened = vec![0.0; n];
                for ((out, length), column) in
                    sketch.chunks_mut(n).zip(lengths).zip(rotated.chunks(n))
                {
                    whitened.copy_from_slice(column);
                    kernels::combine(&mut whitened, &inverse_spreads, |value, by| value * by);
                    *length = kernels::norm(&whitened);
                    sketch_into(out, &whitened, *length);
                }
            },
        )?;
        let (response, unreachable_squares) = basis.split(source.response());
        let rotation =
            Some(Rotation { unreachable_squares, rank: basis.rank(), spreads: basis.spreads });
        Some(Self {
            columns: Arc::new(columns),
            response,
            sketch: Some(Arc::new(sketch)),
            sketch_lengths,
            rotation,
        })
    }

    /// Zᵀr.
    pub fn correlations(&self, residual: &[f64], threads: Threads) -> Vec<f64> {
        let correlations = |columns: Range<usize>| {
            columns.map(|j| kernels::dot(self.columns.column(j), residual)).collect::<Vec<_>>()
        };
        threads
            .for_pass(self.columns.values().len())
            .map_ranges(self.columns.cols(), correlations)
            .concat()
    }
}

impl Columns for Coordinates {
    fn response(&self) -> &[f64] {
        &self.response
    }

    fn read(&self, j: usize, out: &mut [f64]) {
        out.copy_from_slice(self.columns.column(j));
    }

    fn sketch(&self) -> Option<Arc<Dense<f32>>> {
        self.sketch.clone()
    }

    fn spreads(&self) -> Option<&[f64]> {
        self.rotation.as_ref().map(|rotation| &rotation.spreads[..])
    }
}
