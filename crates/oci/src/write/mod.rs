//! Writing images into a staging folder, and from there into an archive.

mod archive;
mod image;
mod kept_layer;
mod layer;
mod merge;
mod side_by_side;

pub use archive::{StagedArchive, write_archive};
pub use image::{ImageWriter, NewImage, NewLayer, StagedLayer, WrittenImage};
pub use layer::Layers;
