//! Writing a definition's lock, and collecting what it pins into a vendor folder.

use crate::definition::Definition;
use crate::stages::fetch::fetch;
use crate::stages::lookups::Lookups;
use crate::stages::resolve::{Resolved, resolve_all, vendor_folder};
use scratchkit_common::{Context, Observer, Result, WholeFile, ensure};
use scratchkit_definition::{Parents, Revision, SourceChange, Unwanted};
use scratchkit_oci::Platform;
use scratchkit_sources::SharedWork;
use scratchkit_tree::Content;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

pub struct Locked {
    pub path: PathBuf,
    /// A line for each change.
    pub changes: Vec<String>,
}

pub struct Vendored {
    pub folder: PathBuf,
    pub files: usize,
    pub bytes: u64,
    /// It has changes if it was missing or stale.
    pub lock: Locked,
}

/// Pins the definition's remote inputs in the lock beside it.
pub fn lock(definition: &Definition, observer: &dyn Observer) -> Result<Locked> {
    definition.with_files(|files| {
        save(definition, &resolve_all(definition, files, &Lookups::default(), Parents::OnDisk, observer)?, observer)
    })
}

/// Collects every input into `folder`, or into `image.vendor` beside the definition, as `blobs/sha256/HEX`. What is there
/// already stays, so definitions and releases can share one folder.
pub fn vendor(definition: &Definition, folder: Option<&Path>, observer: &dyn Observer) -> Result<Vendored> {
    definition.with_files(|files| {
        let mut resolved = resolve_all(definition, files, &Lookups::default(), Parents::OnDisk, observer)?;
        resolved.variants.iter_mut().for_each(|variant| variant.compiler.want_all());
        let folder = folder.map_or_else(|| vendor_folder(&resolved.lock.path), Path::to_owned);
        ensure!(
            !folder.join("oci-layout").exists(),
            "{} is an OCI layout, whose next build would remove these files",
            folder.display(),
            hint = "give the vendor folder its own place"
        );

        let fetched = fetch(&resolved, &SharedWork::default(), None, observer)?;
        let downloads = fetched
            .iter()
            .flat_map(|variant| variant.downloads.iter().chain([&variant.base, &variant.compiler]))
            .flatten();
        let blobs = BTreeMap::from_iter(downloads.map(|file| (file.input.wanted.digest.digest(), &file.content)));
        let place = folder.join("blobs/sha256");
        std::fs::create_dir_all(&place).with_context(|| format!("cannot write to {}", folder.display()))?;
        blobs.iter().try_for_each(|(hex, content)| store(&place, hex, content))?;

        // Without a lock, nothing says which of these files a later build needs.
        let lock = save(definition, &resolved, observer)?;
        Ok(Vendored { folder, files: blobs.len(), bytes: blobs.values().map(|content| content.size()).sum(), lock })
    })
}

/// Takes streams out of the definition's lock, by the values of its variables. Returns the flags of each.
pub fn drop_streams(definition: &Definition, unwanted: Unwanted) -> Result<Vec<String>> {
    definition.with_files(|files| scratchkit_definition::drop_streams(files, &definition.vars, unwanted))
}

fn save(definition: &Definition, resolved: &Resolved<'_>, observer: &dyn Observer) -> Result<Locked> {
    note_left_to_parents(resolved, observer);
    let changes = write(definition, resolved, observer)?.changes();
    Ok(Locked { path: resolved.lock.path.clone(), changes: changes.iter().flat_map(SourceChange::lines).collect() })
}

pub(crate) fn note_left_to_parents(resolved: &Resolved<'_>, observer: &dyn Observer) {
    for source in &resolved.lock.left_to_parents {
        observer
            .note(&format!("{source} is pinned by the lock of a definition that this one extends; update it there"));
    }
}

pub(crate) fn write(definition: &Definition, resolved: &Resolved<'_>, observer: &dyn Observer) -> Result<Revision> {
    if resolved.lock.is_damaged {
        let platforms = Vec::from_iter(resolved.variants.iter().map(|variant| variant.platform.to_string())).join(", ");
        observer.warn(&format!("the damaged lock is replaced by one that has only {platforms}"));
    }
    resolved.lock.save(only_platforms(definition, resolved).as_deref())
}

/// The platforms whose lines are replaced, or `None` for all.
pub(crate) fn only_platforms(
    definition: &Definition,
    Resolved { variants, .. }: &Resolved<'_>,
) -> Option<Vec<Platform>> {
    // Only the definition's own list says that the other platforms are no longer wanted.
    let is_complete = definition.platforms.is_empty() && !variants[0].keys.platforms.is_empty();
    (!is_complete).then(|| variants.iter().map(|variant| variant.platform).collect())
}

fn store(folder: &Path, hex: &str, content: &Content) -> Result<()> {
    let path = folder.join(hex);
    if let Ok(metadata) = path.metadata()
        && Content::host(path.clone(), &metadata).digest()?.digest() == hex
    {
        return Ok(());
    }
    let file = WholeFile::create(&path)?;
    file.fill(|out| Ok(io::copy(&mut content.open()?, out).map(drop)?))?;
    file.commit()
}
