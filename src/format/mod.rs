//! The saved forms, as structs of their own, and the migrations from older ones.
//! `docs/format.md` describes them.

mod blocks;
mod checksum;
mod document;
mod flaw;
mod head;
mod model;
mod moments;
mod names;
mod path;
mod tuning;
mod version;
mod version_1;

pub(crate) use document::{Contents, Document};
pub(crate) use tuning::{ChoiceForm, CurveForm, NestedForm, RuleForm, TuningForm};
