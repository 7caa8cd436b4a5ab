//! The packages of distributions. A [`Database`] tells what a tree has installed, by dpkg's or apk's records.
//!
//! Debian's packages are installed in these steps.
//!
//! 1. An [`Archive`] opens an [`Index`], in which apt resolves a [`Request`] to [`PoolFile`]s. Only this needs apt.
//! 2. [`Archive::wanted`] says where any such file is had.
//! 3. [`Root::unpack`] makes one tree of the packages, and says which [`Installed`] package owns what.
//! 4. An [`Installation`] gives that tree what the maintainer scripts would.
//! 5. [`Root::keep_to_purpose`] and a [`Trimming`] take out what an image has no use for.

mod apk;
mod apt;
mod archive;
mod configure;
mod control;
mod database;
mod diversions;
mod installed;
mod interpreter;
mod knowledge;
mod one_command;
mod ownership;
mod package;
mod pool_file;
mod purpose;
mod relations;
mod root;
mod stanza;
mod suite;
mod trim;
mod url;
mod version;

pub use apk::APK_DATABASE;
pub use apt::{INDEXES_BUCKET, Index, Repositories, Request, architecture};
pub use archive::{Archive, Settings};
pub use configure::{Configured, Installation, UnknownSetting};
pub use database::Database;
pub use installed::{Installed, STATUS_FOLDER};
pub use ownership::{Clash, Owner, Settlement};
pub use package::PackageFile;
pub use pool_file::PoolFile;
pub use purpose::Essentials;
pub use relations::Unmet;
pub use root::Root;
pub use stanza::Stanza;
pub use suite::is_security;
pub use trim::Trimming;
pub use version::compare as compare_versions;
