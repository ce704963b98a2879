//! The route for wide data and early stops: a walk on the active variables and a few hundred
//! candidates, renewed after each block of knots.

use std::collections::HashSet;
use std::ops::ControlFlow;

use super::Job;
use super::blocks::{self, Block, Blocked};
use super::course::Course;
use super::handover::Handover;
use super::keeper::Point;
use super::pace::Pace;
use super::recorder::Recorder;
use super::row_start::RowStart;
use super::screen::Screen;
use super::swept_gram::{self, Parts, Products, SweptGram};
use super::walk::{Equiangular, Member, NOISE, Segment, State, Walk};
use crate::design::{Columns, Subset};
use crate::error::Result;
use crate::numeric::{Dense, add_product, add_symmetric_product, add_symmetric_times, lerp};

/// A block pays for a pass over the columns, and its knots for a tableau that grows with their square.
/// So it has half as many knots as the root of p, or a tenth as many as rows, within this range. Longer ones are cut too often:
/// each variable that enters changes who is next.
const SHORTEST_BLOCK: usize = 26;
const LONGEST_BLOCK: usize = 64;
/// For the variables that leave on the way to an early stop.
const SPARE_KNOTS: usize = 4;
/// To begin with.
const CANDIDATES_PER_KNOT: f64 = 4.0;
/// The last tableau is reused unless a variance inflation factor has cost it six digits.
const REUSABLE_INFLATION: f64 = 1e6;
/// A rebuild costs the cube of the active set, so a small set puts up with only this times its square.
const INFLATION_PER_ENTRY: f64 = 30.0;
/// The screen allows this many times the walk's noise, so that the two never disagree about a tie.
const SCREEN_MARGIN: f64 = 8.0;
/// Large coefficients add noise of their own, at this share of their size.
const COEFFICIENT_MARGIN: f64 = 0.25;

type SetWalk<'a> = Walk<'a, SweptGram<'a, Subset<'a>>>;

impl Products for Subset<'_> {
    fn correlations(&self, coefficients: &[f64], out: &mut [f64]) {
        self.correlations(coefficients, out);
    }

    fn squares(&self, combination: &[f64]) -> f64 {
        self.squares(combination)
    }

    fn gram(&mut self, out: &mut Dense) {
        let gram = self.gram();
        out.corner_mut(gram.rows()).copy_from_triangular_lower(gram.view());
    }
}

struct WorkingSet<'a> {
    job: &'a Job<'a>,
    columns: &'a dyn Columns,
    handover: Handover<'a>,
    successor: Option<RowStart<'a>>,
    /// The members, the active ones first, and the residuals at the block's knots.
    variables: Vec<usize>,
    residuals: Dense,
    /// The part of the last tableau that stays, and the new candidates' products with its columns.
    kept: Dense,
    cross: Dense,
}

/// Follows the path to its end, or to where the n × n form should take over.
pub(super) fn follow<'a>(
    job: &'a Job<'a>,
    columns: &'a dyn Columns,
    recorder: &mut Recorder<'_>,
) -> Result<Option<RowStart<'a>>> {
    let (handover, (successor, variables, residuals, kept, cross)) =
        (Handover::new(job), Default::default());
    let mut route =
        WorkingSet { job, columns, handover, successor, variables, residuals, kept, cross };
    let screen =
        Screen::new(job, columns, &job.data.problem.design.lengths, &recorder.signs, false);
    let knots = (job.data.predictors().isqrt() / 2).max(columns.rows() / 10);
    // The first block has half as many, which should just see a short path through.
    let knots = match job.limits.reach().saturating_add(SPARE_KNOTS) {
        short if short <= LONGEST_BLOCK / 2 => 2 * short,
        _ => knots,
    };
    let pace =
        Pace::new(knots.clamp(SHORTEST_BLOCK, LONGEST_BLOCK), CANDIDATES_PER_KNOT, job.sizes);
    let candidates = first_candidates(job, pace.candidates());
    let (state, mut direction) =
        blocks::follow(&mut route, screen, pace, candidates, recorder)?.into_parts();
    if !recorder.is_done() {
        return Ok(route.successor);
    }
    recorder.note_dependent(|| {
        [direction.dependent(&state.members), dependent_outside(job, columns, &state.members)]
            .concat()
    });
    recorder.trust_screen_but_for(route.variables);
    Ok(None)
}

