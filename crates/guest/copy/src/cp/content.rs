//! Moves a file's bytes by the fastest way that works.

use crate::files::kind;
use crate::report::{Context, Outcome, failure};
use rustix::fd::{BorrowedFd, OwnedFd};
use rustix::fs::{self, FallocateFlags, MemfdFlags, SeekFrom};
use rustix::io::{self, Errno};
use scratchkit_bare::output::write_all;

// Values of `statfs.f_type`.
const EXT4: u32 = 0xef53;
const OVERLAY: u32 = 0x794c_7630;

const WORTH_RESERVING: u64 = 1 << 20;
const LARGEST_STEP: u64 = 1 << 30;

/// An open file, and what messages call it.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub file: BorrowedFd<'a>,
    pub name: &'a [u8],
}

pub fn memory_file(name: &[u8]) -> Outcome<OwnedFd> {
    fs::memfd_create(c"cp", MemfdFlags::empty()).context("cannot buffer", name)
}

pub fn rewind(file: Named<'_>) -> Outcome {
    fs::seek(file.file, SeekFrom::Start(0)).map(drop).context("cannot seek in", file.name)
}

/// Copies all of `from` into the empty `to`. Both are at their start.
pub fn copy(from: Named<'_>, to: Named<'_>, buffer: &mut [u8]) -> Outcome {
    let source = fs::fstat(from.file).context("cannot stat", from.name)?;
    if !kind(&fs::fstat(to.file).context("cannot stat", to.name)?).is_file() {
        return copy_range(from, to, u64::MAX, buffer).map(drop);
    }
    let file_system = fs::fstatfs(to.file).map_or(0, |stat| stat.f_type as u32);
    let size = source.st_size as u64;
    if size > 0 && fs::ioctl_ficlone(to.file, from.file).is_ok() {
        // The two files now share their blocks.
    } else if (source.st_blocks as u64) < size / 512 {
        copy_sparse(from, to, buffer)?;
    } else {
        if size >= WORTH_RESERVING && matches!(file_system, EXT4 | OVERLAY) {
            // ext4 writes reserved blocks faster.
            let _ = fs::fallocate(to.file, FallocateFlags::KEEP_SIZE, 0, size);
        }
        copy_range(from, to, u64::MAX, buffer)?;
    }
    Ok(())
}

fn copy_sparse(from: Named<'_>, to: Named<'_>, buffer: &mut [u8]) -> Outcome {
    let seek = |file: Named<'_>, position| fs::seek(file.file, position).context("cannot seek in", file.name);
    let mut end = 0;
    loop {
        let start = match fs::seek(from.file, SeekFrom::Data(end)) {
            Ok(start) => start,
            Err(Errno::NXIO) => break,
            Err(_) if end == 0 => return copy_range(from, to, u64::MAX, buffer).map(drop),
            Err(errno) => return Err(failure("cannot seek in", from.name, errno)),
        };
        end = seek(from, SeekFrom::Hole(start))?;
        seek(from, SeekFrom::Start(start))?;
        seek(to, SeekFrom::Start(start))?;
        // A file system that ignores seeks gives an empty range. Files in /sys end before their stated size.
        let length = if end > start { end - start } else { u64::MAX };
        if !copy_range(from, to, length, buffer)? {
            return Ok(());
        }
    }
    fs::ftruncate(to.file, seek(from, SeekFrom::End(0))?).context("error writing", to.name)
}

/// Returns whether `from` held that many bytes.
fn copy_range(from: Named<'_>, to: Named<'_>, mut length: u64, buffer: &mut [u8]) -> Outcome<bool> {
    // Only a read proves the end: the kernel's own copy sees files in /proc as empty. A real error comes again below.
    while length > 0
        && let Ok(count @ 1..) = fs::copy_file_range(from.file, None, to.file, None, length.min(LARGEST_STEP) as usize)
    {
        length -= count as u64;
    }
    while length > 0 {
        let wanted = length.min(buffer.len() as u64) as usize;
        let count = io::retry_on_intr(|| io::read(from.file, &mut buffer[..wanted]));
        match count.context("error reading", from.name)? {
            0 => return Ok(false),
            count => {
                write_all(to.file, &buffer[..count]).context("error writing", to.name)?;
                length -= count as u64;
            }
        }
    }
    Ok(true)
}
