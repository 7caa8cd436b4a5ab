//! What a build gives back.

use crate::load::Loaded;
use crate::push::{self, Destination, PushOptions};
use scratchkit_analysis::Finding;
use scratchkit_common::{Observer, Result, TempFolder};
use scratchkit_oci::{Descriptor, Digest, ImageSet, Platform, Repository, Tag, WrittenImage};
use scratchkit_remote::{ImageLocation, Pushed};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// An image that has been written, for one or more platforms.
pub struct Built {
    /// Of its index, or of its only manifest.
    pub digest: Digest,
    pub name: Repository,
    pub tags: Vec<Tag>,
    /// Sorted by platform.
    pub images: Vec<BuiltImage>,
    /// What the push did, if `Outputs::push` asked for one.
    pub pushed: Option<Pushed>,
    /// What the load did, if `Outputs::load` asked for one.
    pub loaded: Option<Loaded>,
    pub(crate) layout: Arc<LayoutFolder>,
}

impl fmt::Debug for Built {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Built").field("name", &self.name).field("digest", &self.digest).finish_non_exhaustive()
    }
}

pub struct BuiltImage {
    pub platform: Platform,
    /// Of its manifest.
    pub digest: Digest,
    /// Lowest first.
    pub layers: Vec<BuiltLayer>,
    /// The warnings, and what the policy waived. An error would have failed the build, as `Rejected`.
    pub findings: Vec<Finding>,
}

#[derive(Debug)]
pub struct BuiltLayer {
    pub name: String,
    pub digest: Digest,
    /// In bytes, compressed.
    pub size: u64,
    /// It came from the cache, or from another image of the same call.
    pub reused: bool,
}

/// The folder that an image is in.
pub(crate) enum LayoutFolder {
    Named(PathBuf),
    /// It lies inside the folder, because a commit locks the layout, and a temporary folder is locked already.
    Temporary {
        path: PathBuf,
        _folder: TempFolder,
    },
}

impl LayoutFolder {
    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Named(path) | Self::Temporary { path, .. } => path,
        }
    }
}

impl Built {
    /// Those of all platforms.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.images.iter().flat_map(|image| &image.findings)
    }

    /// The folder of its OCI layout.
    pub fn layout(&self) -> &Path {
        self.layout.path()
    }

    /// Reads it back.
    pub fn open(&self) -> Result<ImageSet> {
        ImageSet::open_digest(
            self.layout(),
            &self.digest,
            self.tags.iter().map(|tag| format!("{}:{tag}", self.name)).collect(),
        )
    }

    /// Uploads it under its name and all its tags.
    pub fn push(&self, options: &PushOptions, observer: &dyn Observer) -> Result<Pushed> {
        push::refuse_default_name(&self.name, "set `name` in the definition to REGISTRY/NAME")?;
        let to = Destination { repository: &self.name, tags: &self.tags, digest: None };
        push::upload(&ImageLocation::Local(self.open()?), &to, options, observer)
    }
}

impl BuiltImage {
    pub(crate) fn new(written: &WrittenImage, findings: Vec<Finding>) -> Self {
        let layer = |(name, blob): &(String, Descriptor)| BuiltLayer {
            name: name.clone(),
            digest: blob.digest().clone(),
            size: blob.size(),
            reused: written.reused.contains(name),
        };
        Self {
            platform: written.platform,
            digest: written.manifest.digest().clone(),
            layers: written.layers.iter().map(layer).collect(),
            findings,
        }
    }

    /// Of all layers, in bytes, compressed.
    pub fn size(&self) -> u64 {
        self.layers.iter().map(|layer| layer.size).sum()
    }
}
