//! From the folds' error curves to the choices.

use super::fold_curves::{FoldCurve, FoldCurves};
use super::piecewise::{NODE_VALUES, Piecewise};
use super::tuned::{Choice, Curve, Summary};
use crate::error::{Error, Result};
use crate::numeric::{Threads, lerp};
use crate::path::{Axis, Estimate};
use crate::settings::{Grid, Settings};

/// With more folds than this, an exact search does not list each one's errors.
const MOST_LISTED_FOLDS: usize = 5000;
/// How many positions of each kind an exact curve is reported at; see [`Search::samples`].
const SAMPLES: [usize; 4] = [101, 81, 61, 19];
/// Positions at which all the folds' errors are held at once.
const POSITIONS_AT_ONCE: usize = 32;
/// Errors within this share of each other are equal, so that rounding makes no choice.
const EQUAL_ERRORS: f64 = 1e-13;
/// The naive estimate's errors come from the corrected one's, and carry more rounding.
const EQUAL_ESTIMATES: f64 = 1e-9;
/// A turning point is the root of a difference of errors, and so has half their digits or so.
const EQUAL_POSITIONS: f64 = 1e-9;
/// A grid value this little past the end of a stopped path is that end, but for rounding.
const END_ROUNDING: f64 = 1e-12;
/// Enough for a bisection to reach the last bit.
const HALVINGS: usize = 60;

#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub settings: &'a Settings,
    axis: Axis,
    grid: Option<&'a Grid>,
    /// An inner search has one partition, and nobody sees its curves.
    is_inner: bool,
}

/// The folds' errors for one λ₂, on an axis that rises along the path.
struct Errors {
    lambda2: f64,
    estimate: Estimate,
    folds: Vec<Piecewise>,
    weights: Vec<f64>,
    repeats: usize,
    /// The range that every fold covers.
    start: f64,
    end: f64,
}

/// Positions that may be chosen, with the mean error there. In an exact search the error is
/// monotone from each to the next.
type Candidates = Vec<(f64, f64)>;

/// What the search finds for one λ₂.
struct Found {
    errors: Errors,
    /// The position and its error.
    minimum: (f64, f64),
    one_se: f64,
    /// The last candidate, if an early stop made it so.
    edge: Option<f64>,
    /// The positions, if they are a grid's.
    grid: Option<Vec<f64>>,
}

