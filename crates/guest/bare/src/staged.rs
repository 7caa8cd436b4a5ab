//! Replacing a file so that a kill or a crash leaves the old one or the new one.
//!
//! What needs a temporary name takes the first free one of `.scratchkit-part-0`, `-1` and so on, and holds a lock on it.
//! A process id would not do, because containers that share a volume often have the same one. A name without a lock
//! was left by a killed process, and whoever meets it next removes it. Paths are relative to the `base` folder.

use crate::files::{identity, is_symlink, read_link};
use crate::output::write_all;
use crate::{path, text};
use alloc::vec::Vec;
use rustix::fd::{AsRawFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, Access, AtFlags, CWD, FlockOperation, Mode, OFlags, RenameFlags, StatxAttributes, StatxFlags};
use rustix::io::{self, Errno, Result};

/// How many processes can write into one folder at once.
const NAMES: u32 = 10_000;
/// The kernel's own limit.
const MAX_SYMLINKS: usize = 40;

/// Makes an entry at the given path, or fails with `EEXIST`.
pub type Create<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// A file that is written out of sight, and gets its name only when it is whole.
pub struct Staged<'a> {
    pub file: OwnedFd,
    base: BorrowedFd<'a>,
    destination: &'a [u8],
    /// Without a name, nothing is left behind when the process is killed.
    temporary: Option<Vec<u8>>,
}

impl<'a> Staged<'a> {
    /// Creates the file in the folder of `destination`, with no name if the file system can.
    pub fn create(base: BorrowedFd<'a>, destination: &'a [u8], mode: u32) -> Result<Self> {
        match fs::openat(base, path::folder(destination), OFlags::TMPFILE | OFlags::RDWR, Mode::from_raw_mode(mode)) {
            Ok(file) => Ok(Self { file, base, destination, temporary: None }),
            Err(_) => Self::create_named(base, destination, mode, 0),
        }
    }

    fn create_named(base: BorrowedFd<'a>, destination: &'a [u8], mode: u32, first: u32) -> Result<Self> {
        let mut file = Err(Errno::EXIST);
        let temporary = take_name(base, destination, first, &mut |name| {
            let new = fs::openat(base, name, OFlags::CREATE | OFlags::EXCL | OFlags::RDWR, Mode::from_raw_mode(mode))?;
            // Until it is locked, another process may take it for litter.
            if lock(&new) == Err(Errno::WOULDBLOCK) || !is_named(&new, base, name) {
                return Err(Errno::EXIST);
            }
            file = Ok(new);
            Ok(())
        })?;
        Ok(Self { file: file?, base, destination, temporary: Some(temporary) })
    }

    /// A second, empty file to copy this one into, if `published` says that this one can never get a name.
    ///
    /// An older kernel without /proc cannot link a nameless file. And on a network volume that does not share locks,
    /// another machine may have removed a named one; so the second takes a name that nobody removes.
    pub fn substitute(&self, published: Result<()>, mode: u32) -> Option<Result<Self>> {
        let first = match (published, &self.temporary) {
            (Err(Errno::NOENT | Errno::PERM | Errno::OPNOTSUPP), None) => 0,
            (Err(Errno::STALE), Some(_)) => NAMES,
            _ => return None,
        };
        Some(Self::create_named(self.base, self.destination, mode, first))
    }

    pub fn is_nameless(&self) -> bool {
        self.temporary.is_none()
    }

    pub(crate) fn replaces_nothing(&self) -> bool {
        fs::statat(self.base, self.destination, AtFlags::SYMLINK_NOFOLLOW).err() == Some(Errno::NOENT)
    }

    pub(crate) fn open_folder(&self) -> Result<OwnedFd> {
        fs::openat(self.base, path::folder(self.destination), OFlags::DIRECTORY, Mode::empty())
    }

    /// Gives the file its name; sync it first. Without `replace`, a name that is taken gives `EEXIST`.
    pub fn publish(&mut self, replace: bool) -> Result<()> {
        let (base, destination) = (self.base, self.destination);
        if self.is_nameless() {
            match self.link(destination) {
                Err(Errno::EXIST) if replace => {}
                result => return result,
            }
            let _ = lock(&self.file);
            self.temporary = Some(take_name(base, destination, 0, &mut |name| self.link(name))?);
        }
        let temporary =
            self.temporary.as_deref().filter(|name| is_named(&self.file, base, name)).ok_or(Errno::STALE)?;
        if replace {
            fs::renameat(base, temporary, base, destination)?;
        } else {
            match fs::renameat_with(base, temporary, base, destination, RenameFlags::NOREPLACE) {
                // NFS lacks the flag.
                Err(Errno::INVAL | Errno::NOSYS) => fs::renameat(base, temporary, base, destination)?,
                result => result?,
            }
        }
        self.temporary = None;
        Ok(())
    }

    /// Writes all that the file holds to `output`.
    pub fn copy_to(&self, output: BorrowedFd<'_>) -> Result<()> {
        let (mut buffer, mut offset) = (alloc::vec![0; 1 << 16], 0);
        while let count @ 1.. = io::pread(&self.file, &mut buffer[..], offset)? {
            write_all(output, &buffer[..count])?;
            offset += count as u64;
        }
        Ok(())
    }

