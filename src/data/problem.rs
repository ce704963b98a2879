//! The standardised problem: centred, scaled, with unpenalised columns projected out and twins
//! merged. It does not depend on λ₂, so one serves a whole list of them.

use std::panic::UnwindSafe;
use std::sync::{Arc, OnceLock};

use super::columns::Columns;
use super::rows::{WORKING_SQUARES, check_squares};
use super::scaling::Unpenalized;
use super::twins::{self, TWIN_TOLERANCE};
use super::{Moments, Names, Rotation, Rows, Sample, Scaling, Sign};
use crate::error::Result;
use crate::numeric::factor::Cholesky;
use crate::numeric::{Dense, Threads, add_gram, add_symmetric_product, as_column_mut, kernels};

/// A column depends on others when they leave less than this of its sum of squares.
pub(super) const DEPENDENT: f64 = 1e-13;

/// A direct solve keeps eight digits while its pivots keep this share of the largest.
const SOLVABLE: f64 = 1e-8;

/// The settings that shape the problem. Empty lists mean factor 1 and no constraint.
#[derive(Clone, Debug)]
pub(crate) struct Preparation {
    pub intercept: bool,
    pub normalize: bool,
    pub factors: Vec<f64>,
    pub signs: Vec<Sign>,
    /// For a fold: the sums of squares below which a column, or last the response, is constant.
    pub floors: Vec<f64>,
}

impl Preparation {
    /// For a fold of rows whose columns have these `spreads`. A column that varies there by less
    /// than the rounding of its whole spread is constant: the refit cannot see that variation, and
    /// scaling it up would make nonsense of the held-out rows.
    pub fn for_part_of(&self, mut spreads: Vec<f64>) -> Self {
        spreads.last_mut().into_iter().for_each(|response| *response = 0.0);
        let floor = |spread: f64| (f64::EPSILON * spread).powi(2).max(WORKING_SQUARES.start);
        Self { floors: spreads.into_iter().map(floor).collect(), ..self.clone() }
    }

    pub(super) fn is_negligible(&self, j: usize, squares: f64) -> bool {
        self.floors.get(j).is_some_and(|&floor| squares < floor)
    }

    /// The scaling before any column has been measured.
    fn scaling(&self, names: &Names, sample: Sample) -> Scaling {
        Scaling {
            intercept: self.intercept,
            normalize: self.normalize,
            factors: self.factors.clone(),
            signs: self.signs.clone(),
            ..Scaling::unmeasured(names.clone(), sample)
        }
    }
}

/// The norm of a centred column, or 0 if it varies by no more than the last bit of its values.
pub(super) fn norm_about(mean: f64, squares: f64, weight: f64) -> f64 {
    let norm = squares.sqrt();
    if norm > f64::EPSILON * mean.abs() * weight.sqrt() { norm } else { 0.0 }
}

pub(crate) enum Source<'a> {
    /// The lower triangle of ZᵀZ, with a last row and column for the response.
    Gram(Dense),
    Columns(Columns<'a>),
}

/// What each source finds out about the standardised columns, with the response last.
pub(super) struct Summary {
    /// Products with the response.
    pub correlations: Vec<f64>,
    /// Sums of squares, after the unpenalised columns are projected out.
    pub squares: Vec<f64>,
    /// Products with [`twins::probe`].
    pub keys: Vec<f64>,
}

pub(crate) struct Problem<'a> {
    pub scaling: Arc<Scaling>,
    pub source: Source<'a>,
    /// The variables that can enter.
    pub live: Vec<usize>,
    /// Zᵀy.
    pub correlations: Vec<f64>,
    /// The norms of the columns before projection, which set the scale of their rounding.
    pub lengths: Vec<f64>,
    /// An inactive variable's correlation stays within `-below · t ..= above · t`. A bound is
    /// the penalty factor, or infinite on a side where the variable may not enter.
    pub above: Vec<f64>,
    pub below: Vec<f64>,
    /// No more variables than this are independent.
    pub rank_bound: usize,
    /// The longest variable, and the length of the shortest of the `rank_bound` longest.
    pub longest: usize,
    pub spanning_length: f64,
    rotation: OnceLock<Option<Rotation>>,
}

/// Work that is put off until its result is wanted.
pub(crate) type Deferred<T> = Box<dyn FnOnce() -> T + Send + UnwindSafe>;

/// The residual sum of squares and the rank of an unpenalised fit on the live variables.
#[derive(Clone, Copy)]
pub(crate) struct LeastSquares {
    pub rss: f64,
    pub rank: usize,
}

