//! Gets each layer into the staging folder by the cheapest way: this build has it, the cache has it, or it is compressed.

use crate::cache::key::{self, Key, Keys};
use crate::cache::{LayerCache, Record};
use crate::compress::hash_into;
use crate::compress::tar_stream::{self, Entries};
use crate::{Compression, Digest, Staging};
use oci_spec::image::Descriptor;
use scratchkit_common::{Memo, Result, threads};
use std::io;

/// More than the images that are built at once can have between them.
const REMEMBERED: usize = 4096;

/// The layers of all images that go into one staging folder.
pub struct Layers<'a> {
    pub(crate) staging: &'a Staging,
    compression: Compression,
    cache: Option<&'a LayerCache>,
    staged: Memo<Key, Record>,
}

impl<'a> Layers<'a> {
    pub fn new(staging: &'a Staging, compression: Compression, cache: Option<&'a LayerCache>) -> Self {
        Self { staging, compression, cache, staged: Memo::new(REMEMBERED) }
    }

    /// Returns the blob, the digest of its tar stream, and whether it was had without compressing it.
    pub(crate) fn stage(&self, entries: &Entries<'_>, advance: &dyn Fn(u64)) -> Result<(Descriptor, Digest, bool)> {
        let (keys, mut is_reused) = (Keys::of(entries, self.compression)?, true);
        let record = self.staged.get_or_make(keys.quick.clone(), || {
            if let Some(record) = self.cache.map(|cache| self.recall(cache, &keys, entries)).transpose()?.flatten() {
                return Ok(record);
            }
            is_reused = false;
            self.compress(&keys, entries, advance)
        })?;
        Ok((Descriptor::new(self.compression.media_type(), record.size, record.digest), record.diff_id, is_reused))
    }

    fn recall(&self, cache: &LayerCache, keys: &Keys, entries: &Entries<'_>) -> Result<Option<Record>> {
        let by_quick_key = keys.is_lasting.then(|| cache.find(&keys.quick)).flatten();
        let is_new_to_quick_key = keys.is_lasting && by_quick_key.is_none();
        let found = match by_quick_key {
            // A fresh checkout, or an edit. Hashing tells which, in a fraction of the time that compressing takes.
            None if cache.find(&keys.shape).is_some() => {
                let diff_id = hash_into(io::sink(), |tar| tar_stream::write_tar(entries, tar, &|_| {}))?;
                cache.find(&key::of_tar(&diff_id, self.compression))
            }
            found => found,
        };
        let Some(record) = found else { return Ok(None) };
        let blob = cache.blob(&record);
        if !self.staging.adopt(&record.digest, record.size, &record.checksum, &blob) {
            return Ok(None);
        }
        if is_new_to_quick_key {
            cache.name(&keys.quick, &record);
        }
        [&record.key, &keys.shape, &keys.quick].into_iter().for_each(|key| cache.note_use(key));
        Ok(Some(record))
    }

    fn compress(&self, keys: &Keys, entries: &Entries<'_>, advance: &dyn Fn(u64)) -> Result<Record> {
        let mut blob = self.staging.new_blob()?;
        let diff_id = self
            .compression
            .compress(&mut blob, threads::budget(), |tar| tar_stream::write_tar(entries, tar, advance))?;
        let checksum = blob.checksum();
        let written = blob.finish(self.compression.media_type())?;
        let (key, digest) = (key::of_tar(&diff_id, self.compression), written.digest().clone());
        let record = Record { key, diff_id, digest, size: written.size(), checksum };
        if let Some(cache) = self.cache {
            cache.keep(&record, &self.staging.blob_path(&record.digest));
            cache.name(&keys.shape, &record);
            if keys.is_lasting {
                cache.name(&keys.quick, &record);
            }
        }
        Ok(record)
    }
}
