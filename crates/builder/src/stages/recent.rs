//! Lets an edit and a rebuild do without asking Debian's repositories, for a definition that has no lock yet.

use super::resolve::Resolved;
use crate::definition::Definition;
use scratchkit_common::Result;
use scratchkit_definition::{Files, LockUse};
use scratchkit_oci::Platform;
use scratchkit_remote::Remote;
use scratchkit_sources::KINDS;
use scratchkit_tree::digest;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Debian's mirrors change four times a day.
const MAX_AGE: Duration = Duration::from_secs(15 * 60);

/// A file in the format of a lock, whose time is that of its oldest answer.
pub(super) struct Recent {
    pub(super) path: PathBuf,
    /// `None` if there is no file, or one that is too old.
    since: Option<SystemTime>,
}

impl Recent {
    /// `None` unless the definition starts from a shipped image, and takes Debian's own packages. Whoever has a
    /// repository with another key may have just changed it.
    pub(super) fn of(
        folder: &Path,
        definition: &Definition,
        files: &Files,
        platform: Platform,
        remote: &Remote,
    ) -> Result<Option<Self>> {
        if !files.has_shipped() || definition.offline || definition.lock != LockUse::Prefer {
            return Ok(None);
        }
        let debian = files.read(KINDS, &definition.vars, platform)?.0.debian;
        if debian.keyring.is_some() {
            return Ok(None);
        }
        let (name, mirrors) = (files.path().file_name(), remote.debian_repositories());
        let named = Vec::from_iter(debian.repositories.iter().map(|repository| &repository.url));
        let key = format!("{:?} {name:?} {mirrors:?} {named:?} {:?}", files.folder(), debian.security);
        let path = folder.join(format!("{}.lock", digest::of(key.as_bytes()).digest()));
        let since = path.metadata().and_then(|file| file.modified()).ok();
        Ok(Some(Self { path, since: since.filter(|time| time.elapsed().is_ok_and(|age| age < MAX_AGE)) }))
    }

    pub(super) fn is_fresh(&self) -> bool {
        self.since.is_some()
    }

    /// A cache that cannot be written only makes the next build ask again.
    pub(super) fn keep(&self, resolved: &Resolved<'_>) {
        let Some(text) = resolved.lock.to_remember() else { return };
        let keep = || -> Result<()> {
            let file = tempfile::NamedTempFile::new_in(self.path.with_file_name(""))?;
            fs::write(&file, text)?;
            file.as_file().set_modified(self.since.unwrap_or_else(SystemTime::now))?;
            Ok(file.persist(&self.path).map(drop)?)
        };
        let _ = keep();
    }
}
