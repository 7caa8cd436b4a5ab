//! A vendor folder: every locked input under its digest, as `blobs/sha256/HEX`.

use crate::project::{Project, Selection};
use scratchkit_common::{Context, Error, Result, ensure};
use scratchkit_oci::Digest;
use scratchkit_tree::Content;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// Not `vendor`, which Go and Cargo use.
pub(crate) fn default_folder(definition: &Path) -> PathBuf {
    definition.with_extension("vendor")
}

pub struct Vendored {
    pub folder: PathBuf,
    pub files: usize,
    pub bytes: u64,
    /// What had to change in the lock, if it was missing or stale.
    pub lock_changes: Vec<String>,
}

/// Collects the inputs into `folder`. What is there already stays, so definitions and releases can share one.
pub fn vendor(selection: &Selection<'_>, folder: Option<&Path>) -> Result<Vendored> {
    Project::with(selection, |mut project| {
        let folder = folder.map_or_else(|| default_folder(&project.lock.path), Path::to_owned);
        ensure!(
            !folder.join("oci-layout").exists(),
            "{} is an OCI layout, whose next build would remove these files",
            folder.display(),
            hint = "give the vendor folder its own place"
        );
        project.fetch(&crate::Shared::default())?;
        let mut files = BTreeMap::new();
        for input in project.variants.iter().flat_map(|variant| &variant.inputs).flatten() {
            files.insert(input.wanted.digest.digest(), (&input.wanted.digest, input.content()));
        }
        let blobs = folder.join("blobs/sha256");
        fs::create_dir_all(&blobs)
            .map_err(Error::from)
            .and_then(|()| files.values().try_for_each(|(digest, content)| store(&blobs, digest, content)))
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        let bytes = files.values().map(|(_, content)| content.size()).sum();
        // Without a lock, nothing says which of these files a later build needs.
        Ok(Vendored { folder, files: files.len(), bytes, lock_changes: project.save_lock(selection)? })
    })
}

fn store(blobs: &Path, digest: &Digest, content: &Content) -> Result<()> {
    let path = blobs.join(digest.digest());
    if let Ok(metadata) = path.metadata()
        && Content::host(path.clone(), &metadata).digest()? == *digest
    {
        return Ok(());
    }
    let mut file = tempfile::Builder::new().make_in(blobs, |path| File::create_new(path))?;
    io::copy(&mut content.open()?, &mut file)?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