/// The variables that the active members reproduce, among those that are not members.
fn dependent_outside(job: &Job<'_>, columns: &dyn Columns, members: &[Member]) -> Vec<usize> {
    let known: HashSet<usize> = members.iter().map(|member| member.variable).collect();
    let others = job.data.penalty.live.iter().filter(|j| !known.contains(j));
    let others: Vec<Member> = others.map(|&j| swept_gram::member(job, j, 0)).collect();
    let active: Vec<Member> = members.iter().copied().filter(|member| member.sign != 0).collect();
    let test = |chunk: &[Member]| {
        let (members, mut subset) =
            ([&active, chunk].concat(), Subset::empty(columns, job.context.threads));
        subset.choose(&Vec::from_iter(members.iter().map(|member| member.variable)), &[]);
        SweptGram::new(job, Parts::new(job, subset), &members).dependent(&members)
    };
    // With λ₂ > 0, only a column that has been tried is lost to rounding.
    let chunks = others.chunks(active.len().max(LONGEST_BLOCK)).filter(|_| job.data.lambda2 == 0.0);
    chunks.flat_map(test).collect()
}

/// The variables with the largest correlations, relative to their bounds.
fn first_candidates(job: &Job<'_>, wanted: usize) -> Vec<usize> {
    let mut ranked: Vec<(f64, usize)> =
        job.data.penalty.live.iter().map(|&j| (-job.data.entry(j), j)).collect();
    if wanted < ranked.len() {
        ranked.select_nth_unstable_by(wanted, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        ranked.truncate(wanted);
    }
    let mut candidates: Vec<usize> = ranked.into_iter().map(|(_, j)| j).collect();
    candidates.sort_unstable();
    candidates
}

impl<'a> Blocked<'a> for WorkingSet<'a> {
    type Direction = SweptGram<'a, Subset<'a>>;

    fn start(
        &mut self,
        last: Option<(SetWalk<'a>, &Block)>,
        candidates: &[usize],
        recorder: &mut Recorder<'_>,
    ) -> Result<SetWalk<'a>> {
        let (job, active) = (self.job, recorder.active);
        // The tableau, the part of the last one that is kept, and the members' columns.
        let most = active + candidates.len();
        let gram =
            last.as_ref().map_or(0, |(walk, _)| walk.direction().parts().products.gram_values());
        recorder.check_memory(most * (most + active + self.columns.gathered_height()) + gram)?;
        let (mut parts, mut now, mut end) = (
            Parts::new(job, Subset::empty(self.columns, job.context.threads)),
            Vec::new(),
            Vec::new(),
        );
        let (mut knot, mut slots) = (None, Vec::new());
        if let Some((mut walk, block)) = last {
            walk.take_back(&recorder.signs);
            let (state, direction) = walk.into_parts();
            parts = direction.into_parts();
            slots = self.keep(&state.members, candidates, parts.tableau.flush());
            let values = |all: &[f64]| slots[..active].iter().map(|&slot| all[slot]).collect();
            (now, end, knot) = (
                values(block.points.column(block.accepted)),
                values(&state.end),
                Some(block.accepted),
            );
        }
        let mut known = self.variables.clone();
        known.sort_unstable();
        self.variables.extend(candidates.iter().filter(|j| known.binary_search(j).is_err()));
        parts.products.choose(&self.variables, &slots);
        let members: Vec<Member> =
            self.variables.iter().map(|&j| swept_gram::member(job, j, recorder.signs[j])).collect();

        let residual = knot.map_or(self.columns.response(), |knot| self.residuals.column(knot));
        now.resize(members.len(), 0.0);
        parts.products.correlate(active, residual, &mut now[active..]);
        let mut direction = self.direction(parts, &members, active);
        [&mut now, &mut end].into_iter().for_each(|values| values.resize(direction.height(), 0.0));
        direction.refresh(&members, &mut end);
        Ok(Walk::new(
            job,
            State { members, t: recorder.t(), now, end, freedom: recorder.freedom },
            direction,
        ))
    }

    fn point_size(&self) -> usize {
        self.variables.len()
    }

    fn write_point(&self, walk: &SetWalk<'a>, values: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        walk.active().iter().for_each(|&slot| out[slot] = values[slot]);
    }

    fn course<'b>(&'b mut self, walk: &SetWalk<'a>, block: &'b Block) -> Course<'b> {
        let (data, ts) = (self.job.data, &block.ts);
        walk.direction().parts().products.residuals(&block.points, &mut self.residuals);
        let last = block.points.column(ts.len() - 1).iter().zip(&self.variables);
        let size: f64 = last.map(|(value, &j)| value.abs() * data.design.lengths[j]).sum();
        // Once the active set spans everything, all correlations shrink to zero in step with t.
        let spanned = ts[ts.len() - 1] == 0.0
            && block.segments.last().is_some_and(|last| {
                let dropped = if last.arrival.is_none() { last.left.len() } else { 0 };
                data.is_spanned_by(walk.active().len() + dropped)
            });
        let noise = NOISE * (SCREEN_MARGIN * data.response.length + COEFFICIENT_MARGIN * size);
        Course { ts, residuals: &self.residuals, verified: ts.len() - usize::from(spanned), noise }
    }

    fn record(
        &mut self,
        block: &Block,
        index: usize,
        recorder: &mut Recorder<'_>,
    ) -> Result<ControlFlow<()>> {
        let cut = self.hand_over(block, index, recorder);
        let whole = (&block.segments[index], block.points.column(index + 1));
        let (segment, values) = cut.as_ref().map_or(whole, |(segment, point)| (segment, point));
        let slots: Vec<usize> = block.in_model(index).collect();
        recorder.push(
            segment,
            Point::Coefficients { variables: &self.variables, slots: &slots, values },
        )?;
        Ok(if cut.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }
}

