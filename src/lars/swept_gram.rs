//! The equiangular direction from the Gram matrix G of the augmented data, swept on the active set.

use super::Job;
use super::drift::Drift;
use super::tableau::Tableau;
use super::walk::{Equiangular, Member, NOISE};
use crate::numeric::{Dense, kernels};

/// A column is dependent when the active ones leave less than this of it, relative to the size of
/// the combination that cancels it. That is about 50 times the rounding in such a remainder.
const CANCELLED: f64 = 1e-14;
/// It is reported with a margin, so that none that was refused is missed.
const REPORTED: f64 = 10.0 * CANCELLED;
/// A sound tableau's refinement cuts an error to this share. One that would then be rounding is not
/// worth that test.
const REFINED_SHARE: f64 = 1e-3;
/// Or it cuts the error to so many times the rounding.
const REFINED_ROUNDINGS: f64 = 1e2;

/// Exact products of the members' columns, against which the tableau is checked and rebuilt.
pub(super) trait Products {
    /// Writes Zᵀ(y − Zβ).
    fn correlations(&self, coefficients: &[f64], out: &mut [f64]);
    /// ‖Zv‖².
    fn squares(&self, combination: &[f64]) -> f64;
    /// Writes the lower triangle of ZᵀZ over zeros.
    fn gram(&mut self, out: &mut Dense);
}

pub(super) struct SweptGram<'a, P> {
    job: &'a Job<'a>,
    parts: Parts<P>,
    active: usize,
    /// No slot from this one on has been active.
    reach: usize,
    /// For an active member 1, λ₂ and Gⱼⱼ; for the others 0. Weights in the units of G keep sums of
    /// squares of G⁻¹ from overflowing.
    is_active: Vec<f64>,
    active_ridges: Vec<f64>,
    active_curvatures: Vec<f64>,
}

/// What can serve one walk after another.
pub(super) struct Parts<P> {
    pub products: P,
    pub tableau: Tableau,
    pub drift: Drift,
}

impl<P> Parts<P> {
    pub fn new(job: &Job<'_>, products: P) -> Self {
        let drift = Drift::new(job.data.response.length, job.sizes.wary);
        Self { products, tableau: Tableau::new(job.context.threads), drift }
    }
}

pub(super) fn member(job: &Job<'_>, variable: usize, sign: i8) -> Member {
    let noise = NOISE * job.data.design.lengths[variable] * job.data.response.length;
    Member { variable, sign, noise, curvature: job.data.squares(variable) }
}

impl<'a, P: Products> SweptGram<'a, P> {
    /// Builds the tableau from the Gram matrix.
    pub fn new(job: &'a Job<'a>, mut parts: Parts<P>, members: &[Member]) -> Self {
        build(job, &mut parts, members);
        Self::from_swept(job, parts, members)
    }

    /// For a tableau that is swept on the active members already.
    pub fn from_swept(job: &'a Job<'a>, parts: Parts<P>, members: &[Member]) -> Self {
        let [is_active, active_ridges, active_curvatures] =
            [(); 3].map(|()| vec![0.0; parts.tableau.width()]);
        let mut swept =
            Self { job, parts, active: 0, reach: 0, is_active, active_ridges, active_curvatures };
        let active = members.iter().enumerate().filter(|(_, member)| member.sign != 0);
        active.for_each(|(slot, member)| swept.mark(slot, member, true));
        swept
    }

    /// How long the lists of values must be.
    pub fn height(&self) -> usize {
        self.parts.tableau.height()
    }

    pub fn parts(&self) -> &Parts<P> {
        &self.parts
    }

    pub fn into_parts(self) -> Parts<P> {
        self.parts
    }

    /// The inactive members' variables that the active ones reproduce.
    pub fn dependent(&mut self, members: &[Member]) -> Vec<usize> {
        let depends = |(slot, member): (usize, &Member)| {
            let (pivot, size) = (member.sign == 0).then(|| self.remainder(slot, member))?;
            (pivot <= REPORTED * size).then_some(member.variable)
        };
        members.iter().enumerate().filter_map(depends).collect()
    }

    /// The sum of squares that the active columns leave of an inactive one, and that of the
    /// combination which cancels the rest.
    fn remainder(&mut self, slot: usize, member: &Member) -> (f64, f64) {
        let (pivot, [_, size]) = self.sums(slot);
        let size = member.curvature + size;
        // A worn tableau's rounding can pass for a remainder, so the data decides.
        let is_doubtful = (1.0..self.parts.drift.wear).contains(&(pivot / (CANCELLED * size)));
        if !is_doubtful {
            return (pivot, size);
        }
        let regression = self.parts.tableau.column(slot).iter().zip(&self.is_active);
        let mut combination: Vec<f64> = regression.map(|(b, on)| b * on).collect();
        combination[slot] = -1.0;
        let ridge = self.job.data.lambda2 * kernels::dot(&combination, &combination);
        (pivot.min(self.parts.products.squares(&combination) + ridge), size)
    }

