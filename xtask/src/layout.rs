//! Reads a one-image OCI layout without the builder's help, so ours and a peer's are measured alike.

use crate::tools::Run;
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Layout {
    layers: Vec<PathBuf>,
    /// The environment, as `NAME=VALUE`.
    pub env: Vec<String>,
}

impl Layout {
    pub fn read(folder: &Path) -> Result<Self> {
        let json = |file: &Path| -> Result<Value> { Ok(serde_json::from_slice(&fs::read(file)?)?) };
        let blob = |descriptor: &Value| -> Result<PathBuf> {
            let digest = descriptor["digest"].as_str().context("a descriptor has no digest")?;
            Ok(folder.join("blobs").join(digest.replace(':', "/")))
        };
        let manifest = json(&blob(&json(&folder.join("index.json"))?["manifests"][0])?)?;
        let layers = manifest["layers"].as_array().context("the manifest lists no layers")?;
        let env: Option<_> = serde_json::from_value(json(&blob(&manifest["config"])?)?["config"]["Env"].take())?;
        Ok(Self { layers: layers.iter().map(blob).collect::<Result<_>>()?, env: env.unwrap_or_default() })
    }

    /// The size of all layers, compressed.
    pub fn bytes(&self) -> Result<u64> {
        self.layers.iter().map(|layer| Ok(fs::metadata(layer)?.len())).sum()
    }

    /// Each layer's digest and size, lowest first.
    pub fn blobs(&self) -> Result<Vec<(String, u64)>> {
        let digest = |layer: &Path| layer.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.layers.iter().map(|layer| Ok((digest(layer), fs::metadata(layer)?.len()))).collect()
    }

    pub fn unpack(&self, root: &Path) -> Result<()> {
        fs::create_dir(root)?;
        let flags = ["--numeric-owner", "--xattrs", "--xattrs-include=*", "-xf"];
        self.layers.iter().try_for_each(|layer| Command::new("tar").args(flags).arg(layer).arg("-C").arg(root).run())
    }
}
