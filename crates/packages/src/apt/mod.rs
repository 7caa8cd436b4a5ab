//! Running apt, which alone resolves packages and checks signatures. It needs no root, and changes nothing.

mod answers;
mod contents;
mod download;
mod index;
mod lists;
mod machine;
mod release;
mod repositories;
mod resolve;
mod run;
mod source;
mod source_package;
mod state;
mod store;
mod suite_files;
mod update;

pub(crate) use download::download;
pub use index::{Index, architecture};
pub(crate) use index::{Query, Security};
pub(crate) use machine::Machine;
pub use repositories::Repositories;
pub use resolve::Request;
pub(crate) use source::Source;
pub use store::INDEXES_BUCKET;
