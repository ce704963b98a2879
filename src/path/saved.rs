//! The saved form of a path. `docs/format.md` describes it.

use std::borrow::Cow;
use std::sync::Arc;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::blocks::{Block, little_endian};
use super::{At, Estimate, Path};
use crate::atomic_file;
use crate::data::Scaling;
use crate::error::{Error, Result, check_count, check_non_negative, check_positive};
use crate::numeric::Dense;
use crate::solver::{Event, KnotSums, Method, Stop, Trace};
use crate::version::{FORMAT_VERSION, Version};

#[derive(Serialize, Deserialize)]
enum Format {
    #[serde(rename = "larsen")]
    Larsen,
}

/// A path, and in a tuned file its cross-validation.
#[derive(Serialize, Deserialize)]
pub(crate) struct Document<'a, Extra> {
    format: Format,
    version: Version,
    lambda2: f64,
    method: Method,
    estimate: Estimate,
    stop: Stop,
    variables_stopped_at: Option<usize>,
    choice: Option<At>,
    noise_variance: Option<f64>,
    metadata: Cow<'a, serde_json::Value>,
    scaling: Arc<Scaling>,
    /// t, L1 norm, yᵀZβ, ‖Zβ‖² and the smoother's trace.
    knots: Vec<[f64; 5]>,
    /// Knot, variable and new sign.
    events: Vec<(usize, usize, i8)>,
    coefficients: Block<'a>,
    residual_length: usize,
    residuals: Block<'a>,
    rotated_columns: Block<'a>,
    checksum: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross_validation: Option<Extra>,
}

fn ensure(holds: bool, problem: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Conflict(problem.into())) }
}

impl<'a, Extra> Document<'a, Extra> {
    pub fn new(path: &'a Path, cross_validation: Option<Extra>) -> Self {
        let trace = &path.trace;
        let mut document = Self {
            format: Format::Larsen,
            version: Version,
            lambda2: path.lambda2,
            method: path.method,
            estimate: path.estimate,
            stop: trace.stop,
            variables_stopped_at: trace.variables_stopped_at,
            choice: path.choice,
            noise_variance: path.noise_variance(),
            metadata: Cow::Borrowed(&path.metadata),
            scaling: path.scaling.clone(),
            knots: trace.knots.iter().map(|k| [k.t, k.l1, k.cross, k.fitted, k.freedom]).collect(),
            events: trace.events.iter().map(|e| (e.knot, e.variable, e.sign)).collect(),
            coefficients: Block::Borrowed(&trace.values),
            residual_length: trace.residuals.rows(),
            residuals: Block::Borrowed(trace.residuals.values()),
            rotated_columns: Block::Borrowed(trace.rotated.values()),
            checksum: 0,
            cross_validation,
        };
        document.checksum = document.checksum();
        document
    }

    /// Covers every number that coefficients and statistics depend on.
    fn checksum(&self) -> u32 {
        let Scaling { count, means, norms, factors, twins, unpenalized, first_rss, .. } =
            &*self.scaling;
        let mut numbers = [&[self.lambda2, *count, *first_rss][..], means, norms].concat();
        numbers.extend(factors.iter().map(|factor| factor.0));
        numbers.extend(
            twins
                .iter()
                .flat_map(|t| [t.column as f64, t.leader as f64, f64::from(u8::from(t.opposite))]),
        );
        numbers.extend(
            unpenalized
                .iter()
                .flat_map(|free| [&[free.column as f64][..], &free.regressions].concat()),
        );
        numbers.extend(self.knots.as_flattened());
        numbers.extend(self.events.iter().flat_map(|e| [e.0 as f64, e.1 as f64, f64::from(e.2)]));
        // A program that rewrites the JSON may turn −0 into 0.
        numbers.iter_mut().for_each(|number| *number += 0.0);
        let mut hasher = crc32fast::Hasher::new();
        for list in [&numbers[..], &self.coefficients, &self.residuals, &self.rotated_columns] {
            hasher.update(&little_endian(list));
        }
        hasher.finalize()
    }

    /// Checks everything that a query relies on. No size is taken on trust: each is the length
    /// of something that the file holds.
    pub fn into_parts(self) -> Result<(Path, Option<Extra>)> {
        self.scaling.validate()?;
        check_non_negative("lambda2", self.lambda2)?;
        self.noise_variance
            .map_or(Ok(()), |variance| check_positive("the noise variance", variance))?;
        self.check_knots()?;
        let intact = self.checksum == self.checksum() || cfg!(fuzzing);

        let columns = |block: Block<'_>| {
            let matrix = Dense::from_buffer(self.residual_length, block.into_buffer());
            matrix.ok_or_else(|| {
                Error::Conflict("a block of numbers does not fill whole columns".into())
            })
        };
        let (residuals, rotated) = (columns(self.residuals)?, columns(self.rotated_columns)?);
        let explicit = self.knots.len().saturating_sub(residuals.cols());
        ensure(explicit > 0, "there are more residuals than knots")?;
        if residuals.cols() > 0 {
            check_count("rotated columns", self.scaling.predictors(), rotated.cols())?;
            check_positive("lambda2", self.lambda2)?;
        }
        let events: Vec<Event> = self
            .events
            .iter()
            .map(|&(knot, variable, sign)| Event { knot, variable, sign })
            .collect();
        let (order, starts) = replay(&events, &self.scaling, self.knots.len(), explicit)?;
        check_count("coefficients", starts[explicit], self.coefficients.len())?;
        ensure(intact, "its numbers do not match its checksum")?;

