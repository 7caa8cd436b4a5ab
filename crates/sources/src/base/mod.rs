//! `base`: the image that another is built on. Its files are the start of the tree, and are never written again.

mod additions;
mod files;
mod pinned;
mod trust;

pub use additions::Additions;
pub use files::BaseFiles;
pub(crate) use pinned::of_pinning;
pub use pinned::{PinnedBase, download, pin};
pub use trust::{bundles, extra_certificates_in};

use crate::host::OwnFiles;
use crate::kinds::image;
use crate::shared::SharedWork;
use crate::source::{Download, Inherited};
use scratchkit_common::{Context, Result, Span, error};
use scratchkit_definition::{At, Files};
use scratchkit_oci::{Image, ImageSet, Platform, Reference, RunConfig};
use scratchkit_tree::Accounts;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Base {
    pub image: Image,
    /// `None` for an image on disk that names no registry.
    pub name: Option<Reference>,
    pub files: Arc<BaseFiles>,
    /// Where the definition names it.
    pub span: Span,
}

fn locate<'a>(files: &Files, location: &'a str, span: Span) -> Result<(PathBuf, Option<&'a str>)> {
    ImageSet::locate(&files.host_path(span, ""), location)
        .with_context(|| error!("{location} does not exist", hint = "it is relative to the definition"))
}

fn select(set: ImageSet, platform: Platform) -> Result<Image> {
    set.select(Some(platform)).context("cannot use the base")
}

impl Base {
    /// The one that a definition names. `downloads` are those that [`pin`] asked for.
    pub fn open(
        key: &At<String>,
        files: &Files,
        downloads: &[Download],
        platform: Platform,
        own_files: &OwnFiles,
        shared: &SharedWork,
    ) -> Result<Self> {
        let set = match image::on_disk(key) {
            Some(location) => {
                let (path, tag) = locate(files, location, key.span)?;
                if path.is_file() {
                    own_files.refuse_as_input(&path)?;
                }
                ImageSet::open(&path, tag)?
            }
            None => {
                let top = &downloads.first().context("the lock lists no file for it")?.input.pinned.digest;
                let blobs = downloads.iter().map(|blob| (blob.input.pinned.digest.clone(), blob.content.clone()));
                ImageSet::of_blobs(top, image::reference(key)?.to_string(), blobs)?
            }
        };
        Ok(Self { span: key.span, ..Self::of(set, platform, shared)? })
    }

    pub fn of(set: ImageSet, platform: Platform, shared: &SharedWork) -> Result<Self> {
        // A layout may hold a tag alone, or the name `localhost/FOLDER`.
        let names = set.names.iter().filter(|name| name.contains('/')).filter_map(|name| name.parse().ok());
        let name = names.into_iter().find(|name: &Reference| name.repository().host() != "localhost");
        let image = select(set, platform)?;
        let files = BaseFiles::of(&image, image.layers.len(), shared).context("cannot read the base")?;
        Ok(Self { image, name, files, span: (0..0).into() })
    }

    /// Its name, or else its digest.
    pub fn describe(&self) -> String {
        self.name.as_ref().map_or_else(|| self.image.digest.to_string(), Reference::to_string)
    }

    /// The keys of the labels that an image with `run` has from this base, and not from its `own` settings.
    pub fn labels_in(&self, run: &RunConfig, own: &RunConfig) -> BTreeSet<String> {
        let is_inherited =
            |(key, value): &(&String, &String)| run.labels.get(*key) == Some(value) && !own.labels.contains_key(*key);
        self.image.config.config.labels.iter().filter(is_inherited).map(|(key, _)| key.clone()).collect()
    }

    pub fn inherited(&self) -> Result<Inherited> {
        let (run, accounts) = (self.image.config.config.clone(), Accounts::of(&self.files.tree)?);
        Ok(Inherited { run, accounts, span: self.span })
    }
}
