//! Reading tar and zip archives into a tree, and writing tar headers.

pub mod decompress;
mod member;
mod pack;
mod pax;
mod sparse;
mod spool;
mod spool_file;
#[cfg(test)]
mod tests;
mod unpack;
mod unpacked;
pub mod untar;
mod unzip;
pub mod ustar;

pub use member::{Body, Member};
pub use spool::{Spool, Visitor};
pub use unpack::{lay_over, unpack, unpack_single};
pub use unpacked::Unpacked;
