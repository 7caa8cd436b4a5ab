//! The audit: what in an image cannot load, and what should not be in it.

pub(crate) mod certificates;
pub(crate) mod contents;
pub(crate) mod credentials;
pub(crate) mod hidden;
mod keys;
pub(crate) mod metadata;
mod plain_files;
pub(crate) mod programs;
pub(crate) mod tools;
