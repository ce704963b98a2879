//! Reading files that list a matrix's entries: LIBSVM and Matrix Market.

mod block;
mod file;
mod libsvm;
mod market;

pub use file::SparseFile;
