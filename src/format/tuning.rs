//! The saved form of a cross-validation's curves and choices.

use serde::{Deserialize, Serialize};

use super::flaw::{Flaw, ensure};
use crate::path::{Axis, Estimate};

#[derive(Serialize, Deserialize)]
pub(crate) struct TuningForm {
    pub axis: Axis,
    pub exact: bool,
    pub rule: RuleForm,
    /// Version 1 has none, since it listed every fold.
    pub folds: Option<usize>,
    pub repeats: Option<usize>,
    pub nested: Option<NestedForm>,
    pub best: ChoiceForm,
    pub one_se: ChoiceForm,
    pub constant_columns: Vec<usize>,
    pub curves: Vec<CurveForm>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RuleForm {
    Minimum,
    OneStandardError,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ChoiceForm {
    pub lambda2: f64,
    /// Version 1 has none, since it was always the path's.
    pub estimate: Option<Estimate>,
    pub s: f64,
    pub error: f64,
    pub standard_error: f64,
    pub at_edge: bool,
    pub r2: Option<f64>,
    pub variables: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct NestedForm {
    pub error: f64,
    pub standard_error: f64,
    pub r2: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CurveForm {
    pub s: Vec<f64>,
    pub error: Vec<f64>,
    pub standard_error: Vec<f64>,
    pub fold_errors: Vec<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<usize>,
    pub best: ChoiceForm,
}

impl TuningForm {
    pub(super) fn validate(&self, predictors: usize) -> Result<(), Flaw> {
        let is_whole = |curve: &CurveForm| {
            let mut lists =
                [&curve.error, &curve.standard_error].into_iter().chain(&curve.fold_errors);
            !curve.s.is_empty()
                && [0, curve.s.len()].contains(&curve.variables.len())
                && lists.all(|list| list.len() == curve.s.len())
        };
        ensure(
            !self.curves.is_empty() && self.curves.iter().all(is_whole),
            "the cross-validation curves are incomplete",
        )?;
        ensure(
            self.constant_columns.iter().all(|&j| j < predictors),
            "a constant column does not exist",
        )
    }
}
