//! All of a saved file but its bulk numbers, in the current version.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::TuningForm;
use super::blocks::Blocks;
use super::flaw::{Flaw, ensure};
use super::model::ModelForm;
use super::names::NamesForm;
use super::path::PathForm;
use super::version::Version;
use crate::descent::Penalty;
use crate::lars::Method;
use crate::path::{At, Estimate};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Format {
    Larsen,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Head {
    pub format: Format,
    pub version: Version,
    pub lambda2: f64,
    pub method: Method,
    #[serde(default)]
    pub penalty: Penalty,
    pub estimate: Estimate,
    pub choice: Option<At>,
    pub metadata: Value,
    #[serde(flatten)]
    pub terms: NamesForm,
    pub path: Option<PathForm>,
    /// In place of a path that was not kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<ChosenModel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross_validation: Option<TuningForm>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ChosenModel {
    pub position: At,
    #[serde(flatten)]
    pub model: ModelForm,
}

impl Head {
    pub fn validate(&self, blocks: &Blocks<'_>) -> Result<(), Flaw> {
        let p = self.terms.names.len();
        ensure(p > 0 || self.path.is_none(), "there is no column")?;
        ensure(self.lambda2 >= 0.0, "lambda2 is negative")?;
        self.penalty.validate().map_err(|error| error.to_string())?;
        self.cross_validation.iter().try_for_each(|tuning| tuning.validate(p))?;
        ensure(self.path.is_some() == self.models.is_empty(), "it needs either a path or models")?;
        self.models.iter().try_for_each(|chosen| chosen.model.validate(p))?;
        self.path.iter().try_for_each(|path| {
            path.validate(p, self.lambda2, (self.method, self.penalty), blocks)
        })
    }
}
