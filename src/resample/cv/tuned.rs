//! The result of cross-validation.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::lars::Stop;
use crate::path::{At, Axis, Estimate, Model, Path};
use crate::settings::Rule;

/// A chosen λ₂ and position, with the cross-validated error there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// The ridge penalty.
    pub lambda2: f64,
    /// The estimate that this is the error of.
    #[serde(default)]
    pub estimate: Estimate,
    /// The value on the [tuning axis](Tuned::axis): by default the fraction.
    pub s: f64,
    /// The mean over folds of the mean squared error.
    pub error: f64,
    /// The folds' sample standard deviation over √K.
    pub standard_error: f64,
    /// Whether an early stop ends the search here, so that a better position may lie beyond.
    pub at_edge: bool,
    /// 1 − the error over the response's variance. None if that is 0, or from a file of format version 1.
    pub r2: Option<f64>,
    /// The penalised variables in the model there, on all the rows. None from such a file.
    pub variables: Option<usize>,
}

/// The error of the whole procedure, choosing included; see [`CrossValidation::nested`](crate::CrossValidation::nested).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Nested {
    /// The mean over folds of the mean squared error.
    pub error: f64,
    /// The folds' sample standard deviation over √K.
    pub standard_error: f64,
    /// As for [`Choice::r2`].
    pub r2: Option<f64>,
}

/// The cross-validated error of one λ₂: on the grid, or else sampled finely enough to draw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curve {
    /// The ridge penalty.
    pub lambda2: f64,
    /// The estimate that these are the errors of: the better one, if both were compared.
    #[serde(default)]
    pub estimate: Estimate,
    /// Values on the [tuning axis](Tuned::axis), from the most regularised to the least.
    pub s: Vec<f64>,
    /// The mean over folds at each.
    pub error: Vec<f64>,
    /// Its standard error.
    pub standard_error: Vec<f64>,
    /// Each fold's own curve. An exact search on over 5,000 folds leaves these out. So does a saved
    /// file, if there are over 100 folds or one is a single row.
    pub fold_errors: Vec<Vec<f64>>,
    /// The variables on all the rows at each `s`, for the best λ₂ alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<usize>,
    /// The minimum for this λ₂.
    pub best: Choice,
}

#[derive(Clone, Debug)]
pub(super) struct Summary {
    pub axis: Axis,
    pub exact: bool,
    pub rule: Rule,
    pub folds: usize,
    pub repeats: usize,
    pub nested: Option<Nested>,
    /// Whether some fold's error is that of a single row.
    pub has_lone_row: bool,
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
    pub(super) summary: Summary,
    pub(super) keeps_path: bool,
    pub(super) predictions: Vec<Option<f64>>,
}

impl Tuned {
    pub(super) fn new(path: Path, summary: Summary, keeps_path: bool) -> Result<Self> {
        let at = summary.position(&path, summary.rule);
        Ok(Self {
            model: path.at(at)?,
            path: path.with_choice(at)?,
            summary,
            keeps_path,
            predictions: Vec::new(),
        })
    }

    /// The path refitted on all the data, whose [`choice`](Path::choice) follows the rule. After
    /// loading, that is as far as the file [kept](Self::keep_path) it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The model at that choice, ready to predict.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The least error over all λ₂ and positions. Since it was chosen for being least, it is optimistic;
    /// [`Self::nested`] is not.
    pub fn best(&self) -> Choice {
        self.summary.best
    }

    /// The one-standard-error choice.
    pub fn one_se(&self) -> Choice {
        self.summary.one_se
    }

    /// The one of those that the rule takes.
    pub fn choice(&self) -> Choice {
        self.summary.choice(self.summary.rule)
    }

    /// Which of the two the path and model take.
    pub fn rule(&self) -> Rule {
        self.summary.rule
    }

    /// Where the choice of a rule lies on [`Self::path`]: its value on the axis, or the end of the
    /// path if an early stop ended the refit sooner than the folds.
    pub fn position(&self, rule: Rule) -> At {
        self.summary.position(&self.path, rule)
    }

