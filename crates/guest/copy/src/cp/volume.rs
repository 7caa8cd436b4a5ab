//! `--from-volume`: one consistent reading of a ConfigMap, Secret or projected volume.
//!
//! The kubelet writes each version into a new folder, points the symlink `..data` at it, and then deletes the old one.
//! So what was read while `..data` stayed the same is one whole version. Such volumes are small enough for memory.

use crate::files::{is_symlink, kind, list, open, read_link, status};
use crate::report::{Context, Outcome};
use alloc::vec::Vec;
use rustix::fs::{OFlags, Stat};
use rustix::io;
use scratchkit_bare::path::{self, Quoted};
use scratchkit_bare::text;

const MOST_ATTEMPTS: usize = 100;

/// A file or folder, held in memory.
pub struct Snapshot {
    pub stat: Stat,
    pub bytes: Vec<u8>,
    /// An entry without a snapshot is read from the disk.
    pub entries: Vec<(Vec<u8>, Option<Snapshot>)>,
}

/// `None` if `folder` is an ordinary folder.
pub fn snapshot(folder: &[u8], buffer: &mut [u8]) -> Outcome<Option<Snapshot>> {
    let pointer = path::join(folder, b"..data");
    if !is_symlink(&pointer) {
        return Ok(None);
    }
    let current = || read_link(&pointer).context("cannot read symbolic link", &pointer);
    for _ in 0..MOST_ATTEMPTS {
        let version = current()?;
        let snapshot = read(&path::join(folder, &version), buffer);
        if current()? != version {
            continue;
        }
        let mut snapshot = snapshot?;
        // The kubelet's own entries are symlinks or start with two dots. Anything else was mounted into the volume.
        for name in list(folder).context("cannot access", folder)? {
            let is_foreign = status(&path::join(folder, &name), false).is_ok_and(|stat| !kind(&stat).is_symlink());
            if is_foreign && !name.starts_with(b"..") {
                snapshot.entries.push((name, None));
            }
        }
        return Ok(Some(snapshot));
    }
    Err(text!("the volume ", Quoted(folder), " kept changing while it was read: try again"))
}

fn read(path: &[u8], buffer: &mut [u8]) -> Outcome<Snapshot> {
    let stat = status(path, false).context("cannot stat", path)?;
    let mut snapshot = Snapshot { stat, bytes: Vec::new(), entries: Vec::new() };
    if kind(&stat).is_dir() {
        for name in list(path).context("cannot access", path)? {
            let entry = read(&path::join(path, &name), buffer)?;
            snapshot.entries.push((name, Some(entry)));
        }
    } else if kind(&stat).is_file() {
        let file = open(path, OFlags::RDONLY, 0).context("cannot open", path)?;
        while let count @ 1.. = io::read(&file, &mut *buffer).context("error reading", path)? {
            snapshot.bytes.extend_from_slice(&buffer[..count]);
        }
    } else {
        return Err(text!(Quoted(path), " is not a file or folder, so this is no ConfigMap or Secret volume: use -r"));
    }
    Ok(snapshot)
}
