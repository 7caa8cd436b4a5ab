//! Archives that earlier builds have unpacked, so that a rebuild opens none of them.
//!
//! Each has a folder `KEY` with the file `pack`, and the file `verified` that remembers its last check.

use super::{Spool, pack};
use crate::content::PackFile;
use crate::{Content, Origin, Tree, Writer, digest};
use scratchkit_common::cache::{self, has_room};
use scratchkit_common::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The default keeps nothing, and unpacks into temporary files.
#[derive(Clone, Default)]
pub struct Unpacked {
    bucket: Option<PathBuf>,
}

impl Unpacked {
    /// The name of its folder in the cache.
    pub const BUCKET: &str = "unpacked-v1";
    /// Enough for all but the largest packages, for which a failed attempt only costs time.
    const ROOM: u64 = 1 << 30;

    pub fn open(cache: &Path) -> Self {
        cache::hold(cache);
        Self { bucket: cache::private_bucket(cache, Self::BUCKET).ok() }
    }

    /// Where other things that are made of archives may be kept. Each file or folder in it is pruned as one.
    pub fn folder(&self) -> Option<&Path> {
        self.bucket.as_deref()
    }

    /// What `unpack` gives, or gave in an earlier build. `subject` must stand for that: for the archive's verified
    /// digest, and for what is made of it. All entries get `origin`.
    pub fn trees(
        &self,
        subject: &str,
        origin: &Arc<Origin>,
        unpack: impl Fn(&mut Spool) -> Result<Vec<Tree>>,
    ) -> Result<Vec<Tree>> {
        if let Some(bucket) = &self.bucket {
            // Another release may read archives otherwise.
            let key = digest::of(format!("{} {subject}", env!("CARGO_PKG_VERSION")).as_bytes()).digest().to_owned();
            let file = Arc::new(PackFile { path: bucket.join(&key).join("pack"), key, derived: Default::default() });
            // Whatever goes wrong here happens again below, if it is the archive's fault.
            if let Ok(trees) = find(&file, origin).or_else(|_| keep(&file, bucket, origin, &unpack)) {
                return Ok(trees);
            }
        }
        unpack(&mut Spool::temporary()?)
    }
}

fn find(file: &Arc<PackFile>, origin: &Arc<Origin>) -> Result<Vec<Tree>> {
    let whole = Content::host(file.path.clone(), &file.path.metadata()?);
    let memory = file.path.with_file_name("verified");
    ensure!(whole.passes(Writer::Builder, &memory, || pack::is_whole(&whole)), "it is damaged");
    pack::read(file, origin)
}

/// Every process writes the same bytes for a key, so one may replace what another is reading.
fn keep(
    file: &Arc<PackFile>,
    bucket: &Path,
    origin: &Arc<Origin>,
    unpack: impl Fn(&mut Spool) -> Result<Vec<Tree>>,
) -> Result<Vec<Tree>> {
    ensure!(has_room(bucket, Unpacked::ROOM)?, "the disk is nearly full");
    // What a killed process leaves is an entry like any other, and is pruned in time.
    let (partial, name) = tempfile::NamedTempFile::new_in(bucket)?.into_parts();
    let partial = Arc::new(partial);
    pack::finish(&partial, &unpack(&mut Spool::writing_to(&partial))?)?;
    fs::create_dir_all(file.path.with_file_name(""))?;
    name.persist(&file.path)?;
    pack::read(file, origin)
}