    /// A member's pivot, and the squares of its column's active part, times λ₂ and times Gⱼⱼ.
    fn sums(&mut self, slot: usize) -> (f64, [f64; 2]) {
        let column = self.parts.tableau.column(slot);
        let weights = [&self.active_ridges, &self.active_curvatures].map(|all| &all[..self.reach]);
        (column[slot], kernels::weighted_squares(column, weights))
    }

    fn mark(&mut self, slot: usize, member: &Member, is_active: bool) {
        self.active = if is_active { self.active + 1 } else { self.active - 1 };
        self.reach = self.reach.max((slot + 1).next_multiple_of(kernels::LANES));
        self.is_active[slot] = is_active.into();
        self.active_ridges[slot] = self.is_active[slot] * self.job.data.lambda2;
        self.active_curvatures[slot] = self.is_active[slot] * member.curvature;
    }

    /// An active set that spans everything leaves no correlation at t = 0.
    fn close_if_spanned(&self, end: &mut [f64]) {
        if self.job.data.is_spanned_by(self.active) {
            let end = &mut end[..self.is_active.len()];
            kernels::combine(end, &self.is_active, |end, is_active| end * is_active);
        }
    }

    /// One step of iterative refinement. Returns the error that it found in the correlations, and
    /// how much of that rounding alone explains.
    fn refine(&mut self, members: &[Member], end: &mut [f64]) -> (f64, f64) {
        let (data, believed) = (self.job.data, end[..members.len()].to_vec());
        let coefficients: Vec<f64> =
            believed.iter().zip(&self.is_active).map(|(b, on)| b * on).collect();
        self.parts.products.correlations(&coefficients, &mut end[..members.len()]);
        let mut remaining = vec![0.0; members.len()];
        let (mut error, mut size) = (0.0_f64, data.response.length);
        for (slot, member) in members.iter().enumerate() {
            let length = data.design.lengths[member.variable];
            if member.sign != 0 {
                remaining[slot] = data.correlation(end[slot], coefficients[slot]);
                end[slot] = coefficients[slot];
                error = error.max(remaining[slot].abs() / length);
                size += coefficients[slot].abs() * length;
            } else if believed[slot] != 0.0 {
                // A correlation that is believed to be exactly 0 was set so, or not yet known.
                error = error.max((end[slot] - believed[slot]).abs() / length);
            }
        }
        self.parts.tableau.subtract_times(&remaining, &mut end[..members.len()]);
        self.close_if_spanned(end);
        (error, f64::EPSILON * size)
    }
}

impl<P: Products> Equiangular for SweptGram<'_, P> {
    fn pivot(&mut self, slot: usize, member: &Member, end: &mut [f64]) -> f64 {
        let (entering, lambda2) = (member.sign == 0, self.job.data.lambda2);
        let (own, (pivot, [ridges, size])) = (f64::from(entering), self.sums(slot));
        let (Parts { tableau, drift, .. }, size) = (&mut self.parts, own * member.curvature + size);
        // The trace of the smoother is |A| − λ₂·trace(G_AA⁻¹).
        let shrinkage = if lambda2 > 0.0 { (own * lambda2 + ridges) / pivot } else { 0.0 };
        drift.moved((end[slot] / pivot).abs() * size.sqrt());
        if !entering {
            drift.cancelled(-pivot * member.curvature);
        }
        tableau.pivot(slot, entering, end);
        self.mark(slot, member, entering);
        self.close_if_spanned(end);
        2.0 * own - 1.0 - shrinkage
    }

    fn cannot_enter(&mut self, slot: usize, member: &Member, correlation: f64) -> bool {
        let ((pivot, size), Member { noise, curvature, .. }) =
            (self.remainder(slot, member), member);
        pivot <= CANCELLED * size
            || correlation <= noise * (pivot / curvature).max((size / curvature).sqrt())
    }

    fn is_stale(&self, is_last_piece: bool) -> bool {
        self.parts.drift.needs_check(is_last_piece)
    }

    /// Refines `end`, and rebuilds the tableau if that has worn out.
    fn refresh(&mut self, members: &[Member], end: &mut [f64]) {
        let (error, floor) = self.refine(members, end);
        self.parts.drift.checked(error, floor);
        let is_worn = self.parts.drift.needs_rebuild(self.active)
            || (REFINED_SHARE * error > floor
                && self.refine(members, end).0
                    > (REFINED_SHARE * error).max(REFINED_ROUNDINGS * floor));
        if is_worn {
            build(self.job, &mut self.parts, members);
            self.refine(members, end);
        }
    }
}

/// Fills the tableau with G, and sweeps the active members in.
fn build(job: &Job<'_>, parts: &mut Parts<impl Products>, members: &[Member]) {
    let Parts { products, tableau, drift } = parts;
    let matrix = tableau.reset(members.len(), 0);
    products.gram(matrix);
    job.data.augment_gram(matrix.corner_mut(members.len()));
    for (slot, member) in members.iter().enumerate().filter(|(_, member)| member.sign != 0) {
        let pivot = tableau.column(slot)[slot].max(f64::EPSILON * member.curvature);
        tableau.sweep(slot, true, pivot);
    }
    drift.rebuilt();
}
