//! The saved form of a path, and the checks of everything that a query relies on. No size is
//! taken on trust: each is the length of something that the file holds.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::blocks::{Block, Blocks};
use super::flaw::{Flaw, ensure};
use crate::descent::Penalty;
use crate::design::Sample;
use crate::lars::{Coefficients, Event, KnotSums, Method, Residuals, Stop, Stretch, Trace};
use crate::numeric::{Dense, kernels};
use crate::path::{Estimate, Path};
use crate::problem::{Scaling, Sign, Twin, Unpenalized};
use crate::schema::Names;

#[derive(Serialize, Deserialize)]
pub(super) struct PathForm {
    pub stop: Stop,
    pub variables_stopped_at: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_fraction: Option<f64>,
    pub noise_variance: Option<f64>,
    pub measured_error: Option<f64>,
    pub dependent_columns: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub jumps: Vec<usize>,
    pub rows: Option<usize>,
    pub weight: f64,
    pub scaling: ScalingForm,
    /// t, L1 norm, yᵀZβ, ‖Zβ‖² and the smoother's trace.
    pub knots: Vec<[f64; 5]>,
    /// Knot, variable and new sign.
    pub events: Vec<(usize, usize, i8)>,
    /// A first knot, and the variables whose coefficients are held from there on.
    pub stretches: Vec<(usize, Vec<usize>)>,
    /// How many coefficients each knot holds, up to the first that holds a residual.
    pub lengths: Vec<usize>,
    pub residual_length: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ScalingForm {
    pub count: f64,
    pub intercept: bool,
    pub normalize: bool,
    pub means: Vec<f64>,
    pub norms: Vec<f64>,
    /// JSON has no infinity, so that is `null`.
    pub factors: Vec<Option<f64>>,
    pub signs: Vec<Sign>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<usize>,
    pub twins: Vec<TwinForm>,
    pub unpenalized: Vec<UnpenalizedForm>,
    pub first_rss: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TwinForm {
    pub column: usize,
    pub leader: usize,
    pub opposite: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct UnpenalizedForm {
    pub column: usize,
    pub regressions: Vec<f64>,
}

impl PathForm {
    pub fn of(path: &Path) -> Result<(Self, Blocks<'_>), Flaw> {
        let (trace, coefficients) = (&path.trace, &path.trace.coefficients);
        let stretch = |stretch: &Stretch| (stretch.first_knot, stretch.variables.clone());
        let form = Self {
            stop: trace.stop,
            variables_stopped_at: trace.variables_stopped_at,
            last_fraction: Some(trace.last_fraction).filter(|&s| s < 1.0),
            noise_variance: path.noise_variance(),
            measured_error: trace.error,
            dependent_columns: trace.dependent.clone(),
            jumps: trace.jumps.clone(),
            rows: path.scaling.sample.rows,
            weight: path.scaling.sample.weight,
            scaling: ScalingForm::of(&path.scaling),
            knots: trace.knots.iter().map(|k| [k.t, k.l1, k.cross, k.fitted, k.freedom]).collect(),
            events: trace.events.iter().map(|e| (e.knot, e.variable, e.sign)).collect(),
            stretches: coefficients.stretches.iter().map(stretch).collect(),
            lengths: (0..coefficients.knots()).map(|knot| coefficients.at(knot).len()).collect(),
            residual_length: trace.residuals.as_ref().map_or(0, |later| later.columns.rows()),
        };
        let [residuals, rotated] = match &trace.residuals {
            None => [&[][..]; 2].map(Block::Borrowed),
            Some(later) if later.is_rotated => {
                [Block::joined(&later.legs), Block::Borrowed(later.columns.values())]
            }
            Some(later) => later
                .rotated()
                .ok_or("the columns could not be rotated")?
                .map(|own| Block::Owned(own.into_buffer())),
        };
        Ok((form, [Block::Borrowed(&coefficients.values), residuals, rotated]))
    }

    pub fn into_path(
        self,
        names: Names,
        lambda2: f64,
        method: (Method, Penalty),
        estimate: Estimate,
        blocks: Blocks<'_>,
    ) -> Path {
        let [values, residuals, rotated] = blocks.map(Block::into_buffer);
        let sample = Sample { rows: self.rows, count: self.scaling.count, weight: self.weight };
        let scaling = self.scaling.into_scaling(names, sample);
        let stretch = |(first_knot, variables)| Stretch { first_knot, variables };
        let stretches = self.stretches.into_iter().map(stretch).collect();
        let sums =
            |[t, l1, cross, fitted, freedom]: [f64; 5]| KnotSums { t, l1, cross, fitted, freedom };
        let event = |(knot, variable, sign)| Event { knot, variable, sign };
        let trace = Trace {
            knots: self.knots.into_iter().map(sums).collect(),
            events: self.events.into_iter().map(event).collect(),
            stop: self.stop,
            variables_stopped_at: self.variables_stopped_at,
            last_fraction: self.last_fraction.unwrap_or(1.0),
            coefficients: Coefficients::from_parts(stretches, &self.lengths, values),
            residuals: (!residuals.is_empty()).then(|| Residuals {
                legs: vec![Dense::from_buffer(self.residual_length, residuals)],
                columns: Arc::new(Dense::from_buffer(self.residual_length, rotated)),
                is_rotated: true,
                factors: scaling.variable_factors(),
                lambda2,
            }),
            jumps: self.jumps,
            dependent: self.dependent_columns,
            error: self.measured_error,
        };
        let mut path = Path::new(Arc::new(scaling), trace, lambda2, method, estimate);
        path.set_noise_variance(Box::new(move || self.noise_variance));
        path
    }

    pub fn validate(
        &self,
        p: usize,
        lambda2: f64,
        (method, penalty): (Method, Penalty),
        blocks: &Blocks<'_>,
    ) -> Result<(), Flaw> {
        ensure(self.weight > 0.0, "the total weight is not positive")?;
        ensure(self.noise_variance.is_none_or(|v| v > 0.0), "the noise variance is not positive")?;
        ensure(self.dependent_columns.iter().all(|&j| j < p), "a dependent column does not exist")?;
        ensure(
            self.last_fraction
                .is_none_or(|s| (0.0..1.0).contains(&s) && self.stop != Stop::Complete),
            "the last fraction contradicts the stop",
        )?;
        self.scaling.validate(p)?;
        self.validate_knots(method, penalty)?;
        self.validate_events(p)?;
        self.validate_coefficients(p, blocks[0].len())?;

        let later = self.knots.len() - self.lengths.len();
        let holds = |block: &Block<'_>, columns: usize| {
            self.residual_length.checked_mul(columns) == Some(block.len())
        };
        ensure(
            holds(&blocks[1], later) && holds(&blocks[2], p),
            "the residuals or rotated columns do not fit the knots and names",
        )?;
        ensure(
            later == 0 || (lambda2 > 0.0 && self.residual_length > 0),
            "a knot has neither coefficients nor a residual that gives them",
        )?;
        ensure(blocks.iter().all(|block| kernels::all_finite(block)), "a number is not finite")
    }

    fn validate_knots(&self, method: Method, penalty: Penalty) -> Result<(), Flaw> {
        let last = self.knots.last().map(|knot| knot[0]);
        ensure(last.is_some_and(|t| t >= 0.0), "there is no knot, or a penalty is negative")?;
        ensure(self.knots.is_sorted_by(|a, b| a[0] > b[0]), "the penalties do not fall")?;
        let is_step = |knot: &usize| penalty.is_on_grid() && (1..self.knots.len()).contains(knot);
        ensure(
            self.jumps.is_sorted() && self.jumps.iter().all(is_step),
            "the jumps do not fit the grid",
        )?;
        if penalty.is_on_grid() {
            let is_plain = method == Method::Lasso
                && self.lengths.len() == self.knots.len()
                && self.last_fraction.is_none();
            return ensure(
                is_plain && self.knots.iter().all(|knot| knot[1] >= 0.0),
                "the grid has what only an exact path can",
            );
        }
        ensure(
            (last == Some(0.0)) == (self.stop == Stop::Complete),
            "the last penalty contradicts the stop",
        )?;
        let rising = method == Method::Lar || self.knots.is_sorted_by(|a, b| a[1] <= b[1]);
        ensure(rising && self.knots[0][1] == 0.0, "the norms do not rise from 0")
    }

    fn validate_events(&self, p: usize) -> Result<(), Flaw> {
        let in_order = self.events.is_sorted_by_key(|&(knot, _, sign)| (knot, sign != 0));
        ensure(
            in_order && self.events.last().is_none_or(|last| last.0 < self.knots.len()),
            "the events are out of order",
        )?;
        let mut is_in = vec![false; p];
        let is_possible = |&(_, variable, sign): &(usize, usize, i8)| {
            variable < p
                && (-1..=1).contains(&sign)
                && std::mem::replace(&mut is_in[variable], sign != 0) == (sign == 0)
        };
        ensure(
            self.events.iter().all(is_possible),
            "a variable enters twice, leaves without entering, or does not exist",
        )
    }

    fn validate_coefficients(&self, p: usize, values: usize) -> Result<(), Flaw> {
        let (stretches, knots) = (&self.stretches, self.lengths.len());
        let covered = knots <= self.knots.len()
            && stretches.first().is_some_and(|first| first.0 == 0)
            && stretches.is_sorted_by(|a, b| a.0 < b.0)
            && stretches.last().is_some_and(|last| last.0 < knots);
        ensure(covered, "the stretches do not fit the knots")?;
        let ends = stretches.iter().skip(1).map(|next| next.0).chain([knots]);
        let fits = stretches.iter().zip(ends).all(|((first, variables), end)| {
            variables.iter().all(|&j| j < p)
                && self.lengths[*first..end].iter().all(|&length| length <= variables.len())
        });
        ensure(
            fits && self.lengths.iter().sum::<usize>() == values,
            "the coefficients do not fit their stretches",
        )
    }
}

impl ScalingForm {
    fn of(scaling: &Scaling) -> Self {
        let twin =
            |&Twin { column, leader, opposite }: &Twin| TwinForm { column, leader, opposite };
        let unpenalized = |free: &Unpenalized| UnpenalizedForm {
            column: free.column,
            regressions: free.regressions.clone(),
        };
        Self {
            count: scaling.sample.count,
            intercept: scaling.intercept,
            normalize: scaling.normalize,
            means: scaling.means.clone(),
            norms: scaling.norms.clone(),
            factors: scaling.factors.iter().map(|&w| w.is_finite().then_some(w)).collect(),
            signs: scaling.signs.clone(),
            groups: scaling.groups.clone(),
            twins: scaling.twins.iter().map(twin).collect(),
            unpenalized: scaling.unpenalized.iter().map(unpenalized).collect(),
            first_rss: scaling.first_rss,
        }
    }

    fn into_scaling(self, names: Names, sample: Sample) -> Scaling {
        let twin = |TwinForm { column, leader, opposite }| Twin { column, leader, opposite };
        let unpenalized =
            |UnpenalizedForm { column, regressions }| Unpenalized { column, regressions };
        Scaling {
            names,
            sample,
            intercept: self.intercept,
            normalize: self.normalize,
            means: self.means,
            norms: self.norms,
            factors: self.factors.iter().map(|w| w.unwrap_or(f64::INFINITY)).collect(),
            signs: self.signs,
            groups: self.groups,
            twins: self.twins.into_iter().map(twin).collect(),
            unpenalized: self.unpenalized.into_iter().map(unpenalized).collect(),
            first_rss: self.first_rss,
        }
    }

    fn validate(&self, p: usize) -> Result<(), Flaw> {
        ensure(self.count > 0.0, "the count is not positive")?;
        ensure(
            self.means.len() == p + 1
                && self.norms.len() == p + 1
                && [self.factors.len(), self.signs.len()].iter().all(|&len| len == 0 || len == p),
            "the means, norms, factors or signs do not fit the names",
        )?;
        ensure(
            self.groups.is_empty()
                || (self.groups.len() == p && self.groups.iter().all(|&j| j < p)),
            "the groups do not fit the names",
        )?;
        let mut sizes = self.norms.iter().chain(self.factors.iter().flatten());
        ensure(
            self.first_rss >= 0.0 && sizes.all(|&size| size >= 0.0),
            "a norm, a factor or the first RSS is negative",
        )?;
        let mut taken = vec![false; p];
        let mut take = |column: usize| column < p && !std::mem::replace(&mut taken[column], true);
        let sound = self.twins.iter().all(|twin| twin.leader < twin.column && take(twin.column))
            && self.unpenalized.iter().all(|u| u.regressions.len() == p + 1 && take(u.column))
            && self.twins.iter().all(|twin| !taken[twin.leader]);
        ensure(sound, "the twin or unpenalised columns do not fit the names")
    }
}
