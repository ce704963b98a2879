//! Verifying points against every column, and finding the blocks that are nearest to entering.
//!
//! As for the exact path, a product in single precision clears most columns, with a rigorous bound on
//! its rounding, and the rest are checked in double precision against the data.

use super::members::Members;
use super::{Blocks, Job};
use crate::numeric::{Dense, kernels};

/// What every point is held to, relative to the first correlation.
const PROMISED: f64 = 1e-9;
/// The solver aims lower, since its own correlations carry rounding.
const AIMED: f64 = 2e-10;
/// The least that the first correlation counts as, relative to the lengths of its column and the response.
/// For a response that is orthogonal to every column it would be mere rounding.
pub(crate) const LEAST_CORRELATION: f64 = 1e-4;

pub(super) struct Screen {
    /// For each block.
    pub tolerances: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Verdict {
    /// The worst breach at each point, relative to the first correlation, as far as they are optimal.
    pub errors: Vec<f64>,
    /// Blocks outside the working set that should have entered by the next point, or later.
    pub missed: Vec<usize>,
    /// For those outside it, the level of t at which they would enter, as seen from the last point that was looked at.
    pub entries: Vec<(f64, usize)>,
}

impl Screen {
    /// A short column is held to its own scale, so that it cannot hide behind its units.
    pub fn new(job: &Job<'_>, blocks: &Blocks<'_>) -> Self {
        let (data, mut largest, mut per_length) = (job.data, 0.0_f64, 0.0_f64);
        for &j in &data.penalty.live {
            largest = largest.max(data.response.correlations[j].abs());
            per_length =
                per_length.max(data.response.correlations[j].abs() / data.design.lengths[j]);
        }
        let least = LEAST_CORRELATION * data.response.length;
        let tolerance = |length: f64| {
            AIMED * largest.min(length * per_length).max(length * least).max(f64::MIN_POSITIVE)
        };
        Self {
            tolerances: (0..blocks.len()).map(|block| tolerance(blocks.longest(block))).collect(),
        }
    }

    /// `solutions` has a column of coefficients for each of `ts`.
    pub fn inspect(&self, members: &Members<'_>, ts: &[f64], solutions: &Dense) -> Verdict {
        let (design, blocks, threads) =
            (&members.job.data.design, members.blocks, members.job.context.threads);
        let residuals =
            design.columns().map(|columns| (columns, columns.residuals(solutions, threads)));
        let exactly = |variables: &[usize]| match &residuals {
            Some((columns, residuals)) => columns.correlate(variables, residuals.view(), threads),
            None => design.correlations(solutions, variables, threads),
        };
        let estimate = residuals
            .as_ref()
            .and_then(|(columns, residuals)| columns.estimate(residuals, &design.lengths, threads));
        let is_exact = estimate.is_none();
        let (table, roundings) = estimate.unwrap_or_else(|| {
            (exactly(&Vec::from_iter(0..solutions.rows())), vec![0.0; ts.len()])
        });

        let levels: Vec<f64> = ts.iter().map(|&t| blocks.level(t)).collect();
        let parts = threads.for_pass(8 * table.values().len()).map_ranges(blocks.len(), |range| {
            let (mut suspects, mut entries, mut own) = (Vec::new(), Vec::new(), Vec::new());
            for block in range {
                let is_member = members.is_member[block];
                let is_used = |&j: &usize| solutions.columns().any(|beta| beta[j] != 0.0);
                if is_member && blocks.variables(block).iter().any(is_used) {
                    suspects.push(block);
                    continue;
                }
                let (variables, gate) = (blocks.variables(block), blocks.threshold(block, 1.0));
                let blur =
                    variables.len() as f64 * blocks.longest(block) * blocks.magnification(block);
                let (mut is_suspect, mut entry) = (false, 0.0);
                for point in 0..ts.len() {
                    own.clear();
                    own.extend(variables.iter().map(|&j| table.values()[j * ts.len() + point]));
                    entry = blocks.dual_norm(block, &own);
                    is_suspect |= entry + blur * roundings[point] > gate * levels[point];
                }
                suspects.extend(is_suspect.then_some(block));
                entries.extend((!is_member).then(|| (entry / gate, block)));
            }
            (suspects, entries)
        });
        let (mut verdict, mut suspects) = (Verdict::default(), Vec::new());
        for (own, entries) in parts {
            suspects.extend(own);
            verdict.entries.extend(entries);
        }

        let variables: Vec<usize> =
            suspects.iter().flat_map(|&block| blocks.variables(block)).copied().collect();
        let table = if is_exact {
            table.select_columns(variables.iter().copied())
        } else {
            exactly(&variables)
        };
        let (mut is_optimal, mut beta, mut correlations) = (true, Vec::new(), Vec::new());
        for (point, (&t, solution)) in ts.iter().zip(solutions.columns()).enumerate() {
            let (mut worst, mut columns) = (0.0_f64, table.columns());
            for &block in &suspects {
                beta.clear();
                beta.extend(blocks.variables(block).iter().map(|&j| solution[j]));
                correlations.clear();
                correlations.extend(columns.by_ref().take(beta.len()).map(|column| column[point]));
                let breach = blocks.breach(block, t, &beta, &correlations) / self.tolerances[block];
                if !members.is_member[block] && breach * blocks.magnification(block) > 1.0 {
                    verdict.missed.push(block);
                }
                worst = worst.max(breach * AIMED);
            }
            is_optimal &=
                verdict.missed.is_empty() && worst <= PROMISED && kernels::all_finite(solution);
            verdict.errors.extend(is_optimal.then_some(worst));
        }
        verdict.missed.sort_unstable();
        verdict.missed.dedup();
        verdict
    }
}
