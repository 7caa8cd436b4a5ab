//! One file system in memory: metadata only, sorted, and every entry with its origin.

mod entry;
mod insert;
mod nodes;
mod resolve;
#[cfg(test)]
mod tests;

pub use entry::{Claim, Entry, FIXED_TIME, Kind, Meta};
pub use insert::{Conflict, OnConflict};
pub use nodes::Tree;
pub use resolve::{Resolved, Unresolved};
