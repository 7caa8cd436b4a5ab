//! What a build gives back.

use crate::load::Loaded;
use crate::push::{PushJob, PushOptions, push_all, refuse_default_name};
use scratchkit_analysis::Finding;
use scratchkit_common::{Observer, Result, TempFolder};
use scratchkit_definition::Naming;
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
    /// Where [`Names::references`](crate::Names::references) has several names, those after the first.
    pub other_names: Vec<Naming>,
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

    /// All its names, each with its tags.
    pub fn namings(&self) -> Vec<Naming> {
        let first = Naming { name: self.name.clone(), tags: self.tags.clone() };
        [first].into_iter().chain(self.other_names.iter().cloned()).collect()
    }

    /// Reads it back.
    pub fn open(&self) -> Result<ImageSet> {
        ImageSet::open_digest(self.layout(), &self.digest, self.namings().iter().flat_map(Naming::references).collect())
    }

    /// Uploads it under all its names and tags.
    pub fn push(&self, options: &PushOptions, observer: &dyn Observer) -> Result<Pushed> {
        Ok(push_all(&[self.push_job()?], options, observer)?.remove(0))
    }

    pub(crate) fn push_job(&self) -> Result<PushJob> {
        let namings = self.namings();
        refuse_default_name(&namings, "set `name` in the definition to REGISTRY/NAME, or give --name")?;
        Ok(PushJob { source: ImageLocation::Local(self.open()?), namings, digest: None })
    }
}

impl BuiltImage {
    pub(crate) fn new(written: &WrittenImage, findings: Vec<Finding>) -> Self {
        let layer = |(name, blob): &(String, Descriptor)| BuiltLayer {
            name: name.clone(),
            digest: blob.digest().clone(),
            size: blob.size(),
            reused: written.reused.contains(blob.digest()),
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
