//! Which repository of a registry each blob was last pushed to. It only suggests a mount, so no fault here is an error.

use crate::cache::PUSHES_BUCKET;
use crate::settings::Settings;
use scratchkit_common::{cache, text};
use scratchkit_oci::{Digest, Repository};
use std::fs;
use std::path::PathBuf;

pub(super) struct PushHistory {
    folder: Option<PathBuf>,
    destination: String,
}

impl PushHistory {
    pub(super) fn open(settings: &Settings, destination: &Repository) -> Self {
        let cache = settings.environment.cache_folder().ok();
        let bucket = cache.and_then(|cache| cache::private_bucket(&cache, PUSHES_BUCKET).ok());
        Self { folder: bucket.map(|bucket| bucket.join(destination.host())), destination: destination.to_string() }
    }

    pub(super) fn last_repository(&self, blob: &Digest) -> Option<Repository> {
        text::read(&self.folder.as_ref()?.join(blob.digest())).ok()?.parse().ok()
    }

    pub(super) fn record(&self, blob: &Digest) {
        if let Some(folder) = &self.folder {
            let _ = fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(blob.digest()), &self.destination));
        }
    }
}
