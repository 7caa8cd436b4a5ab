//! `recipe`: a static tool, built from locked sources by a locked compiler.

mod cook;
mod file;
mod pin;
mod place;

pub(crate) use cook::{BUCKET, Kitchen};
pub(super) use pin::pin;
