//! The route for wide data once the active set has outgrown the rows, which needs λ₂ > 0.
//!
//! An active coefficient is βⱼ = (zⱼᵀr − signⱼ·wⱼ·t)/λ₂, so the residual r describes the whole
//! solution, and it solves M·r = λ₂y + t·g, with the n × n matrix M = λ₂I + Z_A·Z_Aᵀ and
//! g = Σ signⱼ·wⱼ·zⱼ. The tableau of any few variables follows from M without the other active
//! ones, and r rides along in its passenger rows.

use super::Job;
use super::block::{Block, Pace};
use super::recorder::{Point, Recorder};
use super::screen::{Course, Screen};
use super::walk::{Member, NOISE, Refresh, Segment, Walk};
use crate::design::Rotation;
use crate::error::Result;
use crate::numeric::factor::Cholesky;
use crate::numeric::{Dense, Threads, add_gram, add_symmetric_product, kernels};

/// λ₂ counts as tiny below this share of a column's sum of squares.
const TINY_RIDGE: f64 = 1e-5;
/// M must keep this share of each diagonal entry when the form starts.
const WELL_CONDITIONED: f64 = 1e-10;

/// The form loses the digits of this ratio of sums of squares; see [`RowSpace::is_too_uneven`].
const MOST_UNEVEN: f64 = 1e8;

/// Waits are underestimates, by about this factor.
const HORIZON: f64 = 1.15;

pub(super) struct RowSpace<'a> {
    rotation: &'a Rotation,
    /// The lower triangle of M.
    matrix: Dense,
    /// g, and Σ wⱼ² over the active variables.
    pull: Vec<f64>,
    factor_squares: f64,
    residual: Vec<f64>,
}

impl<'a> RowSpace<'a> {
    /// Whether some column is so much longer than those that fill the span that this form is the
    /// worse of the two.
    ///
    /// No other column can stand in for such a one, so its leverage Kⱼⱼ is 1 but for rounding. Its
    /// pivot (Kⱼⱼ − 1)/λ₂ is then all cancellation, and should it leave, the rest of the path is
    /// noise. The Gram matrix is indifferent to units, and suffers only from a small λ₂.
    pub fn is_too_uneven(job: &Job<'_>) -> bool {
        let problem = job.problem;
        let (longest, spanning) = Self::lengths(job);
        let unevenness = problem.design.lengths[longest].powi(2) / (spanning + job.lambda2);
        unevenness > MOST_UNEVEN.max(spanning / job.lambda2)
    }

    /// The longest variable, and the squared length of the shortest of those that fill the span.
    pub fn lengths(job: &Job<'_>) -> (usize, f64) {
        let (lengths, mut live) = (&job.problem.design.lengths, job.problem.penalty.live.clone());
        let order = |a: &usize, b: &usize| lengths[*b].total_cmp(&lengths[*a]);
        let Some(last) = job.problem.rank_bound.checked_sub(1) else { return (0, 0.0) };
        let spanning = lengths[*live.select_nth_unstable_by(last, order).1];
        (live.into_iter().min_by(order).unwrap_or(0), spanning * spanning)
    }

    /// The t within a segment at which this form should take over, if it should. `active`
    /// variables are in the model, with `typical` coefficient per unit of penalty factor.
    pub fn starting_point(
        job: &Job<'_>,
        active: usize,
        typical: f64,
        (from, to): (f64, f64),
        recorder: &Recorder<'_>,
    ) -> Option<f64> {
        let problem = job.problem;
        let (rank, live) = (problem.rank_bound, problem.penalty.live.len());
        if active >= live || rank >= live || from - to < 1e-7 * from || 2 * active < rank {
            return None;
        }

        let is_overgrown = is_overgrown(job, active);
        if Self::is_too_uneven(job) && !is_overgrown {
            return None;
        }
        let ridge = job.lambda2 / Self::lengths(job).1;
        // βⱼ is a difference of two numbers of the size of t, over λ₂. Where λ₂ is so small that the
        // Gram matrix cannot resolve it, this form is still the better of the two.
        let resolved = job.lambda2 * typical * (1e-5 / ridge).clamp(1e3, 1e8);
        let worthwhile = if ridge < TINY_RIDGE && to <= resolved && to < 0.5 * from {
            active >= problem.design.rotation(job.threads)?.rank.min(rank)
        } else {
            let remaining = (live - active).min(recorder.segments_left());
            active > rank && remaining > rank / 4 + 8 && (to <= resolved || is_overgrown)
        };
        worthwhile.then(|| (0.5 * (from + to)).min((4.0 * to).max(10.0 * resolved)))
    }

