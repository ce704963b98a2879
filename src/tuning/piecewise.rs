//! Continuous piecewise-quadratic functions: a fold's error along its path, and their sum.

use crate::numeric::lerp;

/// Constant before the first point and after the last.
///
/// Between points i and i + 1 the value is `(1−u)²·values[i] + 2u(1−u)·controls[i] + u²·values[i+1]`.
/// For squared residuals, the control is the product of the residuals at the two ends.
#[derive(Clone)]
pub(super) struct Piecewise {
    pub points: Vec<f64>,
    pub values: Vec<f64>,
    pub controls: Vec<f64>,
}

impl Piecewise {
    pub fn first(&self) -> f64 {
        self.points[0]
    }

    pub fn last(&self) -> f64 {
        self.points[self.points.len() - 1]
    }

    /// The piece that starts at or contains `x`.
    fn piece_at(&self, x: f64) -> Option<usize> {
        self.points.partition_point(|&point| point <= x).checked_sub(1)
    }

    /// The polar form of a piece: its value at `a` if `b` is the same, and otherwise its control
    /// on the interval between them.
    fn blossom(&self, piece: Option<usize>, a: f64, b: f64) -> f64 {
        let Some(i) = piece.filter(|&i| i < self.controls.len()) else {
            return self.values[piece.unwrap_or(0)];
        };
        let along = |x: f64| (x - self.points[i]) / (self.points[i + 1] - self.points[i]);
        let (a, b) = (along(a), along(b));
        lerp(
            lerp(self.values[i], self.controls[i], a),
            lerp(self.controls[i], self.values[i + 1], a),
            b,
        )
    }

    pub fn at(&self, x: f64) -> f64 {
        self.blossom(self.piece_at(x), x, x).max(0.0)
    }

    /// Adds by halving, so that K functions of m pieces cost K·m·log K and nothing cancels.
    pub fn sum(parts: &[Self]) -> Self {
        match parts.split_at(parts.len() / 2) {
            ([], [only]) => only.clone(),
            (first, second) => Self::sum(first).plus(&Self::sum(second)),
        }
    }

    fn plus(&self, other: &Self) -> Self {
        let mut points = [&self.points[..], &other.points[..]].concat();
        points.sort_by(f64::total_cmp);
        points.dedup();
        let mut sum =
            Self { values: vec![0.0; points.len()], controls: vec![0.0; points.len() - 1], points };
        for part in [self, other] {
            let mut passed = 0;
            for (i, &x) in sum.points.iter().enumerate() {
                passed += part.points[passed..].iter().take_while(|&&point| point <= x).count();
                sum.values[i] += part.blossom(passed.checked_sub(1), x, x);
                if let Some(&next) = sum.points.get(i + 1) {
                    sum.controls[i] += part.blossom(passed.checked_sub(1), x, next);
                }
            }
        }
        sum
    }

    /// The first point, each turning point, each later point before `end`, and `end`, with the
    /// values there. The function is monotone from one to the next.
    pub fn landmarks(&self, end: f64) -> impl Iterator<Item = (f64, f64)> {
        let pieces = (0..self.controls.len()).flat_map(|i| {
            let (fall, rise) =
                (self.values[i] - self.controls[i], self.values[i + 1] - self.controls[i]);
            let turn = (fall > 0.0 && rise > 0.0).then(|| {
                let x = lerp(self.points[i], self.points[i + 1], fall / (fall + rise));
                (x, self.blossom(Some(i), x, x))
            });
            std::iter::once((self.points[i], self.values[i])).chain(turn)
        });
        let last = (self.last(), self.values[self.controls.len()]);
        let before = pieces
            .chain([last])
            .take_while(move |&(x, _)| x < end)
            .map(|(x, value)| (x, value.max(0.0)));
        before.chain(std::iter::once((end, self.at(end))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_equals_its_parts_and_turns_where_they_balance() {
        // (x − 1)² on [0, 3], and (x − 2)² on [1, 4], flat outside.
        let a = Piecewise { points: vec![0.0, 3.0], values: vec![1.0, 4.0], controls: vec![-2.0] };
        let b = Piecewise { points: vec![1.0, 4.0], values: vec![1.0, 4.0], controls: vec![-2.0] };
        let sum = Piecewise::sum(&[a.clone(), b.clone()]);
        for x in (-4..20).map(|i| f64::from(i) / 4.0) {
            assert!((sum.at(x) - a.at(x) - b.at(x)).abs() < 1e-14);
        }
        let (x, least) = sum.landmarks(4.0).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        assert!((x - 1.5).abs() < 1e-14 && (least - 0.5).abs() < 1e-14);
    }
}
