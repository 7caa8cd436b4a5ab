use scratchkit_common::{Context, Result, ensure};
use scratchkit_oci::Digest;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct DigestFile {
    /// On success, also write the digest to this file
    #[arg(long, value_name = "FILE")]
    digest_file: Option<PathBuf>,
}

impl DigestFile {
    pub fn path(&self) -> Option<&PathBuf> {
        self.digest_file.as_ref()
    }

    /// Makes its folder, so that a wrong path fails before a tag has moved.
    pub fn prepare(&self) -> Result<()> {
        prepare(self.digest_file.as_deref(), "--digest-file")
    }

    /// With no line end, because CI systems paste the file into a reference as it is.
    pub fn write(&self, digest: &Digest) -> Result<()> {
        let Some(path) = &self.digest_file else { return Ok(()) };
        fs::write(path, digest.as_ref()).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Makes the folder of the file that `flag` names.
pub fn prepare(path: Option<&Path>, flag: &str) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    ensure!(!path.is_dir(), "{} is a folder", path.display(), hint = "{flag} takes a file's name");
    path.parent().map_or(Ok(()), fs::create_dir_all).with_context(|| format!("cannot write {}", path.display()))
}
