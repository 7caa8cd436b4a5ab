//! The SBOM and the provenance of a built image.
//!
//! Every build leaves two cheap files in its layout: a [`Record`] of its inputs, and the [`Origins`] of its files. The
//! [`Inventory`] needs every file to be read, so it is made only when a document is asked for. [`Documents`] are made of
//! these three alone, so they are the same whether a build or a later push makes them.

mod claims;
mod documents;
mod format;
mod inventory;
mod json;
mod license;
mod notes;
mod origins;
mod package;
mod provenance;
mod record;
mod recorded_image;
mod sbom;
mod short_hash;
mod supplier;

pub use claims::Claims;
pub use documents::Documents;
pub use inventory::{Inventory, language_packages, linked_modules};
pub use notes::{DeclaredPackage, Notes};
pub use origins::Origins;
pub use package::{Package, purl};
pub use provenance::{MEDIA_TYPE as PROVENANCE_MEDIA_TYPE, declared_platforms};
pub use record::{InputFile, Record, Role, SourceRecord};
pub use sbom::SbomFormat;
pub use supplier::Supplier;
