//! OCI images on disk: layers, layouts and archives, written and read back. It uses no network and starts no program.
//!
//! Each module uses only those before it: `model`, `compress`, `layout`, `cache`, `read`, `write`.

mod cache;
mod compress;
mod layout;
mod model;

mod read;
mod write;

pub use cache::LayerCache;
pub use compress::Compression;
pub use layout::{Sidecar, Staging, Tagging};
pub use model::attachment::{AttachedFile, Attachment};
pub use model::base::{BASE_DIGEST, BASE_NAME};
pub use model::config::{DEFAULT_PATH, Healthcheck, History, ImageConfig, OtherFields, RunConfig};
pub use model::graph::{Blob, Document, Graph};
pub use model::manifest::Manifest;
pub use model::platform::Platform;
pub use model::reference::{Reference, Repository, Tag};
pub use model::referrers::{ReferrerStore, Referrers};
pub use oci_spec::image::{Descriptor, Digest};
pub use read::{Hidden, Image, ImageSet, Layer};
pub use write::{ImageWriter, Layers, NewImage, NewLayer, StagedArchive, StagedLayer, WrittenImage, write_archive};
