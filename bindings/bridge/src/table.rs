//! A package's matrix or frame, borrowed.

use std::sync::Arc;

use larsen::nalgebra::DMatrixView;
use larsen::{AnyMatrix, Error, RowMajorView, SparseView, Zeros};

use crate::cells::Cells;
use crate::failure::{Failure, Result};

/// Predictors, and perhaps other columns beside them.
#[derive(Clone)]
pub struct Table<'a> {
    pub(crate) rows: usize,
    pub(crate) names: Option<Vec<String>>,
    layout: Layout<'a>,
}

/// How a table's values lie.
#[derive(Clone)]
pub enum Layout<'a> {
    /// So many columns, one after another.
    ByColumns(usize, &'a [f64]),
    /// So many columns, row by row.
    ByRows(usize, &'a [f64]),
    /// Compressed sparse columns: their offsets, the entries' rows, and their values.
    Sparse(Indices, Indices, &'a [f64]),
    /// Columns of any kinds.
    Frame(Vec<Cells<'a>>),
}

impl<'a> Layout<'a> {
    /// Widens the indices of sparse columns. A negative one becomes too large, which the library refuses.
    ///
    /// # Errors
    /// If the system refuses the memory.
    pub fn sparse<I: Copy + Into<i64>>(
        offsets: &[I],
        rows: &[I],
        values: &'a [f64],
    ) -> Result<Self> {
        Ok(Self::Sparse(Indices::widened(offsets)?, Indices::widened(rows)?, values))
    }
}

/// In the library's own kind of memory, since faulting in a `Vec` would take a sixth of a fit.
#[derive(Clone)]
pub struct Indices(Arc<Zeros>, usize);

impl Indices {
    fn widened<I: Copy + Into<i64>>(narrow: &[I]) -> Result<Self> {
        let mut room = Zeros::new(narrow.len())?;
        let wide: &mut [usize] = bytemuck::cast_slice_mut(&mut room);
        wide.iter_mut().zip(narrow).for_each(|(out, &index)| *out = index.into() as usize);
        Ok(Self(room.into(), narrow.len()))
    }
}

impl std::ops::Deref for Indices {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &bytemuck::cast_slice(&self.0)[..self.1]
    }
}

impl<'a> Table<'a> {
    /// A table of so many rows.
    ///
    /// # Errors
    /// If the sizes disagree.
    pub fn new(rows: usize, layout: Layout<'a>, names: Option<Vec<String>>) -> Result<Self> {
        let table = Self { rows, names, layout };
        match &table.layout {
            Layout::ByColumns(columns, values) | Layout::ByRows(columns, values) => {
                check_count("values in the matrix", rows.saturating_mul(*columns), values.len())?;
            }
            Layout::Frame(columns) => columns
                .iter()
                .try_for_each(|own| check_count("values in each column", rows, own.len()))?,
            Layout::Sparse(..) => {}
        }
        table.names.iter().try_for_each(|names| {
            check_count("names, one per column", table.width(), names.len())
        })?;
        Ok(table)
    }

    pub(crate) fn width(&self) -> usize {
        match &self.layout {
            Layout::ByColumns(columns, _) | Layout::ByRows(columns, _) => *columns,
            Layout::Sparse(offsets, ..) => offsets.len().saturating_sub(1),
            Layout::Frame(columns) => columns.len(),
        }
    }

    pub(crate) fn is_sparse(&self) -> bool {
        matches!(self.layout, Layout::Sparse(..))
    }

    /// Its offsets, the entries' rows, and their values.
    pub(crate) fn sparse(&self) -> Option<(&[usize], &[usize], &[f64])> {
        let Layout::Sparse(offsets, rows, values) = &self.layout else { return None };
        Some((offsets, rows, values))
    }

    pub(crate) fn is_frame(&self) -> bool {
        matches!(self.layout, Layout::Frame(_))
    }

    pub(crate) fn has_levels(&self) -> bool {
        matches!(&self.layout, Layout::Frame(columns) if columns.iter().any(|own| matches!(own, Cells::Levels { .. })))
    }

    /// The values as they lie, unless it is a frame.
    pub(crate) fn matrix(&self) -> Result<Option<AnyMatrix<'_>>> {
        Ok(Some(match &self.layout {
            Layout::ByColumns(columns, values) => {
                AnyMatrix::Dense(DMatrixView::from_slice(values, self.rows, *columns))
            }
            Layout::ByRows(columns, values) => {
                AnyMatrix::RowMajor(RowMajorView::new(self.rows, *columns, values)?)
            }
            Layout::Sparse(offsets, rows, values) => {
                AnyMatrix::Sparse(SparseView::new(self.rows, offsets, rows, values)?)
            }
            Layout::Frame(_) => return Ok(None),
        }))
    }

    /// Each column with its name, which is the library's default if it has none.
    pub(crate) fn into_columns(self) -> Result<Vec<(String, Cells<'a>)>> {
        let (rows, width) = (self.rows, self.width());
        let cells: Vec<Cells<'a>> = match self.layout {
            Layout::Frame(columns) => columns,
            Layout::Sparse(..) => {
                let message = "a sparse matrix holds only predictors, with no gap or category; \
                               give the response, weights and ids as vectors";
                return Err(Failure::Value(message.into()));
            }
            _ if rows == 0 && self.names.is_none() => {
                return Err(Error::TooSmall { what: "row", needed: 1, found: 0 }.into());
            }
            Layout::ByColumns(_, values) => (0..width)
                .map(|j| Cells::Numbers { values: &values[j * rows..][..rows], step: 1 })
                .collect(),
            Layout::ByRows(_, values) => (0..width)
                .map(|j| Cells::Numbers {
                    values: values.get(j..).unwrap_or_default(),
                    step: width,
                })
                .collect(),
        };
        Ok(self
            .names
            .unwrap_or_else(|| (0..width).map(default_name).collect())
            .into_iter()
            .zip(cells)
            .collect())
    }
}

pub(crate) fn default_name(column: usize) -> String {
    format!("x{}", column + 1)
}

pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Shape { what, expected, found }.into()) }
}

pub(crate) fn required(table: Option<Table<'_>>) -> Result<Table<'_>> {
    table.ok_or_else(|| Failure::Type("this needs the rows: a matrix or a frame".into()))
}
