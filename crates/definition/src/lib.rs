//! `image.toml` and `image.lock`: reading them, with the files that they extend, and pointing at their lines.

mod add;
mod assignments;
mod by_platform;
mod debian;
mod debian_names;
mod diagnosis;
mod files;
mod launch;
mod located;
mod lock;
mod merge;
mod model;
mod package;
mod policy;
mod read;
mod removal;
mod schema;
mod shipped;
mod step;
mod test;
mod values;
mod vars;

pub use add::{Add, Placement, Selection, SharedKeys, SourceKind};
pub use assignments::Assignment;
pub use debian::Debian;
pub use debian_names::{DebianRepository, PackageName, Requirement, Word};
pub use diagnosis::toml_error;
pub use files::Files;
pub use launch::{Data, Launch};
pub use located::{At, Parsed};
pub use lock::{
    Lock, LockUse, Parents, Pinned, Revision, Revisions, SourceChange, StreamChoice, Unwanted, drop_streams,
    lock_identity,
};
pub use model::{Config, Definition, Healthcheck, Runtime, System};
pub use package::Declared;
pub use policy::{Check, Level, Policy};
pub use read::{Naming, Vars};
pub use removal::{Removals, Removed};
pub use schema::schema;
pub use shipped::{BUILTIN, Shipped, ShippedFile};
pub use step::{Order, Step};
pub use test::{FileEntry, TestEntry, Texts};
pub use values::{Checksum, Duration, Signal, Size, parse_sha256};
