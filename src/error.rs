//! Everything that can go wrong, with the place and the value.

use std::path::PathBuf;

/// A result whose error is larsen's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Rows and columns count from 0, as nalgebra's indices do.
///
/// ```
/// use larsen::nalgebra::{dmatrix, dvector};
/// use larsen::{Dataset, Error};
///
/// let (x, y) = (dmatrix![1.0; f64::NAN], dvector![1.0, 2.0]);
/// let error = Dataset::new(&x, &y).unwrap_err();
/// assert!(matches!(error, Error::NotFinite { input: "x", row: 1, column: 0, .. }));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is NaN or infinite.
    #[error(
        "{input} holds {value} at row {row}, column {column} (counting from 0); \
         remove that row or fill in a finite number"
    )]
    NotFinite {
        /// The argument that holds it.
        input: &'static str,
        /// Its row.
        row: usize,
        /// Its column, 0 for a vector.
        column: usize,
        /// The value.
        value: f64,
    },

    /// The offsets or row indices of a sparse matrix are not valid.
    #[error("the sparse matrix is not valid at column {column} (counting from 0): {flaw}")]
    SparseIndex {
        /// The first column at fault.
        column: usize,
        /// What is wrong there.
        flaw: String,
    },

    /// Two sizes that must agree do not.
    #[error("expected {expected} {what}, but found {found}")]
    Shape {
        /// What was counted.
        what: &'static str,
        /// The count that the other arguments call for.
        expected: usize,
        /// The count given.
        found: usize,
    },

    /// There are too few rows or columns to fit anything.
    #[error("the data needs at least {needed} {what}, but has {found}")]
    TooSmall {
        /// What was counted.
        what: &'static str,
        /// The least that works.
        needed: usize,
        /// The count given.
        found: usize,
    },

    /// A setting, weight or position is outside its range.
    #[error("{name} is {}, but must be {expected}", briefly(*value))]
    OutOfRange {
        /// What the value is, and where.
        name: String,
        /// The value.
        value: f64,
        /// The values that are accepted.
        expected: String,
    },

    /// No column has this name.
    #[error("there is no column named {name:?}{}", suggestion(nearest.as_deref()))]
    UnknownName {
        /// The name asked for.
        name: String,
        /// The most similar name that exists, if any is close.
        nearest: Option<String>,
    },

    /// Two columns have the same name.
    #[error("two columns are named {0:?}; rename one")]
    DuplicateName(String),

    /// A column of a frame has a gap, and the fit does not impute.
    #[error(
        "column {column:?} has a gap at row {row} (counting from 0); fill it in, leave the row out, or impute when fitting"
    )]
    Gap {
        /// The column.
        column: String,
        /// The first row with a gap.
        row: usize,
    },

    /// A level is not one that the category had in the fit.
    #[error("{level:?} is not a level of {column:?}, which has {}{}", first_few(known), suggestion(alike.as_deref()))]
    UnknownLevel {
        /// The category.
        column: String,
        /// The first row that holds it; `None` for a reference level.
        row: Option<usize>,
        /// The level.
        level: String,
        /// The levels of the fit.
        known: Vec<String>,
        /// One of those that differs only in case, spaces or the form of a number. Such a level is
        /// an error even if the fit imputes.
        alike: Option<String>,
    },

    /// A column of a frame holds numbers where levels are wanted, or the reverse.
    #[error("{column:?} must be a column of {expected}")]
    WrongKind {
        /// The column.
        column: String,
        /// `"numbers"` or `"levels"`.
        expected: &'static str,
    },

    /// An option is none of the words that it can be.
    #[error("the {what} {given:?} is not one of {}", choices.join(", "))]
    UnknownChoice {
        /// The kind of option.
        what: &'static str,
        /// The word given.
        given: String,
        /// The words that are accepted.
        choices: &'static [&'static str],
    },

    /// Two settings contradict each other.
    #[error("{0}")]
    Conflict(String),

    /// A setting means nothing for the chosen penalty.
    #[error("`{setting}` does not apply to {penalty}; {remedy}")]
    NotApplicable {
        /// The setting, as [`Settings`](crate::Settings) and the command name it.
        setting: &'static str,
        /// The penalty, in words.
        penalty: &'static str,
        /// What to do.
        remedy: &'static str,
    },

    /// A term is given a group twice.
    #[error("the term {0:?} is given a group twice; groups do not overlap, so list it once")]
    GroupedTwice(String),

    /// A LAR path was asked about by its L1 norm.
    #[error(
        "the L1 norm of a LAR path can fall, so a fraction or norm names no one position; \
         use the step or the penalty"
    )]
    NormCanFall,

    /// No other package gives this path's answer.
    #[error(
        "glmnet and scikit-learn have no equivalent of LAR, of this penalty or these penalty factors, \
         or of normalising without an intercept"
    )]
    NoEquivalent,

    /// Moments to be merged are not of the same columns.
    #[error("the moments to merge name their columns differently, or in another order")]
    DifferentColumns,

    /// A matrix is not the covariance matrix of any data.
    #[error(
        "no data has these covariances: the matrix stops being positive semi-definite at {column}; \
         compute them all from the same rows, and do not round them"
    )]
    NotCovariance {
        /// Where that shows.
        column: String,
    },

    /// No criterion can choose a position, since nothing shows how large the noise is.
    #[error(
        "least squares leaves no residual on this data, so no criterion can choose a position; \
         cross-validate, or give the noise variance when fitting"
    )]
    NoResidual,

    /// Cp, AIC and BIC need a σ² that a path which stopped early does not have, nor some grids.
    #[error(
        "Cp, AIC and BIC need the noise variance, which this fit did not estimate, as it does not if it stops early; \
         give it when fitting, or use GCV"
    )]
    NoNoiseVariance,

    /// A file holds chosen models and not the path: it is a model's, or a cross-validation's of wide
    /// data; see [`Tuned::keep_path`](crate::Tuned::keep_path).
    #[error("the file holds only its chosen models, and not the path")]
    NotKept,

    /// The folds cannot be made from this data.
    #[error("{0}")]
    Folds(String),

    /// Numbers are so large or so small that their squares cannot be represented.
    #[error("{what} is beyond the working range of about 1e-150 to 1e150; change its units")]
    Magnitude {
        /// The column or result at fault.
        what: String,
    },

    /// A path failed its check against the data, and could not be repaired.
    #[error("the path is off by {error:.0e} when checked against the data, {}", inaccuracy(outsized_column.as_deref()))]
    Inaccurate {
        /// The [measured error](crate::Path::measured_error).
        error: f64,
        /// The longest column, if the cause is that the columns' units differ too widely.
        outsized_column: Option<String>,
    },

    /// The job would take more memory than its limit, or than the system grants.
    #[error(
        "{}{}",
        shortage(*needed, *limit),
        fitting_variables.map_or(String::new(), |k| format!("; a path of up to {k} variables would fit"))
    )]
    Memory {
        /// The estimate in bytes, or what the system refused. A path with so many knots that it
        /// outgrows the limit as it runs needs more than the limit, and this is just over that.
        needed: u64,
        /// The limit in bytes, or `None` when the system refused first.
        limit: Option<u64>,
        /// A value of [`max_variables`](crate::ElasticNet::max_variables) that would fit.
        fitting_variables: Option<usize>,
    },

    /// The system would not start the threads.
    #[error("cannot start the threads ({0}); use fewer")]
    Threads(String),

    /// The progress callback or a [`Cancel`](crate::Cancel) flag asked to stop.
    #[error("the fit was cancelled")]
    Cancelled,

    /// A file could not be read or written.
    #[error("{}: {source}", file.display())]
    Io {
        /// The file.
        file: PathBuf,
        /// The system's error.
        source: std::io::Error,
    },

    /// A file is not what larsen saved.
    #[error("{}: not a saved larsen path, or damaged ({cause}); fit and save it again", file.display())]
    Damaged {
        /// The file.
        file: PathBuf,
        /// What is wrong, and where.
        cause: String,
    },

    /// A file holds a path with no chosen position, where a model was wanted.
    #[error("{} holds a path, and no chosen model", file.display())]
    NoChoice {
        /// The file.
        file: PathBuf,
    },

    /// A file holds a path where a cross-validation was wanted.
    #[error("{} holds a path, and no cross-validation", file.display())]
    NotTuned {
        /// The file.
        file: PathBuf,
    },

    /// A result could not be saved in a form that would load again.
    #[error("this cannot be saved, since it would not load again: {0}")]
    Unsaveable(String),

    /// A file was saved in a later format than this release reads.
    #[error("{}: saved in format version {version}, newer than this release reads; upgrade larsen", file.display())]
    NewerFormat {
        /// The file.
        file: PathBuf,
        /// Its format version.
        version: u64,
    },

    /// A figure was to be saved under the name of another format; see [`check_figure_name`](crate::check_figure_name).
    #[error("figures are SVG, so end {} in .svg, and convert it afterwards", .0.display())]
    NotSvg(PathBuf),

    /// plotters could not draw the figure.
    #[error("the figure could not be drawn: {0}")]
    Drawing(String),
}

