//! Why a file will not run. The kernel's error blames the program even when its loader or interpreter is at fault.

use crate::output::Piece;
use crate::path::with_c_path;
use crate::text;
use alloc::vec::Vec;
use linux_raw_sys::general::MS_NOEXEC;
use rustix::fs::{self, Access, FileType, Mode, OFlags};
use rustix::io::Errno;
use scratchkit_syntax::format::Format;
use scratchkit_syntax::script::{HEAD, Refusal, Script};
use scratchkit_syntax::text::{nth_item, split_at_first};

/// The kernel follows no longer chain of interpreters.
const MAX_DEPTH: u32 = 5;
const MAX_PATH: usize = 4096;
const THIS_MACHINE: usize = match () {
    () if cfg!(target_arch = "x86_64") => 62,
    () if cfg!(target_arch = "aarch64") => 183,
    () if cfg!(target_arch = "arm") => 40,
    () if cfg!(target_arch = "powerpc64") => 21,
    () if cfg!(target_arch = "s390x") => 22,
    () => 243,
};

/// A sentence that names the file at fault and the cure, or nothing if no fault shows.
pub fn why_not_runnable(file: &[u8]) -> Option<Vec<u8>> {
    Some(text!("'", file, "' ", fault(file, 0)?))
}

/// Whether the name is there, be it only as a dangling link.
pub(crate) fn exists(file: &[u8]) -> bool {
    with_c_path(file, |path| fs::lstat(path)).is_ok()
}

/// Shells use the same test: no zero in the first line.
pub(crate) fn is_text(file: &[u8]) -> bool {
    let head = read_at(file, 0, HEAD);
    !head.starts_with(b"\x7fELF") && !split_at_first(&head, b'\n').0.contains(&0)
}

/// The rest of a sentence that starts with the file's name.
fn fault(file: &[u8], depth: u32) -> Option<Vec<u8>> {
    if depth > MAX_DEPTH {
        return Some(text!("is one interpreter too many: name a real program after #!"));
    }
    if let Some(fault) = with_c_path(file, access_fault) {
        return Some(fault);
    }
    // A program may be executable without being readable.
    with_c_path(file, |path| fs::access(path, Access::READ_OK)).ok()?;
    let head = read_at(file, 0, HEAD);
    if let Some(script) = Script::parse(&head) {
        return script_fault(script, depth);
    }
    let fault = match Format::of_executable(&head) {
        Format::Elf => return elf_fault(file, &head, depth),
        Format::Empty => "is empty: copy or build it again",
        Format::MarkedScript => "has a byte-order mark before its #! line: save it without one",
        Format::Windows | Format::MacOs => "is a Windows or macOS program: build it for Linux",
        _ => "is not a program: it has no ELF header and no #! line",
    };
    Some(text!(fault))
}

fn access_fault(path: &core::ffi::CStr) -> Option<Vec<u8>> {
    let stat = match fs::stat(path) {
        Ok(stat) => stat,
        Err(Errno::NOENT) => {
            let mut target = [0; MAX_PATH];
            return Some(match fs::readlinkat_raw(fs::CWD, path, &mut target) {
                Ok(length) => text!("is a dangling link to '", target.get(..length)?, "': add the target"),
                Err(_) => text!("does not exist: add it to the image"),
            });
        }
        Err(Errno::ACCESS) => return Some(text!("is in a folder that this user may not enter: chmod a+x the folder")),
        Err(errno) => return Some(text!("cannot be reached: ", errno)),
    };
    let fault = match FileType::from_raw_mode(stat.st_mode) {
        FileType::Directory => "is a folder: name a program in it",
        FileType::RegularFile if fs::access(path, Access::EXEC_OK).is_ok() => return None,
        // `statfs` reports this flag with the value that `mount` takes.
        FileType::RegularFile if fs::statfs(path).is_ok_and(|mount| mount.f_flags as u32 & MS_NOEXEC != 0) => {
            "is on a noexec mount: move it, or mount with exec"
        }
        FileType::RegularFile => {
            let mode = [9, 6, 3, 0].map(|shift| b'0' + (stat.st_mode >> shift & 7) as u8);
            let (user, mode) = (rustix::process::getuid().as_raw(), mode.as_slice());
            let facts = text!("(mode ", mode, ", owner ", stat.st_uid, ":", stat.st_gid, ")");
            return Some(text!("is not executable by user ", user, " ", facts, ": give it mode 0755"));
        }
        _ => "is not a regular file",
    };
    Some(text!(fault))
}

