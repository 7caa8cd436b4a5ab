//! From the entries of a layer to its compressed bytes.

mod format;
mod gzip;
mod sink;
pub(crate) mod tar_stream;

pub use format::Compression;
pub(crate) use sink::hash_into;
