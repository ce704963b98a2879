//! The result of cross-validation.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::{Error, Result};
use crate::path::{At, Axis, Document, Model, Path, read_document, write_document};
use crate::solver::Stop;

/// Which position a cross-validation settles on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// The least error. Equal errors go to the more regularised position, then the smaller λ₂.
    Minimum,
    /// The most regularised position, at the best λ₂, within one standard error of the minimum.
    OneStandardError,
}

/// A chosen λ₂ and position, with the cross-validated error there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// The ridge penalty.
    pub lambda2: f64,
    /// The value on the [tuning axis](Tuned::axis): by default the fraction.
    pub s: f64,
    /// The mean over folds of the mean squared error.
    pub error: f64,
    /// The folds' sample standard deviation over √K.
    pub standard_error: f64,
    /// Whether an early stop ends the search here, so that a better position may lie beyond.
    pub at_edge: bool,
}

/// The cross-validated error of one λ₂: on the grid, or else sampled finely enough to draw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curve {
    /// The ridge penalty.
    pub lambda2: f64,
    /// Values on the [tuning axis](Tuned::axis), from the most regularised to the least.
    pub s: Vec<f64>,
    /// The mean over folds at each.
    pub error: Vec<f64>,
    /// Its standard error.
    pub standard_error: Vec<f64>,
    /// Each fold's own curve.
    pub fold_errors: Vec<Vec<f64>>,
    /// The minimum for this λ₂.
    pub best: Choice,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Summary {
    pub axis: Axis,
    pub exact: bool,
    pub rule: Rule,
    pub best: Choice,
    pub one_se: Choice,
    pub constant_columns: Vec<usize>,
    pub curves: Vec<Curve>,
}

/// The curves and choices of a [`CrossValidation`](crate::CrossValidation), and the path refitted
/// on all the data at the best λ₂.
///
/// ```
/// use larsen::{CrossValidation, Rule, Tuned};
///
/// # let folder = tempfile::tempdir()?;
/// # let file = folder.path().join("tuned.json");
/// let tuned = CrossValidation::default().rule(Rule::OneStandardError).run(&larsen::diabetes())?;
/// for curve in tuned.curves() {
///     println!("λ₂ = {}: least error {:.0} at s = {:.3}", curve.lambda2, curve.best.error, curve.best.s);
/// }
/// assert_eq!(tuned.model().fraction(), tuned.one_se().s);
///
/// tuned.save(&file)?;
/// assert_eq!(Tuned::load(&file)?.model(), tuned.model());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tuned {
    path: Path,
    model: Model,
    summary: Summary,
}

impl Tuned {
    pub(super) fn new(path: Path, summary: Summary) -> Result<Self> {
        let sound = |curve: &Curve| {
            let lists = [&curve.error, &curve.standard_error].into_iter().chain(&curve.fold_errors);
            !curve.s.is_empty() && lists.into_iter().all(|list| list.len() == curve.s.len())
        };
        let known = summary.constant_columns.iter().all(|&j| j < path.names().len());
        if summary.curves.is_empty() || !summary.curves.iter().all(sound) || !known {
            return Err(Error::Conflict("the cross-validation curves are incomplete".into()));
        }
        let at = position(&path, summary.axis, summary.chosen());
        Ok(Self { model: path.at(at)?, path: path.with_choice(at)?, summary })
    }

    /// The path refitted on all the data, whose [`choice`](Path::choice) follows the rule.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The model at that choice, ready to predict.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The least error over all λ₂ and positions.
    pub fn best(&self) -> Choice {
        self.summary.best
    }

    /// The one-standard-error choice.
    pub fn one_se(&self) -> Choice {
        self.summary.one_se
    }

    /// Which of the two the path and model take.
    pub fn rule(&self) -> Rule {
        self.summary.rule
    }

    /// Where the choice of a rule lies on [`Self::path`]: its value on the axis, or the end of the
    /// path if an early stop ended the refit sooner than the folds.
    pub fn position(&self, rule: Rule) -> At {
        position(&self.path, self.axis(), self.summary.choice(rule))
    }

    /// One curve per λ₂, in the order given.
    pub fn curves(&self) -> &[Curve] {
        &self.summary.curves
    }

