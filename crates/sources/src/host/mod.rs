//! Files and folders on the machine that builds.

mod dockerignore;
mod file;
mod folder;
mod own_files;

pub(crate) use file::{as_input, file, plain_mode, portable};
pub(crate) use folder::{Walk, is_root_file_system};
pub use own_files::OwnFiles;