impl<'a> Problem<'a> {
    pub fn from_moments(moments: Moments, preparation: &Preparation) -> Result<Self> {
        let Moments { names, sample, means, products: mut gram } = moments;
        let p = names.len();
        let mut scaling = preparation.scaling(&names, sample);
        let means: Vec<f64> = means.iter().map(|mean| mean.value()).collect();
        for (j, column) in gram.columns_mut().enumerate() {
            if preparation.intercept {
                scaling.means[j] = means[j];
            } else {
                kernels::add_scaled(&mut column[j..], sample.weight * means[j], &means[j..]);
            }
            if preparation.is_negligible(j, column[j]) {
                continue;
            }
            if column[j] != 0.0 || means[j] != scaling.means[j] {
                check_squares(&names, j, column[j])?;
            }
            scaling.norms[j] = norm_about(scaling.means[j], column[j], sample.weight);
        }
        rescale(&mut gram, &(0..=p).map(|j| scaling.multiplier(j)).collect::<Vec<_>>());
        project_out(&mut gram, &mut scaling);

        let inverse_length = |j| match scaling.norms[j] * scaling.multiplier(j) {
            0.0 => 0.0,
            length => 1.0 / length,
        };
        let probe = twins::probe(p + 1).into_iter().enumerate();
        let probe: Vec<f64> = probe.map(|(j, value)| value * inverse_length(j)).collect();
        let mut keys = vec![0.0; p + 1];
        gram.add_symmetric_times(1.0, &probe, &mut keys);
        let summary = Summary {
            correlations: (0..=p).map(|j| gram.symmetric(p, j)).collect(),
            squares: (0..=p).map(|j| gram.symmetric(j, j)).collect(),
            keys,
        };
        Ok(Self::new(scaling, Source::Gram(gram), summary))
    }

    pub fn from_rows(
        rows: &'a Rows<'a>,
        preparation: &Preparation,
        threads: Threads,
    ) -> Result<Self> {
        let mut scaling = preparation.scaling(rows.names(), rows.sample());
        let (columns, summary) = Columns::measure(rows, preparation, &mut scaling, threads)?;
        Ok(Self::new(scaling, Source::Columns(columns), summary))
    }

    fn new(mut scaling: Scaling, mut source: Source<'a>, summary: Summary) -> Self {
        let Summary { mut correlations, squares, keys } = summary;
        let p = scaling.predictors();
        scaling.first_rss = squares[p].max(0.0);
        let mut lengths: Vec<f64> =
            (0..=p).map(|j| scaling.norms[j] * scaling.multiplier(j)).collect();
        let (mut above, mut below) = (vec![f64::INFINITY; p], vec![f64::INFINITY; p]);
        let can_enter = |&j: &usize| {
            let factor = scaling.factor(j);
            factor > 0.0 && factor.is_finite() && squares[j] > DEPENDENT * lengths[j].powi(2)
        };
        let mut live: Vec<usize> = (0..p).filter(can_enter).collect();
        for &j in &live {
            if scaling.sign(j) != Sign::NonPositive {
                above[j] = scaling.factor(j);
            }
            if scaling.sign(j) != Sign::NonNegative {
                below[j] = scaling.factor(j);
            }
        }

        let keyed = live.iter().map(|&j| (j, keys[j] / lengths[j]));
        scaling.twins = twins::find(keyed, 4.0 * TWIN_TOLERANCE, |a, b| {
            let opposite = source.orientation(a, b, &lengths)?;
            let bounds = if opposite { (below[b], above[b]) } else { (above[b], below[b]) };
            ((above[a], below[a]) == bounds).then_some(opposite)
        });
        if !scaling.twins.is_empty() {
            let mut roots: Vec<f64> =
                scaling.copies().iter().map(|&k| f64::from(k).sqrt()).collect();
            roots.push(1.0);
            live.retain(|&j| roots[j] > 0.0);
            for values in [&mut correlations, &mut lengths] {
                kernels::combine(values, &roots, |value, root| value * root);
            }
            for bounds in [&mut above, &mut below] {
                let merged =
                    |bound: f64, root: f64| if root > 0.0 { bound * root } else { f64::INFINITY };
                kernels::combine(bounds, &roots, merged);
            }
            match &mut source {
                Source::Gram(gram) => rescale(gram, &roots),
                Source::Columns(columns) => columns.rescale(&roots),
            }
        }
        let rank_bound = scaling.free_rows().min(live.len());
        let longest = live.iter().copied().max_by(|&a, &b| lengths[a].total_cmp(&lengths[b]));
        let mut sorted: Vec<f64> = live.iter().map(|&j| lengths[j]).collect();
        let spanning_length = rank_bound
            .checked_sub(1)
            .map_or(0.0, |last| *sorted.select_nth_unstable_by(last, |a, b| b.total_cmp(a)).1);
        let (scaling, rotation) = (Arc::new(scaling), OnceLock::new());
        Self {
            scaling,
            source,
            live,
            correlations,
            lengths,
            above,
            below,
            rank_bound,
            longest: longest.unwrap_or(0),
            spanning_length,
            rotation,
        }
    }

