//! Which folders can be written. Nothing is written to find out.

use crate::processes::kernel_file;
use crate::report::Report;
use alloc::vec::Vec;
use rustix::fs::{self, Access, FileType};
use scratchkit_bare::path::with_c_path;
use scratchkit_bare::text;
use scratchkit_launch::files::{self, kind};

pub(crate) fn verdict(folder: &[u8]) -> Vec<u8> {
    let space = with_c_path(folder, |path| fs::access(path, Access::WRITE_OK | Access::EXEC_OK).and(fs::statvfs(path)));
    match space {
        Ok(space) if space.f_blocks == 0 => text!("yes"),
        Ok(space) if space.f_bavail == 0 => text!("no, it is full"),
        Ok(space) => text!("yes, ", space.f_bavail.saturating_mul(space.f_frsize) >> 20, " MiB free"),
        Err(errno) => text!("no, ", errno),
    }
}

/// The usual places, and every mounted folder but the kernel's own.
pub(crate) fn list(report: &mut Report) {
    report.line(text!("Writable by user ", rustix::process::getuid().as_raw()));
    let usual = ["/", "/tmp", "/var/tmp", "/run", "/dev/shm"].map(|folder| text!(folder));
    let (mounts, accounts) = (kernel_file(b"/proc/self/mounts"), kernel_file(b"/etc/passwd"));
    let mounted = column(&mounts, b' ', 1).map(unescape);
    let me = text!(rustix::process::getuid().as_raw());
    let home = column(&accounts, b':', 2).zip(column(&accounts, b':', 5)).find(|(uid, _)| *uid == me);
    let own = home.map(|(_, home)| text!(home)).into_iter().chain(files::link_target(b"/proc/self/cwd"));
    let mut seen = Vec::new();
    for folder in usual.into_iter().chain(own).chain(mounted) {
        let is_kernels = [&b"/proc/"[..], b"/sys/", b"/dev/"].iter().any(|top| text!(folder, "/").starts_with(top));
        let is_folder = files::stat(&folder).is_ok_and(|stat| kind(&stat) == FileType::Directory);
        if is_folder && (!is_kernels || folder == b"/dev/shm") && !seen.contains(&folder) {
            report.line(text!("  ", folder, ": ", verdict(&folder)));
            seen.push(folder);
        }
    }
}

fn column(table: &[u8], separator: u8, number: usize) -> impl Iterator<Item = &[u8]> {
    let lines = table.split(|byte| *byte == b'\n');
    lines.map(move |line| line.split(|byte| *byte == separator).nth(number).unwrap_or_default())
}

/// The kernel writes white space and backslashes in mount points as `\040`.
fn unescape(field: &[u8]) -> Vec<u8> {
    let mut parts = field.split(|byte| *byte == b'\\');
    let mut plain = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        plain.push(digits.iter().fold(0, |value, digit| value << 3 | digit & 7));
        plain.extend_from_slice(rest);
    }
    plain
}
