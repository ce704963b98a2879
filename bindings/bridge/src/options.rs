//! The command's options, with underscores, into the one settings type.

use larsen::{At, Convention, Estimate, FirstFit, Folds, Grid, Penalty, Rule, Settings, Sign};

use crate::failure::{Failure, Result};
use crate::keywords::{Ids, Keywords, Label, at_most_one, convert};
use crate::value::Value;

pub(crate) fn resources(keywords: &mut Keywords) -> Result<Settings> {
    let mut settings = Settings::default();
    settings.threads = keywords.get("threads")?;
    settings.memory_limit = match keywords.take("memory_limit") {
        Some(text @ (Value::Text(_) | Value::Texts(_))) => {
            let bytes = larsen::parse_bytes(&convert::<String>("memory_limit", text)?);
            Some(bytes.ok_or_else(|| {
                Failure::Value("`memory_limit` must be bytes, or a size such as \"32G\"".into())
            })?)
        }
        bytes => bytes.map(|bytes| convert("memory_limit", bytes)).transpose()?,
    };
    Ok(settings)
}

/// Those that every kind of fit takes.
pub(crate) fn estimator(keywords: &mut Keywords, settings: &mut Settings) -> Result<()> {
    settings.lambda2 = keywords.get("lambda2")?;
    settings.convention = convention(keywords)?;
    settings.intercept =
        switch(keywords, "intercept", "no_intercept")?.unwrap_or(settings.intercept);
    settings.normalize = switch(keywords, "normalize", "no_normalize")?;
    settings.estimate = estimate(keywords)?;
    settings.max_steps = keywords.get("max_steps")?;
    settings.max_variables = keywords.get("max_variables")?;
    keywords.set("min_penalty", &mut settings.min_penalty)?;
    settings.max_fraction = keywords.get("max_fraction")?;
    settings.method = keywords.word("method")?.unwrap_or(settings.method);
    keywords.set("positive", &mut settings.positive)?;
    settings.signs = keywords.take("signs").map(signs).transpose()?;
    match keywords.take("penalty_factors") {
        Some(named @ Value::Record(_)) => {
            settings.named_factors = convert("penalty_factors", named)?
        }
        listed => {
            settings.penalty_factors =
                listed.map(|own| convert("penalty_factors", own)).transpose()?
        }
    }
    settings.adaptive = keywords.get("adaptive")?;
    keywords.set("garrote", &mut settings.garrote)?;
    if let Some((lambda2, s)) = keywords.get("first_fit")? {
        settings.first_fit = FirstFit::ElasticNet { lambda2, at: At::Fraction(s) };
    }
    settings.noise_variance = keywords.get("noise_variance")?;
    keywords.set("for_saving", &mut settings.for_saving)?;
    penalty(keywords, settings)
}

pub(crate) fn estimate(keywords: &mut Keywords) -> Result<Option<Estimate>> {
    at_most_one([
        ("naive", keywords.flag("naive")?.then_some(Estimate::Naive)),
        ("corrected", keywords.flag("corrected")?.then_some(Estimate::Corrected)),
        ("estimate", keywords.word("estimate")?),
    ])
}

fn switch(keywords: &mut Keywords, on: &'static str, off: &'static str) -> Result<Option<bool>> {
    at_most_one([(on, keywords.get(on)?), (off, keywords.flag(off)?.then_some(false))])
}

fn convention(keywords: &mut Keywords) -> Result<Option<Convention>> {
    let mut pair = |name, parts: [&str; 2], make: fn((f64, f64)) -> Convention| {
        let given = match keywords.take(name) {
            Some(Value::Record(mut named)) => {
                named.sort_by_key(|own| own.0 != parts[0]);
                if !named.iter().map(|own| &own.0).eq(parts) {
                    return Err(Failure::Value(format!(
                        "`{name}` must have the names {}",
                        parts.join(" and ")
                    )));
                }
                Some((convert(name, named.remove(0).1)?, convert(name, named.remove(0).1)?))
            }
            listed => listed.map(|own| convert(name, own)).transpose()?,
        };
        Ok((name, given.map(make)))
    };
    at_most_one([
        pair("glmnet", ["alpha", "lambda"], |(alpha, lambda)| Convention::Glmnet {
            alpha,
            lambda,
        })?,
        pair("sklearn", ["alpha", "l1_ratio"], |(alpha, l1_ratio)| Convention::Sklearn {
            alpha,
            l1_ratio,
        })?,
        pair("sklearn_scaled", ["alpha", "l1_ratio"], |(alpha, l1_ratio)| {
            Convention::SklearnScaled { alpha, l1_ratio }
        })?,
    ])
}

fn signs(value: Value) -> Result<Vec<Sign>> {
    if let Value::Record(_) = value {
        return Err(Failure::Type(
            "`signs` goes by place; give one for each term, without names".into(),
        ));
    }
    if let Value::Texts(words) = value {
        return words.iter().map(|word| Ok(word.parse()?)).collect();
    }
    let sign = |number| match number {
        -1.0 => Ok(Sign::NonPositive),
        0.0 => Ok(Sign::Any),
        1.0 => Ok(Sign::NonNegative),
        _ => Err(Failure::Value(format!("`signs` holds {number}, but each must be -1, 0 or 1"))),
    };
    convert::<Vec<f64>>("signs", value)?.into_iter().map(sign).collect()
}