impl<'a> WorkingSet<'a> {
    /// Keeps the old members that are active, and then those that are still candidates, with their
    /// part of the tableau. Returns their old slots.
    fn keep(&mut self, old: &[Member], candidates: &[usize], tableau: &Dense) -> Vec<usize> {
        let stays = |slot: &usize| {
            old[*slot].sign == 0 && candidates.binary_search(&old[*slot].variable).is_ok()
        };
        let mut slots: Vec<usize> = (0..old.len()).filter(|&slot| old[slot].sign != 0).collect();
        slots.extend((0..old.len()).filter(stays));
        self.variables = slots.iter().map(|&slot| old[slot].variable).collect();
        self.kept.reuse(slots.len(), slots.len());
        self.kept.gather_lower(tableau, &slots, self.job.context.threads);
        slots
    }

    /// Borders the kept part of the tableau with the new candidates, by matrix products, unless it
    /// is too worn to reuse.
    fn direction(
        &mut self,
        mut parts: Parts<Subset<'a>>,
        members: &[Member],
        active: usize,
    ) -> SweptGram<'a, Subset<'a>> {
        let inflation = (0..active).map(|i| -self.kept.column(i)[i] * members[i].curvature);
        let inflation = inflation.fold(parts.drift.wear, f64::max);
        if inflation >= REUSABLE_INFLATION.min(INFLATION_PER_ENTRY * (active * active) as f64) {
            return SweptGram::new(self.job, parts, members);
        }
        let (old, threads) = (self.kept.rows(), self.job.context.threads);
        let matrix = parts.tableau.reset(members.len(), 0);
        matrix.fill_columns(threads, |j, out| {
            if j < old {
                out[j..old].copy_from_slice(&self.kept.column(j)[j..]);
            }
        });
        parts.products.cross(old, &mut self.cross);
        let (with_active, with_inactive) = self.cross.view().split_at_col(active);
        let (_, _, border, mut corner) = matrix.corner_mut(members.len()).split_at_mut(old, old);
        let (mut regressions, mut remainders) = border.split_at_col_mut(active);
        let (inverse, _, kept_regressions, _) = self.kept.view().split_at(active, active);
        let mut solved = Dense::zeros(active, with_active.nrows());
        add_symmetric_times(solved.view_mut(), -1.0, inverse, with_active.transpose(), threads);
        regressions.copy_from(solved.view().transpose());
        remainders.copy_from(with_inactive);
        add_product(remainders, -1.0, with_active, kept_regressions.transpose(), threads);
        parts.products.add_gram(old, corner.as_mut());
        add_symmetric_product(
            corner.as_mut(),
            -1.0,
            regressions.as_ref(),
            with_active.transpose(),
            threads,
        );
        self.job.data.augment_gram(corner);
        parts.drift.cancelled(inflation);
        SweptGram::from_swept(self.job, parts, members)
    }

    /// If the n × n form takes over during segment `index`: that segment cut short, and the point
    /// where it then ends. Partway along a segment no variable is on a bound, so the two forms'
    /// different rounding cannot disagree about the active set.
    fn hand_over(
        &mut self,
        block: &Block,
        index: usize,
        recorder: &Recorder<'_>,
    ) -> Option<(Segment, Vec<f64>)> {
        let (job, segment, from) = (self.job, &block.segments[index], block.ts[index]);
        let to = segment.arrival.filter(|_| job.data.lambda2 > 0.0 && job.sizes.row_space)?;
        let (start, end) = (block.points.column(index), block.points.column(index + 1));
        let (mut active, mut factors, mut size) = (0, 0.0, 0.0);
        for slot in block.in_model(index) {
            active += 1;
            factors += job.data.penalty.factor(self.variables[slot]);
            size += end[slot].abs();
        }
        let t =
            self.handover.point(active, size / factors, (from, to), recorder.segments_left())?;
        let mut signs = recorder.signs.clone();
        segment.events().for_each(|(j, sign)| signs[j] = sign);
        let only_way = self.handover.is_overdue(active) && !Handover::is_optional(job);
        let successor = RowStart::new(job, self.handover.coordinates()?, signs, t);
        // If nothing else can finish the path it goes ahead, and the certificate judges the result.
        self.successor = Some((only_way || successor.is_sound(job)).then_some(successor)?);
        let point =
            start.iter().zip(end).map(|(a, b)| lerp(*b, *a, (t - to) / (from - to))).collect();
        Some((Segment { arrival: Some(t), ..segment.clone() }, point))
    }
}
