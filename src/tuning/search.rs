//! From the folds' error curves to the choices.

use super::fold_fits::{FoldCurve, Outcome};
use super::piecewise::Piecewise;
use super::tuned::{Choice, Curve, Rule, Summary};
use crate::elastic_net::ElasticNet;
use crate::error::{Error, Result, check_fraction, check_non_negative};
use crate::numeric::{Threads, lerp};
use crate::path::Axis;

const MOST_GRID_POINTS: usize = 1_000_000;
/// Errors within this share of each other are equal, so that rounding makes no choice.
const EQUAL_ERRORS: f64 = 1e-13;
const EQUAL_POSITIONS: f64 = 1e-9;

/// The positions that a search is held to; see [`CrossValidation::grid`](crate::CrossValidation::grid).
///
/// ```
/// use larsen::{CrossValidation, Grid};
///
/// let tuned = CrossValidation::new([0.1]).grid(Grid::Points(21)).run(&larsen::diabetes())?;
/// assert_eq!(tuned.curves()[0].s[1], 0.05);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Grid {
    /// So many evenly spaced positions, both ends included. R's `cv.enet` is usually given 100.
    Points(usize),
    /// These values on the tuning axis.
    Values(Vec<f64>),
}

impl Grid {
    pub(super) fn validate(&self, axis: Axis) -> Result<()> {
        let (count, least) = match self {
            Self::Points(count) => (*count, 2),
            Self::Values(values) => {
                let check =
                    if axis == Axis::Fraction { check_fraction } else { check_non_negative };
                values.iter().try_for_each(|&value| check("a grid value", value))?;
                (values.len(), 1)
            }
        };
        if (least..=MOST_GRID_POINTS).contains(&count) {
            return Ok(());
        }
        Err(Error::out_of_range(
            "the number of grid points",
            count as f64,
            format!("from {least} to {MOST_GRID_POINTS}"),
        ))
    }
}

pub(super) struct Search<'a> {
    pub axis: Axis,
    pub grid: Option<&'a Grid>,
    pub estimators: &'a [ElasticNet],
}

/// The folds' errors for one λ₂, on an axis that rises along the path.
struct Errors {
    lambda2: f64,
    folds: Vec<Piecewise>,
    /// The range that every fold covers, and whether an early stop set its end.
    start: f64,
    end: f64,
    cut_short: bool,
    /// The positions that may be chosen, with the mean error there. In an exact search the error
    /// is monotone from each to the next.
    candidates: Vec<(f64, f64)>,
}

