//! Questions about files.

use crate::mode::ModeChange;
use crate::path::{self, Quoted};
use crate::report::Outcome;
use crate::text;
use alloc::vec::Vec;
use rustix::fd::{AsFd, OwnedFd};
use rustix::fs::{self, Dir, FileType, Mode, OFlags, Stat};
use rustix::io::Result;
use rustix::process;

/// Device and inode.
pub type Identity = (u64, u64);

pub fn identity(stat: &Stat) -> Identity {
    (stat.st_dev, stat.st_ino)
}

pub fn kind(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

pub fn status(path: &[u8], follow: bool) -> Result<Stat> {
    if follow { fs::stat(path) } else { fs::lstat(path) }
}

pub fn is_symlink(path: &[u8]) -> bool {
    status(path, false).is_ok_and(|stat| kind(&stat).is_symlink())
}

pub fn open(path: &[u8], flags: OFlags, mode: u32) -> Result<OwnedFd> {
    fs::open(path, flags | OFlags::NOCTTY, Mode::from_raw_mode(mode))
}

pub fn read_link(path: &[u8]) -> Result<Vec<u8>> {
    Ok(fs::readlink(path, Vec::new())?.into_bytes())
}

/// A file of these bytes, open at its start. It takes any size, needs no writable folder, and leaves no secret on a disk.
pub fn in_memory(bytes: &[u8]) -> Result<OwnedFd> {
    let file = fs::memfd_create(c"scratchkit", fs::MemfdFlags::CLOEXEC)?;
    crate::output::write_all(file.as_fd(), bytes)?;
    fs::seek(&file, fs::SeekFrom::Start(0))?;
    Ok(file)
}

/// The names in a folder.
pub fn list(folder: &[u8]) -> Result<Vec<Vec<u8>>> {
    names_in(Dir::new(open(folder, OFlags::DIRECTORY, 0)?)?)
}

/// The names in an open folder, without `.` and `..`.
pub fn names_in(folder: Dir) -> Result<Vec<Vec<u8>>> {
    let mut names = Vec::new();
    for entry in folder {
        match entry?.file_name().to_bytes() {
            b"." | b".." => {}
            name => names.push(name.to_vec()),
        }
    }
    Ok(names)
}

/// Whether both paths lead to one file, through any symlinks.
pub fn same_file(left: &[u8], right: &[u8]) -> bool {
    matches!((status(left, true), status(right, true)), (Ok(left), Ok(right)) if identity(&left) == identity(&right))
}

/// Whether both paths are one entry of one folder, which two hard links are not.
pub fn same_entry(left: &[u8], right: &[u8]) -> bool {
    path::name(left) == path::name(right) && same_file(path::folder(left), path::folder(right))
}

pub fn umask() -> u32 {
    let mask = process::umask(Mode::empty());
    process::umask(mask);
    mask.bits()
}

pub fn parse_mode(text: &[u8]) -> Outcome<ModeChange<'_>> {
    ModeChange::parse(text).ok_or_else(|| text!("invalid mode ", Quoted(text), ": write it like 0640 or u=rw,g=r"))
}
