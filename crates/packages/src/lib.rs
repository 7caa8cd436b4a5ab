//! The packages of distributions. A [`Database`] tells what a tree has installed, by dpkg's or apk's records.
//!
//! Debian's packages are installed in three steps that do not depend on each other.
//!
//! 1. An [`Archive`] opens an [`Index`], in which apt resolves a [`Request`] to [`PoolFile`]s. Only this needs apt.
//! 2. [`Archive::wanted`] says where any such file is had.
//! 3. [`Root::unpack`] makes one tree of the packages, and says which [`Installed`] package owns what.

mod apk;
mod apt;
mod archive;
mod database;
mod diversions;
mod installed;
mod ownership;
mod package;
mod pool_file;
mod root;
mod stanza;
mod suite;
mod url;
mod version;

pub use apk::APK_DATABASE;
pub use apt::{Index, Request, architecture};
pub use archive::{Archive, Settings};
pub use database::Database;
pub use installed::{Installed, STATUS_FOLDER};
pub use ownership::{Clash, Owner, Settlement};
pub use pool_file::PoolFile;
pub use root::Root;
