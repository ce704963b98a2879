//! How much data there is.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sample {
    /// The rows of positive weight, which bound the rank. Unknown for a given covariance matrix.
    pub rows: Option<usize>,
    /// n, for the criteria and standard deviations: the rows, or the sum of their counts.
    pub count: f64,
    /// The sum of the weights or counts, as the objective has them.
    pub weight: f64,
}

impl Sample {
    pub const EMPTY: Self = Self { rows: Some(0), count: 0.0, weight: 0.0 };

    /// What a weighted sum of squares is multiplied by, for the weights to sum to n.
    pub fn rescaling(self) -> f64 {
        self.count / self.weight
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            rows: self.rows.zip(other.rows).and_then(|(own, added)| own.checked_add(added)),
            count: self.count + other.count,
            weight: self.weight + other.weight,
        }
    }
}
