use anyhow::{Context, Result, ensure};
use scratchkit_oci::Digest;
use std::fs;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct DigestFile {
    /// On success, also write the digest to this file
    #[arg(long, value_name = "FILE")]
    digest_file: Option<PathBuf>,
}

impl DigestFile {
    /// Makes its folder, so that a wrong path fails before a tag has moved.
    pub fn prepare(&self) -> Result<()> {
        let Some(path) = &self.digest_file else { return Ok(()) };
        ensure!(!path.is_dir(), "{} is a folder\nhint: --digest-file takes a file's name", path.display());
        path.parent().map_or(Ok(()), fs::create_dir_all).with_context(|| format!("cannot write {}", path.display()))
    }

    /// With no line end, because CI systems paste the file into a reference as it is.
    pub fn write(&self, digest: &Digest) -> Result<()> {
        let Some(path) = &self.digest_file else { return Ok(()) };
        fs::write(path, digest.as_ref()).with_context(|| format!("cannot write {}", path.display()))
    }
}
