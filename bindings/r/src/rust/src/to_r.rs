//! Results as R's vectors and lists.

use larsen_bridge::Value;
use savvy::{NotAvailableValue, NullSexp, OwnedListSexp, OwnedRealSexp, Sexp};

use crate::handle::Handle;

/// Nothing protects the result from R's collector, so it must be stored before R next allocates.
pub fn value(value: Value) -> savvy::Result<Sexp> {
    match value {
        Value::Nothing => Ok(NullSexp.into()),
        Value::Flag(flag) => flag.try_into(),
        Value::Whole(whole) => (whole as f64).try_into(),
        Value::Number(number) => number.try_into(),
        Value::Text(text) => text.try_into(),
        Value::Texts(texts) => texts.try_into(),
        Value::Numbers(mut numbers) => {
            numbers.iter_mut().filter(|own| own.is_nan()).for_each(|gap| *gap = f64::na());
            numbers.try_into()
        }
        Value::Integers(wholes) => integers(wholes.into_iter()),
        Value::Indices(places) => integers(places.into_iter().map(|place| place as i64 + 1)),
        Value::Matrix(matrix) => {
            let mut numbers = OwnedRealSexp::try_from_slice(matrix.as_slice())?;
            numbers.set_dim(&[matrix.nrows(), matrix.ncols()])?;
            numbers.into()
        }
        Value::List(values) => list(values.into_iter().map(|own| (None, own)), false),
        Value::Record(fields) => {
            list(fields.into_iter().map(|(name, own)| (Some(name), own)), true)
        }
        Value::Object(object) => {
            let mut pair = OwnedListSexp::new(2, true)?;
            pair.set_name(0, "kind")?;
            pair.set_name(1, "handle")?;
            pair.set_value(0, Sexp::try_from(object.kind())?)?;
            pair.set_value(1, Handle::wrap(object)?)?;
            pair.into()
        }
    }
}

/// savvy 0.11's `try_from_iter` reads out of bounds when there is no item.
fn integers(wholes: impl Iterator<Item = i64>) -> savvy::Result<Sexp> {
    Vec::from_iter(wholes.map(|whole| whole.try_into().unwrap_or(i32::na()))).try_into()
}

fn list(
    items: impl ExactSizeIterator<Item = (Option<String>, Value)>,
    is_named: bool,
) -> savvy::Result<Sexp> {
    let mut list = OwnedListSexp::new(items.len(), is_named)?;
    for (place, (name, own)) in items.enumerate() {
        name.iter().try_for_each(|name| list.set_name(place, name))?;
        list.set_value(place, value(own)?)?;
    }
    list.into()
}
