//! The start checks: proof that an image's commands can start, made by following them as Linux would.

mod command;
mod container;
mod exec;
mod interpreters;
mod libraries;
mod script_argument;
mod script_sh;
mod splitter;
mod steps;
mod symbols;

pub(crate) use container::Container;
pub(crate) use libraries::{Loaded, explain, whereabouts};
pub(crate) use script_sh::is_script_sh;
pub(crate) use splitter::is_splitter;
pub(crate) use symbols::explain_unbound;
