//! The names and documents of the OCI specifications.

pub(crate) mod attachment;
pub(crate) mod base;
pub(crate) mod config;
pub(crate) mod graph;
pub(crate) mod json;
pub(crate) mod manifest;
pub(crate) mod platform;
pub(crate) mod reference;
pub(crate) mod referrers;
