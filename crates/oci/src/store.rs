//! The files of a layout, whether it is a folder or a tar archive.

use crate::digest::{self, blob_name};
use crate::{Content, json};
use anyhow::{Context, Result, bail};
use oci_spec::image::Digest;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) enum Store {
    Folder(PathBuf),
    Archive(BTreeMap<crate::ImagePath, Content>),
}

impl Store {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Folder(path.to_owned()));
        }
        let file = Arc::new(File::open(path)?);
        let list = || -> Result<_> {
            let mut members = BTreeMap::new();
            for entry in tar::Archive::new(&*file).entries_with_seek()? {
                let entry = entry?;
                let content = Content::span(&file, entry.raw_file_position(), entry.size());
                members.insert(crate::ImagePath::parse(entry.path_bytes())?, content);
            }
            Ok(members)
        };
        list()
            .ok()
            .map(Self::Archive)
            .context("it is not a tar archive\nhint: give a layout folder or an image archive")
    }

    pub(crate) fn file(&self, name: &str) -> Option<Content> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                fs::metadata(&path).ok().filter(fs::Metadata::is_file).map(|metadata| Content::host(path, &metadata))
            }
            Self::Archive(members) => members.get(&crate::ImagePath::parse(name).ok()?).cloned(),
        }
    }

    pub(crate) fn blob(&self, digest: &Digest) -> Result<Content> {
        match self.file(&blob_name(digest)) {
            Some(blob) => Ok(blob),
            None => bail!("the blob {digest} is missing\nhint: build or fetch the image again"),
        }
    }

    /// A manifest, index or config, checked against its digest.
    pub(crate) fn document<T: DeserializeOwned>(&self, digest: &Digest) -> Result<T> {
        let bytes = self.blob(digest)?.read_at_most(json::MAX_SIZE).with_context(|| format!("cannot read {digest}"))?;
        digest::verify(&digest::of(&bytes), digest)?;
        serde_json::from_slice(&bytes).with_context(|| format!("the blob {digest} is not the document it should be"))
    }

    pub(crate) fn json_file<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let parse = |file: Content| -> Result<T> { Ok(serde_json::from_slice(&file.read_at_most(json::MAX_SIZE)?)?) };
        self.file(name).map(parse).transpose().with_context(|| format!("cannot read {name}"))
    }
}
