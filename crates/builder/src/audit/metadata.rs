//! Findings that need no file to be opened.

use super::{Check, Finding, Subject};
use scratchkit_tree::{Entry, ImagePath, Kind, Unresolved};
use std::collections::HashSet;

/// What a runtime mounts or creates.
const SUPPLIED: [&str; 7] = ["/proc", "/dev", "/sys", "/run", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf"];
const STICKY: u32 = 0o1000;

pub(super) fn of_user(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if subject.user.is_some_and(|ids| ids.uid == 0) {
        let hint = "set another `user`, such as 65532:65532";
        findings.push(Finding::new(Check::RootUser, None, "the image runs as root".to_owned(), hint));
    }
    let name = subject.run.user.split(':').next().unwrap_or_default();
    if !name.is_empty() && name.parse::<u32>().is_err() {
        let message = format!("the user {name:?} is a name, which Kubernetes' runAsNonRoot refuses");
        findings.push(Finding::new(Check::NonNumericUser, None, message, "give the uid"));
    }
    findings
}

pub(super) fn of_entry(subject: &Subject<'_>, path: &ImagePath, entry: &Entry) -> Vec<Finding> {
    let (meta, mut findings) = (&entry.meta, Vec::new());
    let is_open = match &entry.kind {
        Kind::Symlink(target) => return Vec::from_iter(of_link(subject, path, target)),
        Kind::Folder(_) => meta.mode & 0o002 != 0 && meta.mode & STICKY == 0,
        Kind::File(_) => meta.mode & 0o002 != 0,
        Kind::Special => meta.mode & 0o002 != 0 && path.names().next() != Some(b"dev"),
    };
    let mode = || format!("(mode {:04o}, owner {}:{})", meta.mode, meta.uid, meta.gid);
    if is_open {
        let hint = "give it an `owner` and a narrower `mode`, or \"1777\" for a shared folder";
        findings.push(Finding::about(Check::WorldWritable, path, &format!("is writable by all {}", mode()), hint));
    }
    if entry.content().is_some() && meta.mode & 0o6000 != 0 {
        let what = format!("is {} {}", if meta.mode & 0o4000 != 0 { "setuid" } else { "setgid" }, mode());
        findings.push(Finding::about(Check::Setuid, path, &what, "leave it out, or give it mode = \"0755\""));
    }
    findings
}

fn of_link(subject: &Subject<'_>, path: &ImagePath, target: &[u8]) -> Option<Finding> {
    let unresolved = subject.tree.resolve(path.relative()).err()?;
    if let Unresolved::Missing { path: missing, link } = &unresolved {
        // The lookup stops at the first missing name, and the target may lie further down.
        let last_target = link.as_ref().and_then(|link| match &subject.tree.get(link)?.kind {
            Kind::Symlink(target) => Some(link.link_target(target)),
            _ => None,
        });
        let places = [Some(missing.clone()), last_target, Some(path.link_target(target))];
        let mounts = SUPPLIED.into_iter().chain(subject.run.volumes.keys().map(String::as_str));
        let mut mounts = mounts.filter_map(|mount| ImagePath::parse(mount).ok());
        let is_below = |place: &ImagePath, top: &ImagePath| format!("{place}/").starts_with(&format!("{top}/"));
        if mounts.any(|mount| places.iter().flatten().any(|place| is_below(place, &mount))) {
            return None;
        }
    }
    let cause = match unresolved {
        Unresolved::Missing { path, .. } => format!("{path} is not in the image"),
        other => other.to_string(),
    };
    let what = format!("links to {}, and {cause}", String::from_utf8_lossy(target));
    Some(Finding::about(Check::DanglingLink, path, &what, "add the target, or leave the link out"))
}

/// The bytes of all files, with hard links counted once.
#[derive(Default)]
pub(super) struct Size {
    bytes: u64,
    seen: HashSet<usize>,
}

impl Size {
    pub(super) fn add(&mut self, entry: &Entry) {
        let new = entry.content().filter(|content| self.seen.insert(content.identity()));
        self.bytes += new.map_or(0, |content| content.size());
    }

    pub(super) fn beyond(&self, limit: u64) -> Option<Finding> {
        let message = format!("the files hold {} bytes, and `max-size` is {limit}", self.bytes);
        let hint = "leave files out, or raise the limit; `scratchkit ls` shows their sizes";
        (self.bytes > limit).then(|| Finding::new(Check::MaxSize, None, message, hint))
    }
}
