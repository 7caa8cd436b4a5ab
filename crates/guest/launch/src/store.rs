//! Gives bytes a path on a read-only root: a file in a folder where no other user can replace it, or else sealed memory.
//!
//! The program inherits a descriptor of them. For a file, it carries a shared lock that marks the file as in use.

use crate::environment::Environment;
use crate::files::{self, kind};
use alloc::vec::Vec;
use rustix::fd::{AsFd, IntoRawFd, OwnedFd};
use rustix::fs::{self, FileType, FlockOperation, MemfdFlags, Mode, OFlags, SealFlags};
use rustix::io::{self, Errno, FdFlags, Result};
use rustix::process::geteuid;
use scratchkit_bare::output::write_all;
use scratchkit_bare::path::with_c_path;
use scratchkit_bare::{number, path, text};

const READ_ONLY: u32 = 0o444;
const STICKY: u32 = 0o1000;
const WRITABLE_BY_OTHERS: u32 = 0o022;
/// Clear of the descriptors that scripts and socket activation assign, and under the usual limit of 1024.
const FIRST_DESCRIPTOR: i32 = 900;

/// Returns the path, whose name has this start and ending. The file replaces the unused ones of the same `purpose`.
pub(crate) fn keep(bytes: &[u8], (start, ending): (&str, &str), purpose: &[u8], env: &Environment) -> Result<Vec<u8>> {
    // Containers of a pod share /dev/shm, and may trust different things: so the content is part of the name.
    let family = text!(start, geteuid().as_raw(), "-", fingerprint(purpose), "-");
    let name = text!(family, fingerprint(bytes), ending);
    for folder in [env.get(b"TMPDIR").unwrap_or(b"/tmp"), b"/dev/shm"].into_iter().filter(|folder| is_safe(folder)) {
        let path = path::join(folder, &name);
        let file = reuse(&path, bytes).or_else(|_| {
            remove_unused(folder, &family);
            create(&path, bytes)
        });
        if file.and_then(bequeath).is_ok() {
            return Ok(path);
        }
    }
    in_memory(bytes, &name)
}

/// Only tells names apart. A file's content is compared before it is used.
fn fingerprint(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
}

/// Whether only root and we can rename what is in the folder, or any folder above it.
fn is_safe(folder: &[u8]) -> bool {
    let is_guarded = |folder: &[u8]| {
        files::lstat(folder).is_ok_and(|stat| {
            kind(&stat) == FileType::Directory
                && [0, geteuid().as_raw()].contains(&stat.st_uid)
                && (stat.st_mode & WRITABLE_BY_OTHERS == 0 || stat.st_mode & STICKY != 0)
        })
    };
    let mut ends = (1..=folder.len()).filter(|end| *end == 1 || folder.get(*end).is_none_or(|next| *next == b'/'));
    folder.starts_with(b"/") && ends.all(|end| is_guarded(&folder[..end]))
}

/// Opens and locks a file of our own that still has its name.
fn claim(path: &[u8], flags: OFlags, lock: FlockOperation) -> Result<OwnedFd> {
    let file = files::open(path, flags | OFlags::NOFOLLOW)?;
    fs::flock(&file, lock)?;
    let stat = fs::fstat(&file)?;
    let is_ours = kind(&stat) == FileType::RegularFile && stat.st_uid == geteuid().as_raw() && stat.st_nlink > 0;
    if is_ours { Ok(file) } else { Err(Errno::EXIST) }
}

fn reuse(path: &[u8], bytes: &[u8]) -> Result<OwnedFd> {
    let file = claim(path, OFlags::RDONLY, FlockOperation::NonBlockingLockShared)?;
    let is_same =
        fs::fstat(&file)?.st_mode & 0o7777 == READ_ONLY && files::read_open(file.as_fd(), bytes.len())? == bytes;
    if is_same { Ok(file) } else { Err(Errno::EXIST) }
}

fn create(path: &[u8], bytes: &[u8]) -> Result<OwnedFd> {
    let file = claim(path, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, FlockOperation::NonBlockingLockShared)?;
    let written = write_all(file.as_fd(), bytes).and_then(|()| fs::fchmod(&file, Mode::from_raw_mode(READ_ONLY)));
    // The program must not inherit a descriptor that can write.
    written.and_then(|()| reuse(path, bytes)).inspect_err(|_| remove(path))
}

fn remove_unused(folder: &[u8], family: &[u8]) {
    for name in files::visible_names(folder).unwrap_or_default().iter().filter(|name| name.starts_with(family)) {
        let path = path::join(folder, name);
        if let Ok(_locked) = claim(&path, OFlags::RDONLY, FlockOperation::NonBlockingLockExclusive) {
            remove(&path);
        }
    }
}

/// A file that stays only takes up room.
fn remove(path: &[u8]) {
    let _ = with_c_path(path, |path| fs::unlink(path));
}

/// The path names our process and not `self`, so it also serves descendants that did not inherit the descriptor.
fn in_memory(bytes: &[u8], name: &[u8]) -> Result<Vec<u8>> {
    let memory = with_c_path(name, |name| fs::memfd_create(name, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING))?;
    write_all(memory.as_fd(), bytes)?;
    fs::fcntl_add_seals(&memory, SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL)?;
    // Unlike getpid, this is right when /proc belongs to another PID namespace.
    let process = number::decimal(&files::link_target(b"/proc/self")?).ok_or(Errno::NOENT)?;
    Ok(text!("/proc/", process, "/fd/", bequeath(memory)?))
}

/// Leaves the file open for the program, and returns its number.
fn bequeath(file: OwnedFd) -> Result<i32> {
    let file = io::fcntl_dupfd_cloexec(&file, FIRST_DESCRIPTOR).unwrap_or(file);
    io::fcntl_setfd(&file, FdFlags::empty())?;
    Ok(file.into_raw_fd())
}
