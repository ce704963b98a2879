//! When the n × n form should take over from the working set.
//!
//! That form gives βⱼ as a difference of two numbers of the size of t, over λ₂. So it waits until t
//! is small enough beside λ₂·β, and until the active set has outgrown the rows, when it is faster.

use super::Job;
use crate::memory::bytes_of;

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
}

impl<'a> Handover<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        let (data, lengths) = (job.data, &job.data.design.lengths);
        let Some(last) = data.rank_bound.checked_sub(1).filter(|_| data.lambda2 > 0.0) else {
            return Self { job, ridge: 0.0, outsized: None };
        };
        let (mut live, order) =
            (data.penalty.live.clone(), |a: &usize, b: &usize| lengths[*b].total_cmp(&lengths[*a]));
        let spanning = *live.select_nth_unstable_by(last, order).1;
        let ridge = data.lambda2 / lengths[spanning].powi(2);
        let is_outsized =
            |&j: &usize| lengths[j].powi(2) / data.squares(spanning) > MOST_UNEVEN.max(1.0 / ridge);
        Self { job, ridge, outsized: live.into_iter().min_by(order).filter(is_outsized) }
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
        let is_too_soon = active < rank.div_ceil(ROWS_PER_ACTIVE)
            || (self.outsized.is_some() && !self.is_overdue(active));
        if active >= live || rank >= live || from - to < SHORTEST_PIECE * from || is_too_soon {
            return None;
        }
        let resolved = data.lambda2
            * typical
            * (TINY_RIDGE / self.ridge).clamp(USUAL_CANCELLATION, MOST_CANCELLATION);
        let worthwhile = if self.ridge < TINY_RIDGE && to <= resolved && to < LEAP * from {
            // t has leapt down to the size of λ₂, where only this form can tell the columns apart.
            active >= data.design.rotation(self.job.context)?.rank.min(rank)
        } else {
            let pays = (live - active).min(segments_left) > rank / ROWS_PER_KNOT + KNOTS_TO_START;
            active > rank && pays && (to <= resolved || self.is_overdue(active))
        };
        let late = (CLEAR_OF_KNOT * to).max(NEARLY_RESOLVED * resolved);
        worthwhile.then(|| from.midpoint(to).min(late))
    }
}
