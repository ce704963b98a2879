//! Positions on a path, and finding them between its knots.

use serde::{Deserialize, Serialize};

use crate::numeric::lerp;

/// A position on a path.
///
/// Past the end of a whole path, a norm, step or number of variables gives that end. Past the
/// end of a path that stopped early, any position is an error. On a grid, a position is the nearest
/// point, and nothing is interpolated.
///
/// ```
/// use larsen::{At, ElasticNet};
///
/// let path = ElasticNet::new(0.0).fit(&larsen::diabetes())?;
/// let three = path.at(At::Variables(3))?;
/// assert_eq!(three.selected().count(), 3);
/// assert_eq!(path.at(At::Step(3.0))?, three);
/// assert_eq!(path.at(At::Penalty(three.penalty()))?, three);
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum At {
    /// s, from 0 to 1: the L1 norm of the standardised coefficients over that of the last knot, or with
    /// a [`max_fraction`](crate::ElasticNet::max_fraction) over that of the whole path's.
    Fraction(f64),
    /// That L1 norm itself, of the path's estimate.
    Norm(f64),
    /// λ₁. Above the first knot's, the model is empty.
    Penalty(f64),
    /// So many moves from the empty model; a fraction of a step is interpolated.
    Step(f64),
    /// The last knot before the model first holds more than so many penalised variables.
    Variables(usize),
}

/// A point `along` the way, from 0 up to but not including 1, from a knot to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub knot: usize,
    pub along: f64,
}

impl Place {
    pub fn knot(knot: usize) -> Self {
        Self { knot, along: 0.0 }
    }

    /// The knot after the place, or the same one if it is on it.
    pub fn next_knot(self) -> usize {
        self.knot + usize::from(self.along > 0.0)
    }

    /// Interpolates a quantity that is linear between knots.
    pub fn value(self, at_knot: impl Fn(usize) -> f64) -> f64 {
        lerp(at_knot(self.knot), at_knot(self.next_knot()), self.along)
    }

    /// The first of the knots `0..=last` at which a quantity is nearest to `target`.
    pub fn nearest(target: f64, last: usize, at_knot: impl Fn(usize) -> f64) -> Self {
        let values = (0..=last).map(&at_knot);
        let (least, most) =
            values.clone().fold((f64::INFINITY, f64::NEG_INFINITY), |ends, value| {
                (ends.0.min(value), ends.1.max(value))
            });
        let distances = values.map(|value| (value - target.max(least).min(most)).abs());
        Self::knot(
            distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |nearest| nearest.0),
        )
    }

    /// Where a quantity that never falls over knots `0..=last` first reaches `target`.
    pub fn reaching(target: f64, last: usize, at_knot: impl Fn(usize) -> f64) -> Self {
        if target >= at_knot(last) {
            return Self::knot(last);
        }
        let (mut low, mut high) = (0, last);
        while low < high {
            let middle = (low + high) / 2;
            if at_knot(middle) < target { low = middle + 1 } else { high = middle }
        }
        if low == 0 {
            return Self::knot(0);
        }
        let along = (target - at_knot(low - 1)) / (at_knot(low) - at_knot(low - 1));
        if along < 1.0 { Self { knot: low - 1, along } } else { Self::knot(low) }
    }
}
