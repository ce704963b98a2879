//! The models at positions on a path.

use faer::{MatMut, MatRef};
use nalgebra::{DMatrix, DVector};

use super::model::check_predictions;
use super::{At, Model, Path, Place};
use crate::design::{IntoAnyMatrix, check_finite_predictors, column_of};
use crate::error::Result;
use crate::matrix::AnyMatrix;
use crate::memory::{bytes_of, check_memory, default_memory_limit};
use crate::numeric::{Dense, Threads, add_product, kernels};
use crate::schema::{Column, Frame};

/// From so many positions on, one matrix product beats a pass over the data for each.
const PRODUCT_POSITIONS: usize = 8;
/// Enough for that product to run at full speed, and few enough to stay in cache.
const GATHERED_ROWS: usize = 256;
const GATHERED_COLUMNS: usize = 192;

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
        self.tabulate(self.scaling.predictors(), positions, |model| Ok(model.coefficients))
    }

    /// The predictions for the rows of `x`, with a column for each position.
    ///
    /// # Errors
    /// As for [`Self::coefficients_at`] and [`Model::predict`].
    pub fn predict_at<'a>(
        &self,
        x: impl IntoAnyMatrix<'a>,
        positions: &[At],
    ) -> Result<DMatrix<f64>> {
        let x = x.into_any_matrix()?;
        let (rows, columns) = x.shape();
        let is_plain = self.is_kept() && rows > 0 && columns == self.scaling.predictors();
        if positions.len() < PRODUCT_POSITIONS || !is_plain || matches!(x, AnyMatrix::Sparse(_)) {
            return self.tabulate(rows, positions, |model| model.predict_matrix(x));
        }
        let mut models = self.models_at(positions.iter().copied())?;
        check_finite_predictors(x)?;
        let (mut table, mut coefficients) =
            (zeros(rows, positions.len())?, Dense::zeros(columns, 0));
        for out in table.as_mut_slice().chunks_mut(rows * self.batch()) {
            coefficients.truncate_columns(0);
            for (out, model) in out.chunks_mut(rows).zip(&mut models) {
                out.fill(model.intercept);
                coefficients.push_column(model.coefficients.as_slice());
            }
            add_fits(
                MatMut::from_column_major_slice_mut(out, rows, coefficients.cols()),
                x,
                &coefficients,
            );
        }
        check_predictions(table.as_slice(), x).map(|()| table)
    }

    /// The columns of a table that the models at these positions use.
    ///
    /// # Errors
    /// If a position is not on the path.
    pub fn columns_at(&self, positions: &[At]) -> Result<Vec<Column<'_>>> {
        let is_used = self.used_at(positions)?;
        Ok(self.columns().filter(|column| is_used[column.terms.clone()].contains(&true)).collect())
    }

    /// The models at some positions, each with its predictions for a frame, which needs only the
    /// [columns that they use](Self::columns_at). The frame is read once.
    ///
    /// # Errors
    /// As for [`Self::models_at`] and [`Model::predict_frame`].
    pub fn predict_frame_at(
        &self,
        frame: &Frame<'_>,
        positions: &[At],
    ) -> Result<impl Iterator<Item = Result<(Model, DVector<f64>)>> + use<'_>> {
        let is_used = self.used_at(positions)?;
        let (names, terms) = self.scaling.names.restricted(|j| is_used[j]);
        let x = frame.encode_as(names)?;
        Ok(self.models_at(positions.to_vec())?.map(move |model| {
            let coefficients = model.coefficients.select_rows(&terms);
            let predictions =
                Model { coefficients, origin: None, ..model.clone() }.predict_matrix(x.view())?;
            Ok((model, predictions))
        }))
    }

    fn used_at(&self, positions: &[At]) -> Result<Vec<bool>> {
        let mut is_used = vec![false; self.scaling.predictors()];
        for model in self.models_at(positions.iter().copied())? {
            model.selected().for_each(|j| is_used[j] = true);
        }
        Ok(is_used)
    }

    fn tabulate(
        &self,
        rows: usize,
        positions: &[At],
        column: impl Fn(Model) -> Result<DVector<f64>>,
    ) -> Result<DMatrix<f64>> {
        let models = self.models_at(positions.iter().copied())?;
        let mut table = zeros(rows, positions.len())?;
        for (index, model) in models.enumerate() {
            table.set_column(index, &column(model)?);
        }
        Ok(table)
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
                naive = self.naive_in(std::mem::take(&mut naive), places, Threads::All);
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

fn zeros(rows: usize, columns: usize) -> Result<DMatrix<f64>> {
    check_memory(bytes_of(rows as f64 * columns as f64), default_memory_limit())?;
    Ok(DMatrix::from_vec(rows, columns, vec![0.0; rows * columns]))
}

/// Adds X·B for a dense X.
fn add_fits(out: MatMut<'_, f64>, x: AnyMatrix<'_>, coefficients: &Dense) {
    let (rows, columns) = x.shape();
    if let AnyMatrix::RowMajor(x) = x {
        let x = MatRef::from_row_major_slice(x.rows(0..rows), rows, columns);
        add_product(out, 1.0, x, coefficients.view(), Threads::All);
    } else if let AnyMatrix::Dense(x) = x {
        // A view may step over rows, and only the columns in use are worth gathering.
        let used = Vec::from_iter(
            (0..columns).filter(|&j| coefficients.columns().any(|own| own[j] != 0.0)),
        );
        let (coefficients, threads) =
            (coefficients.select_rows(&used), Threads::All.for_pass(rows * used.len()));
        let mut rest = Some(out);
        let bands = std::iter::from_fn(|| {
            let out = rest.take().filter(|out| out.nrows() > 0)?;
            let height = out.nrows().min(GATHERED_ROWS);
            let (band, below) = out.split_at_row_mut(height);
            rest = Some(below);
            Some(band)
        });
        let is_tall = rows > threads.count() * GATHERED_ROWS;
        threads.only_if(is_tall).map(bands.enumerate(), |(block, mut out)| {
            let (mut gathered, threads) = (Dense::default(), threads.only_if(!is_tall));
            for (used, first) in used.chunks(GATHERED_COLUMNS).zip((0..).step_by(GATHERED_COLUMNS))
            {
                gathered.reuse(out.nrows(), used.len());
                gathered.fill_columns(Threads::One, |k, own| {
                    own.copy_from_slice(
                        &column_of(&x, used[k])[block * GATHERED_ROWS..][..own.len()],
                    );
                });
                add_product(
                    out.as_mut(),
                    1.0,
                    gathered.view(),
                    coefficients.view().subrows(first, used.len()),
                    threads,
                );
            }
        });
    }
}
