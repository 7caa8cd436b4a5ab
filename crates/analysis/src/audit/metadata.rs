//! Findings that need no file to be opened.

use crate::finding::Finding;
use crate::mounts;
use scratchkit_definition::Check;
use scratchkit_oci::RunConfig;
use scratchkit_tree::{Entry, Ids, ImagePath, Kind, Tree, Unresolved};
use std::collections::HashSet;

const STICKY: u32 = 0o1000;
/// Hosts that remap users, as rootless Docker and podman do, give a container this range of ids by default.
const MAX_MAPPED_ID: u32 = 65535;

pub(crate) fn of_user(run: &RunConfig, user: Option<Ids>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if user.is_some_and(|ids| ids.uid == 0) {
        let hint = "set another `user`, such as 65532:65532";
        findings.push(Finding::new(Check::RootUser, "the image runs as root".to_owned(), hint));
    }
    if user.is_some_and(|ids| ids.uid.max(ids.gid) > MAX_MAPPED_ID) {
        let message = format!(
            "the image runs as {}, and a host that remaps user namespaces has no id above {MAX_MAPPED_ID}",
            run.user
        );
        findings.push(Finding::new(Check::UnmappedOwner, message, "set a lower `user`"));
    }
    let name = run.user.split(':').next().unwrap_or_default();
    if !name.is_empty() && name.parse::<u32>().is_err() {
        let message = format!("the user {name:?} is a name, which Kubernetes' runAsNonRoot refuses");
        findings.push(Finding::new(Check::NonNumericUser, message, "give the uid"));
    }
    findings
}

pub(crate) fn of_entry(tree: &Tree, run: &RunConfig, path: &ImagePath, entry: &Entry) -> Vec<Finding> {
    let (meta, mut findings) = (&entry.meta, Vec::new());
    if meta.uid.max(meta.gid) > MAX_MAPPED_ID {
        let what = format!(
            "belongs to {}:{}, and a host that remaps user namespaces cannot unpack an id above {MAX_MAPPED_ID}",
            meta.uid, meta.gid
        );
        findings.push(Finding::about(Check::UnmappedOwner, path, &what, "give it a lower uid and gid"));
    }
    let is_open = match &entry.kind {
        Kind::Symlink(target) => {
            findings.extend(of_link(tree, run, path, target));
            false
        }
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

fn of_link(tree: &Tree, run: &RunConfig, path: &ImagePath, target: &[u8]) -> Option<Finding> {
    let unresolved = tree.resolve(path.relative()).err()?;
    if let Unresolved::Missing { path: missing, link } = &unresolved {
        // The lookup stops at the first missing name, and the target may lie further down.
        let last_target = link.as_ref().and_then(|link| match &tree.get(link)?.kind {
            Kind::Symlink(target) => Some(link.link_target(target)),
            _ => None,
        });
        let places = [Some(missing.clone()), last_target, Some(path.link_target(target))];
        if places.iter().flatten().any(|place| mounts::covers(tree, run, place)) {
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
pub(crate) struct Size {
    bytes: u64,
    seen: HashSet<usize>,
}

impl Size {
    pub(crate) fn add(&mut self, entry: &Entry) {
        let new = entry.content().filter(|content| self.seen.insert(content.identity()));
        self.bytes += new.map_or(0, |content| content.size());
    }

    pub(crate) fn beyond(&self, limit: u64) -> Option<Finding> {
        let message = format!("the files hold {} bytes, and `max-size` is {limit}", self.bytes);
        let hint = "leave files out, or raise the limit; `scratchkit ls` shows their sizes";
        (self.bytes > limit).then(|| Finding::new(Check::MaxSize, message, hint).grave())
    }
}
