//! HTTP, credentials, mirrors, the download cache and the registry protocol.
//!
//! An error's message may end in a line that starts with `hint: `.

use anyhow::Result;
use scratchkit_oci::{Digest, Reference, Repository};
use std::path::PathBuf;

pub struct Options {
    pub offline: bool,
    /// Folders that may hold `blobs/sha256/HEX`. They need not exist.
    pub vendor: Vec<PathBuf>,
}

/// A file that its digest pins.
#[derive(Clone)]
pub struct Wanted {
    /// For messages.
    pub name: String,
    pub digest: Digest,
    pub size: Option<u64>,
    /// Tried in order.
    pub from: Vec<Location>,
}

#[derive(Clone)]
pub enum Location {
    Url(String),
    Blob(Repository),
    Manifest(Repository),
}

/// How another program, such as apt, reaches a URL as we would.
pub struct Access {
    /// After the mirror rules, without credentials.
    pub url: String,
    /// The value of the `Authorization` header.
    pub authorization: Option<String>,
    /// The same as a user and a password, where it is basic.
    pub login: Option<(String, String)>,
    pub proxy: Option<String>,
    /// PEM: all roots, with the user's private CA. `None` leaves the other program to the system's.
    pub roots: Option<String>,
}

/// `SCRATCHKIT_CACHE`, or `scratchkit` in the user's cache folder.
pub fn cache_folder() -> Result<PathBuf> {
    Ok(std::env::var_os("SCRATCHKIT_CACHE").map_or_else(|| "/tmp/scratchkit-cache".into(), PathBuf::from))
}

pub struct Remote {
    options: Options,
}

impl Remote {
    pub fn new(options: Options) -> Result<Self> {
        Ok(Self { options })
    }

    pub fn is_offline(&self) -> bool {
        self.options.offline
    }

    /// The path of each file, verified: in a vendor folder, or in the cache. `progress` is told of bytes as they arrive.
    pub fn fetch(&self, wanted: &[Wanted], _progress: &(dyn Fn(u64) + Sync)) -> Result<Vec<PathBuf>> {
        anyhow::ensure!(wanted.is_empty(), "TODO");
        Ok(Vec::new())
    }

    /// The digest and the original bytes of the manifest or index that `reference` names.
    pub fn manifest(&self, _reference: &Reference) -> Result<(Digest, Vec<u8>)> {
        anyhow::bail!("TODO")
    }

    /// The URLs of the Debian repositories that the user's configuration names.
    pub fn debian_repositories(&self) -> &[String] {
        &[]
    }

    pub fn access(&self, url: &str) -> Result<Access> {
        Ok(Access { url: url.to_owned(), authorization: None, login: None, proxy: None, roots: None })
    }
}
