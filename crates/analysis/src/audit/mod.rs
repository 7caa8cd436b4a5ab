//! The audit: what in an image cannot load, and what should not be in it.

mod binaries;
pub(crate) mod certificates;
pub(crate) mod contents;
pub(crate) mod credentials;
pub(crate) mod hidden;
mod keys;
mod known_plugins;
pub(crate) mod metadata;
pub(crate) mod node_addons;
pub(crate) mod plain_files;
mod plugins;
pub(crate) mod programs;
pub(crate) mod requirements;
pub(crate) mod tools;
mod variants;
