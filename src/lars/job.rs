//! What the solver is asked to do.

use serde::{Deserialize, Serialize};

use crate::choices::named;
use crate::control::Context;
use crate::problem::Augmented;

/// Whether variables may leave the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// The elastic net, or the lasso at λ₂ = 0: a variable leaves when its coefficient reaches 0.
    #[default]
    Lasso,
    /// Plain least-angle regression: no variable ever leaves. It needs λ₂ = 0.
    Lar,
}

named!(Method, "method", { Lasso => "lasso", Lar => "lar" });

/// The early stops.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Limits {
    pub steps: Option<usize>,
    pub variables: Option<usize>,
    /// In λ₁. Zero is no limit.
    pub penalty: f64,
    /// The naive L1 norm.
    pub norm: Option<f64>,
}

impl Limits {
    pub fn is_whole(&self) -> bool {
        self.reach() == usize::MAX && self.penalty == 0.0 && self.norm.is_none()
    }

    /// The most variables that the model can come to hold, ties aside.
    pub fn reach(&self) -> usize {
        self.steps.unwrap_or(usize::MAX).min(self.variables.unwrap_or(usize::MAX))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub data: Augmented<'a>,
    pub method: Method,
    pub limits: Limits,
    pub context: Context<'a>,
    pub sizes: Sizes,
}

/// How a path is worked out, which changes only its time and its rounding. A repair asks for more
/// care, and tests shrink the sizes to cross every boundary.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizes {
    /// Caps the knots in a block.
    pub block_knots: usize,
    /// Caps the candidates in a working set.
    pub candidates: usize,
    /// From so many variables on, a whole tableau saves more by a backlog than it spends on sorting them.
    pub backlog_from: usize,
    /// Whether a wide path may move to the n × n form.
    pub row_space: bool,
    /// Sets whether it leaves the columns unrotated, and the number of its legs.
    pub plain: Option<bool>,
    pub legs: Option<usize>,
    /// From a fair guess a leg settles its start in three to five. One that takes more may be in a cycle.
    pub newton_steps: usize,
    /// Caps the pivots that settle a tie, and the looks at the data, at one knot.
    pub safeguards: usize,
    /// Whether to look at the data after every pivot, as a repair does.
    pub wary: bool,
}

impl Sizes {
    pub const USUAL: Self = Self {
        block_knots: usize::MAX,
        candidates: usize::MAX,
        backlog_from: 400,
        row_space: true,
        plain: None,
        legs: None,
        newton_steps: 12,
        safeguards: usize::MAX,
        wary: false,
    };
}
