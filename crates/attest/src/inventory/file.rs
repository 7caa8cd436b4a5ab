//! What the inventory knows of one file.

use super::checksum::Checksum;
use super::linked::Program;
use super::program;
use scratchkit_common::{Context, Result};
use scratchkit_tree::{Entry, ImagePath, Kind};
use serde::{Deserialize, Serialize};
use sha1::Sha1;
use sha2::{Digest as _, Sha256};
use std::io::{self, Read};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct File {
    pub(crate) path: String,
    /// For a symlink, the hash of its target's name.
    pub(crate) sha256: Checksum<32>,
    /// SPDX requires it. A symlink has none.
    pub(crate) sha1: Option<Checksum<20>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) program: Option<Box<Program>>,
    /// An index into the inventory's packages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) package: Option<u32>,
    /// Why the packages that this file tells of may be missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) damage: Option<Box<str>>,
}

impl File {
    /// `entry` is a regular file or a symlink.
    pub(super) fn of(path: &ImagePath, entry: &Entry) -> Result<Self> {
        let file = match &entry.kind {
            Kind::File(content) => Self {
                program: program::read(content).with_context(|| format!("cannot read {path}"))?,
                ..Hashing::new(content.open()?).finish(content.size())?
            },
            Kind::Symlink(target) => Self { sha256: Checksum(Sha256::digest(target).into()), ..Self::default() },
            Kind::Folder(_) | Kind::Special => Self::default(),
        };
        Ok(file.at(path))
    }

    /// Why the list of what is linked into this program, or of the packages in this file, may be incomplete.
    pub(crate) fn warning(&self) -> Option<&str> {
        self.damage.as_deref().or_else(|| self.program.as_ref()?.warning.as_deref())
    }

    pub(super) fn at(self, path: &ImagePath) -> Self {
        Self { path: path.to_string(), ..self }
    }
}

/// That of both hashes.
const BLOCK: usize = 64;

/// Takes both hashes of what is read through it.
pub(super) struct Hashing<R> {
    reader: R,
    sha256: Sha256,
    sha1: Sha1,
}

impl<R: Read> Hashing<R> {
    pub(super) fn new(reader: R) -> Self {
        Self { reader, sha256: Sha256::new(), sha1: Sha1::new() }
    }

    /// Reads what is left of a file of `size` bytes, and gives its hashes alone.
    pub(super) fn finish(mut self, size: u64) -> io::Result<File> {
        let mut buffer = vec![0; size.min(1 << 17) as usize];
        while self.read(&mut buffer)? > 0 {}
        let (sha256, sha1) = (Checksum(self.sha256.finalize().into()), Checksum(self.sha1.finalize().into()));
        Ok(File { sha256, sha1: Some(sha1), ..File::default() })
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        // In turns, because the processor then works on both at once. That is a third quicker.
        for block in buffer[..read].chunks(BLOCK) {
            self.sha256.update(block);
            self.sha1.update(block);
        }
        Ok(read)
    }
}
