//! A lock before and after a call, and which version of a parent's lock its children get.

use super::changes::{self, SourceChange};
use super::format::{Pins, Streams};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub struct Revision {
    /// Of the call's stream. A new stream starts with the pins that it has taken from another.
    pub(super) old: Pins,
    pub(super) new: Pins,
    /// The whole new lock.
    pub(super) streams: Streams,
}

impl Revision {
    pub fn changes(&self) -> Vec<SourceChange> {
        changes::between(&self.old, &self.new)
    }
}

/// Those of one call, by [`identity`].
pub type Revisions = HashMap<PathBuf, Revision>;

/// Where the locks of the definitions that one extends come from.
#[derive(Clone, Copy)]
pub enum Parents<'a> {
    OnDisk,
    /// These take the place of the files, which may not have been written.
    Revised(&'a Revisions),
    Ignored,
}

/// The same for every way to spell the path of a lock, which need not exist.
pub fn identity(lock: &Path) -> PathBuf {
    let in_real_folder =
        || Some(std::path::absolute(lock).ok()?.parent()?.canonicalize().ok()?.join(lock.file_name()?));
    lock.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| lock.to_owned())
}
