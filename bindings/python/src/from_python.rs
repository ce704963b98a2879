//! The forms that `_tables.py` and `_calling.py` give, borrowed where they are large.

use larsen_bridge::{Cells, Layout, Table, Value};
use numpy::{PyReadonlyArray1 as Vector, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};

/// The rows, the names and the values.
#[derive(FromPyObject)]
pub struct Borrowed<'py>(usize, Option<Vec<String>>, Values<'py>);

#[derive(FromPyObject)]
enum Values<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(Vector<'py, i32>, Vector<'py, i32>, Vector<'py, f64>),
    LongSparse(Vector<'py, i64>, Vector<'py, i64>, Vector<'py, f64>),
    Frame(Vec<Column<'py>>),
}

#[derive(FromPyObject)]
enum Column<'py> {
    Numbers(Vector<'py, f64>),
    Integers(Vector<'py, f64>, Vector<'py, u64>),
    Unusable(usize, String),
    Levels(Vec<String>, Vector<'py, i32>, bool),
    Flags((Vector<'py, f64>,)),
}

impl Borrowed<'_> {
    pub fn table(&self) -> PyResult<Table<'_>> {
        let layout = match &self.2 {
            Values::Dense(x) if x.is_fortran_contiguous() => {
                Layout::ByColumns(x.shape()[1], x.as_slice()?)
            }
            Values::Dense(x) => Layout::ByRows(x.shape()[1], x.as_slice()?),
            Values::Sparse(offsets, rows, values) => {
                Layout::sparse(offsets.as_slice()?, rows.as_slice()?, values.as_slice()?)
                    .map_err(crate::exception)?
            }
            Values::LongSparse(offsets, rows, values) => {
                Layout::sparse(offsets.as_slice()?, rows.as_slice()?, values.as_slice()?)
                    .map_err(crate::exception)?
            }
            Values::Frame(columns) => {
                Layout::Frame(columns.iter().map(Column::cells).collect::<PyResult<_>>()?)
            }
        };
        Table::new(self.0, layout, self.1.clone()).map_err(crate::exception)
    }
}

impl Column<'_> {
    fn cells(&self) -> PyResult<Cells<'_>> {
        Ok(match self {
            Self::Numbers(values) => Cells::Numbers { values: values.as_slice()?, step: 1 },
            Self::Integers(values, bits) => Cells::Integers(values.as_slice()?, bits.as_slice()?),
            Self::Unusable(rows, kind) => Cells::Unusable(*rows, kind.clone()),
            Self::Flags((values,)) => Cells::Flags(values.as_slice()?),
            Self::Levels(levels, codes, is_declared) => Cells::Levels {
                levels: levels.clone(),
                codes: codes.as_slice()?,
                is_declared: *is_declared,
            },
        })
    }
}

pub fn record(fields: &Bound<'_, PyDict>) -> PyResult<Vec<(String, Value)>> {
    fields.iter().map(|(name, own)| Ok((name.extract()?, value(&own)?))).collect()
}

fn value(own: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(if own.is_none() {
        Value::Nothing
    } else if own.is_instance_of::<PyBool>() {
        Value::Flag(own.extract()?)
    } else if own.is_instance_of::<PyInt>() {
        own.extract()
            .map_or_else(|_| Value::Number(own.extract().unwrap_or(f64::NAN)), Value::Whole)
    } else if own.is_instance_of::<PyFloat>() {
        Value::Number(own.extract()?)
    } else if own.is_instance_of::<PyString>() {
        Value::Text(own.extract()?)
    } else if own.is_instance_of::<PyList>() {
        Value::Texts(own.extract()?)
    } else if let Ok(fields) = own.cast::<PyDict>() {
        Value::Record(record(fields)?)
    } else if let Ok(numbers) = own.extract::<Vector<'_, f64>>() {
        Value::Numbers(numbers.as_slice()?.to_vec())
    } else {
        Value::Integers(own.extract::<Vector<'_, i64>>()?.as_slice()?.to_vec())
    })
}
