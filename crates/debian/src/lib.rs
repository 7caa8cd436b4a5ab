//! Debian packages, in three steps that do not depend on each other.
//!
//! 1. An [`Archive`] opens an [`Index`], in which apt resolves a [`Request`] to [`PoolFile`]s. Only this needs apt.
//! 2. [`Archive::wanted`] says where any such file is had.
//! 3. [`Root::unpack`] makes one tree of the packages, and says which [`Installed`] package owns what.

mod apt;
mod archive;
mod installed;
mod names;
mod package;
mod root;
mod stanza;

pub use apt::{Index, Request, architecture};
pub use archive::{Archive, PoolFile};
pub use installed::{Installed, STATUS_FOLDER};
pub use names::{PackageName, Repository, Requirement, Word};
pub use root::Root;
