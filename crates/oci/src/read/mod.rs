//! Opening an image in a layout or an archive, and reading its files.

mod choose;
mod docker_archive;
mod export;
mod flatten;
mod image;
mod inflate;
mod store;

pub use flatten::Hidden;
pub use image::{Image, ImageSet, Layer};
