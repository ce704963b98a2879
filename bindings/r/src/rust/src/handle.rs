//! A result in Rust, as R holds it.
//!
//! An external pointer would not survive `saveRDS` or the way back from `mclapply`. So it is a lazy
//! raw vector, which makes its bytes only when R serialises it.

use larsen_bridge::Object;
use savvy::altrep::AltRaw;
use savvy::{IntoExtPtrSexp, RawSexp, Sexp};

pub struct Handle {
    object: Object,
    bytes: Option<Vec<u8>>,
}

impl Handle {
    pub fn wrap(object: Object) -> savvy::Result<Sexp> {
        Self { object, bytes: None }.into_altrep()
    }

    pub fn object(handle: Sexp) -> savvy::Result<Object> {
        Ok(Self::try_from_altrep_ref(&handle.try_into()?)?.object.clone())
    }

    pub fn revive(handle: RawSexp) -> savvy::Result<Sexp> {
        match Self::try_from_altrep_ref(&handle) {
            Ok(_) => handle.into(),
            Err(_) => Self::wrap(Object::from_bytes(handle.as_slice()).map_err(crate::refusal)?),
        }
    }

    /// R lets this signal no error.
    fn bytes(&mut self) -> &[u8] {
        self.bytes.get_or_insert_with(|| {
            self.object.to_bytes().unwrap_or_else(|failure| {
                savvy::r_eprintln!(
                    "larsen: a result could not be serialised: {}",
                    failure.message(true)
                );
                Vec::new()
            })
        })
    }
}

impl IntoExtPtrSexp for Handle {}

impl AltRaw for Handle {
    const CLASS_NAME: &'static str = "larsen_handle";
    const PACKAGE_NAME: &'static str = "larsen";

    fn length(&mut self) -> usize {
        self.bytes().len()
    }

    fn elt(&mut self, i: usize) -> u8 {
        self.bytes().get(i).copied().unwrap_or_default()
    }

    /// R asks once, for all of them, and keeps its copy.
    fn copy_to(&mut self, new: &mut [u8], offset: usize) {
        new.iter_mut().zip(self.bytes().iter().skip(offset)).for_each(|(out, byte)| *out = *byte);
        self.bytes = None;
    }
}
