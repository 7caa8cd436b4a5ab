//! The databases in which distributions record what is installed.

use crate::apk;
use crate::installed::Installed;
use scratchkit_common::Result;
use scratchkit_tree::Tree;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Database {
    Dpkg,
    Apk,
}

impl Database {
    pub const ALL: [Self; 2] = [Self::Dpkg, Self::Apk];

    /// The folders that hold them, from the root.
    pub const FOLDERS: [&str; 3] = ["var/lib/dpkg", "lib/apk/db", "usr/lib/apk/db"];

    pub fn read(self, tree: &Tree) -> Result<Vec<Installed>> {
        match self {
            Self::Dpkg => Installed::all_in(tree),
            Self::Apk => apk::read(tree),
        }
    }
}
