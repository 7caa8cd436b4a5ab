//! A file system in memory, and the archives that it is read from.
//!
//! A [`Tree`] holds metadata only. A file's [`Content`] says where its bytes are, and they are read when they are needed.

mod accounts;
pub mod archive;
mod content;
mod derived;
pub mod digest;
mod host_path;
pub mod limits;
mod origin;
mod path;
mod patterns;
mod settle;
mod stamp;
mod tree;
mod verified;
mod xattrs;

pub use accounts::{Accounts, Group, Ids, RunAs, User};
pub use archive::{Spool, Unpacked, unpack, unpack_single};
pub use content::Content;
pub use host_path::{HostFolder, HostPath};
pub use oci_spec::image::Digest;
pub use origin::{AddEntry, Builtin, Origin, PackageId, Provider};
pub use path::ImagePath;
pub use patterns::Patterns;
pub use tree::{Claim, Conflict, Entry, FIXED_TIME, Kind, Meta, OnConflict, Resolved, Tree, Unresolved};
pub use verified::Writer;
pub use xattrs::Xattrs;
