//! Where an image's files come from, and how they are put into its tree.
//!
//! Each kind of `[[add]]` is one type in `kinds`, which implements [`Source`]: it pins its remote files, and then
//! supplies its files. [`Populator`] places what any source supplies, and `builtin` has the files that the builder brings.

mod archive;
pub mod base;
pub mod builtin;
pub mod bytecode;
pub mod companions;
mod debian_suite;
mod download;
pub mod environment;
mod filter;
mod host;
mod kinds;
mod machine;
pub mod offer;
mod package_licence;
mod place;
pub mod pull;
pub mod python;
mod shared;
mod source;

pub use host::OwnFiles;
pub use kinds::{KINDS, RECIPES_BUCKET, added_folders, named_packages};
pub use place::licences::referred_to as licences_referred_to;
pub use place::{Placed, Populator};
pub use shared::SharedWork;
pub use source::{Add, Download, Inherited, Input, Pinning, Source, Workplace};