    /// The solution at `t` for the given signs, unless M is too near singular or disputes them.
    /// Where no other route could finish, it goes ahead, and the certificate judges the result.
    pub fn new(job: &'a Job<'a>, signs: &[i8], t: f64) -> Option<Self> {
        let rotation = job.problem.design.rotation(job.threads)?;
        let n = rotation.response.len();
        let mut matrix = Dense::zeros(n, n);
        (0..n).for_each(|i| matrix.column_mut(i)[i] = job.lambda2);
        let mut form = Self {
            rotation,
            matrix,
            pull: vec![0.0; n],
            factor_squares: 0.0,
            residual: Vec::new(),
        };
        let active: Vec<usize> = (0..signs.len()).filter(|&j| signs[j] != 0).collect();
        active.iter().for_each(|&j| form.change_pull(job, j, signs[j], 1.0));
        change_matrix(&mut form.matrix, &rotation.columns, &active, 1.0, job.threads);
        let factor = Cholesky::new(form.matrix.clone(), WELL_CONDITIONED, job.threads);
        form.residual = rotation
            .response
            .iter()
            .zip(&form.pull)
            .map(|(y, g)| job.lambda2 * y + t * g)
            .collect();
        factor.solve(&mut form.residual);
        let is_only_way = is_overgrown(job, active.len()) && !job.fits_in_one_tableau();
        (is_only_way || (factor.rank() == n && form.confirms(job, signs, t))).then_some(form)
    }

    /// Whether the residual implies these very signs. With a tiny λ₂ and ties, the Gram matrix can
    /// leave a sign to rounding that this form resolves.
    fn confirms(&self, job: &Job<'_>, signs: &[i8], t: f64) -> bool {
        let (problem, noise) = (job.problem, self.noise(&self.residual));
        problem.penalty.live.iter().all(|&j| {
            let correlation = kernels::dot(self.rotation.columns.column(j), &self.residual);
            let excess = (correlation - problem.penalty.above[j] * t)
                .max(-correlation - problem.penalty.below[j] * t);
            let is_inside = excess > noise * self.rotation.sketch_lengths[j];
            if signs[j] == 0 {
                !is_inside
            } else {
                is_inside && correlation * f64::from(signs[j]) > 0.0
            }
        })
    }

    /// The rounding in a correlation with this residual, per unit of length.
    fn noise(&self, residual: &[f64]) -> f64 {
        let whitened: Vec<f64> =
            residual.iter().zip(&self.rotation.spreads).map(|(r, spread)| r * spread).collect();
        2.0 * NOISE * kernels::norm(&whitened)
    }

    pub fn run(mut self, job: &Job<'_>, recorder: &mut Recorder<'_>) -> Result<()> {
        let n = self.residual.len();
        recorder.switch_to(self.rotation);
        recorder.check_memory(3 * n * n)?;
        let mut screen =
            Screen::new(job, self.rotation, &self.rotation.sketch_lengths, &recorder.signs);
        let mut pace = Pace::new((n / 2).clamp(56, 256), 2.0, job.sizes);
        let (mut walk, mut block) = (Walk::new(job), Block::default());
        let (mut candidates, mut touching, mut horizon) = (Vec::new(), Vec::new(), 0.0);
        loop {
            let noise = self.seat(job, &mut walk, &candidates, recorder);
            snap_to_bounds(job, &mut walk, &touching);
            // The first round only ranks the columns.
            let segments =
                if block.ts.is_empty() { 0 } else { pace.knots().min(recorder.segments_left()) };
            let first = walk.tableau.width();
            let start = BlockStart { form: &self, job, signs: &recorder.signs };
            block.follow(&mut walk, &start, (segments, horizon), n, |_, values, out| {
                out.copy_from_slice(&values[first..first + n])
            });
            screen.set_members(walk.members.iter().map(|m| (m.variable, m.sign)), &recorder.signs);
            let course =
                Course { ts: &block.ts, residuals: &block.points, verified: block.ts.len(), noise };
            let verdict = screen.inspect(&course, pace.candidates());
            let accepted = block.accepted(&verdict);
            self.commit(job, &block.segments[..accepted], &block.points, recorder)?;
            if recorder.is_done() {
                return Ok(());
            }
            self.residual.copy_from_slice(block.points.column(accepted));
            touching = block.touching(accepted).to_vec();
            // Past its last candidate a block would leap ahead, and every column would need a check.
            horizon = recorder.t() * (1.0 - HORIZON * verdict.wait);
            pace.adapt(accepted, block.segments.len());
            candidates = block.next_candidates(&walk, verdict, pace.candidates());
        }
    }

