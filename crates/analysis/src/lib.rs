//! What can be told of an image by reading it: whether it starts, what its programs load, and what should not be in it.
//!
//! Nothing is run, so every answer holds for any architecture. Each module uses only those before it: `finding`,
//! `mounts`, `elf`, `loader`, `closure`, `start`, `audit`, `examine`.

mod audit;
pub mod closure;
mod elf;
mod examine;
mod finding;
mod installed;
mod loader;
mod mounts;
mod start;

pub use audit::contents::checksums;
pub use audit::hidden::secrets_in;
pub use audit::plain_files::PlainFiles;
pub use elf::imports::imported_symbols;
pub use examine::{Subject, examine};
pub use finding::{Finding, Setting, Severity};
pub use installed::is_folder_of_packages;
pub use loader::ldconfig::{CACHE_PATH, loader_cache};
