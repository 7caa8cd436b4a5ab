//! File trees, layers, OCI layouts and archives, written and read back. No network, no subprocess.
//!
//! An error's message may end in a line that starts with `hint: `.

mod archive;
mod attachment;
mod config;
mod content;
mod decompress;
mod digest;
mod docker_archive;
mod flatten;
mod graph;
mod gzip;
mod image;
mod json;
mod layer;
mod layout;
mod manifest;
mod merge;
mod origins;
mod path;
mod platform;
mod reference;
mod sidecar;
mod spool;
mod store;
mod tree;
mod unpack;
mod untar;
mod unzip;
mod ustar;
mod write;

pub use archive::StagedArchive;
pub use attachment::Attachment;
pub use config::{Healthcheck, History, ImageConfig, RunConfig};
pub use content::Content;
pub use graph::{Blob, Document, Graph};
pub use image::{Image, ImageSet, Layer};
pub use layout::Staging;
pub use manifest::Manifest;
pub use oci_spec::image::{Descriptor, Digest};
pub use origins::Origins;
pub use path::ImagePath;
pub use platform::Platform;
pub use reference::{Reference, Repository, Tag};
pub use sidecar::Sidecar;
pub use spool::Spool;
pub use tree::{Claim, Conflict, Entry, FIXED_TIME, Kind, Meta, OnConflict, Origin, Resolved, Tree, Unresolved};
pub use unpack::unpack;
pub use write::{ImageWriter, NewImage, WrittenImage};
