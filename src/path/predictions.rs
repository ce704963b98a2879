//! Predictions at many positions on a path.

use faer::{MatMut, MatRef};
use nalgebra::{DMatrix, DVector};

use super::model::check_predictions;
use super::models::{side_by_side, zeros};
use super::{At, Model, Path};
use crate::design::{IntoAnyMatrix, check_finite_predictors, column_of};
use crate::error::Result;
use crate::matrix::AnyMatrix;
use crate::memory::fallibly;
use crate::numeric::{Dense, Threads, add_product};
use crate::schema::{Column, Frame};

/// From so many positions on, one matrix product beats a pass over the data for each.
const PRODUCT_POSITIONS: usize = 8;
/// Enough for that product to run at full speed, and few enough to stay in cache.
const GATHERED_ROWS: usize = 256;
const GATHERED_COLUMNS: usize = 192;

/// Predictions that are held at once, beside the result.
const BATCH_VALUES: usize = 1 << 22;

impl Path {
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
        let models = self.models_at(positions.iter().copied())?;
        if positions.len() < PRODUCT_POSITIONS
            || !self.is_kept()
            || columns != self.scaling.predictors()
        {
            return side_by_side(
                rows,
                positions.len(),
                models.map(|model| model.predict_matrix(x)),
            );
        }
        // A product passes over the columns that are not in use.
        check_finite_predictors(x)?;
        let mut table = zeros(rows, positions.len())?;
        let mut rest = table.as_mut_slice();
        for models in self.in_batches(models, rows) {
            let out;
            (out, rest) = rest.split_at_mut(rows * models.len());
            write_predictions(out, x, &models)?;
        }
        Ok(table)
    }

    fn in_batches<Models: Iterator<Item = Model>>(
        &self,
        mut models: Models,
        rows: usize,
    ) -> impl Iterator<Item = Vec<Model>> + use<Models> {
        let size = (BATCH_VALUES / rows.max(1)).min(self.batch()).max(PRODUCT_POSITIONS);
        std::iter::from_fn(move || {
            Some(Vec::from_iter(models.by_ref().take(size))).filter(|own| !own.is_empty())
        })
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
        let rows = frame.nrows();
        let batches = self.in_batches(self.models_at(positions.to_vec())?, rows);
        Ok(batches.flat_map(move |models| {
            let restrict = |model: &Model| Model {
                coefficients: model.coefficients.select_rows(&terms),
                origin: None,
                ..model.clone()
            };
            let (x, mut values) = (x.view(), vec![0.0; rows * models.len()]);
            if let Err(error) =
                write_predictions(&mut values, x, &Vec::from_iter(models.iter().map(restrict)))
            {
                return vec![Err(error)];
            }
            let own =
                |(k, model)| Ok((model, DVector::from_column_slice(&values[k * rows..][..rows])));
            models.into_iter().enumerate().map(own).collect()
        }))
    }

    fn used_at(&self, positions: &[At]) -> Result<Vec<bool>> {
        let mut is_used = vec![false; self.scaling.predictors()];
        for model in self.models_at(positions.iter().copied())? {
            model.selected().for_each(|j| is_used[j] = true);
        }
        Ok(is_used)
    }
}

/// A column for each of some models, which have a term for each column of `x`.
fn write_predictions(out: &mut [f64], x: AnyMatrix<'_>, models: &[Model]) -> Result<()> {
    let (rows, columns) = x.shape();
    let mut each = out.chunks_mut(rows.max(1)).zip(models);
    if models.len() < PRODUCT_POSITIONS || columns == 0 || matches!(x, AnyMatrix::Sparse(_)) {
        return each.try_for_each(|(out, model)| {
            model.predict_matrix(x).map(|own| out.copy_from_slice(own.as_slice()))
        });
    }
    each.for_each(|(out, model)| out.fill(model.intercept));
    fallibly(|| {
        let mut coefficients = Dense::zeros(columns, models.len());
        coefficients.fill_columns(Threads::One, |k, own| {
            own.copy_from_slice(models[k].coefficients.as_slice())
        });
        add_fits(MatMut::from_column_major_slice_mut(out, rows, models.len()), x, &coefficients);
        check_predictions(out, x)
    })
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
