//! A call's named arguments, each taken once as the type that it must have.

use std::str::FromStr;

use larsen::Error;

use crate::failure::{Failure, Result};
use crate::value::Value;

/// What glmnet, elasticnet and scikit-learn call our options.
const OTHER_PACKAGES: [(&[&str], &str); 11] = [
    (&["standardize"], "normalize"),
    (&["fit_intercept"], "intercept"),
    (&["alpha"], "glmnet"),
    (&["l1_ratio"], "sklearn"),
    (&["K", "cv", "nfolds"], "folds"),
    (&["foldid"], "fold_column"),
    (&["groups"], "group_column"),
    (&["random_state"], "seed"),
    (&["sample_weight"], "weights"),
    (&["n_jobs"], "threads"),
    (&["names", "feature_names"], "column_names"),
];

/// Those that no one takes are an error.
#[derive(Clone, Debug, Default)]
pub struct Keywords {
    given: Vec<(String, Value)>,
    known: Vec<&'static str>,
}

impl FromIterator<(String, Value)> for Keywords {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(given: I) -> Self {
        let given = given.into_iter().filter(|own| !matches!(own.1, Value::Nothing)).collect();
        Self { given, known: Vec::new() }
    }
}

impl Keywords {
    pub(crate) fn take(&mut self, name: &'static str) -> Option<Value> {
        self.known.push(name);
        self.given.iter().position(|own| own.0 == name).map(|place| self.given.remove(place).1)
    }

    pub(crate) fn get<T: Argument>(&mut self, name: &'static str) -> Result<Option<T>> {
        self.take(name).map(|value| convert(name, value)).transpose()
    }

    pub(crate) fn require<T: Argument>(&mut self, name: &'static str) -> Result<T> {
        self.get(name)?
            .ok_or_else(|| Failure::Type(format!("`{name}` is missing; it must be {}", T::KIND)))
    }

    /// Leaves the default if it is not given.
    pub(crate) fn set<T: Argument>(&mut self, name: &'static str, field: &mut T) -> Result<()> {
        self.get(name).map(|given| given.into_iter().for_each(|value| *field = value))
    }

    pub(crate) fn flag(&mut self, name: &'static str) -> Result<bool> {
        Ok(self.get(name)? == Some(true))
    }

    /// One of the library's named options.
    pub(crate) fn word<T: FromStr<Err = Error>>(
        &mut self,
        name: &'static str,
    ) -> Result<Option<T>> {
        Ok(self.get::<String>(name)?.map(|word| word.parse()).transpose()?)
    }

    pub(crate) fn finish(self) -> Result<()> {
        let Some((name, _)) = self.given.first() else { return Ok(()) };
        let is_meant = |(theirs, ours): &&(&[&str], &str)| {
            theirs.contains(&&**name) && self.known.contains(ours)
        };
        if let Some((_, ours)) = OTHER_PACKAGES.iter().find(is_meant) {
            return Err(Failure::Type(format!("`{name}` is not an option here; see `{ours}`")));
        }
        Err(Failure::Type(match Error::unknown_name(name, self.known) {
            Error::UnknownName { nearest: Some(nearest), .. } if nearest == *name => {
                format!("`{name}` is given twice")
            }
            Error::UnknownName { nearest: Some(nearest), .. } => {
                format!("`{name}` is not an option here; did you mean `{nearest}`?")
            }
            _ => format!("`{name}` is not an option here"),
        }))
    }
}

