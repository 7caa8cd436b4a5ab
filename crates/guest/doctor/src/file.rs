//! What is at a path.

use crate::report::Report;
use alloc::vec::Vec;
use rustix::fs::{FileType, OFlags, Stat};
use rustix::io::{Errno, Result};
use scratchkit_bare::{diagnosis, exec, path, text};
use scratchkit_launch::files::{self, kind};
use scratchkit_syntax::format::Format;
use sha2::{Digest, Sha256};

const HEAD: usize = 64 << 10;

/// `search_path` is tried for a bare name that is not in the working folder.
pub(crate) fn describe(given: &[u8], search_path: Option<&[u8]>, report: &mut Report) {
    let mut places = [text!(given)].into_iter().chain(exec::candidates(given, search_path));
    let path = &places.find(|place| files::lstat(place).is_ok()).unwrap_or_else(|| text!(given));
    report.line(text!(path));
    if let Ok(target) = files::link_target(path) {
        report.line(text!("  link to: ", target));
    }
    let stat = match files::stat(path) {
        Ok(stat) => stat,
        Err(errno) => {
            report.finding(text!("  problem: ", diagnosis::why_not_runnable(path).unwrap_or_else(|| text!(errno))));
            if errno == Errno::NOENT {
                show_nearest_folder(path, report);
            }
            return;
        }
    };
    let mode = [9, 6, 3, 0].map(|shift| b'0' + (stat.st_mode >> shift & 7) as u8);
    report.line(text!("  owner: ", stat.st_uid, ":", stat.st_gid));
    report.line(text!("  mode: ", mode.as_slice()));
    match kind(&stat) {
        FileType::RegularFile => describe_file(path, &stat, report),
        FileType::Directory => {
            report.line(text!("  kind: folder"));
            report.line(text!("  writable: ", crate::folders::verdict(path)));
        }
        FileType::Fifo => report.line(text!("  kind: named pipe")),
        FileType::Socket => report.line(text!("  kind: socket")),
        _ => report.line(text!("  kind: device")),
    }
}

fn show_nearest_folder(mut path: &[u8], report: &mut Report) {
    while files::stat(path).is_err() && path::folder(path) != path {
        path = path::folder(path);
    }
    report.line(text!("  nearest folder: ", path));
}

fn describe_file(path: &[u8], stat: &Stat, report: &mut Report) {
    report.line(text!("  size: ", stat.st_size as u64, " bytes"));
    match digest(path, stat.st_size as u64) {
        Ok(digest) => {
            report.line(text!("  sha256: ", digest));
            let head = diagnosis::read_at(path, 0, HEAD.min(stat.st_size as usize));
            report.line(text!("  kind: ", recognise(&head)));
        }
        Err(errno) => report.finding(text!("  problem: it cannot be read: ", errno)),
    }
    match diagnosis::why_not_runnable(path) {
        None => report.line(text!("  runs: nothing found against it")),
        Some(cause) if stat.st_mode & 0o111 != 0 => report.finding(text!("  runs: no, ", cause)),
        // Most files are not meant to run.
        Some(cause) => report.line(text!("  runs: no, ", cause)),
    }
}

/// Reads no further than the stated size, because some files of /proc never end.
fn digest(path: &[u8], mut left: u64) -> Result<Vec<u8>> {
    let (file, mut hasher, mut buffer) = (files::open(path, OFlags::RDONLY)?, Sha256::new(), alloc::vec![0; HEAD]);
    while let count @ 1.. = rustix::io::read(&file, &mut buffer[..left.min(HEAD as u64) as usize])? {
        hasher.update(&buffer[..count]);
        left -= count as u64;
    }
    let nibbles = hasher.finalize().into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    Ok(nibbles.map(|nibble| if nibble < 10 { b'0' + nibble } else { b'a' - 10 + nibble }).collect())
}

fn recognise(head: &[u8]) -> &'static str {
    let text = head.to_ascii_lowercase();
    let has = |part: &[u8]| text.windows(part.len()).any(|window| window == part);
    match Format::of(head) {
        Format::Empty => "empty file",
        Format::Elf => "ELF program or library",
        Format::Windows => "Windows program",
        Format::MacOs => "macOS program",
        Format::Gzip => "gzip archive",
        Format::Zstd => "zstd archive",
        Format::Xz => "xz archive",
        Format::Bzip2 => "bzip2 archive",
        Format::Zip => "zip archive",
        Format::Tar => "tar archive",
        Format::Script | Format::MarkedScript => "script",
        Format::Markup if has(b"<html") || has(b"<!doctype html") => "HTML page",
        Format::Markup => "XML or HTML document",
        Format::LfsPointer => "Git LFS pointer",
        Format::Other if scratchkit_certs::holds_private_key(head) => "private key",
        Format::Other if head.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'{') && !head.contains(&0) => {
            "JSON or similar text"
        }
        Format::Other if has(b"-----begin certificate-----") || scratchkit_certs::read(head).is_ok() => "certificates",
        Format::Other if head.contains(&0) => "binary data",
        Format::Other => "text",
    }
}
