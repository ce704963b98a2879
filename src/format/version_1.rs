//! Format version 1, and its migration.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::blocks::Blocks;
use super::head::{self, Format};
use super::names::{CategoryForm, NamesForm};
use super::path::{PathForm, ScalingForm};
use super::version::Version;
use super::{TuningForm, checksum};
use crate::descent::Penalty;
use crate::lars::{Method, Stop};
use crate::path::{At, Estimate};

#[derive(Deserialize)]
pub(super) struct Head {
    format: Format,
    lambda2: f64,
    method: Method,
    estimate: Estimate,
    stop: Stop,
    variables_stopped_at: Option<usize>,
    choice: Option<At>,
    noise_variance: Option<f64>,
    metadata: Value,
    scaling: NamedScaling,
    knots: Vec<[f64; 5]>,
    events: Vec<(usize, usize, i8)>,
    residual_length: usize,
    cross_validation: Option<TuningForm>,
}

#[derive(Deserialize)]
struct NamedScaling {
    names: Vec<String>,
    #[serde(flatten)]
    form: ScalingForm,
}

impl Head {
    /// It covered the numbers alone.
    pub fn checksum(&self, blocks: &Blocks<'_>) -> u32 {
        let ScalingForm { count, means, norms, factors, twins, unpenalized, first_rss, .. } =
            &self.scaling.form;
        let mut numbers = [&[self.lambda2, *count, *first_rss][..], means, norms].concat();
        numbers.extend(factors.iter().map(|factor| factor.unwrap_or(f64::INFINITY)));
        for twin in twins {
            numbers.extend([twin.column as f64, twin.leader as f64, twin.opposite.into()]);
        }
        for free in unpenalized {
            numbers.push(free.column as f64);
            numbers.extend(&free.regressions);
        }
        numbers.extend(self.knots.as_flattened());
        numbers.extend(self.events.iter().flat_map(|e| [e.0 as f64, e.1 as f64, e.2.into()]));
        let bytes: Vec<u8> = numbers.into_iter().flat_map(checksum::number_bytes).collect();
        checksum::with_blocks(&bytes, blocks)
    }

    /// Weights were counts. Each knot held the coefficients of all the variables that had entered
    /// before it, which makes one stretch.
    pub fn upgrade(self, blocks: &Blocks<'_>) -> head::Head {
        let later = blocks[1].len().checked_div(self.residual_length).unwrap_or(0);
        let mut seen = HashSet::new();
        let entries: Vec<_> = self.events.iter().filter(|event| seen.insert(event.1)).collect();
        let lengths = (0..self.knots.len().saturating_sub(later))
            .map(|knot| entries.partition_point(|entry| entry.0 < knot))
            .collect();
        let stretches = vec![(0, entries.iter().map(|entry| entry.1).collect())];
        head::Head {
            format: self.format,
            version: Version::CURRENT,
            lambda2: self.lambda2,
            method: self.method,
            penalty: Penalty::L1,
            estimate: self.estimate,
            choice: self.choice,
            terms: NamesForm {
                categories: categories(&self.metadata, &self.scaling.names),
                names: self.scaling.names,
                imputed: None,
            },
            metadata: self.metadata,
            path: Some(PathForm {
                stop: self.stop,
                variables_stopped_at: self.variables_stopped_at,
                noise_variance: self.noise_variance,
                last_fraction: None,
                measured_error: None,
                dependent_columns: Vec::new(),
                jumps: Vec::new(),
                rows: None,
                weight: self.scaling.form.count,
                scaling: self.scaling.form,
                knots: self.knots,
                events: self.events,
                stretches,
                lengths,
                residual_length: self.residual_length,
            }),
            models: Vec::new(),
            cross_validation: self.cross_validation,
        }
    }
}

/// The command kept its categories in the metadata.
fn categories(metadata: &Value, names: &[String]) -> Vec<CategoryForm> {
    #[derive(Deserialize)]
    struct Category {
        column: String,
        levels: Vec<String>,
    }

    let listed = Vec::<Category>::deserialize(&metadata["table"]["categories"]).unwrap_or_default();
    let places: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let form = |Category { column, levels }| {
        let first_term = *places.get(&format!("{column}={}", levels.get(1)?))?;
        Some(CategoryForm { column, first_term, levels, matches_by_value: true })
    };
    listed.into_iter().filter_map(form).collect()
}