/// The one that is given, of some keywords that exclude each other.
pub(crate) fn at_most_one<T>(
    options: impl IntoIterator<Item = (&'static str, Option<T>)>,
) -> Result<Option<T>> {
    let mut given = options.into_iter().filter_map(|(name, value)| Some((name, value?)));
    match (given.next(), given.next()) {
        (Some((first, _)), Some((second, _))) => {
            Err(Failure::Value(format!("give `{first}` or `{second}`, not both")))
        }
        (only, _) => Ok(only.map(|own| own.1)),
    }
}

pub(crate) fn convert<T: Argument>(name: &str, value: Value) -> Result<T> {
    let is_numeric = matches!(
        value,
        Value::Whole(_) | Value::Number(_) | Value::Numbers(_) | Value::Integers(_)
    );
    let kind = if is_numeric && T::IS_NUMERIC { Failure::Value } else { Failure::Type };
    T::read(value).ok_or_else(|| kind(format!("`{name}` must be {}", T::KIND)))
}

pub(crate) trait Argument: Sized {
    const KIND: &'static str;
    const IS_NUMERIC: bool;
    fn read(value: Value) -> Option<Self>;
}

macro_rules! arguments {
    ($($kind:ty, $words:literal, $numeric:literal, |$value:ident| $read:expr;)*) => {
        $(impl Argument for $kind {
            const KIND: &'static str = $words;
            const IS_NUMERIC: bool = $numeric;
            fn read($value: Value) -> Option<Self> {
                $read
            }
        })*
    };
}

arguments! {
    bool, "true or false", false, |value| if let Value::Flag(flag) = value { Some(flag) } else { None };
    Vec<f64>, "numbers", true, |value| match value {
        Value::Whole(whole) => Some(vec![whole as f64]),
        Value::Number(number) => Some(vec![number]),
        Value::Numbers(numbers) => Some(numbers),
        Value::Integers(wholes) => Some(wholes.into_iter().map(|whole| whole as f64).collect()),
        _ => None,
    };
    f64, "one number", true, |value| only(Vec::read(value)?);
    (f64, f64), "two numbers", true, |value| <[f64; 2]>::try_from(Vec::<f64>::read(value)?).ok().map(Into::into);
    u64, "a whole number, at least 0", true, |value| match value {
        Value::Whole(whole) => Some(whole),
        other => whole(f64::read(other)?),
    };
    usize, "a whole number, at least 0", true, |value| u64::read(value)?.try_into().ok();
    Vec<usize>, "whole numbers, each at least 0", true, |value| {
        Vec::<f64>::read(value)?.into_iter().map(|number| whole(number)?.try_into().ok()).collect()
    };
    Vec<String>, "names", false, |value| match value {
        Value::Text(text) => Some(vec![text]),
        Value::Texts(texts) => Some(texts),
        Value::Numbers(none) if none.is_empty() => Some(Vec::new()),
        _ => None,
    };
    String, "one text", false, |value| only(Vec::read(value)?);
    Label, "a text or a number", false, |value| match value {
        Value::Whole(whole) => Some(Label(whole.to_string())),
        Value::Text(_) | Value::Texts(_) => String::read(value).map(Label),
        other => f64::read(other).filter(|number| number.is_finite()).map(|number| Label((number + 0.0).to_string())),
    };
    Ids, "a list of numbers or of texts, with no gap", true, |value| match value {
        Value::Integers(wholes) => Some(Ids::of(&wholes, Ord::cmp)),
        Value::Text(_) | Value::Texts(_) => Some(Ids::of(&Vec::<String>::read(value)?, Ord::cmp)),
        other => Ids::of_numbers(&Vec::read(other)?),
    };
}

impl<T: Argument> Argument for Vec<(String, T)> {
    const KIND: &'static str = "a mapping from names to single values";
    const IS_NUMERIC: bool = false;
    fn read(value: Value) -> Option<Self> {
        let Value::Record(fields) = value else { return None };
        fields.into_iter().map(|(name, value)| Some((name, T::read(value)?))).collect()
    }
}

fn only<T>(values: Vec<T>) -> Option<T> {
    <[T; 1]>::try_from(values).ok().map(|[only]| only)
}

fn whole(number: f64) -> Option<u64> {
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

/// A level or a group's name.
pub(crate) struct Label(pub String);

/// Labels of folds or groups, as each one's place among the distinct ones, sorted.
pub(crate) struct Ids(pub Vec<usize>);

impl Ids {
    pub fn of<T>(labels: &[T], order: impl Fn(&T, &T) -> std::cmp::Ordering) -> Self {
        let mut distinct = Vec::from_iter(labels);
        distinct.sort_unstable_by(|a, b| order(a, b));
        distinct.dedup_by(|a, b| order(a, b).is_eq());
        Self(
            labels
                .iter()
                .map(|label| distinct.partition_point(|other| order(other, label).is_lt()))
                .collect(),
        )
    }

    pub fn of_numbers(labels: &[f64]) -> Option<Self> {
        (!labels.iter().any(|label| label.is_nan()))
            .then(|| Self::of(labels, |a, b| (a + 0.0).total_cmp(&(b + 0.0))))
    }
}