    /// One curve per λ₂, in the order given.
    pub fn curves(&self) -> &[Curve] {
        &self.summary.curves
    }

    /// What `s` measures in the curves and choices.
    pub fn axis(&self) -> Axis {
        self.summary.axis
    }

    /// The number of folds in one partition.
    pub fn fold_count(&self) -> usize {
        self.summary.folds
    }

    /// The number of partitions.
    pub fn repeats(&self) -> usize {
        self.summary.repeats
    }

    /// The nested error, if that was asked for.
    pub fn nested(&self) -> Option<Nested> {
        self.summary.nested
    }

    /// Each row's out-of-fold prediction, as a mean over any repeats: the nested one, or else that at the
    /// choice. A row that is never held out has none. The list is empty unless it was
    /// [asked for](crate::CrossValidation::predictions), and is not saved.
    pub fn predictions(&self) -> &[Option<f64>] {
        &self.predictions
    }

    /// Puts back predictions that a program has kept beside a saved result.
    #[must_use]
    pub fn with_predictions(self, predictions: Vec<Option<f64>>) -> Self {
        Self { predictions, ..self }
    }

    /// Whether a λ₂ beyond the list may do better: `Greater` if the best is the largest of several, and
    /// `Less` if it is the smallest and not 0.
    pub fn lambda2_edge(&self) -> Option<Ordering> {
        let best = self.best().lambda2;
        let has = |side| self.curves().iter().any(|curve| curve.lambda2.total_cmp(&best) == side);
        match (has(Ordering::Less), has(Ordering::Greater)) {
            (true, false) => Some(Ordering::Greater),
            (false, true) if best > 0.0 => Some(Ordering::Less),
            _ => None,
        }
    }

    /// The columns that are constant in some fold's training rows, and have coefficient 0 there.
    pub fn constant_columns(&self) -> &[usize] {
        &self.summary.constant_columns
    }

    /// Attaches a value to the path and the model; see [`Path::with_metadata`].
    #[must_use]
    pub fn with_metadata(self, metadata: serde_json::Value) -> Self {
        let model = Model { metadata: metadata.clone().into(), ..self.model };
        Self { path: self.path.with_metadata(metadata), model, ..self }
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

    /// Adds what the refitted path knows: the variables along the best curve, and every R².
    pub(super) fn describe(&mut self, path: &Path) -> Result<()> {
        let (axis, lambda2) = (self.axis, self.best.lambda2);
        let count = |s: f64| path.variables_at(on_path(path, axis, s));
        for curve in self.curves.iter_mut().filter(|curve| curve.lambda2 == lambda2) {
            curve.variables = curve.s.iter().map(|&s| count(s)).collect::<Result<_>>()?;
        }
        let variance = path.scaling.response_norm().powi(2) / path.scaling.sample.weight;
        let r2 = |error: f64| Some(1.0 - error / variance).filter(|r2| r2.is_finite());
        let minima = self.curves.iter_mut().map(|curve| &mut curve.best);
        for choice in minima.chain([&mut self.best, &mut self.one_se]) {
            choice.r2 = r2(choice.error);
            if choice.lambda2 == lambda2 {
                choice.variables = Some(count(choice.s)?);
            }
        }
        self.nested.iter_mut().for_each(|nested| nested.r2 = r2(nested.error));
        Ok(())
    }

    pub(super) fn choice(&self, rule: Rule) -> Choice {
        match rule {
            Rule::Minimum => self.best,
            Rule::OneStandardError => self.one_se,
        }
    }

    fn position(&self, path: &Path, rule: Rule) -> At {
        if let [(minimum, _), (one_se, _)] = *path.stand_ins {
            return if rule == Rule::Minimum { minimum } else { one_se };
        }
        on_path(path, self.axis, self.choice(rule).s)
    }
}

fn on_path(path: &Path, axis: Axis, s: f64) -> At {
    let end = path.value_on(axis, path.steps());
    let beyond = (!axis.is_fraction() || path.last_fraction() < 1.0)
        && path.stop() != Stop::Complete
        && axis.rising(s) > axis.rising(end);
    axis.at(if beyond { end } else { s })
}
