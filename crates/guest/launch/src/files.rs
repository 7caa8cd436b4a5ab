//! Files and folders by paths of bytes.

use alloc::vec::Vec;
use rustix::buffer::spare_capacity;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, Mode, OFlags, Stat};
use rustix::io::{Errno, Result};
use scratchkit_bare::files::list;
use scratchkit_bare::output::write_all;
use scratchkit_bare::path::{Quoted, with_c_path};
use scratchkit_bare::report::Outcome;
use scratchkit_bare::{text, without_mark};

pub use scratchkit_bare::files::kind;

pub(crate) const MAX_TEXT: usize = 64 << 20;

/// Never waits for the other end of a FIFO.
pub fn open(path: &[u8], flags: OFlags) -> Result<OwnedFd> {
    let flags = flags | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
    with_c_path(path, |path| fs::open(path, flags, Mode::RUSR))
}

pub fn stat(path: &[u8]) -> Result<Stat> {
    with_c_path(path, |path| fs::stat(path))
}

pub fn lstat(path: &[u8]) -> Result<Stat> {
    with_c_path(path, |path| fs::lstat(path))
}

pub fn link_target(path: &[u8]) -> Result<Vec<u8>> {
    with_c_path(path, |path| fs::readlink(path, Vec::new())).map(|target| target.into_bytes())
}

/// The whole file, or `FBIG` if it has more than `limit` bytes.
pub fn read(path: &[u8], limit: usize) -> Result<Vec<u8>> {
    read_open(open(path, OFlags::RDONLY)?.as_fd(), limit)
}

pub(crate) fn read_open(file: BorrowedFd<'_>, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity((fs::fstat(file)?.st_size as usize).min(limit) + 1);
    while rustix::io::read(file, spare_capacity(&mut bytes))? > 0 {
        if bytes.len() > limit {
            return Err(Errno::FBIG);
        }
        bytes.reserve(1);
    }
    Ok(bytes)
}

/// The names in a folder that do not start with a dot, sorted. That leaves out the `..data` of Kubernetes' volumes.
pub fn visible_names(folder: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut names: Vec<Vec<u8>> = Vec::new();
    for name in list(folder)?.into_iter().filter(|name| !name.starts_with(b".")) {
        names.insert(names.partition_point(|other| *other < name), name);
    }
    Ok(names)
}

/// Writes in place, which also works for a mounted file, and for another user's file in a sticky folder.
pub(crate) fn write(path: &[u8], bytes: &[u8], how: OFlags, mode: u32) -> Outcome {
    let open = |flags| scratchkit_bare::files::open(path, OFlags::WRONLY | OFlags::CLOEXEC | how | flags, mode);
    let file =
        open(OFlags::empty()).or_else(|errno| if errno == Errno::NOENT { open(OFlags::CREATE) } else { Err(errno) });
    file.and_then(|file| write_all(file.as_fd(), bytes)).map_err(|errno| unwritable(path, errno))
}

/// Why a file or folder could not be written, and the cure.
pub(crate) fn unwritable(path: &[u8], errno: Errno) -> Vec<u8> {
    let user = rustix::process::geteuid().as_raw();
    let cure = match errno {
        Errno::ROFS => text!("; mount a writable volume or a tmpfs there"),
        Errno::ACCESS => text!("; give the folder to user ", user, " with chown, or set the pod's fsGroup"),
        _ => text!(),
    };
    text!("cannot write ", Quoted(path), ": ", errno, cure)
}

/// A text file as people save it, without a byte-order mark.
pub(crate) fn read_text(path: &[u8]) -> Outcome<Vec<u8>> {
    let bytes = read(path, MAX_TEXT).map_err(|errno| text!(Quoted(path), " ", unreadable(errno, MAX_TEXT)))?;
    if bytes.contains(&0) {
        return Err(text!(Quoted(path), " holds a zero byte, as UTF-16 does: save it as UTF-8"));
    }
    Ok(without_mark(&bytes).to_vec())
}

/// The rest of a sentence that starts with the name of a file that could not be read.
pub(crate) fn unreadable(errno: Errno, limit: usize) -> Vec<u8> {
    let user = rustix::process::geteuid().as_raw();
    match errno {
        Errno::FBIG => text!("has more than ", limit as u64, " bytes: is it the right file?"),
        Errno::ACCESS => text!("may not be read by user ", user, ": change its mode, or the pod's fsGroup"),
        Errno::NOENT => text!("does not exist, or is a dangling link: check the mount"),
        _ => text!("cannot be read: ", errno),
    }
}

pub(crate) fn absolute(path: &[u8]) -> Outcome<Vec<u8>> {
    if path.starts_with(b"/") {
        return Ok(path.to_vec());
    }
    let here = rustix::process::getcwd(Vec::new()).map_err(|errno| text!("cannot find the working folder: ", errno))?;
    Ok(scratchkit_bare::path::join(here.to_bytes(), path))
}
