//! When the n × n form should take over from the working set.
//!
//! That form gives βⱼ as a difference of two numbers of the size of t, over λ₂. So it waits until t
//! is small enough beside λ₂·β, and until the active set is so large beside the rows that it is faster.

use super::Job;
use crate::design::Coordinates;
use crate::memory::bytes_of;
use crate::numeric::{Dense, Threads};
use crate::problem::Augmented;

/// The ratio of t to λ₂·β that is put up with, at which β loses three digits.
const USUAL_CANCELLATION: f64 = 1e3;
/// It rises to this as λ₂ falls far below `TINY_RIDGE`, where the Gram matrix would lose more.
const MOST_CANCELLATION: f64 = 1e8;
/// λ₂ counts as tiny below this share of a column's sum of squares.
const TINY_RIDGE: f64 = 1e-5;
/// A piece that is shorter than this share of t has no point that is clear of both its knots.
const SHORTEST_PIECE: f64 = 1e-7;
/// The form loses the digits of this ratio of sums of squares; see [`Handover::outsized`].
const MOST_UNEVEN: f64 = 1e8;
/// With this many active variables per row, and so many more, a working set's knots cost several
/// times the form's.
const OVERDUE_PER_ROW: usize = 4;
const OVERDUE_BEYOND: usize = 256;
/// The rotation costs about as much as a knot for every so many rows, and a few more.
const ROWS_PER_KNOT: usize = 4;
const KNOTS_TO_START: usize = 8;
/// With fewer active variables than one per so many rows, not even a tiny λ₂ repays the rotation.
const ROWS_PER_ACTIVE: usize = 2;
/// Unrotated or shared columns cost the form little to start on, and with a fair λ₂ it is then the faster from
/// one active variable per so many rows.
const EARLY_RIDGE: f64 = 0.03;
const EARLY_ROWS_PER_ACTIVE: usize = 4;
/// With fewer rows the rotation costs little, and a saved path then reloads to the last bit.
const PLAIN_ROWS: usize = 64;
/// Without it, M loses the digits of its largest eigenvalue over λ₂, and single precision those of
/// the part that the columns have in common. So they must be this far from parallel, on average.
const PLAIN_RIDGE: f64 = 5e-3;
const PLAIN_OVERLAP: f64 = 0.1;
/// The columns from which that is judged.
const SAMPLED_COLUMNS: usize = 24;
/// Centring leaves M an eigenvalue of λ₂ in every row's direction. It inflates their entries of M⁻¹
/// by p/(n²λ₂), and beyond this the inverse could not be kept.
const PLAIN_INFLATION: f64 = 12.0;
/// A piece that takes t down to this share has leapt: the knots of a full-rank path lie closer.
const LEAP: f64 = 0.5;
/// On a long piece the handover comes at this multiple of the next knot's t, to be well clear of it,
/// or if that is earlier at this multiple of the t from which the form is accurate.
const CLEAR_OF_KNOT: f64 = 4.0;
const NEARLY_RESOLVED: f64 = 10.0;

pub(super) struct Handover<'a> {
    job: &'a Job<'a>,
    /// λ₂ over the sum of squares of the shortest of the columns that fill the span.
    ridge: f64,
    /// A column that is so much longer than those that the form is the worse of the two.
    ///
    /// No other column can stand in for such a one, so its leverage Kⱼⱼ is 1 but for rounding. Its
    /// pivot (Kⱼⱼ − 1)/λ₂ is then all cancellation, and should it leave, the rest of the path is
    /// noise. The Gram matrix is indifferent to units, and suffers only from a small λ₂.
    pub outsized: Option<usize>,
    /// Whether the form goes without the rotation.
    is_plain: bool,
}

