//! The models at positions on a path.

use nalgebra::{DMatrix, DVector};

use super::{At, Model, Path, Place};
use crate::error::Result;
use crate::memory::{bytes_of, check_memory, default_memory_limit};
use crate::numeric::{Dense, Threads, kernels};

impl Path {
    /// The model at a position. Costs O(p), or O(np) on the later part of a wide path.
    ///
    /// # Errors
    /// If the position is not on the path; see [`At`].
    pub fn at(&self, at: At) -> Result<Model> {
        Ok(self.models_at([at])?.next().expect("there is a model for each position"))
    }

    /// The model at each of many positions. They are expanded a few at a time, which is several
    /// times faster on a wide path and holds only those few.
    ///
    /// # Errors
    /// If any position is not on the path, before any model is made.
    ///
    /// ```
    /// use larsen::{At, ElasticNet};
    ///
    /// let path = ElasticNet::new(0.0).fit(&larsen::diabetes())?;
    /// let sizes = path.models_at([0.1, 0.5].map(At::Fraction))?.map(|model| model.selected().count());
    /// assert!(sizes.eq([2, 7]));
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn models_at<Positions: IntoIterator<Item = At>>(
        &self,
        positions: Positions,
    ) -> Result<impl Iterator<Item = Model> + use<'_, Positions>> {
        let positions: Vec<At> = positions.into_iter().collect();
        let places = positions.iter().map(|&at| self.locate(at)).collect::<Result<_>>()?;
        Ok(self.batched(places).zip(positions).map(|(mut model, at)| {
            match at {
                _ if self.is_on_grid() => {}
                At::Penalty(penalty) if penalty.is_finite() => model.penalty = penalty,
                At::Fraction(fraction) if self.steps() > 0 => model.fraction = fraction,
                _ => {}
            }
            model
        }))
    }

    /// The coefficients in the data's units, with a column for each position.
    ///
    /// # Errors
    /// If a position is not on the path, or the matrix would pass the default memory limit.
    ///
    /// ```
    /// use larsen::{At, ElasticNet};
    ///
    /// let (data, positions) = (larsen::diabetes(), [0.2, 0.4, 0.6].map(At::Fraction));
    /// let path = ElasticNet::new(0.1).fit(&data)?;
    /// assert_eq!(path.coefficients_at(&positions)?.shape(), (10, 3));
    /// assert_eq!(path.predict_at(data.x(), &positions)?.shape(), (442, 3));
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn coefficients_at(&self, positions: &[At]) -> Result<DMatrix<f64>> {
        let models = self.models_at(positions.iter().copied())?;
        side_by_side(
            self.scaling.predictors(),
            positions.len(),
            models.map(|model| Ok(model.coefficients)),
        )
    }

    /// The model at every knot, in order. They are expanded a few at a time.
    ///
    /// ```
    /// let path = larsen::ElasticNet::new(0.0).fit(&larsen::diabetes())?;
    /// let sizes: Vec<usize> = path.models().map(|model| model.selected().count()).collect();
    /// assert_eq!(sizes, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 10]);
    /// # Ok::<(), larsen::Error>(())
    /// ```
    pub fn models(&self) -> impl Iterator<Item = Model> {
        self.batched(self.knot_range().map(Place::knot).collect())
    }

    fn batched(&self, places: Vec<Place>) -> impl Iterator<Item = Model> {
        let (batch, multipliers, mut naive) =
            (self.batch(), self.scaling.multipliers(), Dense::default());
        (0..places.len()).map(move |index| {
            if !self.is_kept() {
                return self.stand_ins[places[index].knot].1.clone();
            }
            if index % batch == 0 {
                let places = &places[index..places.len().min(index + batch)];
                naive = self.solutions(std::mem::take(&mut naive), places, None, Threads::All);
            }
            let mut coefficients = naive.column(index % batch).to_vec();
            self.index().expansion.expand(&mut coefficients, self.correction());
            kernels::combine(&mut coefficients, &multipliers[..naive.rows()], |value, by| {
                value * by
            });
            self.model(places[index], coefficients)
        })
    }

    fn model(&self, place: Place, coefficients: Vec<f64>) -> Model {
        let scaling = &self.scaling;
        Model {
            lambda2: self.lambda2,
            estimate: self.estimate,
            kind: (self.method, self.kind),
            penalty: place.value(|knot| self.penalty(knot)),
            l1_norm: place.value(|knot| self.l1_norm(knot)),
            fraction: place.value(|knot| self.fraction(knot)),
            step: place.knot as f64 + place.along,
            names: scaling.names.clone(),
            intercept: scaling.response_mean() - kernels::dot(&coefficients, &scaling.means),
            coefficients: coefficients.into(),
            sample: scaling.sample,
            norms: self.index().norms.clone(),
            metadata: self.metadata.clone(),
            origin: None,
        }
    }
}

/// So many columns as a matrix.
pub(super) fn side_by_side(
    rows: usize,
    count: usize,
    columns: impl Iterator<Item = Result<DVector<f64>>>,
) -> Result<DMatrix<f64>> {
    let mut table = zeros(rows, count)?;
    columns
        .enumerate()
        .try_for_each(|(index, column)| column.map(|own| table.set_column(index, &own)))?;
    Ok(table)
}

/// Within the default memory limit.
pub(super) fn zeros(rows: usize, columns: usize) -> Result<DMatrix<f64>> {
    check_memory(bytes_of(rows as f64 * columns as f64), default_memory_limit())?;
    Ok(DMatrix::from_vec(rows, columns, vec![0.0; rows * columns]))
}
