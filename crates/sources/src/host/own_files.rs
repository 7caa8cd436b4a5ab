//! The builder's own files: what it writes must not replace an input, and must not end up in an image.

use scratchkit_common::{Result, TempFolder, ensure};
use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// A device and an inode.
pub(super) type Identity = (u64, u64);

/// How the files that we write begin: an archive, a digest and JUnit's XML.
const OUTPUT_MARKS: [&str; 3] = ["oci-layout\0", "sha256:", "<testsuites"];
/// Other tools write these documents too, but only ours name us.
const DOCUMENT_MARKS: [&str; 3] = ["\"SPDXID\"", "\"bomFormat\"", "in-toto.io/Statement"];

pub(super) fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

#[derive(Default)]
pub struct OwnFiles {
    /// The outputs of this call and the cache, as far as they exist.
    outputs: HashSet<Identity>,
}

impl OwnFiles {
    pub fn new<'a>(outputs: impl IntoIterator<Item = &'a Path>) -> Self {
        let existing = outputs.into_iter().filter_map(|path| path.metadata().ok());
        Self {
            outputs: existing.filter(|found| found.is_file() || found.is_dir()).map(|found| identity(&found)).collect(),
        }
    }

    /// A build must not replace what it is made from.
    pub fn refuse_as_input(&self, input: &Path) -> Result<()> {
        let is_output = input.metadata().is_ok_and(|found| self.outputs.contains(&identity(&found)));
        ensure!(
            !is_output,
            "{} is both an input and an output of this build",
            input.display(),
            hint = "write the output elsewhere"
        );
        Ok(())
    }

    /// Whether something in an added folder is ours, and so stays out. Fails for a user's file that an output would replace.
    pub(super) fn has(&self, path: &Path, metadata: &Metadata) -> Result<bool> {
        let is_output = self.outputs.contains(&identity(metadata));
        if metadata.is_dir() {
            let name = path.file_name().unwrap_or_default();
            let is_vendor_folder =
                path.extension().is_some_and(|it| it == "vendor") && path.join("blobs/sha256").is_dir();
            return Ok(is_output || is_vendor_folder || TempFolder::is_name_of_one(name));
        }
        if is_output && !is_earlier_output(path) {
            self.refuse_as_input(path)?;
        }
        Ok(is_output)
    }
}

fn is_earlier_output(path: &Path) -> bool {
    let mut head = Vec::new();
    let is_read = File::open(path).and_then(|file| file.take(128).read_to_end(&mut head)).is_ok();
    let has = |marks: &[&str]| marks.iter().any(|mark| String::from_utf8_lossy(&head).contains(mark));
    let names_us = || std::fs::read_to_string(path).is_ok_and(|document| document.contains("scratchkit"));
    is_read && (head.is_empty() || has(&OUTPUT_MARKS) || has(&DOCUMENT_MARKS) && names_us())
}
