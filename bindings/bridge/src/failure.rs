//! Why a call failed.

use larsen::Error;

/// A result whose error is a [`Failure`].
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// The library's error, or one of conversion.
#[derive(Debug)]
pub enum Failure {
    /// An argument is of the wrong type, or is not one.
    Type(String),
    /// An argument is of the right type, and cannot be used.
    Value(String),
    /// The response lacks a value, which is never imputed.
    ResponseGap {
        /// Its name.
        column: String,
        /// Counting from 0.
        row: usize,
    },
    /// The library refused.
    Library(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl Failure {
    /// The message, with the keywords that would help, for a language that may count from 1.
    pub fn message(&self, counts_from_one: bool) -> String {
        let error = match self {
            Self::Type(message) | Self::Value(message) => return message.clone(),
            Self::ResponseGap { column, row } => {
                let (row, remark) =
                    if counts_from_one { (row + 1, "") } else { (*row, " (counting from 0)") };
                return format!(
                    "the response {column:?} has a gap at row {row}{remark}; `drop_missing` leaves such rows out"
                );
            }
            Self::Library(error) => error,
        };
        let remedy = match error {
            Error::Memory { limit: None, .. } => "",
            Error::Memory { fitting_variables: Some(_), .. } => {
                " (see `max_variables` and `memory_limit`)"
            }
            Error::Gap { .. } | Error::NotFinite { input: "x", .. } => {
                " (see `impute` and `drop_missing`)"
            }
            Error::NoResidual | Error::NoNoiseVariance => " (see `noise_variance`)",
            Error::NotKept => "; save it with `keep_path`",
            _ => "",
        };
        (if counts_from_one { error.counting_from_one() } else { error.to_string() }) + remedy
    }
}