    /// Seats `variables` at the recorder's last knot, and returns the rounding in a correlation per
    /// unit of length.
    fn seat(
        &self,
        job: &Job<'_>,
        walk: &mut Walk<'_>,
        variables: &[usize],
        recorder: &Recorder<'_>,
    ) -> f64 {
        let (rotation, t, signs) = (self.rotation, recorder.t(), &recorder.signs);
        let factor = Cholesky::new(self.matrix.clone(), f64::EPSILON, job.threads);
        let aim = self.aim(job, &factor);
        let noise = self.noise(&aim);
        let member = |&variable: &usize| Member {
            variable,
            sign: signs[variable],
            noise: noise * rotation.sketch_lengths[variable],
            gain: job.lambda2,
        };
        walk.seat(variables.iter().map(member).collect(), aim.len());
        (walk.t, walk.freedom) = (t, recorder.freedom);
        self.write_values(job, &walk.members, &self.residual, t, &mut walk.now);
        self.fill_tableau(job, walk, &factor, &aim);
        noise
    }

    /// The residual at t = 0.
    fn aim(&self, job: &Job<'_>, factor: &Cholesky) -> Vec<f64> {
        let mut aim: Vec<f64> = self.rotation.response.iter().map(|y| job.lambda2 * y).collect();
        factor.solve(&mut aim);
        aim
    }

    /// The members' values for a residual at `t`, and then the residual itself as the passengers'.
    fn write_values(
        &self,
        job: &Job<'_>,
        members: &[Member],
        residual: &[f64],
        t: f64,
        out: &mut [f64],
    ) {
        for (out, &Member { variable, sign, .. }) in out.iter_mut().zip(members) {
            let correlation = kernels::dot(self.rotation.columns.column(variable), residual);
            let bound = f64::from(sign) * job.problem.penalty.factor(variable) * t;
            *out = if sign == 0 { correlation } else { (correlation - bound) / job.lambda2 };
        }
        out[members.len().next_multiple_of(kernels::LANES)..][..residual.len()]
            .copy_from_slice(residual);
    }

    /// With K = ZᵀM⁻¹Z, the swept Gram matrix is λ₂(I + K) among inactive variables, (K − I)/λ₂
    /// among active ones, and K between the two. The coordinates of r act as inactive variables.
    fn fill_tableau(&self, job: &Job<'_>, walk: &mut Walk<'_>, factor: &Cholesky, aim: &[f64]) {
        self.write_values(job, &walk.members, aim, 0.0, &mut walk.end);
        let (members, root, first) = (&walk.members, job.lambda2.sqrt(), walk.tableau.width());
        let mut z = Dense::zeros(aim.len(), members.len());
        for (out, member) in z.columns_mut().zip(members) {
            let scale = if member.sign == 0 { root } else { 1.0 / root };
            kernels::add_scaled(out, scale, self.rotation.columns.column(member.variable));
        }
        let matrix = walk.tableau.blank();
        factor.solve_first_half(z.view_mut(), job.threads);
        add_gram(
            matrix.view_mut().submatrix_mut(0, 0, members.len(), members.len()),
            z.view(),
            job.threads,
        );
        factor.solve_second_half(z.view_mut(), job.threads);
        for (slot, (column, solved)) in matrix.columns_mut().zip(z.columns()).enumerate() {
            column[slot] += if members[slot].sign == 0 { job.lambda2 } else { -1.0 / job.lambda2 };
            kernels::add_scaled(&mut column[first..first + solved.len()], root, solved);
        }
        walk.drift.rebuilt();
    }

