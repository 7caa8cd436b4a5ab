//! Reading files and folders by paths of bytes.

use alloc::vec::Vec;
use rustix::buffer::spare_capacity;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, FileType, Mode, OFlags, Stat};
use rustix::io::{Errno, Result};
use scratchkit_bare::path::with_c_path;
use scratchkit_bare::text;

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

pub fn kind(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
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
    for entry in fs::Dir::new(open(folder, OFlags::RDONLY | OFlags::DIRECTORY)?)? {
        let name = entry?.file_name().to_bytes().to_vec();
        if !name.starts_with(b".") {
            names.insert(names.partition_point(|other| *other < name), name);
        }
    }
    Ok(names)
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