fn script_fault(script: Result<Script<'_>, Refusal>, depth: u32) -> Option<Vec<u8>> {
    let Ok(Script { interpreter, .. }) = script else {
        return Some(text!("names no interpreter after #!, or too long a one"));
    };
    if interpreter.ends_with(b"\r") {
        return Some(text!("has a #! line that ends in CRLF: save it with LF line endings"));
    }
    Some(text!("needs the interpreter '", interpreter, "', which ", fault(interpreter, depth + 1)?))
}

fn elf_fault(file: &[u8], head: &[u8], depth: u32) -> Option<Vec<u8>> {
    const PT_INTERP: usize = 3;
    let damaged = || Some(text!("is cut short or damaged: copy or build it again"));
    let [_, _, _, _, class, byte_order, _, _, _, _, _, _, _, _, _, _, _, _, low, high, ..] = *head else {
        return damaged();
    };
    let machine = usize::from(u16::from_le_bytes(if byte_order == 2 { [high, low] } else { [low, high] }));
    let wide = class == 2;
    let foreign = (machine != THIS_MACHINE).then(|| {
        let ours = Machine(THIS_MACHINE);
        text!("is built for ", Machine(machine), ", but this machine is ", ours, ": build it for ", ours)
    });
    if foreign.is_some() || !wide {
        return foreign;
    }
    if !matches!(field(head, 16, 2), 2 | 3) {
        return Some(text!("is an object file or a core dump, not a program"));
    }
    let (table, count) = (field(head, 32, 8), field(head, 56, 2));
    if count == 0 {
        return damaged();
    }
    for index in 0..count {
        let segment = read_at(file, table.wrapping_add(index * 56), 56);
        if segment.len() < 56 {
            return damaged();
        }
        if field(&segment, 0, 4) == PT_INTERP {
            let name = read_at(file, field(&segment, 8, 8), field(&segment, 32, 8).min(MAX_PATH));
            let [loader @ .., 0] = name.as_slice() else { return damaged() };
            let fault = fault(loader, depth + 1)?;
            return Some(text!("needs the loader '", loader, "', which ", fault, "; or link the program statically"));
        }
    }
    None
}

/// An ELF machine number, shown by the name that images use.
struct Machine(usize);

impl Piece for Machine {
    fn append_to(&self, message: &mut Vec<u8>) {
        let index = [3u8, 21, 22, 40, 62, 183, 243].iter().position(|known| usize::from(*known) == self.0);
        match index.and_then(|index| nth_item(b"386,ppc64,s390x,arm,amd64,arm64,riscv64", index)) {
            Some(name) => name.append_to(message),
            None => text!("ELF machine ", self.0 as u32).append_to(message),
        }
    }
}

/// A number in this machine's byte order. Bytes past the end count as zero.
#[inline(never)]
fn field(bytes: &[u8], at: usize, size: usize) -> usize {
    let push = |value, at: usize| value << 8 | usize::from(*bytes.get(at).unwrap_or(&0));
    if cfg!(target_endian = "big") { (at..at + size).fold(0, push) } else { (at..at + size).rev().fold(0, push) }
}

/// Up to `length` bytes from `offset`, in one read; none if the file cannot be read.
pub fn read_at(file: &[u8], offset: usize, length: usize) -> Vec<u8> {
    let mut bytes = alloc::vec![0; length];
    let opened = with_c_path(file, |path| fs::open(path, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()));
    let read = opened.and_then(|opened| rustix::io::pread(opened, bytes.as_mut_slice(), offset as u64));
    bytes.truncate(read.unwrap_or(0));
    bytes
}
