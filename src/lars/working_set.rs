//! The route for wide data and early stops: a tableau of the active variables and a few hundred
//! candidates, renewed after each block of knots.

use super::Job;
use super::block::{Block, Pace};
use super::recorder::{Point, Recorder};
use super::row_space::RowSpace;
use super::screen::{Course, Screen};
use super::walk::{Member, NOISE, Products, Segment, Walk};
use crate::design::{Columns, Subset};
use crate::error::Result;
use crate::numeric::{Dense, add_product, add_product_with_symmetric, add_symmetric_product, lerp};

/// The tableau from the last block is reused unless a variance inflation factor passes this, or less
/// while the active set is small and a rebuild is cheap.
const REUSABLE_INFLATION: f64 = 1e6;

impl Products for Subset<'_> {
    fn correlations(&self, coefficients: &[f64], out: &mut [f64]) {
        self.correlations(coefficients, out);
    }

    fn gram(&self, out: &mut Dense) {
        self.add_gram(0, out.view_mut());
    }
}

struct WorkingSet<'a> {
    job: &'a Job<'a>,
    walk: Walk<'a>,
    columns: &'a dyn Columns,
    variables: Vec<usize>,
    gathered: Subset<'a>,
    block: Block,
    /// At the block's knots.
    residuals: Dense,
    /// The part of the last tableau that stays, and the new candidates' products with its columns.
    kept: Dense,
    cross: Dense,
}

/// Follows the path to its end, or to where the n × n form should take over.
pub(super) fn run<'a>(
    job: &'a Job<'a>,
    columns: &'a dyn Columns,
    recorder: &mut Recorder<'_>,
) -> Result<Option<RowSpace<'a>>> {
    let gathered = Subset::empty(columns, job.threads);
    let (block, residuals, kept, cross) = Default::default();
    let mut set = WorkingSet {
        job,
        walk: Walk::new(job),
        columns,
        variables: Vec::new(),
        gathered,
        block,
        residuals,
        kept,
        cross,
    };
    let mut screen = Screen::new(job, columns, &job.problem.design.lengths, &recorder.signs);
    let mut pace = Pace::new(64, 4.0, job.sizes);
    let mut candidates = first_candidates(job, pace.candidates());
    let mut knot = 0;
    loop {
        // The tableau, the part of the last one that is kept, and the members' columns.
        let members = recorder.active + candidates.len();
        recorder.check_memory(members * (members + recorder.active + columns.rows()))?;
        set.renew(knot, &candidates, recorder);
        set.follow(pace.knots().min(recorder.segments_left()));
        screen.set_members(set.walk.members.iter().map(|m| (m.variable, m.sign)), &recorder.signs);
        let verdict = screen.inspect(&set.course(), pace.candidates());
        knot = set.block.accepted(&verdict);
        for index in 0..knot {
            let segment = &set.block.segments[index];
            if let Some((row_space, shortened, point)) = set.hand_over(index, recorder) {
                set.record(&shortened, &point, recorder)?;
                return Ok((!recorder.is_done()).then_some(row_space));
            }
            set.record(segment, set.block.points.column(index + 1), recorder)?;
            if recorder.is_done() {
                recorder.note_dependent(&mut set.walk);
                let entered = recorder.entered();
                let mut unverified = [set.variables, entered].concat();
                unverified.sort_unstable();
                unverified.dedup();
                recorder.doubts.unverified = Some(unverified);
                return Ok(None);
            }
        }
        pace.adapt(knot, set.block.segments.len());
        candidates = set.block.next_candidates(&set.walk, verdict, pace.candidates());
    }
}

