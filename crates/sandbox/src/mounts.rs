//! Mount points. They are made in the tree, before it is unpacked, so no symlink of the image is followed on the host.

use crate::{Mount, MountSource};
use scratchkit_common::{Context, Result, bail, ensure, error};
use scratchkit_tree::{Claim, Content, Entry, ImagePath, OnConflict, Origin, Tree, Unresolved};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

pub(crate) const HOSTNAME: &str = "scratchkit";

/// Adds what an engine adds to every container.
pub(crate) fn add_standard(tree: &mut Tree, host_network: bool) -> Result<()> {
    for name in ["proc", "dev"] {
        let path = ImagePath::parse(name)?;
        tree.remove(&path);
        tree.insert(&path, folder(0o755), OnConflict::Fail)?;
    }
    let files = if host_network {
        ["/etc/hosts", "/etc/resolv.conf"].into_iter().filter_map(|path| Some((path, fs::read(path).ok()?))).collect()
    } else {
        vec![("/etc/hosts", format!("127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n").into_bytes())]
    };
    for (path, bytes) in files {
        tree.insert(&ImagePath::parse(path)?, file(bytes), OnConflict::Unpack)?;
    }
    Ok(())
}

/// Returns the mounts, and the `volumes` that none of them replaces, with real paths on both sides, outer ones first.
pub(crate) fn add<'a>(
    tree: &mut Tree,
    mounts: &[Mount],
    volumes: impl Iterator<Item = &'a String>,
) -> Result<Vec<Mount>> {
    let blame = |mount: &Mount| format!("cannot mount at {}", mount.to);
    let mut placed =
        mounts.iter().map(|mount| place(tree, mount).with_context(|| blame(mount))).collect::<Result<Vec<_>>>()?;
    for name in volumes {
        let volume = name.parse().and_then(|to| place(tree, &Mount { source: MountSource::Volume, to }));
        let volume = volume.with_context(|| format!("cannot make the image's volume {name}"))?;
        // These are the runtime's, and its /dev/shm is writable already.
        let is_standard = matches!(volume.to.names().next(), Some(b"proc" | b"dev"));
        if !is_standard && placed.iter().all(|other| other.to != volume.to) {
            placed.push(volume);
        }
    }
    placed.sort_by(|a, b| a.to.cmp(&b.to));
    for (index, inner) in placed.iter().enumerate() {
        check_nesting(inner, &placed[..index]).with_context(|| blame(inner))?;
    }
    Ok(placed)
}

fn place(tree: &mut Tree, mount: &Mount) -> Result<Mount> {
    let mut source = mount.source.clone();
    let mut is_folder = true;
    if let MountSource::Host { path, .. } = &mut source {
        *path = path.canonicalize().map_err(|error| {
            error!("cannot find {}: {error}", path.display(), hint = "create it first; there are no named volumes")
        })?;
        is_folder = path.is_dir();
    }
    let to = make_point(tree, &mount.to, is_folder)?;
    ensure!(!to.is_root(), "it is the image's root", hint = "name a folder in it");
    if matches!(source, MountSource::Tmpfs) {
        // Some versions of runc give a tmpfs the mode of the folder that it hides.
        tree.insert(&to, folder(0o1777), OnConflict::Unpack)?;
    }
    Ok(Mount { source, to })
}

/// Makes sure that there is a folder or a file at `path`, and returns its real path.
pub(crate) fn make_point(tree: &mut Tree, path: &ImagePath, is_folder: bool) -> Result<ImagePath> {
    let mut made = None;
    let (real, found) = loop {
        match tree.resolve(path.relative()) {
            Ok(found) => break (found.path, found.entry),
            Err(Unresolved::Missing { path, .. }) => {
                made = Some(tree.insert(&path, folder(0o755), OnConflict::Fail)?)
            }
            Err(other) => return Err(other.into()),
        }
    };
    if found.is_folder() == is_folder {
        Ok(real)
    } else if made.as_ref() == Some(&real) {
        tree.insert(&real, file(Vec::new()), OnConflict::Unpack)
    } else {
        bail!("the image has a {} there, not a {}", found.noun(), if is_folder { "folder" } else { "file" })
    }
}

/// A runtime would create a missing mount point in the user's own folder. It may do so for a volume, as Docker does.
fn check_nesting(inner: &Mount, earlier: &[Mount]) -> Result<()> {
    let Some((outer, rest)) = earlier.iter().rev().find_map(|outer| Some((outer, below(&inner.to, &outer.to)?))) else {
        return Ok(());
    };
    ensure!(!rest.is_empty(), "two mounts have this path", hint = "remove one");
    if let MountSource::Host { path, writable } = &outer.source {
        let point = path.join(OsStr::from_bytes(rest));
        let may_create = *writable && matches!(inner.source, MountSource::Volume);
        let needed = point.ancestors().find(|it| !may_create || it.symlink_metadata().is_ok()).unwrap_or(path);
        ensure!(
            needed.canonicalize().is_ok_and(|real| real == needed),
            "it is inside the mount at {}",
            outer.to,
            hint = "create {} first, and not as a symlink",
            point.display()
        );
    }
    Ok(())
}

/// What is left of `path` after `folder`.
pub(crate) fn below<'a>(path: &'a ImagePath, folder: &ImagePath) -> Option<&'a [u8]> {
    let rest = path.relative().strip_prefix(folder.relative())?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(b"/") }
}

fn folder(mode: u32) -> Entry {
    Entry::folder(Claim::Exists, mode, &Origin::named("the container"))
}

fn file(bytes: Vec<u8>) -> Entry {
    Entry::file(Content::memory(bytes), 0o644, &Origin::named("the container"))
}
