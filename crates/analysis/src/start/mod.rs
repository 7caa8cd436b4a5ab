//! The start checks: proof that an image's commands can start, made by following them as Linux would.

mod command;
mod container;
mod exec;
mod libraries;
mod splitter;

pub(crate) use container::Container;
pub(crate) use libraries::explain;
pub(crate) use splitter::is_splitter;
