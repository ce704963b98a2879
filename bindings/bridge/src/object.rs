//! The results that stay in Rust, and keeping them.

use std::sync::Arc;

use larsen::{Model, Moments, Path, Saved, Stability, Tuned};
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};
use crate::keywords::Keywords;

/// It is immutable, and cheap to clone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Object {
    /// A path.
    Path(Path),
    /// One model.
    Model(Arc<Model>),
    /// A cross-validation.
    Tuned(Arc<Tuning>),
    /// What stability selection found.
    Stability(Arc<Stability>),
    /// The moments of some rows.
    Moments(Arc<Moments>),
}

/// A cross-validation, with the observations if it has predictions of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "WholeTuning", into = "WholeTuning")]
pub struct Tuning {
    pub(crate) tuned: Tuned,
    pub(crate) observed: Vec<Option<f64>>,
}

/// A pickle is a copy, so it has what a saved file leaves out.
#[derive(Serialize, Deserialize)]
struct WholeTuning {
    tuned: Tuned,
    saves_path: bool,
    predictions: Vec<Option<f64>>,
    observed: Vec<Option<f64>>,
}

impl From<Tuning> for WholeTuning {
    fn from(Tuning { tuned, observed }: Tuning) -> Self {
        let (saves_path, predictions) = (tuned.keeps_path(), tuned.predictions().to_vec());
        Self { tuned: tuned.keep_path(true), saves_path, predictions, observed }
    }
}

impl From<WholeTuning> for Tuning {
    fn from(WholeTuning { tuned, saves_path, predictions, observed }: WholeTuning) -> Self {
        Self { tuned: tuned.keep_path(saves_path).with_predictions(predictions), observed }
    }
}

impl Object {
    /// What it is, in a word.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Path(_) => "path",
            Self::Model(_) => "model",
            Self::Tuned(_) => "tuned",
            Self::Stability(_) => "stability",
            Self::Moments(_) => "moments",
        }
    }

    pub(crate) fn is_not(&self, wanted: &str) -> Failure {
        Failure::Type(format!("expected {wanted}, and not the {} given", self.kind()))
    }

    pub(crate) fn path(&self) -> Result<&Path> {
        match self {
            Self::Path(path) => Ok(path),
            Self::Tuned(tuning) => Ok(tuning.tuned.path()),
            _ => Err(self.is_not("a path")),
        }
    }

    pub(crate) fn moments(&self) -> Result<&Moments> {
        if let Self::Moments(moments) = self { Ok(moments) } else { Err(self.is_not("moments")) }
    }

    pub(crate) fn terms(&self) -> &[String] {
        match self {
            Self::Path(path) => path.names(),
            Self::Model(model) => model.names(),
            Self::Tuned(tuning) => tuning.tuned.path().names(),
            Self::Stability(found) => &found.terms,
            Self::Moments(moments) => moments.names(),
        }
    }
}

pub(crate) fn pickle(object: &Object) -> Result<Vec<u8>> {
    serde_json::to_vec(object).map_err(|error| Failure::Value(error.to_string()))
}

pub(crate) fn unpickle(bytes: &[u8]) -> Result<Object> {
    serde_json::from_slice(bytes).map_err(|error| {
        Failure::Value(format!("this is not a result of larsen, or is damaged ({error})"))
    })
}

pub(crate) fn save(object: Option<&Object>, mut keywords: Keywords) -> Result<()> {
    let file: String = keywords.require("file")?;
    let Some(object) = object else {
        larsen::check_figure_name(&file)?;
        return Ok(larsen::replace_file(file, keywords.require::<String>("text")?.as_bytes())?);
    };
    let keep_path = if let Object::Tuned(_) = object { keywords.get("keep_path")? } else { None };
    keywords.finish()?;
    Ok(match object {
        Object::Path(path) => path.save(file),
        Object::Model(model) => model.save(file),
        Object::Tuned(tuning) => {
            keep_path.into_iter().fold(tuning.tuned.clone(), Tuned::keep_path).save(file)
        }
        _ => return Err(object.is_not("a path, a model or a cross-validation")),
    }?)
}

pub(crate) fn load(mut keywords: Keywords) -> Result<Object> {
    Ok(match Saved::load(keywords.require::<String>("file")?)? {
        Saved::Tuned(tuned) => Object::Tuned(Tuning { tuned: *tuned, observed: Vec::new() }.into()),
        saved => match (saved.path(), saved.path().choice()) {
            (path, Some(at)) if !path.is_kept() => Object::Model(path.at(at)?.into()),
            (path, _) => Object::Path(path.clone()),
        },
    })
}
