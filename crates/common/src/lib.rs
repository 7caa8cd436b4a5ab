//! What every part of the builder uses: the error type, the threads, text files and temporary files.

pub mod cache;
mod error;
mod memo;
mod observer;
pub mod redact;
pub mod spelling;
mod temp_folder;
pub mod text;
pub mod threads;
mod whole_file;

pub use error::{Context, Error, Result, Span};
pub use memo::Memo;
pub use observer::{Observer, Silent, Task};
pub use temp_folder::TempFolder;
pub use whole_file::WholeFile;