impl<'a> Search<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            axis: settings.tuning_axis(),
            grid: settings.grid.as_ref(),
            is_inner: false,
        }
    }

    pub fn inner(settings: &'a Settings) -> Self {
        Self { is_inner: true, ..Self::new(settings) }
    }

    fn repeats(&self) -> usize {
        if self.is_inner { 1 } else { self.settings.repeats }
    }

    /// The values that the curves of so many folds take, with their sums and samples, and those of `inner` folds.
    pub fn values(&self, folds: usize, inner: usize, knots: f64) -> f64 {
        let ridges = self.settings.lambda2_list().len();
        let listed = match self.grid {
            Some(Grid::Points(count)) => *count,
            Some(Grid::Values(values)) => values.len(),
            None if self.settings.penalty.is_on_grid() => knots as usize,
            None if folds <= MOST_LISTED_FOLDS => SAMPLES.iter().sum(),
            None => 0,
        };
        // A sum, the halves that it is made of, and its candidates.
        let summed = 3 * Threads::All.count().min(ridges);
        folds as f64 * (NODE_VALUES * (ridges + summed) as f64 * knots + (ridges * listed) as f64)
            + inner as f64 * NODE_VALUES * ridges as f64 * knots
    }

    /// `grids` has the λ₁ for each λ₂, if the paths are on a grid.
    pub fn summarize(
        &self,
        folds: FoldCurves,
        grids: &[Vec<f64>],
        threads: Threads,
    ) -> Result<Summary> {
        // In values read, a node costs about 20 and sampling a fold 2,000.
        let work = folds.curves.iter().flatten().map(|curve| 20 * curve.error.0.len() + 2000);
        let threads = threads.for_pass(work.sum());
        let ridges = folds.curves.into_iter().zip(self.settings.lambda2_list()).enumerate();
        let all = threads.map(ridges, |(index, (curves, &lambda2))| {
            let own = grids.get(index).cloned().map(Grid::Values);
            let search = Search { grid: own.as_ref().or(self.grid), ..*self };
            search.search(lambda2, curves, folds.weights.clone())
        });
        let all = all.into_iter().collect::<Result<Vec<Found>>>()?;

        let least = all.iter().map(|found| found.minimum.1).fold(f64::INFINITY, f64::min);
        let tied = (0..all.len()).filter(|&i| all[i].minimum.1 <= least * (1.0 + EQUAL_ERRORS));
        let earliest = tied.clone().map(|i| all[i].minimum.0).fold(f64::INFINITY, f64::min);
        let tied =
            tied.filter(|&i| all[i].minimum.0 <= earliest + EQUAL_POSITIONS * earliest.abs());
        let winner = tied.min_by(|&a, &b| all[a].errors.lambda2.total_cmp(&all[b].errors.lambda2));
        let best = &all[winner.unwrap_or(0)];

        // All curves reach as near to 0 as any minimum lies, since they are drawn together.
        let sizes = all.iter().map(|found| found.minimum.0.abs());
        let nearest = sizes.filter(|&size| size > 0.0).fold(f64::INFINITY, f64::min);
        let curves = threads.map(&all, |found| {
            self.curve(
                found,
                (found.errors.lambda2 == best.errors.lambda2).then_some(best.one_se),
                nearest,
            )
        });
        Ok(Summary {
            axis: self.axis,
            exact: best.grid.is_none(),
            rule: self.settings.rule,
            folds: best.errors.folds.len() / self.repeats(),
            repeats: self.repeats(),
            has_lone_row: false,
            nested: None,
            curves,
            best: self.choice(best, best.minimum.0),
            one_se: self.choice(best, best.one_se),
            constant_columns: folds.constant_columns,
        })
    }

    fn search(&self, lambda2: f64, curves: Vec<FoldCurve>, weights: Vec<f64>) -> Result<Found> {
        let start = curves.iter().map(|curve| curve.error.first()).fold(0.0, f64::min);
        let stopped = curves
            .iter()
            .filter(|curve| !curve.whole)
            .map(|curve| curve.error.last())
            .chain(self.settings.max_fraction.filter(|&s| s < 1.0 && self.axis.is_fraction()))
            .reduce(f64::min);
        let end = match self.axis {
            Axis::Fraction if self.settings.max_fraction.is_none() => 1.0,
            Axis::Fraction | Axis::RefitFraction => stopped.map_or(1.0, |reached| reached.min(1.0)),
            _ => stopped.unwrap_or_else(|| {
                curves.iter().map(|curve| curve.error.last()).fold(0.0, f64::max)
            }),
        };
        let folds: Vec<Piecewise> = curves.into_iter().map(|curve| curve.error).collect();
        let estimate = self.settings.reported_estimate();
        let mut errors =
            Errors { lambda2, estimate, folds, weights, repeats: self.repeats(), start, end };
        let mut cut_short = stopped.is_some();
        let mut grid: Option<Vec<f64>> = self.grid.map(|grid| match grid {
            Grid::Points(count) => spaced(start, end, *count).collect(),
            Grid::Values(values) => {
                let reached = |x: &f64| stopped.is_none() || *x <= end + END_ROUNDING * end.abs();
                let points: Vec<f64> =
                    values.iter().map(|&value| self.axis.rising(value)).filter(reached).collect();
                cut_short &= points.len() < values.len() || points.iter().any(|&x| x >= end);
                points
            }
        });
        let candidates = match &mut grid {
            None => self.exactly(&mut errors),
            Some(points) => {
                points.sort_by(f64::total_cmp);
                points.iter().map(|&x| (x, errors.at(x).0)).collect()
            }
        };
        let Some(&(last, _)) = candidates.last() else {
            let expected = "at or beyond some grid value; stop later, or change the grid";
            return Err(Error::out_of_range(
                "the end of a fold's path",
                self.axis.rising(end),
                expected,
            ));
        };
        let minimum = first_least(&candidates);
        let one_se = self.within_one_se(&errors, &candidates, minimum.0);
        Ok(Found { errors, minimum, one_se, edge: cut_short.then_some(last), grid })
    }

    /// The candidates of an exact search. Turns `errors` into the naive estimate's if that is better.
    fn exactly(&self, errors: &mut Errors) -> Candidates {
        let (mut sum, count) =
            (Piecewise::sum(&errors.folds, &errors.weights), errors.folds.len() as f64);
        let candidates = |sum: &Piecewise, end: f64| -> Candidates {
            sum.landmarks(end).map(|(x, sum)| (x, sum / count)).collect()
        };
        let own = candidates(&sum, errors.end);
        if !self.settings.compares_estimates() || errors.lambda2 == 0.0 {
            return own;
        }
        let correction = Estimate::Corrected.correction(errors.lambda2);
        let unit = if self.axis == Axis::Norm { correction } else { 1.0 };
        let make_naive = |error: &mut Piecewise| {
            error.shrink(1.0 / correction);
            error.divide_axis(unit);
        };
        make_naive(&mut sum);
        let naive = candidates(&sum, errors.end / unit);
        if first_least(&own).1 <= first_least(&naive).1 * (1.0 + EQUAL_ESTIMATES) {
            return own;
        }
        errors.folds.iter_mut().for_each(make_naive);
        (errors.estimate, errors.end) = (Estimate::Naive, errors.end / unit);
        naive
    }

    fn choice(&self, found: &Found, x: f64) -> Choice {
        let Errors { lambda2, estimate, .. } = found.errors;
        let (error, standard_error) = found.errors.at(x);
        let at_edge = found.edge.is_some_and(|edge| x >= edge);
        Choice {
            lambda2,
            estimate,
            s: self.axis.rising(x),
            error,
            standard_error,
            at_edge,
            r2: None,
            variables: None,
        }
    }

    /// The first position whose error is within one standard error of that at `minimum`.
    fn within_one_se(&self, errors: &Errors, candidates: &Candidates, minimum: f64) -> f64 {
        let (least, standard_error) = errors.at(minimum);
        let limit = least + standard_error;
        let is_within = |x: f64| x >= minimum || errors.at(x).0 <= limit;
        let near = |&(x, error): &(f64, f64)| {
            x >= minimum || (error <= limit * (1.0 + EQUAL_ERRORS) && is_within(x))
        };
        let index = candidates.iter().position(near).unwrap_or(0);
        let mut inside = candidates[index].0;
        if self.grid.is_none() && index > 0 {
            let mut outside = candidates[index - 1].0;
            for _ in 0..HALVINGS {
                let middle = outside.midpoint(inside);
                if is_within(middle) { inside = middle } else { outside = middle }
            }
        }
        inside
    }

    fn curve(&self, found: &Found, one_se: Option<f64>, nearest: f64) -> Curve {
        let (errors, minimum) = (&found.errors, found.minimum.0);
        let points =
            found.grid.clone().unwrap_or_else(|| self.samples(errors, minimum, one_se, nearest));
        let lists = found.grid.is_some() || errors.folds.len() <= MOST_LISTED_FOLDS;
        let listed = if lists { errors.folds.len() } else { 0 };
        let mut fold_errors: Vec<_> =
            (0..listed).map(|_| Vec::with_capacity(points.len())).collect();
        let mut statistics = Vec::with_capacity(points.len());
        for points in points.chunks(POSITIONS_AT_ONCE) {
            let table: Vec<f64> =
                errors.folds.iter().flat_map(|fold| points.iter().map(|&x| fold.at(x))).collect();
            let folds = table.chunks(points.len());
            statistics.extend((0..points.len()).map(|i| {
                mean_and_error(folds.clone().map(|fold| fold[i]), &errors.weights, errors.repeats)
            }));
            fold_errors.iter_mut().zip(folds).for_each(|(all, own)| all.extend(own));
        }
        let (error, standard_error) = statistics.into_iter().unzip();
        let s = points.into_iter().map(|x| self.axis.rising(x)).collect();
        Curve {
            lambda2: errors.lambda2,
            estimate: errors.estimate,
            s,
            error,
            standard_error,
            fold_errors,
            variables: Vec::new(),
            best: self.choice(found, minimum),
        }
    }

    /// Positions at which to report an exact curve: evenly over the range, evenly in the logarithm
    /// towards the end that the minimum may hide near, and closely around the minimum.
    fn samples(
        &self,
        errors: &Errors,
        minimum: f64,
        one_se: Option<f64>,
        nearest: f64,
    ) -> Vec<f64> {
        let (start, end) = (errors.start, errors.end);
        if self.is_inner {
            return vec![start];
        }
        let (largest, centre) = (start.abs().max(end.abs()), minimum.abs());
        let smallest = nearest.min(largest / 10.0) / 100.0;
        let [even, logarithmic, close, closest] = SAMPLES;
        let logarithmic =
            spaced(0.0, 1.0, logarithmic).map(|u| largest * (smallest / largest).powf(u));
        let close =
            spaced(0.0, 3.0 * centre, close).chain(spaced(0.8 * centre, 1.25 * centre, closest));
        let sizes = logarithmic.chain(close).map(|size| self.axis.rising(size));
        let mut points: Vec<f64> =
            spaced(start, end, even).chain(sizes).filter(|x| (start..=end).contains(x)).collect();
        let marked: Vec<f64> = [minimum].into_iter().chain(one_se).collect();
        let is_near = |a: f64, b: f64| (a - b).abs() <= EQUAL_POSITIONS * b.abs();
        points.retain(|&x| marked.iter().all(|&mark| !is_near(x, mark)));
        points.sort_by(f64::total_cmp);
        points.dedup_by(|a, b| is_near(*a, *b));
        points.extend(marked);
        points.sort_by(f64::total_cmp);
        points.dedup();
        points
    }
}

