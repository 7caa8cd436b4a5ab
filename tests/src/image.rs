//! A built image, read without the builder's help.

use crate::{Succeed, required};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A one-platform image, as a layout and as an archive. Both are removed with this value.
pub struct Image {
    /// What the builder printed.
    pub digest: String,
    pub layout: PathBuf,
    pub archive: PathBuf,
    pub(crate) _folder: TempDir,
}

impl Image {
    /// `NAME:TAG`, as an engine knows the image once it has loaded the archive.
    pub fn reference(&self) -> String {
        let manifest = required("tar", "tar").arg("-xOf").arg(&self.archive).arg("manifest.json").json();
        manifest[0]["RepoTags"][0].as_str().expect("the archive names no image").to_owned()
    }

    /// `DIR:TAG`, as umoci and skopeo name an image in a layout.
    pub fn layout_reference(&self) -> String {
        let tag = &self.descriptor()["annotations"]["org.opencontainers.image.ref.name"];
        format!("{}:{}", self.layout.display(), tag.as_str().expect("the layout has no tag"))
    }

    pub fn manifest(&self) -> Value {
        read_json(&self.blob(&self.descriptor()))
    }

    pub fn config(&self) -> Value {
        read_json(&self.blob(&self.manifest()["config"]))
    }

    /// The layers' files, lowest first.
    pub fn layers(&self) -> Vec<PathBuf> {
        self.manifest()["layers"].as_array().unwrap().iter().map(|layer| self.blob(layer)).collect()
    }

    /// The entrypoint followed by `arguments`, for engines that can only replace a whole command line.
    pub(crate) fn command_line(&self, arguments: &[&str]) -> Vec<String> {
        let entrypoint: Option<Vec<String>> =
            serde_json::from_value(self.config()["config"]["Entrypoint"].take()).unwrap();
        entrypoint.into_iter().flatten().chain(arguments.iter().map(ToString::to_string)).collect()
    }

    fn descriptor(&self) -> Value {
        read_json(&self.layout.join("index.json"))["manifests"][0].take()
    }

    fn blob(&self, descriptor: &Value) -> PathBuf {
        self.layout.join("blobs").join(descriptor["digest"].as_str().unwrap().replace(':', "/"))
    }
}

pub(crate) fn read_json(file: &Path) -> Value {
    let bytes = fs::read(file).unwrap_or_else(|error| panic!("cannot read {}: {error}", file.display()));
    serde_json::from_slice(&bytes).unwrap()
}
