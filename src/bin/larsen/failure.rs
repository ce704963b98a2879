//! How the command fails.

use larsen::Error;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// Bad data, or a failure: exit status 1.
    Data(String),
    /// Bad options: exit status 2.
    Usage(String),
    /// The reader of the output has had enough, which is no failure.
    ClosedPipe,
}

/// Returns from the function with a failure of bad data.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::failure::Failure::Data(format!($($message)*))) };
}
pub(crate) use refuse;

/// What is wrong with a file, and on which line of a chunk, from 0.
pub struct Flaw(Option<usize>, String);

impl Flaw {
    pub fn at(line: usize, message: impl Into<String>) -> Self {
        Self(Some(line), message.into())
    }

    pub fn whole(message: impl Into<String>) -> Self {
        Self(None, message.into())
    }

    pub fn of(self, source: &str, first_line: usize) -> Failure {
        let line = self.0.map_or(String::new(), |line| format!(", line {}", first_line + line));
        Failure::Data(format!("{source}{line}: {}", self.1))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::OutOfRange { .. }
            | Error::Conflict(_)
            | Error::NormCanFall
            | Error::NoEquivalent => Self::Usage(error.to_string()),
            Error::NotApplicable { setting, penalty, remedy } => {
                let option = match setting {
                    "convention" => "glmnet or --sklearn".into(),
                    "normalize" => "no-normalize".into(),
                    "method" => "method lar".into(),
                    "grid" => "grid or --grid-values".into(),
                    _ => setting.replace('_', "-"),
                };
                Self::Usage(format!("--{option} does not apply to {penalty}; {remedy}"))
            }
            Error::NoResidual => {
                Self::Usage(format!("{error}: run `larsen cv`, or fit with --noise-variance"))
            }
            Error::NotKept => Self::Usage(format!(
                "{error}. `plot --coefficients` draws a model; for the path, use the file that `larsen fit` saves, or `larsen cv` with --keep-path"
            )),
            Error::NotSvg(_) => Self::Usage(error.to_string()),
            Error::NoNoiseVariance => Self::Usage(format!("{error} (fit takes --noise-variance)")),
            Error::Memory { fitting_variables, limit, .. } => {
                let smaller = fitting_variables
                    .map_or("use less data".into(), |k| format!("add --max-variables {k}"));
                let larger = if limit.is_some() { ", or raise --memory-limit" } else { "" };
                Self::Data(format!("{error}: {smaller}{larger}"))
            }
            Error::Threads(cause) => {
                Self::Data(format!("cannot start the threads ({cause}); lower --threads"))
            }
            _ => Self::Data(error.to_string()),
        }
    }
}

/// Errors of input are given their file's name where they arise, so this is one of output.
impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Data(format!("cannot write the output: {error}")),
        }
    }
}

/// A user's text within a message: quoted, and cut if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// The first few of some texts, and how many more there are.
pub fn listed<T: AsRef<str>>(texts: impl ExactSizeIterator<Item = T>) -> String {
    const SHOWN: usize = 6;
    let more = texts.len().saturating_sub(SHOWN);
    let shown = texts.take(SHOWN).map(|text| quoted(text.as_ref())).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
