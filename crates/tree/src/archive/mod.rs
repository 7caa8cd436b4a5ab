//! Reading tar and zip archives into a tree, and writing tar headers.

pub mod decompress;
mod spool;
#[cfg(test)]
mod tests;
mod unpack;
pub mod untar;
mod unzip;
pub mod ustar;

pub use spool::Spool;
pub use unpack::{lay_over, unpack};
