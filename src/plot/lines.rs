//! Sampling coefficient lines from a path, a few columns at a time.

use super::ruler::Ruler;
use crate::numeric::{Dense, Threads, kernels};
use crate::path::{Axis, Path, Place, Scale};

const CHUNK_VALUES: usize = 1 << 18;

/// Places on the path, with how far across the plot each is.
#[derive(Default)]
pub(super) struct Samples {
    pub places: Vec<Place>,
    pub shares: Vec<f64>,
}

/// The visible part of a path.
pub(super) struct Lines<'a> {
    pub path: &'a Path,
    pub axis: Axis,
    pub x: Ruler,
    pub scale: Scale,
}

impl Lines<'_> {
    pub fn value(&self, place: Place) -> f64 {
        place.value(|knot| self.path.value_on(self.axis, knot))
    }

    fn place(&self, value: f64) -> Place {
        let rising = |knot| self.axis.rising(self.path.value_on(self.axis, knot));
        let place = Place::reaching(self.axis.rising(value), self.path.steps(), rising);
        let is_in_jump = self.path.jumps().binary_search(&place.next_knot()).is_ok();
        if !is_in_jump {
            return place;
        }
        let is_past = self.x.share(value) > self.jump(place.next_knot());
        Place::knot(if is_past { place.next_knot() } else { place.knot })
    }

    /// How far across the jump to a point is. It lies somewhere after the one before, and is drawn halfway.
    fn jump(&self, knot: usize) -> f64 {
        let share = |knot| self.x.share(self.path.value_on(self.axis, knot));
        share(knot - 1).midpoint(share(knot))
    }

    pub fn visible_knots(&self) -> impl Iterator<Item = (usize, f64)> {
        let knots = (0..=self.path.steps()).map(|knot| (knot, self.path.value_on(self.axis, knot)));
        knots
            .filter(|&(_, value)| self.x.contains(value))
            .map(|(knot, value)| (knot, self.x.share(value)))
    }

    /// The ends of the visible part, and its knots, but for those in runs denser than `spacing`,
    /// a share of the width. Straight pieces curve on a logarithmic axis, and get points between.
    pub fn samples(&self, spacing: f64) -> Samples {
        let (first, last) = (self.place(self.x.from), self.place(self.x.to));
        let mut stops: Vec<(Place, f64)> = [first]
            .into_iter()
            .chain((first.knot + 1..last.next_knot()).map(Place::knot))
            .chain([last])
            .map(|place| (place, self.x.share(self.value(place)).clamp(0.0, 1.0)))
            .collect();
        if !self.path.jumps().is_empty() {
            // An end that lies beside a jump has moved to a point, whose values reach to the frame.
            stops.insert(0, (first, 0.0));
            stops.push((last, 1.0));
        }
        let mut samples = Samples::default();
        let mut reached = stops[0].1;
        for (i, &(place, share)) in stops.iter().enumerate() {
            let next = stops.get(i + 1).map_or(f64::INFINITY, |stop| stop.1);
            let moves = i > 0 && stops[i - 1].0 != place;
            if moves && self.path.jumps().binary_search(&place.next_knot()).is_ok() {
                samples.places.extend([stops[i - 1].0, place]);
                samples.shares.extend([self.jump(place.next_knot()).clamp(0.0, 1.0); 2]);
            } else if i > 0 && next - reached < spacing {
                continue;
            }
            let pieces = if self.x.log && !self.path.is_on_grid() {
                ((share - reached) / spacing.max(1.0 / 400.0)) as usize
            } else {
                0
            };
            for piece in 1..pieces {
                let between = reached + (share - reached) * piece as f64 / pieces as f64;
                samples.places.push(self.place(self.x.value(between)));
                samples.shares.push(between);
            }
            samples.places.push(place);
            samples.shares.push(share);
            reached = share;
        }
        samples
    }

    /// The penalised variables in the model at a value on the axis.
    pub fn variables_at(&self, value: f64) -> usize {
        self.path.variables_in(self.place(value))
    }

    /// The columns that are in the model anywhere up to the end of the visible part.
    pub fn moving_columns(&self) -> Vec<usize> {
        self.path
            .columns_before(self.place(self.x.to).next_knot() + usize::from(self.path.is_on_grid()))
    }

    /// Calls `visit(column, its coefficient at each place)` for each column in turn.
    pub fn for_each(
        &self,
        columns: &[usize],
        places: &[Place],
        mut visit: impl FnMut(usize, &[f64]),
    ) {
        let width = (CHUNK_VALUES / places.len()).max(16);
        for wave in columns.chunks(2 * width * Threads::All.count()) {
            let chunks =
                Threads::All.map(wave.chunks(width), |columns| self.coefficients(columns, places));
            wave.iter()
                .zip(chunks.iter().flat_map(Dense::columns))
                .for_each(|(&j, values)| visit(j, values));
        }
    }

    /// A column of values per column of the data.
    fn coefficients(&self, columns: &[usize], places: &[Place]) -> Dense {
        let (scaling, mut lines) =
            (&self.path.scaling, self.path.standardized_lines(columns, places));
        for (line, &j) in lines.columns_mut().zip(columns) {
            let scale =
                scaling.multiplier(j) * self.scale.multiplier(scaling.norms[j], scaling.sample);
            kernels::update(line, |value| value * scale);
        }
        lines
    }
}
