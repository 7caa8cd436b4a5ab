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

pub(crate) struct Lookup {
    keys: Keys,
    compression: Compression,
    found: Option<Record>,
}

impl Lookup {
    pub(crate) fn is_found(&self) -> bool {
        self.found.is_some()
    }
}

impl<'a> Layers<'a> {
    pub fn new(staging: &'a Staging, compression: Compression, cache: Option<&'a LayerCache>) -> Self {
        Self { staging, compression, cache, staged: Memo::new(REMEMBERED) }
    }

    /// Works out a layer's keys, and takes it from the cache if they alone find it. That reads no input and little else,
    /// so all layers can do it at once.
    pub(crate) fn look_up(&self, entries: &Entries<'_>, own: Option<Compression>) -> Result<Lookup> {
        let compression = self.compression.or(own);
        let keys = Keys::of(entries, compression)?;
        let cache = self.cache.filter(|_| keys.may_last);
        Ok(Lookup { found: cache.and_then(|cache| self.adopt(cache, &keys, &keys.quick)), keys, compression })
    }

    /// Returns the blob, the digest of its tar stream, and whether it was had without compressing it.
    pub(crate) fn stage(
        &self,
        entries: &Entries<'_>,
        Lookup { keys, compression, found }: Lookup,
        advance: &dyn Fn(u64),
    ) -> Result<(Descriptor, Digest, bool)> {
        let mut is_reused = true;
        let record = self.staged.get_or_make(keys.quick.clone(), || {
            let mut compress = || {
                is_reused = false;
                self.compress(entries, compression, advance)
            };
            match (found, self.cache) {
                (Some(record), _) => Ok(record),
                (None, Some(cache)) => self.through_cache(cache, &keys, entries, compression, compress),
                (None, None) => compress(),
            }
        })?;
        Ok((Descriptor::new(compression.media_type(), record.size, record.digest), record.diff_id, is_reused))
    }

    fn through_cache(
        &self,
        cache: &LayerCache,
        keys: &Keys,
        entries: &Entries<'_>,
        compression: Compression,
        compress: impl FnOnce() -> Result<Record>,
    ) -> Result<Record> {
        let is_lasting = keys.may_last && key::settle(entries);
        // A fresh checkout, or an edit. Hashing tells which, in a fraction of the time that compressing takes.
        let hash = |_| hash_into(io::sink(), |tar| tar_stream::write_tar(entries, tar, &|_| {}));
        let diff_id = cache.find(&keys.shape).map(hash).transpose()?;
        let record = match diff_id.and_then(|diff_id| self.adopt(cache, keys, &key::of_tar(&diff_id, compression))) {
            Some(record) => record,
            None => {
                let record = compress()?;
                cache.keep(&record, &self.staging.blob_path(&record.digest));
                cache.name(&keys.shape, &record);
                record
            }
        };
        if is_lasting {
            cache.name(&keys.quick, &record);
        }
        Ok(record)
    }

    fn adopt(&self, cache: &LayerCache, keys: &Keys, key: &str) -> Option<Record> {
        let record = cache.find(key)?;
        self.staging.adopt(&record.digest, record.size, &record.checksum, &cache.blob(&record)).then_some(())?;
        [&record.key, &keys.shape, &keys.quick].into_iter().for_each(|key| cache.note_use(key));
        Some(record)
    }

    fn compress(&self, entries: &Entries<'_>, compression: Compression, advance: &dyn Fn(u64)) -> Result<Record> {
        let mut blob = self.staging.new_blob()?;
        let diff_id =
            compression.compress(&mut blob, threads::budget(), |tar| tar_stream::write_tar(entries, tar, advance))?;
        let checksum = blob.checksum();
        let written = blob.finish(compression.media_type())?;
        let (key, digest) = (key::of_tar(&diff_id, compression), written.digest().clone());
        Ok(Record { key, diff_id, digest, size: written.size(), checksum })
    }
}
