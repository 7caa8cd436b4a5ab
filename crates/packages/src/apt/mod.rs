//! Running apt, which alone resolves packages and checks signatures. It needs no root, and changes nothing.

mod contents;
mod download;
mod index;
mod machine;
mod resolve;
mod run;
mod source;
mod source_package;
mod state;
mod update;

pub(crate) use download::download;
pub use index::{Index, architecture};
pub(crate) use index::{Query, Security};
pub(crate) use machine::Machine;
pub use resolve::Request;
pub(crate) use source::Source;
