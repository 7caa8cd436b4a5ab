use oci_spec::image::{Digest, DigestAlgorithm};
use scratchkit_common::{Result, ensure};
use sha2::{Digest as _, Sha256};
use std::io::{self, Read, Write};

pub fn of(bytes: &[u8]) -> Digest {
    finish(Sha256::new_with_prefix(bytes))
}

pub fn finish(hasher: Sha256) -> Digest {
    format!("sha256:{}", hex::encode(hasher.finalize())).parse().expect("64 hex digits are a digest")
}

/// Where a layout keeps a blob. `Digest` admits neither `/` nor `..`.
pub fn blob_name(digest: &Digest) -> String {
    format!("blobs/{}/{}", digest.algorithm(), digest.digest())
}

pub fn verify(actual: &Digest, expected: &Digest) -> Result<()> {
    ensure!(*expected.algorithm() == DigestAlgorithm::Sha256, "{expected} is not a SHA-256 digest");
    ensure!(
        actual == expected,
        "the blob {expected} is damaged: its digest is {actual}",
        hint = "build or fetch the image again"
    );
    Ok(())
}

/// Hashes and counts what passes through.
pub struct Hashing<T> {
    pub inner: T,
    pub size: u64,
    hasher: Sha256,
}

impl<T> Hashing<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, size: 0, hasher: Sha256::new() }
    }

    pub fn digest(&self) -> Digest {
        finish(self.hasher.clone())
    }

    fn passed(&mut self, bytes: &[u8]) -> usize {
        self.hasher.update(bytes);
        self.size += bytes.len() as u64;
        bytes.len()
    }
}

impl<T: Read> Read for Hashing<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        Ok(self.passed(&buffer[..read]))
    }
}

impl<T: Write> Write for Hashing<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        Ok(self.passed(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
