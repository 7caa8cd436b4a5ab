//! The names under which a layer is looked up.

use crate::compress::tar_stream;
use crate::{Compression, Digest};
use scratchkit_common::Result;
use sha2::{Digest as _, Sha256};
use std::sync::LazyLock;
use std::time::SystemTime;

/// Device and inode numbers mean nothing on another machine, or after a restart.
static BOOT: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| std::fs::read("/proc/sys/kernel/random/boot_id").ok());

/// Hex digits.
pub(crate) type Key = String;

/// The keys that can be had without reading a file.
pub(crate) struct Keys {
    /// Of the tar headers. A layer whose shape the cache has never seen is not in it.
    pub(crate) shape: Key,
    /// Of the shape, and of what identifies each file's bytes.
    pub(crate) quick: Key,
    /// Whether `quick` also holds for later processes.
    pub(crate) is_lasting: bool,
}

impl Keys {
    /// To be called before any of the files is read.
    pub(crate) fn of(entries: &tar_stream::Entries<'_>, compression: Compression) -> Result<Self> {
        let (mut shape, mut quick) = (start("shape", compression), start("quick", compression));
        let (now, mut is_lasting, mut header) = (SystemTime::now(), BOOT.is_some(), Vec::new());
        tar_stream::for_each_member(entries, |member, body| {
            header.clear();
            member.summarize(&mut header);
            shape.update(&header);
            is_lasting &= body.is_none_or(|content| content.identify(&mut quick, now));
            Ok(())
        })?;
        let shape = finish(shape);
        quick.update(&shape);
        quick.update(BOOT.as_deref().unwrap_or_default());
        Ok(Self { shape, quick: finish(quick), is_lasting })
    }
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
