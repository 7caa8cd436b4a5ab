//! One file on the host.

use scratchkit_common::{Result, bail};
use scratchkit_definition::Pinned;
use scratchkit_tree::{Content, HostPath};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Its contents, and its mode in the image.
pub(crate) fn file(path: impl Into<HostPath>, metadata: &Metadata) -> Result<(Content, u32)> {
    let path = path.into();
    if !metadata.is_file() {
        bail!("{} is a device, a pipe or a socket", path.whole().display(), hint = "name a regular file or a folder");
    }
    Ok((Content::input(path, metadata), plain_mode(metadata.mode())))
}

/// The owner's executable bit alone counts, as in git: the other bits depend on a umask.
pub(crate) fn plain_mode(mode: u32) -> u32 {
    if mode & 0o100 == 0 { 0o644 } else { 0o755 }
}

/// A path as the user wrote it, but only the last name of an absolute one, which differs between machines.
pub(crate) fn portable(path: &str) -> String {
    match Path::new(path).file_name() {
        Some(name) if path.starts_with('/') => format!(".../{}", name.display()),
        _ => path.to_owned(),
    }
}

/// For the provenance: a file that went into the image, but whose own bytes are not in it.
pub(crate) fn as_input(path: &Path, content: &Content) -> Result<Pinned> {
    Ok(Pinned::new(path.file_name().unwrap_or_default().to_string_lossy(), content.digest()?, None))
}
