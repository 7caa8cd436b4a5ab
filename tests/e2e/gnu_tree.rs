//! The tree on which our programs are compared with GNU's, and a description of what became of it.

use rustix::fs::{AtFlags, CWD, FileType, Mode, Timespec, Timestamps, XattrFlags};
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::path::Path;

pub const USER: u32 = 999;
/// Times before this were set by `build`, or preserved.
const RECENT: i64 = 1_000_000;

enum Kind {
    Folder(u32),
    File(u32),
    /// Belongs to root, whoever runs the command.
    RootsFile(u32),
    Symlink(&'static str),
    HardLink(&'static str),
    Pipe,
}
use Kind::*;

/// Sources are in `s`, destinations in `d`.
#[rustfmt::skip]
const ENTRIES: &[(&str, Kind)] = &[
    ("d", Folder(0o755)), ("d/f", File(0o640)), ("d/ro", File(0o444)), ("d/target", File(0o600)),
    ("d/link", Symlink("target")), ("d/dangling", Symlink("nowhere")), ("d/loop", Symlink("loop")),
    ("d/tree", Folder(0o750)), ("d/tree/a", File(0o604)), ("d/tree/link", File(0o644)), ("d/tolink", Symlink("tree")),
    ("d/empty", Folder(0o755)), ("d/shared", Folder(0o2775)), ("d/x", Folder(0o755)), ("d/closed", Folder(0o555)),
    ("s", Folder(0o755)), ("s/f", File(0o666)), ("s/x", File(0o755)), ("s/ro", File(0o444)), ("s/suid", File(0o6755)),
    ("s/foreign", RootsFile(0o4755)), ("s/secret", RootsFile(0o600)), ("s/link", Symlink("f")),
    ("s/dangling", Symlink("nowhere")), ("s/tolink", Symlink("tree")), ("s/tree", Folder(0o775)),
    ("s/tree/a", File(0o644)), ("s/tree/link", Symlink("../x")), ("s/tree/h1", File(0o600)),
    ("s/tree/h2", HardLink("s/tree/h1")), ("s/tree/ro", Folder(0o555)), ("s/tree/ro/f", File(0o400)),
    ("s/odd", Folder(0o1777)), ("s/odd/pipe", Pipe), ("s/odd/up", Symlink(".")), ("s/odd/f", File(0o644)),
    ("d/newer", File(0o644)),
];

pub fn build(top: &Path, owner: u32) {
    fs::create_dir(top).unwrap();
    lchown(top, Some(owner), Some(owner)).unwrap();
    for (name, kind) in ENTRIES {
        let path = top.join(name);
        match kind {
            Folder(_) => fs::create_dir(&path).unwrap(),
            File(_) | RootsFile(_) => fs::write(&path, name).unwrap(),
            Symlink(target) => symlink(target, &path).unwrap(),
            HardLink(first) => fs::hard_link(top.join(first), &path).unwrap(),
            Pipe => rustix::fs::mknodat(CWD, &path, FileType::Fifo, Mode::from_raw_mode(0o640), 0).unwrap(),
        }
        if !matches!(kind, RootsFile(_)) {
            lchown(&path, Some(USER), Some(USER)).unwrap();
        }
        if let Folder(mode) | File(mode) | RootsFile(mode) = kind {
            rustix::fs::setxattr(&path, format!("user.{}", &name[..1]), name.as_bytes(), XattrFlags::empty()).unwrap();
            fs::set_permissions(&path, fs::Permissions::from_mode(*mode)).unwrap();
        }
    }
    for name in ["s/tree/a", "d/f"] {
        rustix::fs::setxattr(top.join(name), "system.posix_acl_access", &acl(name.len() as u32), XattrFlags::empty())
            .unwrap();
    }
    for (index, (name, kind)) in ENTRIES.iter().enumerate() {
        // A rename changes its folder's time, which writing in place does not.
        if name.starts_with('s') || !matches!(kind, Folder(_)) {
            let time = Timespec { tv_sec: 1000 + index as i64, tv_nsec: 123 };
            let times = Timestamps { last_access: time, last_modification: time };
            rustix::fs::utimensat(CWD, top.join(name), &times, AtFlags::SYMLINK_NOFOLLOW).unwrap();
        }
    }
}

/// In the kernel's form: the owner writes; `reader` and the group read.
fn acl(reader: u32) -> Vec<u8> {
    let entries: [(u32, u32, u32); 5] = [(1, 6, !0), (2, 4, reader), (4, 4, !0), (16, 4, !0), (32, 0, !0)];
    let words = entries.into_iter().flat_map(|(tag, rights, id)| [tag | rights << 16, id]);
    [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect()
}

/// One line for each entry.
pub fn describe(top: &Path) -> Vec<String> {
    let (mut lines, mut pending) = (Vec::new(), vec![top.to_path_buf()]);
    while let Some(path) = pending.pop() {
        let stat = fs::symlink_metadata(&path).unwrap();
        if stat.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        }
        let content = stat.is_file().then(|| fs::read_to_string(&path).unwrap());
        let time = (stat.mtime() < RECENT).then(|| (stat.mtime(), stat.mtime_nsec()));
        let xattrs = ["user.s", "user.d", "system.posix_acl_access"].map(|name| {
            let mut value = [0; 64];
            rustix::fs::lgetxattr(&path, name, &mut value)
                .map(|length| String::from_utf8_lossy(&value[..length]).replace(['\0', '\u{fffd}'], ""))
                .ok()
        });
        let (name, target) = (path.strip_prefix(top).unwrap().display(), fs::read_link(&path).ok());
        let (mode, user, group, links) = (stat.mode(), stat.uid(), stat.gid(), stat.nlink());
        lines.push(format!("{name} {mode:o} {user}:{group} links={links} {time:?} {content:?} {target:?} {xattrs:?}"));
    }
    lines
}