    pub fn predictors(&self) -> usize {
        self.above.len()
    }

    pub fn response_length(&self) -> f64 {
        self.scaling.response_norm()
    }

    /// The penalty factor of a live variable.
    pub fn factor(&self, j: usize) -> f64 {
        self.above[j].min(self.below[j])
    }

    /// The t at which a live variable would enter the empty model.
    pub fn entry(&self, j: usize) -> f64 {
        (self.correlations[j] / self.above[j]).max(-self.correlations[j] / self.below[j])
    }

    /// zⱼᵀ(y − Zβ) for each of `variables`, with a column for each column β of `solutions`.
    pub fn correlations_at(
        &self,
        solutions: &Dense,
        variables: &[usize],
        threads: Threads,
    ) -> Dense {
        let gram = match &self.source {
            Source::Columns(columns) => {
                return columns.correlate(
                    variables,
                    &columns.residuals(solutions, threads),
                    threads,
                );
            }
            Source::Gram(gram) => gram,
        };
        let mut out = Dense::zeros(variables.len(), solutions.cols());
        let parts = out.columns_mut().zip(solutions.columns());
        threads.for_pass(gram.values().len() / 2).map(parts, |(out, beta)| {
            let mut all = self.correlations.clone();
            gram.add_symmetric_times(-1.0, beta, &mut all);
            out.iter_mut().zip(variables).for_each(|(out, &j)| *out = all[j]);
        });
        out
    }

    /// The columns in the coordinates of their singular vectors, computed once for all λ₂.
    pub fn rotation(&self, threads: Threads) -> Option<&Rotation> {
        let Source::Columns(columns) = &self.source else { return None };
        self.rotation.get_or_init(|| Rotation::new(self, columns, threads)).as_ref()
    }

    /// How many numbers the problem holds, counting two in single precision as one.
    pub fn held_values(&self) -> usize {
        let rotated = self.rotation.get().and_then(Option::as_ref);
        rotated.map_or(0, |rotation| rotation.columns.values().len() * 3 / 2)
            + match &self.source {
                Source::Gram(gram) => gram.values().len(),
                Source::Columns(columns) => {
                    columns.sketch.as_ref().map_or(0, |s| s.values().len() / 2)
                }
            }
    }

    pub fn is_rotated(&self) -> bool {
        self.rotation.get().is_some()
    }

    /// The columns that cannot enter because others reproduce them: the unpenalised ones do, or, in
    /// the lasso, an earlier twin.
    pub fn dependent_columns(&self, lambda2: f64) -> Vec<usize> {
        let scaling = &self.scaling;
        let mut is_lost: Vec<bool> = (0..self.predictors())
            .map(|j| scaling.norms[j] > 0.0 && scaling.factor(j).is_finite())
            .collect();
        let sharing = scaling.twins.iter().filter(|_| lambda2 > 0.0).map(|twin| twin.column);
        let kept = scaling.unpenalized.iter().map(|free| free.column).chain(sharing);
        kept.chain(self.live.iter().copied()).for_each(|j| is_lost[j] = false);
        (0..is_lost.len()).filter(|&j| is_lost[j]).collect()
    }

    /// Whether there are variables enough for least squares to leave no residual.
    pub fn can_fit_exactly(&self) -> bool {
        self.live.len() >= self.scaling.free_rows()
    }

    /// Ridge regression, where the path ends, by one solve. `None` where that would be much less
    /// accurate than the path.
    pub fn ridge(&self, lambda2: f64, threads: Threads) -> Option<Vec<f64>> {
        let Source::Gram(gram) = &self.source else { return self.wide_ridge(lambda2, threads) };
        let mut matrix = Dense::zeros(self.live.len(), self.live.len());
        matrix.gather_lower(gram, &self.live, threads);
        matrix.columns_mut().enumerate().for_each(|(j, column)| column[j] += lambda2);
        let factor = Cholesky::new(matrix, SOLVABLE, threads);
        let mut solved: Vec<f64> = self.live.iter().map(|&j| self.correlations[j]).collect();
        factor.solve(&mut solved);
        let mut solution = vec![0.0; self.predictors()];
        self.live.iter().zip(solved).for_each(|(&j, value)| solution[j] = value);
        (factor.rank() == self.live.len()).then_some(solution)
    }

    /// The same on the columns, whose rotated coordinates make the system diagonal.
    pub fn wide_ridge(&self, lambda2: f64, threads: Threads) -> Option<Vec<f64>> {
        let Rotation { response, spreads, columns, .. } = self.rotation(threads)?;
        if lambda2 < SOLVABLE * spreads.last()?.powi(2) {
            return None;
        }
        let dual: Vec<f64> =
            response.iter().zip(spreads).map(|(y, s)| y / (s * s + lambda2)).collect();
        let noise = 1e-14 * kernels::norm(&dual);
        let coefficient = |column: &[f64]| {
            Some(kernels::dot(column, &dual)).filter(|b| b.abs() > noise * kernels::norm(column))
        };
        Some(columns.columns().map(|column| coefficient(column).unwrap_or(0.0)).collect())
    }

