//! Python's values to and from the bridge's.

mod from_python;
mod to_python;

use std::ops::ControlFlow;

use larsen_bridge::{Call, Failure, Object, describe_progress};
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use from_python::Borrowed;

/// A result in Rust.
#[pyclass(frozen, module = "larsen._native")]
struct Handle(Object);

#[pymethods]
impl Handle {
    #[new]
    fn new(py: Python<'_>, pickled: &[u8]) -> PyResult<Self> {
        py.detach(|| Object::from_bytes(pickled)).map(Self).map_err(exception)
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        Ok((py.detach(|| self.0.to_bytes()).map_err(exception)?,))
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        Self(self.0.clone())
    }

    #[getter]
    fn kind(&self) -> &'static str {
        self.0.kind()
    }
}

/// Runs without the GIL. A signal, or an exception in `progress`, cancels the job and is raised.
#[pyfunction]
fn answer<'py>(
    verb: &str,
    handles: Vec<PyRef<'py, Handle>>,
    table: Option<Borrowed<'py>>,
    keywords: &Bound<'py, PyDict>,
    progress: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let call = Call {
        verb: verb.parse().map_err(|_| PyValueError::new_err("there is no such verb"))?,
        objects: handles.iter().map(|handle| handle.0.clone()).collect(),
        table: table.as_ref().map(Borrowed::table).transpose()?,
        keywords: from_python::record(keywords)?.into_iter().collect(),
    };
    let mut raised = None;
    let answer = keywords.py().detach(|| {
        call.answer(&mut |latest| {
            let attend = |py: Python<'_>| {
                py.check_signals()?;
                let Some((show, own)) = progress.as_ref().zip(latest) else { return Ok(()) };
                show.call1(py, (own.done, own.total, describe_progress(own))).map(drop)
            };
            raised = Python::attach(attend).err();
            if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    });
    raised.map_or_else(|| to_python::value(keywords.py(), answer.map_err(exception)?), Err)
}

fn exception(failure: Failure) -> PyErr {
    let message = failure.message(false);
    match failure {
        Failure::Type(_) => PyTypeError::new_err(message),
        Failure::Library(larsen::Error::Memory { .. } | larsen::Error::Threads(_)) => {
            PyMemoryError::new_err(message)
        }
        Failure::Library(larsen::Error::Io { source, .. }) => {
            std::io::Error::new(source.kind(), message).into()
        }
        _ => PyValueError::new_err(message),
    }
}

#[pymodule(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Handle>()?;
    module.add_function(wrap_pyfunction!(answer, module)?)
}