impl Error {
    /// The error for a name that is not among `known`, with the nearest one as a suggestion.
    ///
    /// ```
    /// let error = larsen::Error::unknown_name("wieght", ["height", "weight"]);
    /// assert!(error.to_string().ends_with("did you mean \"weight\"?"));
    /// ```
    pub fn unknown_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        // The distance is quadratic in the length, and a name can be any text.
        let start = |text: &str| text.chars().take(64).collect::<String>().to_lowercase();
        let wanted = start(name);
        let mut nearest = (0.4, None);
        for other in known {
            let likeness = strsim::normalized_damerau_levenshtein(&wanted, &start(other));
            if likeness > nearest.0 {
                nearest = (likeness, Some(other));
            }
        }
        Self::UnknownName { name: name.to_owned(), nearest: nearest.1.map(str::to_owned) }
    }

    /// The message for a language that counts rows and columns from 1.
    ///
    /// ```
    /// let error = larsen::Dataset::from_rows(&[[1.0], [f64::NAN]], &[1.0, 2.0]).unwrap_err();
    /// assert!(error.counting_from_one().starts_with("x holds NaN at row 2, column 1; "));
    /// ```
    pub fn counting_from_one(&self) -> String {
        let message = self.to_string();
        let has_place = matches!(
            self,
            Self::NotFinite { .. }
                | Self::SparseIndex { .. }
                | Self::Gap { .. }
                | Self::OutOfRange { .. }
        );
        let Some((place, rest)) = message.rsplit_once(" (counting from 0)").filter(|_| has_place)
        else {
            return message;
        };
        // The words before that end with a row or a column, or with one and then the other.
        let mut words: Vec<String> = place.split(' ').map(String::from).collect();
        for pair in words.rchunks_exact_mut(2) {
            let digits = pair[1].trim_end_matches(',');
            let (Ok(index), "row" | "column") = (digits.parse::<u128>(), &*pair[0]) else { break };
            pair[1] = format!("{}{}", index + 1, &pair[1][digits.len()..]);
        }
        words.join(" ") + rest
    }

    pub(crate) fn out_of_range(
        name: impl Into<String>,
        value: f64,
        expected: impl Into<String>,
    ) -> Self {
        Self::OutOfRange { name: name.into(), value, expected: expected.into() }
    }

    pub(crate) fn io(file: &std::path::Path) -> impl Fn(std::io::Error) -> Self {
        |source| Self::Io { file: file.to_owned(), source }
    }
}

pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Shape { what, expected, found }) }
}

/// Fails unless `is_valid`, which `expected` puts in words.
pub(crate) fn check_range(name: &str, value: f64, is_valid: bool, expected: &str) -> Result<()> {
    if is_valid { Ok(()) } else { Err(Error::out_of_range(name, value, expected)) }
}

pub(crate) fn check_non_negative(name: &str, value: f64) -> Result<()> {
    check_range(name, value, value.is_finite() && value >= 0.0, "finite and at least 0")
}

pub(crate) fn check_positive(name: &str, value: f64) -> Result<()> {
    check_range(name, value, value.is_finite() && value > 0.0, "finite and above 0")
}

pub(crate) fn check_fraction(name: &str, value: f64) -> Result<()> {
    check_range(name, value, (0.0..=1.0).contains(&value), "between 0 and 1")
}

/// Without hundreds of zeros.
fn briefly(value: f64) -> String {
    match value == 0.0 || (1e-9..1e20).contains(&value.abs()) {
        true => value.to_string(),
        false => format!("{value:e}"),
    }
}

fn suggestion(nearest: Option<&str>) -> String {
    nearest.map_or(String::new(), |name| format!("; did you mean {name:?}?"))
}

fn first_few(levels: &[String]) -> String {
    let more = levels.len().saturating_sub(6);
    let shown: Vec<String> =
        levels[..levels.len() - more].iter().map(|level| format!("{level:?}")).collect();
    shown.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

fn shortage(needed: u64, limit: Option<u64>) -> String {
    match (mebibytes(needed), limit.map(mebibytes)) {
        (needed, None) => format!("the system refused this job a further {needed} of memory"),
        (needed, Some(limit)) if needed == limit => {
            format!("this job needs more memory than the limit of {limit}")
        }
        (needed, Some(limit)) => {
            format!("this job needs about {needed} of memory, but the limit is {limit}")
        }
    }
}

fn inaccuracy(outsized_column: Option<&str>) -> String {
    match outsized_column {
        Some(name) => format!(
            "because the columns' units differ too widely, with {name:?} the largest; \
             normalise, or change that column's units"
        ),
        None => {
            "because the columns are too nearly dependent; raise lambda2, or stop the path early"
                .into()
        }
    }
}

fn mebibytes(bytes: u64) -> String {
    match bytes as f64 / f64::from(1 << 20) {
        size if size >= 1024.0 => format!("{:.1} GiB", size / 1024.0),
        size if size >= 10.0 => format!("{size:.0} MiB"),
        size if size >= 1.0 => format!("{size:.1} MiB"),
        _ => format!("{bytes} bytes"),
    }
}