    /// Records verified segments, and brings M and g up to date with them.
    fn commit(
        &mut self,
        job: &Job<'_>,
        segments: &[Segment],
        points: &Dense,
        recorder: &mut Recorder<'_>,
    ) -> Result<()> {
        for (segment, residual) in segments.iter().zip(points.columns().skip(1)) {
            segment.left.iter().for_each(|&j| self.change_pull(job, j, recorder.signs[j], -1.0));
            segment.entered.iter().for_each(|&(j, sign)| self.change_pull(job, j, sign, 1.0));
            let t = segment.arrival.unwrap_or(0.0);
            let l1 = (kernels::dot(&self.pull, residual) - t * self.factor_squares) / job.lambda2;
            recorder.push(
                segment,
                Point::Residual { residual, response: &self.rotation.response, l1 },
            )?;
            if recorder.is_done() {
                return Ok(());
            }
        }
        let entered: Vec<usize> =
            segments.iter().flat_map(|s| &s.entered).map(|&(j, _)| j).collect();
        let left: Vec<usize> = segments.iter().flat_map(|s| &s.left).copied().collect();
        change_matrix(&mut self.matrix, &self.rotation.columns, &entered, 1.0, job.threads);
        change_matrix(&mut self.matrix, &self.rotation.columns, &left, -1.0, job.threads);
        Ok(())
    }

    fn change_pull(&mut self, job: &Job<'_>, j: usize, sign: i8, direction: f64) {
        let factor = job.problem.penalty.factor(j);
        kernels::add_scaled(
            &mut self.pull,
            direction * f64::from(sign) * factor,
            self.rotation.columns.column(j),
        );
        self.factor_squares += direction * factor * factor;
    }
}

/// Whether so many are active that a working set's knots cost several times this form's.
fn is_overgrown(job: &Job<'_>, active: usize) -> bool {
    active > 4 * job.problem.rank_bound + 256
}

/// Adds or subtracts the outer products of some columns.
fn change_matrix(
    matrix: &mut Dense,
    columns: &Dense,
    variables: &[usize],
    direction: f64,
    threads: Threads,
) {
    let z = columns.select_columns(variables.iter().copied());
    add_symmetric_product(matrix.view_mut(), direction, z.view(), z.view().transpose(), threads);
}

/// The form as it was when the block began.
struct BlockStart<'a> {
    form: &'a RowSpace<'a>,
    job: &'a Job<'a>,
    signs: &'a [i8],
}

impl Refresh for BlockStart<'_> {
    fn refresh(&self, walk: &mut Walk<'_>) {
        let (form, job) = (self.form, self.job);
        let mut matrix = form.matrix.clone();
        for (entered, direction) in [(true, 1.0), (false, -1.0)] {
            let changed = walk
                .members
                .iter()
                .filter(|m| (m.sign != 0) == entered && (self.signs[m.variable] == 0) == entered);
            let variables: Vec<usize> = changed.map(|member| member.variable).collect();
            change_matrix(&mut matrix, &form.rotation.columns, &variables, direction, job.threads);
        }
        let factor = Cholesky::new(matrix, f64::EPSILON, job.threads);
        walk.tableau.reset(walk.members.len(), form.residual.len());
        form.fill_tableau(job, walk, &factor, &form.aim(job, &factor));
    }
}

/// Values recomputed from r carry new rounding. Those that were on a bound go back on it.
fn snap_to_bounds(job: &Job<'_>, walk: &mut Walk<'_>, touching: &[usize]) {
    for (member, now) in walk.members.iter().zip(&mut walk.now) {
        if touching.binary_search(&member.variable).is_ok() {
            let bound = job.problem.penalty.factor(member.variable) * walk.t;
            *now = if member.sign == 0 { bound.copysign(*now) } else { 0.0 };
        }
    }
    walk.find_touching();
}
