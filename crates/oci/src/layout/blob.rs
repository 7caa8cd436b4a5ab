//! Blobs in a staging folder: new ones, and those that an earlier build made.

use super::staging::Staging;
use oci_spec::image::{Descriptor, Digest, MediaType};
use scratchkit_common::Result;
use scratchkit_tree::digest::{Hashing, blob_name};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use xxhash_rust::xxh3::Xxh3Default;

/// A smaller blob is copied in no time, and then harm to one copy leaves the other whole.
const LINK_FROM: u64 = 16 << 20;
const WRITE_OUT_STEP: u64 = 4 << 20;

impl Staging {
    pub(crate) fn new_blob(&self) -> Result<BlobWriter<'_>> {
        let path = self.partial_path();
        let file = Hashing::new(File::create(&path).map_err(|error| self.describe(error))?);
        Ok(BlobWriter { staging: self, path, file, checksum: Xxh3Default::new(), written_out: 0 })
    }

    pub(crate) fn blob_path(&self, digest: &Digest) -> PathBuf {
        self.path(&blob_name(digest))
    }

    /// Takes a blob from the layout, or else from `elsewhere`. Returns false if neither has it whole.
    pub(crate) fn adopt(&self, digest: &Digest, size: u64, checksum: &str, elsewhere: &Path) -> bool {
        let take = |from: &Path, place: &dyn Fn(&Path, &Path) -> io::Result<()>| {
            let partial = self.partial_path();
            // It is checked once it is ours, when nobody can replace it any more.
            let is_taken = from.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == size)
                && place(from, &partial).is_ok()
                && checksum_of(&partial).is_ok_and(|actual| actual == checksum)
                && fs::rename(&partial, self.blob_path(digest)).is_ok();
            let _ = fs::remove_file(partial);
            is_taken
        };
        self.blob_path(digest).exists()
            || take(&self.layout.join(blob_name(digest)), &|from, to| fs::hard_link(from, to))
            || take(elsewhere, &|from, to| share(from, to, size))
    }

    pub(super) fn partial_path(&self) -> PathBuf {
        self.path(&format!("partial-{}", self.partials.fetch_add(1, Ordering::Relaxed)))
    }
}

/// Gives the new file `to` the `size` bytes of `from`. A failure leaves no part of them.
pub(crate) fn share(from: &Path, to: &Path, size: u64) -> io::Result<()> {
    if size >= LINK_FROM && fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    // Where the file system can, this shares the blocks.
    let copied = io::copy(&mut File::open(from)?, &mut File::create_new(to)?);
    copied.map(drop).inspect_err(|_| drop(fs::remove_file(to)))
}

fn checksum_of(path: &Path) -> io::Result<String> {
    let (mut file, mut checksum, mut piece) = (File::open(path)?, Xxh3Default::new(), vec![0; 128 << 10]);
    while let read @ 1.. = file.read(&mut piece)? {
        checksum.update(&piece[..read]);
    }
    Ok(spell(&checksum))
}

fn spell(checksum: &Xxh3Default) -> String {
    format!("{:032x}", checksum.digest128())
}

pub(crate) struct BlobWriter<'a> {
    staging: &'a Staging,
    path: PathBuf,
    file: Hashing<File>,
    checksum: Xxh3Default,
    written_out: u64,
}

impl BlobWriter<'_> {
    /// What [`Staging::adopt`] takes.
    pub(crate) fn checksum(&self) -> String {
        spell(&self.checksum)
    }

    pub(crate) fn finish(mut self, media_type: MediaType) -> Result<Descriptor> {
        self.start_writing_out();
        let digest = self.file.digest();
        fs::rename(&self.path, self.staging.blob_path(&digest)).map_err(|error| self.staging.describe(error))?;
        Ok(Descriptor::new(media_type, self.file.size, digest))
    }

    /// On pages that are not on the disk yet, this advice starts the writing, so the commit's sync has little to wait for.
    fn start_writing_out(&mut self) {
        let length = NonZeroU64::new(self.file.size - self.written_out);
        let _ = rustix::fs::fadvise(&self.file.inner, self.written_out, length, rustix::fs::Advice::DontNeed);
        self.written_out = self.file.size;
    }
}

impl Write for BlobWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes).map_err(|error| self.staging.describe(error))?;
        self.checksum.update(&bytes[..written]);
        if self.file.size - self.written_out >= WRITE_OUT_STEP {
            self.start_writing_out();
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
