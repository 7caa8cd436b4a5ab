//! A base in the lock, and for the sources that must look into it before they can pin their own files.

use super::{Base, locate, select};
use crate::host::OwnFiles;
use crate::kinds::image;
use crate::shared::SharedWork;
use crate::source::{Download, Input, Pinning};
use scratchkit_common::{Context, Observer, Result, Task};
use scratchkit_definition::{At, Files, Pinned};
use scratchkit_oci::{ImageSet, Platform};
use scratchkit_remote::Remote;
use scratchkit_tree::{Content, Unpacked};

pub struct PinnedBase {
    key: At<String>,
    inputs: Vec<Input>,
    unpacked: Unpacked,
}

/// Enters the base into the lock, and names its remote files. `unpacked` keeps its files, should a source look at them.
pub fn pin(pinning: &mut Pinning<'_>, key: &At<String>, unpacked: Unpacked) -> Result<Vec<Input>> {
    let inputs = match image::on_disk(key) {
        None => image::pin(pinning, key)?,
        Some(location) => {
            let (path, tag) = locate(pinning.files, location, key.span)?;
            let digest = select(ImageSet::open(&path, tag)?, pinning.platform)?.digest;
            // With the digest in it, another image under that tag makes the lock stale.
            let source = format!("base {} {}", image::subject(key), &digest.digest()[..12]);
            pinning.lock.pin(pinning.platform, source, || Ok(vec![Pinned::new("manifest", digest.clone(), None)]))?;
            Vec::new()
        }
    };
    pinning.base = Some(PinnedBase { key: key.clone(), inputs: inputs.clone(), unpacked });
    Ok(inputs)
}

/// The definition's base, which is downloaded for this.
pub(crate) fn of_pinning(pinning: &Pinning<'_>) -> Result<Option<Base>> {
    let Some(PinnedBase { key, inputs, unpacked }) = &pinning.base else { return Ok(None) };
    download(key, pinning.files, inputs, pinning.platform, pinning.remote, unpacked, pinning.observer).map(Some)
}

/// The base of `key`, whose remote files are `inputs`.
pub fn download(
    key: &At<String>,
    files: &Files,
    inputs: &[Input],
    platform: Platform,
    remote: &Remote,
    unpacked: &Unpacked,
    observer: &dyn Observer,
) -> Result<Base> {
    let wanted = Vec::from_iter(inputs.iter().map(|input| input.wanted.clone()));
    let paths = remote.fetch(&wanted, &|bytes| observer.advance(Task::Download, bytes))?;
    let mut downloads = Vec::new();
    for (input, path) in inputs.iter().cloned().zip(paths) {
        let metadata = path.metadata()?;
        downloads.push(Download { input, content: Content::host(path, &metadata) });
    }
    let shared = &SharedWork::new(unpacked.clone());
    Base::open(key, files, &downloads, platform, &OwnFiles::new([]), shared).at(key.span)
}
