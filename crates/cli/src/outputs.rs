//! Where an image goes: the flags that `build` and `merge` share.

use crate::digest_file::DigestFile;
use crate::{interrupt, push};
use scratchkit_common::{Result, TempFolder};
use scratchkit_oci::{Digest, Repository, StagedArchive, Staging, Tag};
use scratchkit_remote::Pushed;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(mut_arg("no_attach", |flag| flag.requires("push")))]
#[command(mut_arg("mount_from", |flag| flag.requires("push")), mut_arg("plain_http", |flag| flag.requires("push")))]
pub struct Outputs {
    /// Write an OCI layout into this folder
    #[arg(short, long, value_name = "DIR", overrides_with = "out")]
    out: Option<PathBuf>,
    /// Write one file for `docker load`, `podman load` and `ctr image import`
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,
    /// Upload the image under its name and all its tags
    #[arg(long)]
    pub push: bool,
    #[command(flatten)]
    pub push_flags: push::Flags,
    #[command(flatten)]
    digest_file: DigestFile,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

impl Outputs {
    /// The layout's folder, and the temporary one. From here on, a signal leaves nothing behind.
    pub fn folders(&self) -> Result<(PathBuf, Option<TempFolder>)> {
        interrupt::clean_up_on_signal()?;
        // Most work on a layout needs no temporary folder, and what does will say so.
        match (&self.out, interrupt::gather_temporary_files()) {
            (Some(out), scratch) => Ok((out.clone(), scratch.ok())),
            (None, scratch) => scratch.map(|scratch| (scratch.path().join("layout"), Some(scratch))),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.archive.iter().chain(self.digest_file.path()).cloned()
    }

    pub fn open(&self, layout: &Path) -> Result<(Staging, Option<StagedArchive>)> {
        let staging = Staging::open(layout)?;
        self.digest_file.prepare()?;
        Ok((staging, self.archive.as_deref().map(StagedArchive::create).transpose()?))
    }

    /// Pushes what `layout` now holds, if that is asked for, and then writes the digest file.
    pub fn publish(&self, layout: &Path, top: &Digest, name: &Repository, tags: &[Tag]) -> Result<Option<Pushed>> {
        let pushed = self.push.then(|| self.push_flags.push_built(layout, top, name, tags)).transpose()?;
        self.digest_file.write(top)?;
        Ok(pushed)
    }
}