/// The variables with the largest correlations, relative to their bounds.
fn first_candidates(job: &Job<'_>, wanted: usize) -> Vec<usize> {
    let problem = job.problem;
    let mut ranked: Vec<(f64, usize)> =
        problem.penalty.live.iter().map(|&j| (-problem.entry(j), j)).collect();
    if wanted < ranked.len() {
        ranked.select_nth_unstable_by(wanted, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        ranked.truncate(wanted);
    }
    let mut candidates: Vec<usize> = ranked.into_iter().map(|(_, j)| j).collect();
    candidates.sort_unstable();
    candidates
}

impl<'a> WorkingSet<'a> {
    /// Seats the variables that are active at the last block's `knot`, and the sorted candidates.
    fn renew(&mut self, knot: usize, candidates: &[usize], recorder: &Recorder<'_>) {
        let job = self.job;
        self.take_back(&recorder.signs);
        // Candidates that were members already keep their part of the tableau.
        let old = &self.walk.members;
        let is_kept = |slot: &usize| {
            old[*slot].sign == 0 && candidates.binary_search(&old[*slot].variable).is_ok()
        };
        let mut old_slots: Vec<usize> =
            (0..old.len()).filter(|&slot| old[slot].sign != 0).collect();
        let active = old_slots.len();
        old_slots.extend((0..old.len()).filter(is_kept));
        let mut variables: Vec<usize> = old_slots.iter().map(|&slot| old[slot].variable).collect();
        let mut kept = variables[active..].to_vec();
        kept.sort_unstable();
        variables.extend(
            candidates
                .iter()
                .filter(|&&j| recorder.signs[j] == 0 && kept.binary_search(&j).is_err()),
        );
        let aims: Vec<f64> = old_slots[..active].iter().map(|&slot| self.walk.end[slot]).collect();
        self.kept.reuse(old_slots.len(), old_slots.len());
        self.kept.gather_lower(self.walk.tableau.flush(), &old_slots, job.threads);
        self.gathered.choose(&variables);
        let members = variables.iter().map(|&j| Member::of_gram(job, j, recorder.signs[j]));
        self.walk.seat(members.collect(), 0);
        self.variables = variables;

        let inflation = (0..active).map(|i| -self.kept.column(i)[i] * self.walk.members[i].gain);
        let inflation = inflation.fold(self.walk.drift.wear, f64::max);
        if active > 0 && inflation < REUSABLE_INFLATION.min(30.0 * (active * active) as f64) {
            self.extend_tableau(active);
            self.walk.drift.cancelled(inflation);
        } else {
            self.walk.build(&self.gathered);
        }

        let walk = &mut self.walk;
        (walk.t, walk.freedom) = (recorder.t(), recorder.freedom);
        let residual = if self.block.ts.is_empty() {
            self.columns.response()
        } else {
            self.residuals.column(knot)
        };
        for (slot, &old) in old_slots[..active].iter().enumerate() {
            (walk.now[slot], walk.end[slot]) = (self.block.points.column(knot)[old], aims[slot]);
        }
        self.gathered.correlate(active, residual, &mut walk.now[active..walk.members.len()]);
        walk.refine(&self.gathered);
        walk.find_touching();
    }

    /// Undoes the pivots of segments that were not accepted.
    fn take_back(&mut self, signs: &[i8]) {
        for entering in [false, true] {
            for slot in 0..self.walk.members.len() {
                let Member { variable, sign, .. } = self.walk.members[slot];
                if (sign == 0) == entering && (signs[variable] != 0) == entering {
                    self.walk.pivot(slot, signs[variable]);
                }
            }
        }
    }

    /// Borders the kept part of the tableau with the new candidates, by matrix products.
    fn extend_tableau(&mut self, active: usize) {
        let (old, threads) = (self.kept.rows(), self.job.threads);
        let new = self.variables.len() - old;
        let matrix = self.walk.tableau.blank();
        matrix.fill_columns(threads, |j, out| {
            if j < old {
                out[j..old].copy_from_slice(&self.kept.column(j)[j..]);
            }
        });
        self.gathered.cross(old, &mut self.cross);
        let (with_active, with_inactive) = self.cross.view().split_at_col(active);
        let (_, _, border, mut corner) =
            matrix.view_mut().submatrix_mut(0, 0, old + new, old + new).split_at_mut(old, old);
        let (mut regressions, mut remainders) = border.split_at_col_mut(active);
        let (inverse, _, kept_regressions, _) = self.kept.view().split_at(active, active);
        add_product_with_symmetric(regressions.as_mut(), -1.0, with_active, inverse, threads);
        remainders.copy_from(with_inactive);
        add_product(remainders, -1.0, with_active, kept_regressions.transpose(), threads);
        self.gathered.add_gram(old, corner.as_mut());
        add_symmetric_product(
            corner.as_mut(),
            -1.0,
            regressions.as_ref(),
            with_active.transpose(),
            threads,
        );
        (0..new).for_each(|k| corner[(k, k)] += self.job.lambda2);
    }

    fn follow(&mut self, segments: usize) {
        let keep = |walk: &Walk<'_>, values: &[f64], out: &mut [f64]| {
            out.fill(0.0);
            walk.active.iter().for_each(|&slot| out[slot] = values[slot]);
        };
        self.block.follow(
            &mut self.walk,
            &self.gathered,
            (segments, 0.0),
            self.variables.len(),
            keep,
        );
        self.gathered.residuals(&self.block.points, &mut self.residuals);
    }

    fn course(&self) -> Course<'_> {
        let (problem, ts) = (self.job.problem, &self.block.ts);
        let last = self.block.points.column(ts.len() - 1).iter().zip(&self.variables);
        let size: f64 = last.map(|(value, &j)| value.abs() * problem.design.lengths[j]).sum();
        // Once the active set spans everything, all correlations shrink to zero in step with t.
        let spanned = self.job.lambda2 == 0.0
            && ts[ts.len() - 1] == 0.0
            && self.block.segments.last().is_some_and(|last| {
                let dropped = if last.arrival.is_none() { last.left.len() } else { 0 };
                self.walk.active.len() + dropped >= problem.rank_bound
            });
        let noise = NOISE * (8.0 * problem.response.length + 0.25 * size);
        Course { ts, residuals: &self.residuals, verified: ts.len() - usize::from(spanned), noise }
    }

    fn record(&self, segment: &Segment, values: &[f64], recorder: &mut Recorder<'_>) -> Result<()> {
        let slots: Vec<usize> = (0..values.len()).filter(|&slot| values[slot] != 0.0).collect();
        recorder.push(
            segment,
            Point::Coefficients { variables: &self.variables, slots: &slots, values },
        )
    }

    /// If the n × n form should take over during segment `index`: that form, and the segment cut
    /// short. Partway along a segment no variable is on a bound, so the two forms' different
    /// rounding cannot disagree about the active set.
    fn hand_over(
        &self,
        index: usize,
        recorder: &Recorder<'_>,
    ) -> Option<(RowSpace<'a>, Segment, Vec<f64>)> {
        let (segment, from) = (&self.block.segments[index], self.block.ts[index]);
        let to = segment.arrival.filter(|_| self.job.lambda2 > 0.0 && self.job.sizes.row_space)?;
        let (start, end) = (self.block.points.column(index), self.block.points.column(index + 1));
        let active = (0..start.len()).filter(|&slot| start[slot] != 0.0 || end[slot] != 0.0);
        let (mut count, mut factors, mut size) = (0, 0.0, 0.0);
        for slot in active {
            (count, factors, size) = (
                count + 1,
                factors + self.job.problem.penalty.factor(self.variables[slot]),
                size + end[slot].abs(),
            );
        }
        let t = RowSpace::starting_point(self.job, count, size / factors, (from, to), recorder)?;
        let mut signs = recorder.signs.clone();
        segment.left.iter().for_each(|&j| signs[j] = 0);
        segment.entered.iter().for_each(|&(j, sign)| signs[j] = sign);
        let row_space = RowSpace::new(self.job, &signs, t)?;
        let point =
            start.iter().zip(end).map(|(a, b)| lerp(*b, *a, (t - to) / (from - to))).collect();
        Some((row_space, Segment { arrival: Some(t), ..segment.clone() }, point))
    }
}
