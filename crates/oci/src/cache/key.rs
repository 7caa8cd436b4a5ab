//! The names under which a layer is looked up.

use crate::compress::tar_stream;
use crate::{Compression, Digest};
use scratchkit_common::Result;
use scratchkit_tree::Content;
use sha2::{Digest as _, Sha256};
use std::time::SystemTime;

/// Hex digits.
pub(crate) type Key = String;

/// The keys that can be had without reading a file.
pub(crate) struct Keys {
    /// Of the tar headers. A layer whose shape the cache has never seen is not in it.
    pub(crate) shape: Key,
    /// Of the shape, and of what identifies each file's bytes.
    pub(crate) quick: Key,
    /// Whether `quick` may be looked up in the cache. To be stored there, it also needs [`settle`].
    pub(crate) may_last: bool,
}

impl Keys {
    pub(crate) fn of(entries: &tar_stream::Entries<'_>, compression: Compression) -> Result<Self> {
        let (mut shape, mut quick) = (start("shape", compression), Content::key_hasher());
        let (now, mut may_last, mut header) = (SystemTime::now(), true, Vec::new());
        tar_stream::for_each_member(entries, |member, body| {
            header.clear();
            member.summarize(&mut header);
            shape.update(&header);
            may_last &= body.is_none_or(|content| content.identify(&mut quick, now));
            Ok(())
        })?;
        let shape = finish(shape);
        quick.update(&shape);
        Ok(Self { shape, quick: finish(quick), may_last })
    }
}

/// Whether the quick key will stand for the bytes that are read after this call.
pub(crate) fn settle(entries: &tar_stream::Entries<'_>) -> bool {
    entries.iter().filter_map(|(_, entry)| entry.content()).all(Content::settle)
}

/// The key of the whole tar stream, which holds on any machine.
pub(crate) fn of_tar(diff_id: &Digest, compression: Compression) -> Key {
    finish(start("tar", compression).chain_update(diff_id.as_ref()))
}

fn start(kind: &str, compression: Compression) -> Sha256 {
    Sha256::new_with_prefix(format!("{kind} {}\n", compression.identity()))
}

fn finish(hasher: Sha256) -> Key {
    hex::encode(hasher.finalize())
}