        let trace = Trace {
            knots: self
                .knots
                .iter()
                .map(|&[t, l1, cross, fitted, freedom]| KnotSums { t, l1, cross, fitted, freedom })
                .collect(),
            events,
            stop: self.stop,
            variables_stopped_at: self.variables_stopped_at,
            order,
            starts,
            values: self.coefficients.into_buffer(),
            residuals,
            rotated: Arc::new(rotated),
        };
        let mut path = Path::new(self.scaling, trace, self.lambda2, self.method, self.estimate);
        let variance = self.noise_variance;
        path.set_noise_variance(Box::new(move || variance));
        path.metadata = self.metadata.into_owned();
        let path = self.choice.map_or(Ok(path.clone()), |at| path.with_choice(at))?;
        Ok((path, self.cross_validation))
    }

    fn check_knots(&self) -> Result<()> {
        let last = self.knots.last().map(|knot| knot[0]);
        ensure(last.is_some_and(|t| t >= 0.0), "there is no knot, or a penalty is negative")?;
        ensure(
            (last == Some(0.0)) == (self.stop == Stop::Complete),
            "the last penalty contradicts the stop",
        )?;
        ensure(self.knots.is_sorted_by(|a, b| a[0] > b[0]), "the penalties do not fall")?;
        let rising = self.method == Method::Lar || self.knots.is_sorted_by(|a, b| a[1] <= b[1]);
        ensure(rising && self.knots[0][1] == 0.0, "the norms do not rise from 0")
    }
}

/// The order of first entry, and where each of the first `explicit` knots' coefficients start.
fn replay(
    events: &[Event],
    scaling: &Scaling,
    knots: usize,
    explicit: usize,
) -> Result<(Vec<usize>, Vec<usize>)> {
    let p = scaling.predictors();
    let in_order = events.is_sorted_by_key(|event| (event.knot, event.sign != 0));
    ensure(
        in_order && events.last().is_none_or(|last| last.knot < knots),
        "the events are out of order",
    )?;
    let (mut order, mut entry_knots, mut states) = (Vec::new(), Vec::new(), vec![None; p]);
    for &Event { knot, variable, sign } in events {
        let possible = variable < p
            && (-1..=1).contains(&sign)
            && (sign == 0) == (states[variable] == Some(true));
        ensure(possible, "a variable enters twice, leaves without entering, or does not exist")?;
        if states[variable].replace(sign != 0).is_none() {
            order.push(variable);
            entry_knots.push(knot);
        }
    }
    let mut starts = vec![0];
    for knot in 0..explicit {
        starts.push(starts[knot] + entry_knots.partition_point(|&entry| entry < knot));
    }
    Ok((order, starts))
}

pub(crate) fn write_document<Extra: Serialize>(
    file: &std::path::Path,
    document: &Document<'_, Extra>,
) -> Result<()> {
    atomic_file::write(file, |writer| {
        serde_json::to_writer(&mut *writer, document)?;
        std::io::Write::write_all(writer, b"\n")
    })
}

pub(crate) fn read_document<Extra: DeserializeOwned>(
    file: &std::path::Path,
) -> Result<(Path, Option<Extra>)> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }

    let bytes = std::fs::read(file).map_err(Error::io(file))?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let damaged = |cause: String| Error::Damaged { file: file.to_owned(), cause };
    match serde_json::from_slice::<Document<'_, Extra>>(bytes) {
        Ok(document) => document.into_parts().map_err(|error| damaged(error.to_string())),
        Err(error) => Err(match serde_json::from_slice(bytes) {
            Ok(Header { version }) if version > FORMAT_VERSION => {
                Error::NewerFormat { file: file.to_owned(), version }
            }
            _ => damaged(error.to_string().chars().take(200).collect()),
        }),
    }
}

impl Path {
    /// Saves the path as JSON. The file is replaced in one step, so a crash or a full disk leaves
    /// the old one whole.
    ///
    /// A saved path holds no row of the data, but it does hold cross-products, from which much can
    /// be learned about wide data. Share a [`Model`](super::Model) instead.
    ///
    /// # Errors
    /// If the file cannot be written.
    ///
    /// ```
    /// use larsen::{At, ElasticNet, Path};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let file = folder.path().join("diabetes.json");
    /// let path = ElasticNet::new(0.1).fit(&larsen::diabetes())?;
    /// path.save(&file)?;
    /// assert_eq!(Path::load(&file)?.at(At::Fraction(0.5))?, path.at(At::Fraction(0.5))?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save(&self, file: impl AsRef<std::path::Path>) -> Result<()> {
        write_document(file.as_ref(), &Document::<()>::new(self, None))
    }

    /// Loads a saved path, or the refitted path of a saved cross-validation.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, or is from a newer release.
    pub fn load(file: impl AsRef<std::path::Path>) -> Result<Self> {
        Ok(read_document::<IgnoredAny>(file.as_ref())?.0)
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Document::<()>::new(self, None).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let document = Document::<IgnoredAny>::deserialize(deserializer)?;
        Ok(document.into_parts().map_err(serde::de::Error::custom)?.0)
    }
}
