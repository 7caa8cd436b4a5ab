//! Turns a definition into checked file trees, ready to be written as images.

mod accounts;
mod audit;
pub mod cache;
mod checks;
mod closure;
mod config;
mod definition;
mod dossier;
mod image_tests;
mod inherit;
mod launch;
mod lock;
mod plan;
mod project;
mod pull;
mod runtime;
mod shared;
mod sources;

mod system;
mod vendor;

pub use audit::{Auditor, Check, Finding, Severity};
pub use definition::schema;
pub use dossier::{Claims, Dossier, Record, SbomFormat, linked_modules};
pub use image_tests::{Expected, FileState, Output, Test, TestRun};
pub use lock::LockUse;
pub use plan::{Plan, Request};
pub use project::{Observer, Selection, lock};
pub use pull::{Need, find_image, open_image};
pub use shared::Shared;
pub use vendor::{Vendored, vendor};