fn penalty(keywords: &mut Keywords, settings: &mut Settings) -> Result<()> {
    let groups = match (keywords.flag("group_lasso")?, keywords.flag("orthonormal_groups")?) {
        (false, true) => {
            return Err(Failure::Value("`orthonormal_groups` needs `group_lasso`".into()));
        }
        (true, true) => Some(Penalty::OrthonormalGroupLasso),
        (plain, false) => plain.then_some(Penalty::GroupLasso),
    };
    let chosen = at_most_one([
        ("scad", keywords.get("scad")?.map(Penalty::Scad)),
        ("mcp", keywords.get("mcp")?.map(Penalty::Mcp)),
        ("lq", keywords.get("lq")?.map(Penalty::Lq)),
        ("group_lasso", groups),
        ("sup_norm", keywords.flag("sup_norm")?.then_some(Penalty::SupNorm)),
    ])?;
    (settings.penalty, settings.penalties) =
        (chosen.unwrap_or_default(), keywords.get("penalties")?);
    match keywords.take("term_groups") {
        Some(named @ Value::Record(_)) => {
            let named: Vec<(String, Label)> = convert("term_groups", named)?;
            settings.named_groups =
                named.into_iter().map(|(term, group)| (term, group.0)).collect();
        }
        Some(listed) => settings.term_groups = Some(convert::<Ids>("term_groups", listed)?.0),
        None => {}
    }
    Ok(())
}

/// How the rows are split, as far as that is known before the table is read.
pub(crate) struct Splitting {
    kind: Kind,
    count: Option<usize>,
    seed: u64,
    /// The keyword that gives each row's id or names a column of them, and its value.
    pub ids: Option<(&'static str, Value)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Random,
    Given,
    Grouped,
    LeaveOneOut,
    ForwardChaining,
}

impl Splitting {
    pub fn none() -> Self {
        Self { kind: Kind::Random, count: None, seed: Folds::DEFAULT_SEED, ids: None }
    }

    pub fn folds(&self, ids: Option<Ids>) -> Folds {
        match (self.kind, ids) {
            (Kind::Given, Some(ids)) => Folds::from_ids(ids.0),
            (_, Some(ids)) => Folds::grouped(ids.0, self.count, self.seed),
            (Kind::LeaveOneOut, _) => Folds::leave_one_out(),
            (Kind::ForwardChaining, _) => Folds::forward_chaining(self.count),
            _ => Folds::random(self.count, self.seed),
        }
    }

    /// Moments come in their folds, which can at most be called a chain.
    pub fn check_for_moments(&self, folds: usize) -> Result<()> {
        if matches!(self.kind, Kind::Random | Kind::ForwardChaining)
            && self.count.is_none_or(|count| count == folds)
        {
            return Ok(());
        }
        Err(Failure::Value(
            "moments are already in their folds; choose the folds when making them".into(),
        ))
    }
}

pub(crate) fn tuning(keywords: &mut Keywords, settings: &mut Settings) -> Result<Splitting> {
    settings.by = keywords.word("by")?;
    settings.grid = at_most_one([
        ("grid", keywords.get("grid")?.map(Grid::Points)),
        ("grid_values", keywords.get("grid_values")?.map(Grid::Values)),
    ])?;
    if keywords.flag("one_se")? {
        settings.rule = Rule::OneStandardError;
    }
    keywords.set("rescale_folds", &mut settings.rescale_folds)?;
    keywords.set("repeats", &mut settings.repeats)?;
    keywords.set("nested", &mut settings.nested)?;
    keywords.set("predictions", &mut settings.predictions)?;

    let (count, listed) = match keywords.take("folds") {
        Some(value) if is_list(&value) => (None, Some(value)),
        count => (count.map(|count| convert("folds", count)).transpose()?, None),
    };
    let by_ids = |name, kind, ids: Option<Value>| (name, ids.map(|ids| (kind, Some((name, ids)))));
    let chosen = at_most_one([
        by_ids("folds", Kind::Given, listed),
        by_ids("fold_column", Kind::Given, keywords.take("fold_column")),
        by_ids("group_column", Kind::Grouped, keywords.take("group_column")),
        ("leave_one_out", keywords.flag("leave_one_out")?.then_some((Kind::LeaveOneOut, None))),
        (
            "forward_chaining",
            keywords.flag("forward_chaining")?.then_some((Kind::ForwardChaining, None)),
        ),
    ])?;
    let (kind, ids) = chosen.unwrap_or((Kind::Random, None));
    if count.is_some() && matches!(kind, Kind::Given | Kind::LeaveOneOut) {
        return Err(Failure::Value(
            "`fold_column` and `leave_one_out` settle the folds, so leave `folds` out".into(),
        ));
    }
    Ok(Splitting { kind, count, seed: seed(keywords)?, ids })
}

pub(crate) fn selecting(keywords: &mut Keywords, settings: &mut Settings) -> Result<Splitting> {
    settings.variables = keywords.get("variables")?;
    keywords.set("subsamples", &mut settings.subsamples)?;
    keywords.set("false_positives", &mut settings.false_positives)?;
    let ids = keywords.take("group_column").map(|ids| ("group_column", ids));
    Ok(Splitting { kind: Kind::Grouped, count: None, seed: seed(keywords)?, ids })
}

fn seed(keywords: &mut Keywords) -> Result<u64> {
    Ok(keywords.get("seed")?.unwrap_or(Folds::DEFAULT_SEED))
}

fn is_list(value: &Value) -> bool {
    match value {
        Value::Numbers(own) => own.len() > 1,
        Value::Integers(own) => own.len() > 1,
        Value::Texts(own) => own.len() > 1,
        _ => false,
    }
}