    /// What `s` measures in the curves and choices.
    pub fn axis(&self) -> Axis {
        self.summary.axis
    }

    /// The number of folds.
    pub fn fold_count(&self) -> usize {
        self.curves()[0].fold_errors.len()
    }

    /// The columns that are constant in some fold's training rows, and have coefficient 0 there.
    pub fn constant_columns(&self) -> &[usize] {
        &self.summary.constant_columns
    }

    /// Attaches a value to the path; see [`Path::with_metadata`].
    #[must_use]
    pub fn with_metadata(self, metadata: serde_json::Value) -> Self {
        Self { path: self.path.with_metadata(metadata), ..self }
    }

    /// Saves the path with the curves. [`Path::load`] reads the file too.
    ///
    /// # Errors
    /// As for [`Path::save`].
    pub fn save(&self, file: impl AsRef<std::path::Path>) -> Result<()> {
        write_document(file.as_ref(), &Document::new(&self.path, Some(&self.summary)))
    }

    /// Loads what [`Self::save`] wrote.
    ///
    /// # Errors
    /// As for [`Path::load`], and if the file holds a path alone.
    pub fn load(file: impl AsRef<std::path::Path>) -> Result<Self> {
        match Saved::load(&file)? {
            Saved::Tuned(tuned) => Ok(*tuned),
            Saved::Path(_) => Err(Error::Conflict(format!(
                "{} holds a path, and no cross-validation",
                file.as_ref().display()
            ))),
        }
    }
}

impl Summary {
    /// A choice of the first penalty, where every fold's model is empty, means the empty model.
    /// The refit's path may start higher.
    pub(super) fn start_at(&mut self, penalty: f64) {
        let lambda2 = self.best.lambda2;
        for curve in self.curves.iter_mut().filter(|curve| curve.lambda2 == lambda2) {
            let first = curve.s[0];
            for choice in [&mut self.best, &mut self.one_se, &mut curve.best] {
                if choice.s == first && penalty > first {
                    (choice.s, curve.s[0]) = (penalty, penalty);
                }
            }
        }
    }

    fn choice(&self, rule: Rule) -> Choice {
        match rule {
            Rule::Minimum => self.best,
            Rule::OneStandardError => self.one_se,
        }
    }

    fn chosen(&self) -> Choice {
        self.choice(self.rule)
    }
}

fn position(path: &Path, axis: Axis, choice: Choice) -> At {
    let end = axis.value(path, path.steps());
    let beyond = axis != Axis::Fraction
        && path.stop() != Stop::Complete
        && axis.rising(choice.s) > axis.rising(end);
    axis.at(if beyond { end } else { choice.s })
}

/// Either kind of saved file, for a program that takes both.
///
/// ```
/// use larsen::{ElasticNet, Saved};
///
/// # let folder = tempfile::tempdir()?;
/// # let file = folder.path().join("path.json");
/// ElasticNet::new(0.1).fit(&larsen::diabetes())?.save(&file)?;
/// assert!(matches!(Saved::load(&file)?, Saved::Path(_)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub enum Saved {
    /// From [`Path::save`].
    Path(Path),
    /// From [`Tuned::save`].
    Tuned(Box<Tuned>),
}

impl Saved {
    /// Loads a file of either kind.
    ///
    /// # Errors
    /// As for [`Path::load`].
    pub fn load(file: impl AsRef<std::path::Path>) -> Result<Self> {
        let file = file.as_ref();
        let (path, summary) = read_document(file)?;
        let Some(summary) = summary else { return Ok(Self::Path(path)) };
        let damaged =
            |error: Error| Error::Damaged { file: file.to_owned(), cause: error.to_string() };
        Ok(Self::Tuned(Box::new(Tuned::new(path, summary).map_err(damaged)?)))
    }
}

impl Serialize for Tuned {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Document::new(&self.path, Some(&self.summary)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Tuned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (path, summary) =
            Document::deserialize(deserializer)?.into_parts().map_err(de::Error::custom)?;
        Self::new(path, summary.ok_or_else(|| de::Error::missing_field("cross_validation"))?)
            .map_err(de::Error::custom)
    }
}
