//! The files of a layout: in a folder, in an archive, or given one by one.

use crate::Manifest;
use crate::model::json;
use oci_spec::image::Digest;
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_tree::archive::decompress;
use scratchkit_tree::archive::untar;
use scratchkit_tree::digest::{self, blob_name};
use scratchkit_tree::{Content, Origin, Spool, Tree, unpack};
use serde::de::DeserializeOwned;
use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) enum Store {
    Folder(PathBuf),
    Archive(Box<Tree>),
    Blobs(HashMap<String, Content>),
}

impl Store {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let metadata = path.metadata()?;
        if metadata.is_dir() {
            return Ok(Self::Folder(path.to_owned()));
        }
        ensure!(metadata.is_file(), "it is neither a folder nor a regular file", hint = "save the archive to a file");
        let (whole, origin) = (Content::host(path.to_owned(), &metadata), Origin::named("the archive"));
        if decompress::format(&whole.head(16)?).is_some() {
            return Ok(Self::Archive(unpack(&whole, &origin, &mut Spool::temporary()?)?.into()));
        }
        let (file, mut tree) = (Arc::new(File::open(path)?), Tree::default());
        scratchkit_tree::archive::lay_over(
            &mut tree,
            untar::members(&mut &*file, &mut Spool::in_place(&file))?,
            &origin,
            None,
        )?;
        Ok(Self::Archive(tree.into()))
    }

    pub(crate) fn of_blobs(blobs: impl IntoIterator<Item = (Digest, Content)>) -> Self {
        Self::Blobs(blobs.into_iter().map(|(digest, content)| (blob_name(&digest), content)).collect())
    }

    pub(crate) fn file(&self, name: &str) -> Option<Content> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
                Some(Content::held(path, &metadata))
            }
            Self::Archive(tree) => tree.resolve(name).ok()?.entry.content().cloned(),
            Self::Blobs(blobs) => blobs.get(name).cloned(),
        }
    }

    pub(crate) fn blob(&self, digest: &Digest) -> Result<Content> {
        let blob = self.file(&blob_name(digest));
        blob.with_context(|| error!("the blob {digest} is missing", hint = "build or fetch the image again"))
    }

    /// containerd exports the manifests of platforms that it has not pulled, without their configs. A damaged manifest
    /// counts as there, so that reading it says what is wrong.
    pub(crate) fn has_image(&self, manifest: &Digest) -> bool {
        let lacks_config = |it: Manifest| it.parts().is_ok_and(|(config, _)| self.blob(config.digest()).is_err());
        self.blob(manifest).is_ok() && !self.document(manifest).is_ok_and(lacks_config)
    }

    /// A manifest, index or config, checked against its digest.
    pub(crate) fn document<T: DeserializeOwned>(&self, digest: &Digest) -> Result<T> {
        let bytes = self.blob(digest)?.read_at_most(json::MAX_SIZE).with_context(|| format!("cannot read {digest}"))?;
        digest::verify(&digest::of(&bytes), digest)?;
        serde_json::from_slice(&bytes).with_context(|| format!("the blob {digest} is not the document it should be"))
    }

    pub(crate) fn json_file<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.json_file_at_most(name, json::MAX_INDEX_FILE)
    }

    pub(crate) fn json_file_at_most<T: DeserializeOwned>(&self, name: &str, limit: u64) -> Result<Option<T>> {
        let parse = |file: Content| -> Result<T> { Ok(serde_json::from_slice(&file.read_at_most(limit)?)?) };
        self.file(name).map(parse).transpose().with_context(|| format!("cannot read {name}"))
    }
}
