//! The dynamic loaders of glibc and musl, played through on a tree.

mod binding;
mod cache;
mod conf;
mod files;
mod index;
pub(crate) mod ldconfig;
mod libc;
mod process;
mod search;
mod state;

pub(crate) use binding::{Symbols, unbound};
pub(crate) use files::{is_named_like_library, text_of};
pub(crate) use process::{Cause, Fault, Object, PRELOAD_FILE, Preload, Process, each_process};
pub use state::Variables;
pub(crate) use state::{Loader, Start};