impl Errors {
    fn at(&self, x: f64) -> (f64, f64) {
        mean_and_error(self.folds.iter().map(|fold| fold.at(x)), &self.weights, self.repeats)
    }
}

/// The weighted mean and its standard error: with equal weights, the standard deviation over √K, where K
/// counts the folds of one of the `repeats`.
pub(super) fn mean_and_error(
    values: impl Iterator<Item = f64> + Clone,
    weights: &[f64],
    repeats: usize,
) -> (f64, f64) {
    let (count, values) = (weights.len() as f64, values.zip(weights));
    let mean = values.clone().map(|(value, weight)| weight * value).sum::<f64>() / count;
    // Errors are squares already, so their own squares are taken relative to the mean.
    let scale = mean.max(f64::MIN_POSITIVE);
    let squares: f64 =
        values.map(|(value, weight)| (weight * (value - mean) / scale).powi(2)).sum();
    (mean, scale * (squares / (count - 1.0).max(1.0) / (count / repeats as f64)).sqrt())
}

fn spaced(from: f64, to: f64, count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |i| lerp(from, to, i as f64 / (count - 1) as f64))
}

fn first_least(candidates: &[(f64, f64)]) -> (f64, f64) {
    let least = candidates.iter().map(|candidate| candidate.1).fold(f64::INFINITY, f64::min);
    candidates
        .iter()
        .copied()
        .find(|candidate| candidate.1 <= least * (1.0 + EQUAL_ERRORS))
        .unwrap_or(candidates[0])
}
