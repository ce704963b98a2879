//! What is wrong with a saved form.

pub(super) type Flaw = String;

pub(super) fn ensure(holds: bool, flaw: &str) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(flaw.into()) }
}
