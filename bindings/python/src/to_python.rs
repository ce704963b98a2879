//! Results as Python's values and numpy's arrays, which take over their memory.

use larsen_bridge::Value;
use numpy::ndarray::{Array2, ShapeBuilder};
use numpy::{PyArray1, PyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

pub fn value(py: Python<'_>, own: Value) -> PyResult<Bound<'_, PyAny>> {
    match own {
        Value::Nothing => Ok(py.None().into_bound(py)),
        Value::Flag(flag) => flag.into_bound_py_any(py),
        Value::Whole(whole) => whole.into_bound_py_any(py),
        Value::Number(number) => number.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::Texts(texts) => texts.into_bound_py_any(py),
        Value::Numbers(numbers) => Ok(PyArray1::from_vec(py, numbers).into_any()),
        Value::Integers(wholes) => Ok(PyArray1::from_vec(py, wholes).into_any()),
        Value::Indices(places) => {
            Ok(PyArray1::from_iter(py, places.into_iter().map(|place| place as i64)).into_any())
        }
        Value::Matrix(matrix) => {
            let array = Array2::from_shape_vec(matrix.shape().f(), matrix.data.into());
            Ok(PyArray2::from_owned_array(py, array.expect("a matrix has its own shape"))
                .into_any())
        }
        Value::List(values) => values
            .into_iter()
            .map(|own| value(py, own))
            .collect::<PyResult<Vec<_>>>()?
            .into_bound_py_any(py),
        Value::Record(fields) => {
            let record = PyDict::new(py);
            fields
                .into_iter()
                .try_for_each(|(name, own)| record.set_item(name, value(py, own)?))?;
            Ok(record.into_any())
        }
        Value::Object(object) => crate::Handle(object).into_bound_py_any(py),
    }
}
