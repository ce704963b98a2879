//! The moves along which the penalty is smooth, its derivatives there, and where they end.

/// Sparse vectors over the working set's slots, each with a number.
#[derive(Clone, Default)]
pub(super) struct Vectors {
    entries: Vec<(usize, f64)>,
    ends: Vec<usize>,
    pub numbers: Vec<f64>,
}

impl Vectors {
    fn push(&mut self, first: usize, entries: impl IntoIterator<Item = (usize, f64)>, number: f64) {
        self.entries.extend(entries.into_iter().map(|(i, value)| (first + i, value)));
        self.ends.push(self.entries.len());
        self.numbers.push(number);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[(usize, f64)] {
        &self.entries[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    #[inline]
    pub fn dot(&self, index: usize, with: &[f64]) -> f64 {
        self.get(index).iter().map(|&(slot, value)| value * with[slot]).sum()
    }

    #[inline]
    pub fn add_to(&self, index: usize, scale: f64, out: &mut [f64]) {
        self.get(index).iter().for_each(|&(slot, value)| out[slot] += scale * value);
    }

    pub fn has_pattern_of(&self, other: &Self) -> bool {
        self.ends == other.ends && self.entries.iter().zip(&other.entries).all(|(a, b)| a.0 == b.0)
    }
}

/// A penalty adds one block at a time, counting from that block's first slot.
pub(super) struct Face {
    /// Each with the curvature of the penalty and λ₂ along it.
    pub directions: Vectors,
    /// The coefficients' product with each must stay at or above its number.
    pub walls: Vectors,
    /// The way downhill, for the whole objective.
    pub pull: Vec<f64>,
    pub first_slot: usize,
}

impl Face {
    pub fn new(slots: usize) -> Self {
        Self {
            directions: Vectors::default(),
            walls: Vectors::default(),
            pull: vec![0.0; slots],
            first_slot: 0,
        }
    }

    pub fn slope(&mut self, coordinate: usize, slope: f64) {
        self.pull[self.first_slot + coordinate] -= slope;
    }

    pub fn direction(&mut self, entries: impl IntoIterator<Item = (usize, f64)>, curvature: f64) {
        self.directions.push(self.first_slot, entries, curvature);
    }

    pub fn wall(&mut self, normal: impl IntoIterator<Item = (usize, f64)>, least: f64) {
        self.walls.push(self.first_slot, normal, least);
    }

    /// The first wall that a move from `position` meets, and at what multiple of the move.
    pub fn first_wall(
        &self,
        position: &[f64],
        step: &[f64],
        is_held: &[bool],
    ) -> Option<(f64, usize)> {
        let meetings = (0..self.walls.len()).filter(|&wall| !is_held[wall]).filter_map(|wall| {
            let speed = -self.walls.dot(wall, step);
            let slack = || (self.walls.dot(wall, position) - self.walls.numbers[wall]).max(0.0);
            (speed > 0.0).then(|| (slack() / speed, wall))
        });
        meetings.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
