//! Keeps paths right although a first start works in a subfolder: the final ones meanwhile, and the subfolder's afterwards.

use super::first_start::UNFINISHED;
use crate::{files, tree};
use alloc::vec::Vec;
use rustix::fd::{AsFd, BorrowedFd};
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::{self, Result};
use scratchkit_bare::output::write_all;
use scratchkit_bare::{path, text};

/// Files of settings are far smaller.
const MAX_SETTINGS: usize = 1 << 20;

/// Whether this is one of the links that [`link`] makes.
pub(super) fn is_link(folder: &[u8], name: &[u8]) -> bool {
    files::link_target(&path::join(folder, name)).is_ok_and(|target| target == path::join(UNFINISHED, name))
}

pub(super) fn link(folder: &[u8], names: &[&[u8]]) -> Result<()> {
    names.iter().try_for_each(|name| fs::symlink(&path::join(UNFINISHED, name)[..], &path::join(folder, name)[..]))
}

pub(super) fn unlink(folder: &[u8], names: &[&[u8]]) -> Result<()> {
    names.iter().filter(|name| is_link(folder, name)).try_for_each(|name| fs::unlink(&path::join(folder, name)[..]))
}

/// Programs such as `cp` and `sed -i` put a new file in the place of a link.
pub(super) fn adopt_replacements(folder: &[u8], work: &[u8], names: &[&[u8]]) -> Result<()> {
    let replaced =
        names.iter().filter(|name| files::lstat(&path::join(folder, name)).is_ok() && !is_link(folder, name));
    replaced.into_iter().try_for_each(|name| fs::rename(&path::join(folder, name)[..], &path::join(work, name)[..]))
}

/// Takes the subfolder's name out of the links and the small text files below `work`.
pub(super) fn relocate(work: &[u8]) -> Result<()> {
    tree::walk(work, &|parent, name, stat| match files::kind(stat) {
        FileType::Symlink => {
            let Some(target) = relocated(fs::readlinkat(parent, name, Vec::new())?.as_bytes()) else { return Ok(()) };
            fs::unlinkat(parent, name, AtFlags::empty())?;
            fs::symlinkat(&target[..], parent, name)
        }
        FileType::RegularFile if stat.st_size as u64 <= MAX_SETTINGS as u64 => relocate_file(parent, name),
        _ => Ok(()),
    })
}

fn relocate_file(parent: BorrowedFd<'_>, name: &[u8]) -> Result<()> {
    let open = |flags| fs::openat(parent, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty());
    let (file, mut head) = (open(OFlags::RDONLY)?, [0; 64]);
    // Most files are a server's pages, and show it at once.
    let length = io::pread(&file, &mut head, 0)?;
    if head[..length].contains(&0) {
        return Ok(());
    }
    let text = files::read_open(file.as_fd(), MAX_SETTINGS)?;
    match relocated(&text).filter(|_| !text.contains(&0)) {
        Some(text) => write_all(open(OFlags::WRONLY | OFlags::TRUNC)?.as_fd(), &text),
        None => Ok(()),
    }
}

/// Gives nothing for a text that does not name the subfolder.
fn relocated(mut text: &[u8]) -> Option<Vec<u8>> {
    let (part, length, mut result) = (text!("/", UNFINISHED), text.len(), Vec::new());
    while let Some(at) = text.windows(part.len()).position(|window| window == part) {
        result.extend_from_slice(&text[..at]);
        text = &text[at + part.len()..];
    }
    (text.len() < length).then(|| text!(result, text))
}
