//! Less ink for the same picture, and cutting lines at the frame.

use super::canvas::{Point, Rect};
use crate::numeric::lerp;

/// Drops the points that lie within `tolerance`, vertically, of the line through those kept.
pub(super) fn simplify(points: impl IntoIterator<Item = Point>, tolerance: f64) -> Vec<Point> {
    let mut points = points.into_iter();
    let Some(mut anchor) = points.next() else { return Vec::new() };
    let (mut kept, mut last) = (vec![anchor], None);
    // The slopes from the anchor that pass near enough to every point since.
    let (mut least, mut most) = (f64::NEG_INFINITY, f64::INFINITY);
    for point in points {
        let slope = |from: Point, offset: f64| (point.1 + offset - from.1) / (point.0 - from.0);
        if let Some(previous) = last
            && !(point.0 > anchor.0 && (least..=most).contains(&slope(anchor, 0.0)))
        {
            kept.push(previous);
            (anchor, least, most) = (previous, f64::NEG_INFINITY, f64::INFINITY);
        }
        (least, most) = match point.0 > anchor.0 {
            true => (least.max(slope(anchor, -tolerance)), most.min(slope(anchor, tolerance))),
            false => (f64::INFINITY, f64::NEG_INFINITY),
        };
        last = Some(point);
    }
    kept.extend(last);
    kept
}

/// Which cells, half a pixel high, already hold the receding colour between each pair of samples.
pub(super) struct Coverage {
    cells: Vec<u64>,
    words: usize,
    top: f64,
}

impl Coverage {
    const CELLS_PER_PIXEL: f64 = 2.0;

    pub fn new(samples: usize, frame: Rect) -> Self {
        let words = (frame.height().max(0.0) * Self::CELLS_PER_PIXEL) as usize / 64 + 1;
        Self { cells: vec![0; samples * words], words, top: frame.top }
    }

    /// Marks a line's cells, and returns the run of samples that holds all that it adds.
    /// Where samples are far apart, lines can share cells and still differ, so those always count.
    pub fn add(
        &mut self,
        xs: &[f64],
        ys: &[f64],
        zero: f64,
    ) -> Option<std::ops::RangeInclusive<usize>> {
        let last_cell = self.words * 64 - 1;
        let cell = |y: f64| (((y - self.top) * Self::CELLS_PER_PIXEL) as usize).min(last_cell);
        let (mut run, mut previous) = (None, cell(ys[0]));
        for (i, words) in (1..ys.len()).zip(self.cells.chunks_exact_mut(self.words)) {
            let current = cell(ys[i]);
            let (low, high) = (current.min(previous), current.max(previous));
            previous = current;
            let mut is_new = xs[i] - xs[i - 1] > 2.5 && (ys[i - 1] != zero || ys[i] != zero);
            for (index, word) in words.iter_mut().enumerate().take(high / 64 + 1).skip(low / 64) {
                let (from, to) = (low.max(index * 64) % 64, high.min(index * 64 + 63) % 64);
                let mask = (u64::MAX << from) & (u64::MAX >> (63 - to));
                is_new |= *word & mask != mask;
                *word |= mask;
            }
            if is_new {
                run = Some((run.map_or(i - 1, |(first, _)| first), i));
            }
        }
        run.map(|(first, last)| first..=last)
    }
}

/// The line with a point added wherever it crosses an edge of `frame`, and each point moved to
/// the nearest one inside, with whether it was inside already.
pub(super) fn press_into(points: &[Point], frame: Rect) -> Vec<(Point, bool)> {
    let mut all = points[..points.len().min(1)].to_vec();
    for pair in points.windows(2) {
        let (a, b) = (pair[0], pair[1]);
        let across = [frame.left, frame.right].map(|edge| (edge - a.0) / (b.0 - a.0));
        let up = [frame.top, frame.bottom].map(|edge| (edge - a.1) / (b.1 - a.1));
        let mut crossings: Vec<f64> =
            across.into_iter().chain(up).filter(|u| *u > 0.0 && *u < 1.0).collect();
        crossings.sort_by(f64::total_cmp);
        all.extend(
            crossings.into_iter().map(|u| (lerp(a.0, b.0, u), lerp(a.1, b.1, u))).chain([b]),
        );
    }
    let press = |(x, y): Point| {
        let inside = (x.max(frame.left).min(frame.right), y.max(frame.top).min(frame.bottom));
        (inside, (inside.0 - x).abs() + (inside.1 - y).abs() < 1e-3)
    };
    all.into_iter().map(press).collect()
}

/// The pieces of a line that lie inside `frame`.
pub(super) fn clip(points: &[Point], frame: Rect) -> Vec<Vec<Point>> {
    let pressed = press_into(points, frame);
    let runs = pressed.split(|(_, inside)| !inside).filter(|run| run.len() > 1);
    runs.map(|run| run.iter().map(|(point, _)| *point).collect()).collect()
}
