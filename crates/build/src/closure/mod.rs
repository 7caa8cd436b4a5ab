//! What programs need in order to load, read from their files and never by running them.

use anyhow::Result;
use scratchkit_oci::{ImagePath, Platform, Tree};
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Closure {
    /// Real paths: files, and every symlink on the way to them.
    pub(crate) paths: BTreeSet<ImagePath>,
    pub(crate) missing: Vec<Missing>,
}

pub(crate) struct Missing {
    /// `None` for a name in `dlopen`.
    pub(crate) needed_by: Option<ImagePath>,
    pub(crate) name: String,
}

/// `programs` may hold any chosen path; what is no program is passed over.
pub(crate) fn of(
    _tree: &Tree,
    _platform: Platform,
    _programs: &[ImagePath],
    _dlopen: &[String],
    _library_path: Option<&str>,
) -> Result<Closure> {
    Ok(Closure::default())
}
