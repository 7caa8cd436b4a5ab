use super::platform::Platform;
use oci_spec::image::Descriptor;
use scratchkit_common::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;

/// No runtime takes more than about 500 layers, and no index has nearly as many platforms.
pub(crate) const MAX_PARTS: usize = 1000;

/// An entry of an index, with its platform if that is one of ours.
type Child<'a> = (Option<Platform>, &'a Descriptor);

/// An index or an image manifest. Docker's media types have the same shapes as OCI's.
#[derive(Deserialize)]
pub struct Manifest {
    pub(crate) manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
    pub(crate) annotations: Option<BTreeMap<String, String>>,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).context("it is not an image manifest")
    }

    /// The images of an index, or `None` for a manifest. Attestations, listed as unknown/unknown, are left out.
    pub fn images(&self) -> Result<Option<Vec<Child<'_>>>> {
        let Some(children) = &self.manifests else { return Ok(None) };
        ensure!(children.len() <= MAX_PARTS, "its index lists more than the limit of {MAX_PARTS} images");
        let described = children.iter().filter_map(|child| {
            let Some(platform) = child.platform() else { return Some((None, child)) };
            let (os, architecture) = (platform.os().to_string(), platform.architecture().to_string());
            (os != "unknown").then(|| (Platform::described(&os, &architecture, platform.variant().as_deref()), child))
        });
        Ok(Some(described.collect()))
    }

    /// The config and the layers.
    pub fn parts(&self) -> Result<(&Descriptor, &[Descriptor])> {
        let config = self.config.as_ref().context("it is not an image, or is in Docker's retired schema 1")?;
        let layers = self.layers.as_deref().unwrap_or_default();
        ensure!(layers.len() <= MAX_PARTS, "it has more than the limit of {MAX_PARTS} layers");
        Ok((config, layers))
    }
}
