//! Reading files that list a matrix's entries: LIBSVM and Matrix Market.

mod block;
mod file;
mod libsvm;
mod market;

pub use file::SparseFile;

use crate::failure::{Failure, Result};
use crate::table::{Reading, Text};

impl SparseFile {
    pub fn recognises(text: &Text<'_>, reading: &Reading) -> bool {
        market::is_market(text) || libsvm::is_libsvm(text, reading)
    }

    pub fn read(text: Text<'_>, reading: &Reading) -> Result<Self> {
        if market::is_market(&text) {
            market::read(text, reading)
        } else if reading.transpose {
            Err(Failure::Usage("--transpose does not apply to a LIBSVM file; remove it".into()))
        } else {
            libsvm::read(text, reading)
        }
    }
}
