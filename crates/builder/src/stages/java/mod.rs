//! What the build knows about Java applications.

pub(super) mod command;
mod jar;
mod manifest;
pub(super) mod spring_boot;

pub(super) use jar::has_class;
