//! A path that a file did not keep: its chosen models stand in for it.

use std::sync::Arc;

use super::{At, Estimate, Model, Path, Place};
use crate::error::{Error, Result};
use crate::lars::{Method, Trace};
use crate::problem::Scaling;

impl Path {
    /// The stand-in for a path, given at least one of its models with the position that names it.
    pub(crate) fn withheld(chosen: Vec<(At, Model)>, method: Method, estimate: Estimate) -> Self {
        let Model { names, sample, lambda2, .. } = &chosen[0].1;
        let scaling = Arc::new(Scaling::unmeasured(names.clone(), *sample));
        let path = Self::new(scaling, Trace::empty(), *lambda2, method, estimate);
        Self { stand_ins: chosen.into(), ..path }
    }

    /// Whether the path itself is here. It is not if it came from a [`Tuned`](crate::Tuned) file of
    /// wide data that holds just the two chosen models. It then has no knots, gives those models,
    /// and refuses any other position.
    pub fn is_kept(&self) -> bool {
        self.stand_ins.is_empty()
    }

    pub(crate) fn require_kept(&self) -> Result<()> {
        if self.is_kept() { Ok(()) } else { Err(Error::NotKept) }
    }

    /// A place whose knot is the index of the model that stands in for a position.
    pub(super) fn locate_stand_in(&self, at: At) -> Result<Place> {
        let is_it = |(own, model): &(At, Model)| *own == at && model.estimate == self.estimate;
        self.stand_ins.iter().position(is_it).map(Place::knot).ok_or(Error::NotKept)
    }
}
