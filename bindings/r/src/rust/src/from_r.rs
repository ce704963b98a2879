//! R's arguments, borrowed where they are large.

use larsen_bridge::{Cells, Layout, Table, Value};
use savvy::ffi::SEXP;
use savvy::{
    IntegerSexp, ListSexp, NotAvailableValue, RealSexp, Sexp, StringSexp, TypedSexp, savvy_err,
};

unsafe extern "C" {
    fn REAL_RO(x: SEXP) -> *const f64;
    fn INTEGER_RO(x: SEXP) -> *const i32;
}

/// The list that `as_table` makes.
pub fn table(parts: &ListSexp) -> savvy::Result<Table<'_>> {
    let size = |name| Ok::<usize, savvy::Error>(i32::try_from(part(parts, name)?)?.try_into()?);
    let layout = if let Some(columns) = parts.get("columns") {
        Layout::Frame(
            ListSexp::try_from(columns)?
                .values_iter()
                .map(|own| cells(parts, own))
                .collect::<savvy::Result<_>>()?,
        )
    } else if let Some(offsets) = parts.get("offsets") {
        let rows = integers(parts, part(parts, "indices")?)?;
        Layout::sparse(integers(parts, offsets)?, rows, numbers(parts, part(parts, "values")?)?)
            .map_err(crate::refusal)?
    } else {
        Layout::ByColumns(size("width")?, numbers(parts, part(parts, "values")?)?)
    };
    let names = parts.get("names").filter(|names| !names.is_null()).map(texts).transpose()?;
    Table::new(size("rows")?, layout, names).map_err(crate::refusal)
}

fn cells(owner: &ListSexp, column: Sexp) -> savvy::Result<Cells<'_>> {
    if column.is_real() {
        return Ok(Cells::Numbers { values: numbers(owner, column)?, step: 1 });
    }
    let column = ListSexp::try_from(column)?;
    if let Some(kind) = column.get("unusable") {
        return Ok(Cells::Unusable(
            i32::try_from(part(owner, "rows")?)?.try_into()?,
            texts(kind)?.concat(),
        ));
    }
    if let Some(flags) = column.get("flags") {
        return Ok(Cells::Flags(numbers(owner, flags)?));
    }
    Ok(Cells::Levels {
        levels: texts(part(&column, "levels")?)?,
        codes: integers(owner, part(&column, "codes")?)?,
        is_declared: part(&column, "declared")?.try_into()?,
    })
}

fn part(list: &ListSexp, name: &str) -> savvy::Result<Sexp> {
    list.get(name).ok_or_else(|| savvy_err!("the table has no {name}"))
}

/// savvy asks R for a writable pointer, for which R copies a shared matrix that has been given names.
fn numbers(_owner: &ListSexp, vector: Sexp) -> savvy::Result<&[f64]> {
    let vector = RealSexp::try_from(vector)?;
    // SAFETY: it is a double vector of this length. Its owner is an argument, which R keeps unchanged for the call.
    Ok(if vector.is_empty() {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(REAL_RO(vector.inner()), vector.len()) }
    })
}

fn integers(_owner: &ListSexp, vector: Sexp) -> savvy::Result<&[i32]> {
    let vector = IntegerSexp::try_from(vector)?;
    // SAFETY: as for `numbers`.
    Ok(if vector.is_empty() {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(INTEGER_RO(vector.inner()), vector.len()) }
    })
}

fn texts(vector: Sexp) -> savvy::Result<Vec<String>> {
    Ok(StringSexp::try_from(vector)?.iter().map(String::from).collect())
}

/// The list that `as_keywords` makes. What is of no usable type becomes an empty list, which no keyword takes.
pub fn record(list: &ListSexp) -> savvy::Result<Vec<(String, Value)>> {
    let value = |own: Sexp| {
        Ok::<_, savvy::Error>(match own.into_typed() {
            TypedSexp::Null(_) => Value::Nothing,
            TypedSexp::Logical(own) if matches!(own.as_slice_raw(), [0 | 1]) => {
                Value::Flag(own.as_slice_raw() == [1])
            }
            TypedSexp::Real(own) => Value::Numbers(numbers(list, own.into())?.to_vec()),
            TypedSexp::String(own) if !own.iter().any(|text| text.is_na()) => {
                Value::Texts(texts(own.into())?)
            }
            TypedSexp::List(own) => Value::Record(record(&own)?),
            _ => Value::List(Vec::new()),
        })
    };
    list.iter().map(|(name, own)| Ok((name.to_owned(), value(own)?))).collect()
}