    fn link(&self, name: &[u8]) -> Result<()> {
        match fs::linkat(&self.file, c"", self.base, name, AtFlags::EMPTY_PATH) {
            // Before Linux 6.10, that takes a capability.
            Err(Errno::NOENT) => {
                let by_number = text!("/proc/self/fd/", self.file.as_raw_fd().unsigned_abs());
                fs::linkat(CWD, &by_number[..], self.base, name, AtFlags::SYMLINK_FOLLOW)
            }
            result => result,
        }
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        if let Some(temporary) = self.temporary.as_ref().filter(|name| is_named(&self.file, self.base, name)) {
            remove(self.base, temporary);
        }
    }
}

/// Creates a link or a special file in place of whatever is at `destination`, with no moment without that name.
pub fn create_or_replace(base: BorrowedFd<'_>, destination: &[u8], create: Create<'_>) -> Result<()> {
    match create(destination) {
        Err(Errno::EXIST) => {}
        result => return result,
    }
    // Such an entry cannot be locked, so an empty file holds the lock for it.
    let holder = Staged::create_named(base, destination, 0o644, 0)?;
    let temporary = &companion(holder.temporary.as_deref().unwrap_or_default())[..];
    let _ = fs::unlinkat(base, temporary, AtFlags::empty());
    create(temporary).and_then(|()| fs::renameat(base, temporary, base, destination))
}

/// Calls `create` with temporary names in the folder of `destination` until one is free, and returns that one.
fn take_name(base: BorrowedFd<'_>, destination: &[u8], first: u32, create: Create<'_>) -> Result<Vec<u8>> {
    let name = |number: u32| path::join(path::folder(destination), &text!(".scratchkit-part-", number));
    if first == 0 {
        // A few gaps are passed over, which processes leave that end in another order than they began in.
        let (mut number, mut gaps) = (0, 0);
        while gaps < 4 && number < NAMES {
            gaps += u32::from(!remove_if_abandoned(base, &name(number)));
            number += 1;
        }
    }
    for temporary in (first..first + NAMES).map(name) {
        match create(&temporary) {
            Err(Errno::EXIST) => {}
            result => return result.map(|()| temporary),
        }
    }
    Err(Errno::AGAIN)
}

/// Returns whether the name was there.
fn remove_if_abandoned(base: BorrowedFd<'_>, name: &[u8]) -> bool {
    let open = |access| fs::openat(base, name, access | OFlags::NOFOLLOW | OFlags::NONBLOCK, Mode::empty());
    let is_abandoned = |file: &OwnedFd| lock(file).is_ok() && is_named(file, base, name);
    let found = match open(OFlags::RDONLY) {
        Err(Errno::NOENT) => return false,
        found => found.ok().filter(is_abandoned),
    };
    // NFS locks only what is open for writing.
    let is_nfs = || open(OFlags::PATH).and_then(fs::fstatfs).is_ok_and(|stat| stat.f_type == fs::NFS_SUPER_MAGIC);
    if let Some(_locked) = found.or_else(|| is_nfs().then(|| open(OFlags::WRONLY).ok().filter(is_abandoned))?) {
        remove(base, name);
    }
    true
}

/// What cannot be removed now is left to the next process.
fn remove(base: BorrowedFd<'_>, temporary: &[u8]) {
    let _ = fs::unlinkat(base, &companion(temporary)[..], AtFlags::empty());
    let _ = fs::unlinkat(base, temporary, AtFlags::empty());
}

fn companion(temporary: &[u8]) -> Vec<u8> {
    text!(temporary, ".link")
}

fn lock(file: &OwnedFd) -> Result<()> {
    fs::flock(file, FlockOperation::NonBlockingLockExclusive)
}

fn is_named(file: &OwnedFd, base: BorrowedFd<'_>, name: &[u8]) -> bool {
    let (open, named) = (fs::fstat(file), fs::statat(base, name, AtFlags::SYMLINK_NOFOLLOW));
    matches!((open, named), (Ok(open), Ok(named)) if identity(&open) == identity(&named))
}

/// A running program counts as writable, since it will be replaced and not written.
pub fn check_writable(file: &[u8]) -> Result<()> {
    // Opening is the last word, but on an overlay it copies the whole old file up.
    match fs::access(file, Access::WRITE_OK).or_else(|_| crate::files::open(file, OFlags::WRONLY, 0).map(drop)) {
        Err(Errno::TXTBSY) => Ok(()),
        result => result,
    }
}

/// The folder entry that `destination` leads to, unless that is a mount point or an open descriptor (/dev/stdout).
pub fn replaceable_entry(destination: &[u8]) -> Option<Vec<u8>> {
    let mut entry = destination.to_vec();
    for _ in 0..MAX_SYMLINKS {
        if !is_symlink(&entry) {
            break;
        }
        let folder = path::folder(&entry);
        if fs::statfs(folder).ok()?.f_type == fs::PROC_SUPER_MAGIC {
            return None;
        }
        entry = path::join(folder, &read_link(&entry).ok()?);
    }
    // Before Linux 5.8 a mount point shows only when the rename fails.
    let is_mounted = fs::statx(CWD, &entry[..], AtFlags::empty(), StatxFlags::empty())
        .is_ok_and(|stat| stat.stx_attributes.contains(StatxAttributes::MOUNT_ROOT));
    (!is_mounted).then_some(entry)
}

/// Whether an error says that the entry cannot be replaced at all. A full disk does not: the old file must survive it.
pub fn forbids_rename(errno: Errno) -> bool {
    use Errno as E;
    matches!(errno, E::ACCESS | E::PERM | E::ROFS | E::BUSY | E::XDEV | E::NOENT | E::OPNOTSUPP | E::NOSYS)
}
