//! Saving and loading the result of cross-validation.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::tuned::Summary;
use super::{Choice, Curve, Nested, Tuned};
use crate::error::{Error, Result};
use crate::format::{ChoiceForm, Contents, CurveForm, Document, NestedForm, RuleForm, TuningForm};
use crate::path::Path;
use crate::settings::Rule;

/// With more folds than this, their own errors would be most of a file.
const MOST_SAVED_FOLDS: usize = 100;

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
#[non_exhaustive]
pub enum Saved {
    /// From [`Path::save`].
    Path(Path),
    /// From [`Tuned::save`].
    Tuned(Box<Tuned>),
}

impl Saved {
    /// The path, or the refitted one.
    pub fn path(&self) -> &Path {
        match self {
            Self::Path(path) => path,
            Self::Tuned(tuned) => tuned.path(),
        }
    }

    /// Loads a file of either kind.
    ///
    /// # Errors
    /// As for [`Path::load`].
    pub fn load(file: impl AsRef<std::path::Path>) -> Result<Self> {
        let file = file.as_ref();
        let Contents { path, tuning } = Contents::load(file)?;
        let Some(tuning) = tuning else { return Ok(Self::Path(path)) };
        let damaged =
            |error: Error| Error::Damaged { file: file.to_owned(), cause: error.to_string() };
        Ok(Self::Tuned(Box::new(Tuned::from_form(path, tuning).map_err(damaged)?)))
    }
}

impl Tuned {
    /// Whether saving keeps the path. By default it does only with more rows than columns, since
    /// the rows can be rebuilt from a wide path. The two chosen models are saved either way.
    ///
    /// ```
    /// use larsen::{At, CrossValidation, Tuned};
    ///
    /// let tuned = CrossValidation::default().run(&larsen::diabetes())?.keep_path(false);
    /// let loaded: Tuned = serde_json::from_str(&serde_json::to_string(&tuned)?)?;
    /// assert_eq!(loaded.model(), tuned.model());
    /// assert!(loaded.path().at(At::Fraction(0.5)).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn keep_path(mut self, keep: bool) -> Self {
        self.keeps_path = keep;
        self
    }

    /// Whether saving would keep the path.
    pub fn keeps_path(&self) -> bool {
        self.keeps_path
    }

    /// Saves the curves, with the path or [just the chosen models](Self::keep_path), and no row's
    /// own error. [`Path::load`] reads the file too.
    ///
    /// # Errors
    /// As for [`Path::save`].
    pub fn save(&self, file: impl AsRef<std::path::Path>) -> Result<()> {
        Document::new(&self.saved_path()?, Some(self.to_form()))?.save(file.as_ref())
    }

    /// Loads what [`Self::save`] wrote.
    ///
    /// # Errors
    /// As for [`Path::load`], and if the file holds a path alone.
    pub fn load(file: impl AsRef<std::path::Path>) -> Result<Self> {
        match Saved::load(&file)? {
            Saved::Tuned(tuned) => Ok(*tuned),
            Saved::Path(_) => Err(Error::NotTuned { file: file.as_ref().to_owned() }),
        }
    }

    fn saved_path(&self) -> Result<Path> {
        let path = self.path();
        if self.keeps_path {
            return Ok(path.clone());
        }
        let positions = [Rule::Minimum, Rule::OneStandardError].map(|rule| self.position(rule));
        // One at a time, so that each is to the last bit what `Path::at` gives.
        let chosen =
            positions.into_iter().map(|at| Ok((at, path.at(at)?))).collect::<Result<_>>()?;
        Path::withheld(chosen, path.estimate())
            .with_metadata(path.metadata().clone())
            .with_choice(self.position(self.rule()))
    }

    fn to_form(&self) -> TuningForm {
        let lists_folds = self.fold_count().saturating_mul(self.repeats()) <= MOST_SAVED_FOLDS
            && !self.summary.has_lone_row;
        let choice =
            |Choice { lambda2, estimate, s, error, standard_error, at_edge, r2, variables }| {
                ChoiceForm {
                    lambda2,
                    estimate: Some(estimate),
                    s,
                    error,
                    standard_error,
                    at_edge,
                    r2,
                    variables,
                }
            };
        let curve = |curve: &Curve| CurveForm {
            s: curve.s.clone(),
            error: curve.error.clone(),
            standard_error: curve.standard_error.clone(),
            fold_errors: if lists_folds { curve.fold_errors.clone() } else { Vec::new() },
            variables: curve.variables.clone(),
            best: choice(curve.best),
        };
        TuningForm {
            axis: self.axis(),
            exact: self.summary.exact,
            rule: match self.rule() {
                Rule::Minimum => RuleForm::Minimum,
                Rule::OneStandardError => RuleForm::OneStandardError,
            },
            folds: Some(self.fold_count()),
            repeats: Some(self.repeats()),
            nested: self.nested().map(|Nested { error, standard_error, r2 }| NestedForm {
                error,
                standard_error,
                r2,
            }),
            best: choice(self.best()),
            one_se: choice(self.one_se()),
            constant_columns: self.constant_columns().to_vec(),
            curves: self.curves().iter().map(curve).collect(),
        }
    }

    fn from_form(path: Path, form: TuningForm) -> Result<Self> {
        let choice =
            |ChoiceForm { lambda2, estimate, s, error, standard_error, at_edge, r2, variables }| {
                Choice {
                    lambda2,
                    estimate: estimate.unwrap_or(path.estimate()),
                    s,
                    error,
                    standard_error,
                    at_edge,
                    r2,
                    variables,
                }
            };
        let curve = |CurveForm { s, error, standard_error, fold_errors, variables, best }| {
            let best = choice(best);
            Curve {
                lambda2: best.lambda2,
                estimate: best.estimate,
                s,
                error,
                standard_error,
                fold_errors,
                variables,
                best,
            }
        };
        let folds = form.folds.unwrap_or(form.curves[0].fold_errors.len());
        let summary = Summary {
            axis: form.axis,
            exact: form.exact,
            rule: match form.rule {
                RuleForm::Minimum => Rule::Minimum,
                RuleForm::OneStandardError => Rule::OneStandardError,
            },
            folds,
            repeats: form.repeats.unwrap_or(1),
            nested: form.nested.map(|NestedForm { error, standard_error, r2 }| Nested {
                error,
                standard_error,
                r2,
            }),
            has_lone_row: 2.0 * folds as f64 > path.count(),
            best: choice(form.best),
            one_se: choice(form.one_se),
            constant_columns: form.constant_columns,
            curves: form.curves.into_iter().map(curve).collect(),
        };
        Self::new(path, summary, true)
    }
}

impl Serialize for Tuned {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let path = self.saved_path().map_err(ser::Error::custom)?;
        let document = Document::new(&path, Some(self.to_form()));
        document.map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Tuned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Contents { path, tuning } = Contents::deserialize(deserializer)?;
        let tuning = tuning.ok_or_else(|| de::Error::missing_field("cross_validation"))?;
        Self::from_form(path, tuning).map_err(de::Error::custom)
    }
}
