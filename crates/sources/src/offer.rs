//! What an image could have had: the files that an entry's source has, and the packages of the definition's Debian.

use crate::companions::split_support;
use crate::debian_suite::Suite;
use crate::shared::SharedWork;
use crate::source::{Add, Download, Pinning, Request, Supplied, Workplace};
use scratchkit_common::Result;
use scratchkit_packages::Index;
use scratchkit_tree::{ImagePath, Tree};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

/// All files of an entry's source, whatever the entry takes of them.
pub struct Offer {
    files: Supplied,
    /// Where its top is in the image.
    top: ImagePath,
}

/// A file or a folder of a source.
pub struct Offered {
    /// From the source's top, as the entry's patterns see it.
    pub path: ImagePath,
    /// What the source calls the same file in the end, if that is a link.
    pub target: Option<ImagePath>,
    pub is_folder: bool,
    pub is_on_host: bool,
    pub package: Option<String>,
}

impl Offer {
    pub fn of(
        add: &Add,
        entries: &[Add],
        downloads: &[Download],
        workplace: Workplace<'_>,
        image: &Tree,
    ) -> Result<Self> {
        let (downloads, _) = split_support(downloads);
        let supply = add.source.supply(&Request {
            workplace,
            add,
            entries,
            downloads,
            image,
            image_work: &SharedWork::default(),
        })?;
        let to = add.placement.to_or(supply.default_to)?;
        Ok(Self { files: supply.files, top: image.resolve(to.relative()).map_or(to, |found| found.path) })
    }

    /// What would be at `place` in the image.
    pub fn at(&self, place: &ImagePath) -> Option<Offered> {
        let mut names = place.names();
        self.top.names().all(|name| names.next() == Some(name)).then_some(())?;
        let path = ImagePath::parse(Vec::from_iter(names).join(&b'/')).ok()?;
        match &self.files {
            Supplied::HostFolder(top) => {
                let is_folder = top.join(OsStr::from_bytes(path.relative())).symlink_metadata().ok()?.is_dir();
                Some(Offered { path, target: None, is_folder, is_on_host: true, package: None })
            }
            Supplied::Tree(source) => {
                let (path, found) = (source.tree.real_path(&path)?, source.tree.resolve(path.relative()).ok()?);
                let mut installed = source.packages.iter().flat_map(|packages| &packages.installed);
                let package = installed.find(|it| it.files.contains_key(&found.path)).map(|it| it.name.clone());
                let target = Some(found.path).filter(|target| *target != path);
                Some(Offered { path, target, is_folder: found.entry.is_folder(), is_on_host: false, package })
            }
            _ => None,
        }
    }
}

/// The packages that a `deb` entry of this definition could name.
pub fn debian_index(pinning: &Pinning<'_>) -> Result<Arc<Index>> {
    Suite::of_entry(pinning, None)?.archive.index(
        pinning.platform,
        false,
        pinning.remote,
        pinning.repositories,
        pinning.observer,
    )
}
