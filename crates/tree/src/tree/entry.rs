use crate::{Content, Origin, Xattrs};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// 2000-01-01T00:00:00Z. Some programs take time 0 for "missing", and zip cannot hold a time before 1980.
/// Every digest depends on it.
pub const FIXED_TIME: u64 = 946_684_800;

#[derive(Clone)]
pub struct Entry {
    pub kind: Kind,
    pub meta: Meta,
    pub origin: Arc<Origin>,
}

#[derive(Clone)]
pub enum Kind {
    Folder(Claim),
    File(Content),
    Symlink(Vec<u8>),
    /// A device or a pipe in someone else's image. It can be listed, but not written to a layer.
    Special,
}

/// How much a source cares about a folder's metadata. Many sources share a folder, and the strongest claim holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Claim {
    /// Only something inside it was added.
    Parent,
    /// It must exist.
    Exists,
    /// It came along with a source that has metadata for it.
    Listed,
    /// It is a standard folder, such as `/tmp`.
    Standard,
    /// The definition is about this very folder.
    Stated,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Meta {
    /// Permission bits, with setuid, setgid and sticky.
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    /// Seconds since 1970.
    pub mtime: u64,
    pub xattrs: Xattrs,
}

impl Meta {
    /// Owned by root, at the fixed time.
    pub const fn with_mode(mode: u32) -> Self {
        Self { mode, uid: 0, gid: 0, mtime: FIXED_TIME, xattrs: Xattrs::NONE }
    }
}

impl Entry {
    pub fn folder(claim: Claim, mode: u32, origin: &Arc<Origin>) -> Self {
        Self { kind: Kind::Folder(claim), meta: Meta::with_mode(mode), origin: origin.clone() }
    }

    pub fn file(content: Content, mode: u32, origin: &Arc<Origin>) -> Self {
        Self { kind: Kind::File(content), meta: Meta::with_mode(mode), origin: origin.clone() }
    }

    pub fn symlink(target: impl Into<Vec<u8>>, origin: &Arc<Origin>) -> Self {
        Self { kind: Kind::Symlink(target.into()), meta: Meta::with_mode(0o777), origin: origin.clone() }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.kind, Kind::Folder(_))
    }

    pub fn content(&self) -> Option<&Content> {
        if let Kind::File(content) = &self.kind { Some(content) } else { None }
    }

    pub fn noun(&self) -> &'static str {
        match self.kind {
            Kind::Folder(_) => "folder",
            Kind::File(_) => "file",
            Kind::Symlink(_) => "symlink",
            Kind::Special => "special file",
        }
    }
}
