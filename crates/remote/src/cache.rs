//! Downloads by digest, in a folder that several processes may share.
//!
//! `sha256/HEX` is a file, `HEX.urls` says which URLs have served it, and `partial` has those that are under way.

use crate::host;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use scratchkit_common::{Error, Result, TempFolder, cache, error, text};
use scratchkit_oci::Digest;
use scratchkit_tree::digest::{self, Hashing};
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

/// The folders of this crate in the cache.
pub const DOWNLOADS_BUCKET: &str = "downloads-v1";
pub const PUSHES_BUCKET: &str = "pushed-v1";

/// Parts of the names of query parameters that grant access, and do not choose the file.
const ACCESS_WORDS: [&str; 10] =
    ["token", "signature", "credential", "expires", "password", "secret", "apikey", "api_key", "x-amz-", "x-goog-"];
/// Whole names of such parameters, most of them Azure's and CloudFront's.
const ACCESS_NAMES: [&str; 9] = ["auth", "jwt", "sig", "se", "st", "skt", "ske", "policy", "key-pair-id"];

pub(crate) struct Cache {
    folder: PathBuf,
    bucket: PathBuf,
}

/// A download that vanishes unless it is kept.
pub(crate) struct Partial(TempFolder);

impl Partial {
    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().join("file")
    }

    pub(crate) fn open(&self) -> io::Result<File> {
        File::create(self.path())
    }
}

/// Where a cached file came from, compared with a URL. The later, the surer it is that the URL means this file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Served {
    ByOtherPaths,
    /// An earlier release kept no record.
    Unknown,
    ByAnotherHost,
    ByThisUrl,
}

impl Cache {
    pub(crate) fn open(folder: PathBuf) -> Self {
        cache::hold(&folder);
        Self { bucket: folder.join(DOWNLOADS_BUCKET), folder }
    }

    /// Makes the cache private, and removes interrupted downloads and the records of files that were pruned.
    pub(crate) fn tidy(folder: &Path) {
        cache::close_buckets(folder);
        let bucket = folder.join(DOWNLOADS_BUCKET);
        for entry in fs::read_dir(&bucket).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let hex = name.to_str().and_then(|name| name.strip_suffix(".urls"));
            if hex.is_some_and(|hex| !bucket.join("sha256").join(hex).exists()) {
                let _ = fs::remove_file(entry.path());
            }
        }
        // A download that is running is locked.
        for entry in fs::read_dir(bucket.join("partial")).into_iter().flatten().flatten() {
            if let Ok(left) = File::open(entry.path())
                && left.try_lock().is_ok()
            {
                let _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
            }
        }
    }

    /// A damaged entry counts as absent.
    pub(crate) fn find(&self, digest: &Digest) -> Option<PathBuf> {
        let path = self.path(digest);
        (path.is_file() && digest_of_file(&path).is_ok_and(|actual| actual == *digest)).then_some(path)
    }

    pub(crate) fn start(&self) -> Result<Partial> {
        let create = || {
            cache::private_bucket(&self.folder, DOWNLOADS_BUCKET)?;
            ["sha256", "partial"].iter().try_for_each(|name| fs::create_dir_all(self.bucket.join(name)))?;
            let partial = Partial(TempFolder::new_in(&self.bucket.join("partial"))?);
            partial.open().map(|_| partial)
        };
        create().map_err(|error| self.unwritable(error))
    }

    /// `file` must have been verified.
    pub(crate) fn keep(&self, file: Partial, digest: &Digest) -> Result<PathBuf> {
        let path = self.path(digest);
        // A sound entry is never replaced: the process that wrote it would see its input change during the build.
        let moved = renameat_with(CWD, file.path(), CWD, &path, RenameFlags::NOREPLACE);
        if moved.or_else(|_| rustix::fs::link(file.path(), &path)).is_err() && self.find(digest).is_none() {
            fs::rename(file.path(), &path).map_err(|error| self.unwritable(error))?;
        }
        Ok(path)
    }

    pub(crate) fn served(&self, digest: &Digest, url: &str) -> Served {
        let record = text::read(&self.record(digest)).unwrap_or_default();
        match fingerprints(digest, url) {
            Ok([whole, _]) if record.contains(&whole) => Served::ByThisUrl,
            Ok([_, path]) if record.contains(&path) => Served::ByAnotherHost,
            _ if record.is_empty() => Served::Unknown,
            _ => Served::ByOtherPaths,
        }
    }

    pub(crate) fn record_url(&self, digest: &Digest, url: &str) -> Result<()> {
        if self.served(digest, url) == Served::ByThisUrl {
            return Ok(());
        }
        let line = fingerprints(digest, url)?.join(" ") + "\n";
        let record = File::options().create(true).append(true).open(self.record(digest));
        record.and_then(|mut record| record.write_all(line.as_bytes())).map_err(|error| self.unwritable(error))
    }

    pub(crate) fn unwritable(&self, error: io::Error) -> Error {
        let folder = self.bucket.display();
        error!("cannot write to the cache {folder}: {error}", hint = "set SCRATCHKIT_CACHE to another folder")
    }

    pub(crate) fn path(&self, digest: &Digest) -> PathBuf {
        self.bucket.join("sha256").join(digest.digest())
    }

    fn record(&self, digest: &Digest) -> PathBuf {
        self.bucket.join(digest.digest()).with_extension("urls")
    }
}

/// Hashes of a URL with and without its host. Credentials are left out, and no mirror rule is applied.
fn fingerprints(digest: &Digest, url: &str) -> Result<[String; 2]> {
    let url = host::parse_url(url)?;
    let grants_access =
        |name: String| ACCESS_NAMES.contains(&&name[..]) || ACCESS_WORDS.iter().any(|it| name.contains(it));
    let query = url.query_pairs().filter(|(name, _)| !grants_access(name.to_ascii_lowercase()));
    let query: String = query.map(|(name, value)| format!("\n{name}={value}")).collect();
    let hash = |host| digest::of(format!("{digest} {host} {}{query}", url.path()).as_bytes()).digest().to_owned();
    Ok([host::name(&url), ""].map(hash))
}

pub(crate) fn digest_of_file(path: &Path) -> io::Result<Digest> {
    let mut hashing = Hashing::new(io::sink());
    io::copy(&mut BufReader::with_capacity(1 << 16, File::open(path)?), &mut hashing)?;
    Ok(hashing.digest())
}
