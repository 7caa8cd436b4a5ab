//! What is said of a built image: its SBOM and its provenance.
//!
//! Every build leaves a cheap [`Record`] and the [`Origins`] of its files in its layout. Reading all files, for the
//! [`Inventory`], waits until a document is asked for. [`Documents`] are made of these three alone, so they are the same
//! whether a build or a later push makes them.

mod claims;
mod documents;
mod inventory;
mod origins;
mod package;
mod provenance;
mod record;
mod sbom;
mod subject;

pub use claims::Claims;
pub use documents::Documents;
pub use inventory::{Inventory, linked_modules};
pub use origins::Origins;
pub use package::{Package, purl};
pub use provenance::MEDIA_TYPE as PROVENANCE_MEDIA_TYPE;
pub use record::{InputFile, Record, Role, SourceRecord};
pub use sbom::SbomFormat;