impl<'a> Handover<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let (data, lengths) = (job.data, &job.data.design.lengths);
        let Some(last) = data.rank_bound.checked_sub(1).filter(|_| data.lambda2 > 0.0) else {
            return Self { job, ridge: 0.0, outsized: None, is_plain: false };
        };
        let (mut live, order) =
            (data.penalty.live.clone(), |a: &usize, b: &usize| lengths[*b].total_cmp(&lengths[*a]));
        let spanning = *live.select_nth_unstable_by(last, order).1;
        let ridge = data.lambda2 / lengths[spanning].powi(2);
        let is_outsized =
            |&j: &usize| lengths[j].powi(2) / data.squares(spanning) > MOST_UNEVEN.max(1.0 / ridge);
        let is_plain = job.sizes.plain.unwrap_or_else(|| can_be_plain(data));
        Self { job, ridge, outsized: live.into_iter().min_by(order).filter(is_outsized), is_plain }
    }

    pub fn coordinates(&self) -> Option<&'a Coordinates> {
        let Job { data, context, .. } = *self.job;
        if self.is_plain {
            data.problem.design.plain(context.threads)
        } else {
            data.problem.design.rotated(context)
        }
    }

    /// Whether the memory allows the path without the form. That takes two tableaus of all the
    /// variables, and the coefficients at every knot.
    pub fn is_optional(job: &Job<'_>) -> bool {
        let variables = job.data.penalty.live.len().min(job.limits.reach());
        bytes_of(3.0 * (variables as f64).powi(2)) <= job.context.memory_limit
    }

    pub fn is_overdue(&self, active: usize) -> bool {
        active > OVERDUE_PER_ROW * self.job.data.rank_bound + OVERDUE_BEYOND
    }

    /// The t within the piece `from..to` at which to hand over, if any. `active` variables are in
    /// the model, with `typical` coefficient per unit of penalty factor, and up to `segments_left`
    /// pieces are to come.
    pub fn point(
        &self,
        active: usize,
        typical: f64,
        (from, to): (f64, f64),
        segments_left: usize,
    ) -> Option<f64> {
        let data = self.job.data;
        let (rank, live) = (data.rank_bound, data.penalty.live.len());
        let is_free = self.is_plain
            || (data.design.is_shared && data.scaling.normalize && rank >= PLAIN_ROWS);
        let is_early = is_free && self.ridge >= EARLY_RIDGE && self.job.limits.is_whole();
        let (fewest, enough) = if is_early {
            (rank / EARLY_ROWS_PER_ACTIVE, 0)
        } else {
            (rank.div_ceil(ROWS_PER_ACTIVE), rank)
        };
        let is_too_soon = active < fewest || (self.outsized.is_some() && !self.is_overdue(active));
        if active >= live || rank >= live || from - to < SHORTEST_PIECE * from || is_too_soon {
            return None;
        }
        let limits = self.job.limits;
        let expected = if limits.penalty > 0.0 || limits.norm.is_some() {
            active
        } else {
            live.min(limits.reach())
        };
        if !data.design.may_copy(expected, self.job.context.memory_limit) {
            return None;
        }
        let resolved = data.lambda2
            * typical
            * (TINY_RIDGE / self.ridge).clamp(USUAL_CANCELLATION, MOST_CANCELLATION);
        let worthwhile = if self.ridge < TINY_RIDGE && to <= resolved && to < LEAP * from {
            // t has leapt down to the size of λ₂, where only this form can tell the columns apart.
            active >= self.coordinates()?.rotation.as_ref().map_or(rank, |own| own.rank.min(rank))
        } else {
            let pays = (live - active).min(segments_left) > rank / ROWS_PER_KNOT + KNOTS_TO_START;
            active > enough && pays && (to <= resolved || self.is_overdue(active))
        };
        let late = (CLEAR_OF_KNOT * to).max(NEARLY_RESOLVED * resolved);
        worthwhile.then(|| from.midpoint(to).min(late))
    }
}

/// Whether a whole path on the columns would soon move to the n × n form.
pub(crate) fn starts_early(data: Augmented<'_>) -> bool {
    data.lambda2 >= EARLY_RIDGE && can_be_plain(data)
}

/// A shared design is rotated once for all its paths.
fn can_be_plain(data: Augmented<'_>) -> bool {
    let (live, rows) = (&data.penalty.live, data.rank_bound as f64);
    let least = PLAIN_RIDGE.max(live.len() as f64 / (rows * rows * PLAIN_INFLATION));
    let is_steady =
        data.scaling.normalize && data.lambda2 >= least && data.rank_bound >= PLAIN_ROWS;
    let is_rotated = data.design.known_coordinates().is_some_and(|own| own.rotation.is_some());
    if !is_steady || data.design.is_shared || is_rotated {
        return false;
    }
    let sample: Vec<usize> =
        (0..SAMPLED_COLUMNS).map(|k| live[k * live.len() / SAMPLED_COLUMNS]).collect();
    let mut gram = Dense::zeros(SAMPLED_COLUMNS, SAMPLED_COLUMNS);
    data.design.gram(&sample, &mut gram, Threads::One);
    let overlap =
        |i, j| gram.symmetric(i, j).powi(2) / (gram.symmetric(i, i) * gram.symmetric(j, j));
    let sum: f64 = (0..SAMPLED_COLUMNS).flat_map(|i| (0..i).map(move |j| overlap(i, j))).sum();
    sum <= PLAIN_OVERLAP * (SAMPLED_COLUMNS * (SAMPLED_COLUMNS - 1) / 2) as f64
}
