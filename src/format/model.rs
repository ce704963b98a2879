//! The serialised form of a model.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::flaw::{Flaw, ensure};
use super::names::NamesForm;
use super::version::Version;
use crate::descent::Penalty;
use crate::design::Sample;
use crate::lars::Method;
use crate::path::{Estimate, Model};
use crate::schema::Names;

#[derive(Serialize, Deserialize)]
pub(super) struct ModelForm {
    lambda2: f64,
    estimate: Estimate,
    penalty: f64,
    l1_norm: f64,
    fraction: f64,
    step: f64,
    intercept: f64,
    coefficients: Vec<f64>,
    count: f64,
    /// Version 1 has none, since its weights were counts.
    weight: Option<f64>,
    /// 0 for the columns that the model does not use.
    norms: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<(usize, Vec<usize>)>,
}

#[derive(Serialize, Deserialize)]
struct NamedModel {
    version: Version,
    #[serde(default)]
    method: Method,
    #[serde(default)]
    penalty_kind: Penalty,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    metadata: Value,
    #[serde(flatten)]
    terms: NamesForm,
    #[serde(flatten)]
    form: ModelForm,
}

impl ModelForm {
    pub fn of(model: &Model) -> Self {
        let norms = model.coefficients.iter().zip(model.norms.iter());
        Self {
            lambda2: model.lambda2,
            estimate: model.estimate,
            penalty: model.penalty,
            l1_norm: model.l1_norm,
            fraction: model.fraction,
            step: model.step,
            intercept: model.intercept,
            coefficients: model.coefficients.as_slice().to_vec(),
            count: model.sample.count,
            origin: model.origin.clone(),
            weight: Some(model.sample.weight),
            norms: norms.map(|(&b, &norm)| if b == 0.0 { 0.0 } else { norm }).collect(),
        }
    }

    pub fn validate(&self, p: usize) -> Result<(), Flaw> {
        ensure(
            self.coefficients.len() == p && self.norms.len() == p,
            "a model needs a coefficient and a norm for each name",
        )?;
        let fits = |(count, places): &(usize, Vec<usize>)| {
            places.len() == p && places.iter().all(|j| j < count)
        };
        ensure(self.origin.as_ref().is_none_or(fits), "the places of a model's terms do not fit")?;
        let mut numbers = self.coefficients.iter().chain([&self.intercept]);
        ensure(numbers.all(|number| number.is_finite()), "a coefficient is not finite")
    }

    pub fn into_model(self, names: Names, kind: (Method, Penalty)) -> Model {
        Model {
            lambda2: self.lambda2,
            estimate: self.estimate,
            kind,
            penalty: self.penalty,
            l1_norm: self.l1_norm,
            fraction: self.fraction,
            step: self.step,
            names,
            intercept: self.intercept,
            coefficients: self.coefficients.into(),
            sample: Sample {
                rows: None,
                count: self.count,
                weight: self.weight.unwrap_or(self.count),
            },
            norms: self.norms.into(),
            metadata: Default::default(),
            origin: self.origin,
        }
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (terms, form) = (NamesForm::of(&self.names), ModelForm::of(self));
        form.validate(terms.names.len()).map_err(serde::ser::Error::custom)?;
        let ((method, penalty_kind), metadata) = (self.kind, self.metadata().clone());
        NamedModel { version: Version::CURRENT, method, penalty_kind, metadata, terms, form }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let NamedModel { method, penalty_kind, metadata, terms, form, .. } =
            NamedModel::deserialize(deserializer)?;
        form.validate(terms.names.len()).map_err(de::Error::custom)?;
        let names = terms.into_names().map_err(de::Error::custom)?;
        Ok(Self { metadata: metadata.into(), ..form.into_model(names, (method, penalty_kind)) })
    }
}
