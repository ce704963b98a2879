//! What the grid solver is asked to do.

use super::Penalty;
use crate::control::Context;
use crate::lars::Limits;
use crate::problem::Augmented;

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub data: Augmented<'a>,
    pub penalty: Penalty,
    pub limits: Limits,
    pub context: Context<'a>,
}
