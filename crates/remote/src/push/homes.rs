//! Which repository of a registry each blob was last pushed to. It only suggests a mount, so no fault here is an error.

use crate::cache;
use crate::settings::Settings;
use scratchkit_common::text;
use scratchkit_oci::{Digest, Repository};
use std::fs;
use std::path::PathBuf;

pub(super) struct Homes {
    folder: Option<PathBuf>,
    destination: String,
}

impl Homes {
    pub(super) fn new(settings: &Settings, destination: &Repository) -> Self {
        let folder = cache::folder(&settings.environment).ok();
        let folder = folder.map(|cache| cache.join(cache::PUSHES_BUCKET).join(destination.host()));
        Self { folder, destination: destination.to_string() }
    }

    pub(super) fn recall(&self, blob: &Digest) -> Option<Repository> {
        text::read(&self.folder.as_ref()?.join(blob.digest())).ok()?.parse().ok()
    }

    pub(super) fn remember(&self, blob: &Digest) {
        if let Some(folder) = &self.folder {
            let _ = fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(blob.digest()), &self.destination));
        }
    }
}
