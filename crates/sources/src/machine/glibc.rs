//! glibc's files call each other's private functions, so all of them must be of one build.

use scratchkit_common::Result;
use scratchkit_tree::{Content, ImagePath, Tree};
use std::collections::BTreeSet;
use std::path::PathBuf;

pub(super) const LIBRARY: &str = "libc.so.6";

/// What precedes `.so` in the names of its libraries.
const PARTS: [&str; 16] = [
    "libBrokenLocale",
    "libanl",
    "libc",
    "libc_malloc_debug",
    "libdl",
    "libm",
    "libmvec",
    "libnss_compat",
    "libnss_dns",
    "libnss_files",
    "libnss_hesiod",
    "libpthread",
    "libresolv",
    "librt",
    "libthread_db",
    "libutil",
];

pub(crate) fn has_part(name: &str) -> bool {
    let stem = name.split(".so").next().unwrap_or(name);
    // Later versions of libnsl are a project of their own.
    PARTS.contains(&stem) || stem.starts_with("ld-linux") || stem == "ld64" || name == "libnsl.so.1"
}

/// The C library among the paths `loaded` of `image`, unless this machine has the same bytes in that place.
pub(super) fn other_than_ours(image: &Tree, loaded: &BTreeSet<ImagePath>) -> Result<Option<ImagePath>> {
    let path = loaded.iter().find(|path| path.name() == Some(LIBRARY.as_bytes()));
    let Some(found) = path.and_then(|path| image.resolve(path.relative()).ok()) else { return Ok(None) };
    // The image merges /lib into /usr, and the machine may not.
    let spelling = path.unwrap_or(&found.path).to_string();
    for ours in [&spelling, spelling.trim_start_matches("/usr")].map(PathBuf::from) {
        if let (Some(theirs), Ok(metadata)) = (found.entry.content(), ours.metadata())
            && theirs.same_bytes(&Content::host(ours, &metadata))?
        {
            return Ok(None);
        }
    }
    Ok(Some(found.path))
}
