//! The penalties by name.

mod concave;
mod group_lasso;
mod lq;
mod mcp;
mod rule;
mod scad;
mod sup_norm;

use serde::{Deserialize, Serialize};

pub(super) use rule::Rule;

use crate::error::{Result, check_range};
use crate::text;

/// The term that makes a model sparse, beside λ₂‖β‖². With t = λ₁/2 and the standardised β:
///
/// | Penalty | Term |
/// |---|---|
/// | [`L1`](Self::L1) | λ₁·Σ\|βⱼ\| |
/// | [`Scad`](Self::Scad) | 2·Σ of the function whose slope at b = \|βⱼ\| is min(t, (a·t − b)₊/(a − 1)) |
/// | [`Mcp`](Self::Mcp) | the same with slope (t − b/γ)₊ |
/// | [`Lq`](Self::Lq) | λ₁·Σ\|βⱼ\|^q |
/// | [`GroupLasso`](Self::GroupLasso) | λ₁·Σ √size·‖β_g‖₂ |
/// | [`OrthonormalGroupLasso`](Self::OrthonormalGroupLasso) | λ₁·Σ √rank·‖Z_g·β_g‖₂ |
/// | [`SupNorm`](Self::SupNorm) | λ₁·Σ size·max\|βⱼ\| over each group |
///
/// Only the first has an exact path. The others are solved on a [grid](crate::ElasticNet::penalties).
///
/// ```
/// use larsen::{At, ElasticNet, Penalty};
///
/// let path = ElasticNet::new(0.0).penalty(Penalty::Scad(3.7)).fit(&larsen::diabetes())?;
/// assert_eq!((path.title().as_str(), path.knots().len()), ("SCAD, a = 3.7", 100));
///
/// // A position is the nearest point of the grid.
/// let model = path.at(At::Penalty(200.0))?;
/// assert!(path.knots().any(|knot| knot.penalty == model.penalty()));
/// # Ok::<(), larsen::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Penalty {
    /// The lasso, and with λ₂ the elastic net.
    #[default]
    L1,
    /// Fan and Li's (2001), with a > 2; 3.7 is usual.
    Scad(f64),
    /// Zhang's (2010), with γ > 1; 3 is usual.
    Mcp(f64),
    /// The bridge, with q between 0 and 1.
    Lq(f64),
    /// Yuan and Lin's (2006), on [groups of terms](crate::ElasticNet::term_groups).
    GroupLasso,
    /// The same on each group's fit, so that a category's reference level does not matter.
    OrthonormalGroupLasso,
    /// The largest coefficient of each group.
    SupNorm,
}

/// Beyond this a concave penalty is the lasso to the last digit, and its products could overflow.
const LARGEST_CONCAVITY: f64 = 1e20;

impl Penalty {
    /// Whether its path is solved on a grid of penalties, and not exactly.
    pub fn is_on_grid(self) -> bool {
        self != Self::L1
    }

    pub(crate) fn has_groups(self) -> bool {
        matches!(self, Self::GroupLasso | Self::OrthonormalGroupLasso | Self::SupNorm)
    }

    /// The power of the coefficients to which λ₁ is inverse, when their units change.
    pub(crate) fn degree(self) -> f64 {
        if let Self::Lq(q) = self { q } else { 1.0 }
    }

    pub(crate) fn validate(self) -> Result<()> {
        let above = |name: &str, value: f64, least: f64, expected: &str| {
            check_range(name, value, value > least && value <= LARGEST_CONCAVITY, expected)
        };
        match self {
            Self::Scad(a) => above("SCAD's a", a, 2.0, "above 2, and at most 1e20; 3.7 is usual"),
            Self::Mcp(gamma) => {
                above("MCP's gamma", gamma, 1.0, "above 1, and at most 1e20; 3 is usual")
            }
            Self::Lq(q) => check_range(
                "Lq's q",
                q,
                q > 0.0 && q < 1.0,
                "between 0 and 1, and neither of those",
            ),
            _ => Ok(()),
        }
    }

    /// As a sentence has it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::L1 => "the lasso and the elastic net",
            Self::Scad(_) => "SCAD",
            Self::Mcp(_) => "MCP",
            Self::Lq(_) => "Lq",
            Self::GroupLasso => "the group lasso",
            Self::OrthonormalGroupLasso => "the orthonormal group lasso",
            Self::SupNorm => "the sup-norm",
        }
    }

    pub(crate) fn title(self) -> String {
        match self {
            Self::L1 => "Lasso".into(),
            Self::Scad(a) => format!("SCAD, a = {}", text::number(a, 4)),
            Self::Mcp(gamma) => format!("MCP, γ = {}", text::number(gamma, 4)),
            Self::Lq(q) => format!("Lq, q = {}", text::number(q, 4)),
            Self::GroupLasso => "Group lasso".into(),
            Self::OrthonormalGroupLasso => "Orthonormal group lasso".into(),
            Self::SupNorm => "Sup-norm".into(),
        }
    }

    /// The L1 penalty never comes here, though it is the group lasso on single terms.
    pub(super) fn rule(self) -> Box<dyn Rule> {
        match self {
            Self::Scad(a) => Box::new(scad::Scad { a }),
            Self::Mcp(gamma) => Box::new(mcp::Mcp { gamma }),
            Self::Lq(q) => Box::new(lq::Lq { q }),
            Self::L1 | Self::GroupLasso | Self::OrthonormalGroupLasso => {
                Box::new(group_lasso::GroupLasso)
            }
            Self::SupNorm => Box::new(sup_norm::SupNorm),
        }
    }
}
