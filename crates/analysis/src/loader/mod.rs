//! The dynamic loaders of glibc and musl, played through on a tree.

mod cache;
mod conf;
mod files;
pub(crate) mod ldconfig;
mod libc;
mod process;
mod search;
mod state;

pub(crate) use files::is_named_like_library;
pub(crate) use process::{Cause, Fault, Process, each_process};
pub(crate) use state::{Loader, Start};