impl Search<'_> {
    /// The summary, and the index of the best λ₂.
    pub fn summarize(&self, outcome: Outcome, rule: Rule) -> Result<(Summary, usize)> {
        let mut by_ridge: Vec<Vec<FoldCurve>> =
            self.estimators.iter().map(|_| Vec::new()).collect();
        for fold in outcome.curves {
            by_ridge.iter_mut().zip(fold).for_each(|(all, curve)| all.push(curve));
        }
        let points = |folds: &[FoldCurve]| match self.grid {
            Some(Grid::Points(count)) => count * folds.len(),
            Some(Grid::Values(values)) => values.len() * folds.len(),
            None => 0,
        };
        let grid_bytes =
            crate::memory::bytes_of(by_ridge.iter().map(|folds| points(folds) as f64).sum());
        crate::memory::check_memory(grid_bytes, self.estimators[0].memory_limit)?;
        let threads = Threads::All
            .for_pass(by_ridge.iter().flatten().map(|c| 20 * c.error.points.len() + 2000).sum());
        let all = threads.map(by_ridge.into_iter().zip(self.estimators), |(folds, estimator)| {
            self.errors(estimator.lambda2, folds)
        });
        let all = all.into_iter().collect::<Result<Vec<Errors>>>()?;

        let minima: Vec<(f64, f64)> =
            all.iter().map(|errors| first_least(&errors.candidates)).collect();
        let least = minima.iter().map(|minimum| minimum.1).fold(f64::INFINITY, f64::min);
        let tied = (0..all.len()).filter(|&i| minima[i].1 <= least * (1.0 + EQUAL_ERRORS));
        let earliest = tied.clone().map(|i| minima[i].0).fold(f64::INFINITY, f64::min);
        let tied = tied.filter(|&i| minima[i].0 <= earliest + EQUAL_POSITIONS * earliest.abs());
        let winner = tied.min_by(|&a, &b| all[a].lambda2.total_cmp(&all[b].lambda2)).unwrap_or(0);
        let best = self.choice(&all[winner], minima[winner].0);
        let one_se =
            self.first_within(&all[winner], best.error + best.standard_error, minima[winner].0);

        // All curves reach as near to 0 as any minimum lies, since they are drawn together.
        let nearest = minima
            .iter()
            .map(|minimum| minimum.0.abs())
            .filter(|&size| size > 0.0)
            .fold(f64::INFINITY, f64::min);
        let curves = threads.map(all.iter().zip(&minima), |(errors, minimum)| {
            self.curve(
                errors,
                minimum.0,
                (errors.lambda2 == best.lambda2).then_some(one_se),
                nearest,
            )
        });
        let summary = Summary {
            axis: self.axis,
            exact: self.grid.is_none(),
            rule,
            curves,
            best,
            one_se: self.choice(&all[winner], one_se),
            constant_columns: outcome.constant_columns.into_iter().collect(),
        };
        Ok((summary, winner))
    }

    fn errors(&self, lambda2: f64, curves: Vec<FoldCurve>) -> Result<Errors> {
        let start = curves.iter().map(|curve| curve.error.first()).fold(0.0, f64::min);
        let stopped = curves
            .iter()
            .filter(|curve| !curve.whole)
            .map(|curve| curve.error.last())
            .reduce(f64::min);
        let end = match self.axis {
            Axis::Fraction => 1.0,
            _ => stopped.unwrap_or_else(|| {
                curves.iter().map(|curve| curve.error.last()).fold(0.0, f64::max)
            }),
        };
        let folds: Vec<Piecewise> = curves.into_iter().map(|curve| curve.error).collect();
        let mut errors = Errors {
            lambda2,
            folds,
            start,
            end,
            cut_short: stopped.is_some(),
            candidates: Vec::new(),
        };
        let mut points: Vec<f64> = match self.grid {
            None => {
                let (sum, count) = (Piecewise::sum(&errors.folds), errors.folds.len() as f64);
                errors.candidates = sum.landmarks(end).map(|(x, sum)| (x, sum / count)).collect();
                return Ok(errors);
            }
            Some(Grid::Points(count)) => spaced(start, end, *count).collect(),
            Some(Grid::Values(values)) => {
                let reached = |x: &f64| stopped.is_none() || *x <= end + 1e-12 * end.abs();
                let points: Vec<f64> =
                    values.iter().map(|&value| self.axis.rising(value)).filter(reached).collect();
                errors.cut_short &= points.len() < values.len() || points.iter().any(|&x| x >= end);
                points
            }
        };
        if points.is_empty() {
            let message = "the early stop ends a fold's path before every grid value; stop later, or change the grid";
            return Err(Error::Conflict(message.into()));
        }
        points.sort_by(f64::total_cmp);
        errors.candidates = points.into_iter().map(|x| (x, errors.at(x).0)).collect();
        Ok(errors)
    }

    fn choice(&self, errors: &Errors, x: f64) -> Choice {
        let (error, standard_error) = errors.at(x);
        let at_edge = errors.cut_short && errors.candidates.last().is_some_and(|last| x >= last.0);
        Choice { lambda2: errors.lambda2, s: self.axis.rising(x), error, standard_error, at_edge }
    }

    /// The first position whose error is at most `limit`, which that at `minimum` is.
    fn first_within(&self, errors: &Errors, limit: f64, minimum: f64) -> f64 {
        let is_within = |x: f64| x >= minimum || errors.at(x).0 <= limit;
        let near = |&(x, error): &(f64, f64)| {
            x >= minimum || (error <= limit * (1.0 + EQUAL_ERRORS) && is_within(x))
        };
        let index = errors.candidates.iter().position(near).unwrap_or(0);
        let mut inside = errors.candidates[index].0;
        if self.grid.is_none() && index > 0 {
            let mut outside = errors.candidates[index - 1].0;
            for _ in 0..60 {
                let middle = outside.midpoint(inside);
                if is_within(middle) { inside = middle } else { outside = middle }
            }
        }
        inside
    }

    fn curve(&self, errors: &Errors, minimum: f64, one_se: Option<f64>, nearest: f64) -> Curve {
        let points: Vec<f64> = match self.grid {
            Some(_) => errors.candidates.iter().map(|candidate| candidate.0).collect(),
            None => self.samples(errors, minimum, one_se, nearest),
        };
        let fold_errors: Vec<Vec<f64>> =
            errors.folds.iter().map(|fold| points.iter().map(|&x| fold.at(x)).collect()).collect();
        let (error, standard_error) = (0..points.len())
            .map(|i| mean_and_error(fold_errors.iter().map(|fold| fold[i])))
            .unzip();
        let s = points.into_iter().map(|x| self.axis.rising(x)).collect();
        Curve {
            lambda2: errors.lambda2,
            s,
            error,
            standard_error,
            fold_errors,
            best: self.choice(errors, minimum),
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
        let (largest, centre) = (start.abs().max(end.abs()), minimum.abs());
        let smallest = nearest.min(largest / 10.0) / 100.0;
        let logarithmic = spaced(0.0, 1.0, 81).map(|u| largest * (smallest / largest).powf(u));
        let close = spaced(0.0, 3.0 * centre, 61).chain(spaced(0.8 * centre, 1.25 * centre, 19));
        let sizes = logarithmic.chain(close).map(|size| self.axis.rising(size));
        let mut points: Vec<f64> =
            spaced(start, end, 101).chain(sizes).filter(|x| (start..=end).contains(x)).collect();
        let marked: Vec<f64> = [minimum].into_iter().chain(one_se).collect();
        let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-9 * b.abs();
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
        mean_and_error(self.folds.iter().map(|fold| fold.at(x)))
    }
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

/// The mean, and the sample standard deviation over √K.
fn mean_and_error(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / count;
    // Errors are squares already, so their own squares are taken relative to the mean.
    let scale = mean.max(f64::MIN_POSITIVE);
    let squares: f64 = values.map(|value| ((value - mean) / scale).powi(2)).sum();
    (mean, scale * (squares / (count - 1.0) / count).sqrt())
}