    /// The least-squares fit, to be worked out when wanted. `None` when there are far more columns
    /// than rows and the path has not needed the rotation: that fit is then all but always exact.
    pub fn into_least_squares(self, threads: Threads) -> Option<Deferred<LeastSquares>> {
        if let Some(Some(rotation)) = self.rotation.get() {
            let known = LeastSquares { rss: rotation.unreachable_squares, rank: rotation.rank };
            return Some(Box::new(move || known));
        }
        let size = self.live.len();
        let of_live = |values: &[f64]| self.live.iter().map(|&j| values[j]).collect::<Vec<_>>();
        let (gram, lengths, mut explained) = match self.source {
            // Factored in place: a length of zero takes a variable out.
            Source::Gram(gram) => {
                let mut lengths = vec![0.0; gram.cols()];
                self.live.iter().for_each(|&j| lengths[j] = self.lengths[j]);
                (gram, lengths, self.correlations)
            }
            Source::Columns(_) if size > 3 * self.rank_bound / 2 + 64 => return None,
            Source::Columns(columns) => {
                let (mut z, mut gram) = (Dense::default(), Dense::zeros(size, size));
                columns.gather(&self.live, &mut z, threads);
                add_gram(gram.view_mut(), z.view(), threads);
                (gram, of_live(&self.lengths), of_live(&self.correlations))
            }
        };
        let first_rss = self.scaling.first_rss;
        Some(Box::new(move || {
            // On one thread: a worker that waited for others might be handed a task that waits for this.
            let factor = Cholesky::relative_to(gram, &lengths, DEPENDENT, Threads::One);
            factor.solve_first_half(as_column_mut(&mut explained), Threads::One);
            LeastSquares {
                rss: first_rss - kernels::dot(&explained, &explained),
                rank: factor.rank(),
            }
        }))
    }
}

impl Source<'_> {
    fn orientation(&self, a: usize, b: usize, lengths: &[f64]) -> Option<bool> {
        let tolerance = TWIN_TOLERANCE * lengths[a];
        match self {
            Self::Gram(gram) => {
                twins::orientation(lengths.iter().enumerate().map(|(i, length)| {
                    (gram.symmetric(i, a), gram.symmetric(i, b), tolerance * length)
                }))
            }
            Self::Columns(columns) => {
                let mut pair = Dense::default();
                columns.gather(&[a, b], &mut pair, Threads::One);
                let entries = pair.column(0).iter().zip(pair.column(1));
                twins::orientation(entries.map(|(a, b)| (*a, *b, tolerance)))
            }
        }
    }
}

fn rescale(gram: &mut Dense, multipliers: &[f64]) {
    for (j, column) in gram.columns_mut().enumerate() {
        let own = multipliers[j];
        kernels::combine(&mut column[j..], &multipliers[j..], |value, other| value * own * other);
    }
}

/// The columns with factor 0.
pub(super) fn unpenalized_columns(scaling: &Scaling) -> Vec<usize> {
    (0..scaling.factors.len()).filter(|&j| scaling.factor(j) == 0.0).collect()
}

/// Records each independent unpenalised column, given a column of `regressions` per data column.
pub(super) fn record_unpenalized(scaling: &mut Scaling, factor: &Cholesky, regressions: &Dense) {
    let columns = unpenalized_columns(scaling).into_iter().enumerate();
    let independent = columns.filter(|(k, _)| !factor.is_dependent(*k));
    scaling.unpenalized = independent
        .map(|(k, column)| Unpenalized {
            column,
            regressions: regressions.columns().map(|all| all[k]).collect(),
        })
        .collect();
}

fn project_out(gram: &mut Dense, scaling: &mut Scaling) {
    let free = unpenalized_columns(scaling);
    if free.is_empty() {
        return;
    }
    let mut own = Dense::zeros(free.len(), free.len());
    own.gather_lower(gram, &free, Threads::One);
    let factor = Cholesky::new(own, DEPENDENT, Threads::One);
    let mut cross = Dense::zeros(free.len(), gram.cols());
    cross.fill_columns(Threads::One, |j, column| {
        column.iter_mut().zip(&free).for_each(|(out, &k)| *out = gram.symmetric(j, k));
    });
    factor.solve_first_half(cross.view_mut(), Threads::One);
    add_symmetric_product(
        gram.view_mut(),
        -1.0,
        cross.view().transpose(),
        cross.view(),
        Threads::One,
    );
    factor.solve_second_half(cross.view_mut(), Threads::One);
    record_unpenalized(scaling, &factor, &cross);
}
