//! Continuous piecewise-quadratic functions: a fold's error along its path, and their sum.

use crate::numeric::lerp;

pub(super) const NODE_VALUES: f64 = (size_of::<Node>() / size_of::<f64>()) as f64;

/// Constant before the first node and after the last.
#[derive(Clone)]
pub(super) struct Piecewise(pub Vec<Node>);

/// The mean products of the held-out residuals at a knot. The residuals are linear between knots,
/// so `u` of the way to the next the error is `(1−u)²·value + 2u(1−u)·with_next + u²·next.value`.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub x: f64,
    pub value: f64,
    pub with_next: f64,
    /// With the residuals of the empty model, from which the error of a shrunken fit follows.
    pub with_first: f64,
}

impl Node {
    pub fn divide(&mut self, by: f64) {
        (self.value, self.with_next) = (self.value / by, self.with_next / by);
        self.with_first /= by;
    }
}

impl Piecewise {
    pub fn first(&self) -> f64 {
        self.0[0].x
    }

    pub fn last(&self) -> f64 {
        self.0[self.0.len() - 1].x
    }

    pub fn divide_axis(&mut self, by: f64) {
        self.0.iter_mut().for_each(|node| node.x /= by);
    }

    /// Becomes the error of the fit whose penalised coefficients are `share` of these. Its
    /// residuals lie that share of the way from the empty model's to this fit's.
    pub fn shrink(&mut self, share: f64) {
        let empty = self.0[0].value;
        for i in 0..self.0.len() {
            let (own, next) = (self.0[i], self.0[(i + 1).min(self.0.len() - 1)]);
            let with_first = lerp(empty, own.with_first, share);
            let product = |first: f64, product: f64| {
                lerp(lerp(empty, first, share), lerp(own.with_first, product, share), share)
            };
            self.0[i] = Node {
                x: own.x,
                value: product(own.with_first, own.value),
                with_next: product(next.with_first, own.with_next),
                with_first,
            };
        }
    }

    /// The node at `x` of a piece from `x` to `next`, both of which lie after `passed` nodes and
    /// not beyond the following one.
    #[inline]
    fn cut(&self, passed: usize, x: f64, next: f64) -> Node {
        let (Some(from), Some(to)) = (passed.checked_sub(1).map(|i| self.0[i]), self.0.get(passed))
        else {
            let end = self.0[passed.saturating_sub(1)];
            return Node { x, with_next: end.value, ..end };
        };
        let [own, next] = [x, next].map(|x| (x - from.x) / (to.x - from.x));
        let (early, late) =
            (lerp(from.value, from.with_next, own), lerp(from.with_next, to.value, own));
        Node {
            x,
            value: lerp(early, late, own),
            with_next: lerp(early, late, next),
            with_first: lerp(from.with_first, to.with_first, own),
        }
    }

    pub fn at(&self, x: f64) -> f64 {
        self.cut(self.0.partition_point(|node| node.x <= x), x, x).value.max(0.0)
    }

    /// Adds by halving, so that K functions of m pieces cost K·m·log K and nothing cancels.
    pub fn sum(parts: &[Self], weights: &[f64]) -> Self {
        if let ([only], [weight]) = (parts, weights) {
            let mut part = only.clone();
            part.0.iter_mut().for_each(|node| node.divide(weight.recip()));
            return part;
        }
        let half = parts.len() / 2;
        Self::sum(&parts[..half], &weights[..half])
            .plus(&Self::sum(&parts[half..], &weights[half..]))
    }

    fn plus(&self, other: &Self) -> Self {
        let (parts, mut passed) = ([self, other], [0, 0]);
        let mut sum = Vec::with_capacity(self.0.len() + other.0.len());
        let mut x = self.first().min(other.first());
        loop {
            let mut next = f64::INFINITY;
            for (part, passed) in parts.iter().zip(&mut passed) {
                *passed += part.0[*passed..].iter().take_while(|node| node.x <= x).count();
                next = part.0.get(*passed).map_or(next, |node| next.min(node.x));
            }
            let (a, b) = (self.cut(passed[0], x, next), other.cut(passed[1], x, next));
            sum.push(Node {
                x,
                value: a.value + b.value,
                with_next: a.with_next + b.with_next,
                with_first: a.with_first + b.with_first,
            });
            if next == f64::INFINITY {
                return Self(sum);
            }
            x = next;
        }
    }

    /// The first point, each turning point, each later point before `end`, and `end`, with the
    /// values there. The function is monotone from one to the next.
    pub fn landmarks(&self, end: f64) -> impl Iterator<Item = (f64, f64)> {
        let pieces = self.0.windows(2).zip(1..).flat_map(|(ends, passed)| {
            let (from, to) = (ends[0], ends[1]);
            let (fall, rise) = (from.value - from.with_next, to.value - from.with_next);
            let turn = (fall > 0.0 && rise > 0.0).then(|| {
                let x = lerp(from.x, to.x, fall / (fall + rise));
                (x, if from.x < to.x { self.cut(passed, x, x).value } else { from.value })
            });
            std::iter::once((from.x, from.value)).chain(turn)
        });
        let last = (self.last(), self.0[self.0.len() - 1].value);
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

    /// The square of a residual that goes from −1 to 2 over three units from `start`.
    fn square(start: f64) -> Piecewise {
        Piecewise(vec![
            Node { x: start, value: 1.0, with_next: -2.0, with_first: 1.0 },
            Node { x: start + 3.0, value: 4.0, with_next: 0.0, with_first: -2.0 },
        ])
    }

    #[test]
    fn a_sum_equals_its_parts_and_turns_where_they_balance() {
        let mut parts = [square(0.0), square(1.0)];
        let mut sum = Piecewise::sum(&parts, &[1.0; 2]);
        let (x, least) = sum.landmarks(4.0).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        assert!((x - 1.5).abs() < 1e-14 && (least - 0.5).abs() < 1e-14);

        parts.iter_mut().chain([&mut sum]).for_each(|function| function.shrink(0.25));
        assert_eq!(parts[0].at(2.0), 0.25);
        for x in (-4..20).map(|i| f64::from(i) / 4.0) {
            assert!((sum.at(x) - parts[0].at(x) - parts[1].at(x)).abs() < 1e-14);
        }
    }
}
