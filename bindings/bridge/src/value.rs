//! The plain values that pass to and from a package.

use larsen::nalgebra::DMatrix;

use crate::object::Object;

/// R has no scalars, so a list of one serves wherever a single value is wanted.
#[derive(Clone, Debug)]
pub enum Value {
    /// `None` or `NULL`. As a keyword, it is one that is not given.
    Nothing,
    /// True or false.
    Flag(bool),
    /// A whole number, which may be too large for a float.
    Whole(u64),
    /// A number.
    Number(f64),
    /// A text.
    Text(String),
    /// Numbers, with NaN for a gap.
    Numbers(Vec<f64>),
    /// Whole numbers.
    Integers(Vec<i64>),
    /// Places, counting from 0.
    Indices(Vec<usize>),
    /// Texts.
    Texts(Vec<String>),
    /// A matrix, with a column for each position.
    Matrix(DMatrix<f64>),
    /// Values of any kinds.
    List(Vec<Value>),
    /// Named values.
    Record(Vec<(String, Value)>),
    /// A result that stays in Rust.
    Object(Object),
}

macro_rules! from {
    ($($kind:ty => |$own:ident| $value:expr),* $(,)?) => {
        $(impl From<$kind> for Value {
            fn from($own: $kind) -> Self {
                $value
            }
        })*
    };
}

from! {
    bool => |own| Self::Flag(own),
    usize => |own| Self::Whole(own as u64),
    f64 => |own| Self::Number(own),
    String => |own| Self::Text(own),
    Vec<f64> => |own| Self::Numbers(own),
    &[f64] => |own| Self::Numbers(own.to_vec()),
    Vec<Value> => |own| Self::List(own),
    Object => |own| Self::Object(own),
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(own: Option<T>) -> Self {
        own.map_or(Self::Nothing, Into::into)
    }
}

impl Value {
    pub(crate) fn counts(counts: impl IntoIterator<Item = usize>) -> Self {
        Self::Integers(counts.into_iter().map(|count| count as i64).collect())
    }

    pub(crate) fn with_gaps(values: impl IntoIterator<Item = Option<f64>>) -> Self {
        Self::Numbers(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
    }

    /// One of the library's small results, as the command's JSON has it.
    pub(crate) fn of(result: impl serde::Serialize) -> Self {
        use serde_json::Value as Json;
        match serde_json::json!(result) {
            Json::Null => Self::Nothing,
            Json::Bool(flag) => Self::Flag(flag),
            Json::Number(number) => {
                number.as_u64().map_or_else(|| number.as_f64().into(), Self::Whole)
            }
            Json::String(text) => Self::Text(text),
            Json::Array(values) => Self::List(values.into_iter().map(Self::of).collect()),
            Json::Object(fields) => {
                Self::Record(fields.into_iter().map(|(name, own)| (name, Self::of(own))).collect())
            }
        }
    }
}

macro_rules! record {
    ($($name:ident: $value:expr),* $(,)?) => {
        $crate::value::Value::Record(vec![$((stringify!($name).into(), $value.into())),*])
    };
}
pub(crate) use record;
