//! Writing into an OCI layout so that a reader, a second writer or a crash never sees half of anything.
//!
//! A build collects its blobs in a private folder inside the layout. They move into place, and `index.json` is
//! replaced, under a lock on the layout.

mod blob;
mod collect;
mod index;
mod names;
mod sidecar;
mod staging;

pub(crate) use blob::share;
pub use index::Tagging;
pub(crate) use index::{IMAGE_NAME, REF_NAME, full_name_of, index_bytes, index_of, named, subject_of_tag};
pub(crate) use names::{BY_DIGEST, MARKER};
pub use sidecar::Sidecar;
pub use staging::Staging;
