//! The builder's own files: what it writes must not replace an input, and must not end up in an image.

use scratchkit_common::{Result, TempFolder, ensure};
use scratchkit_tree::FIXED_TIME;
use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// A device and an inode.
pub(super) type Identity = (u64, u64);

/// Other tools write these documents too, so one is ours only if it also names us as its maker.
const DOCUMENT_MARKS: [&str; 3] = ["\"SPDXID\"", "\"bomFormat\"", "in-toto.io/Statement"];
/// Where a tar header has its time, in octal.
const TAR_TIME: Range<usize> = 136..147;
const DIGEST_LENGTH: u64 = 71;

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

/// Whether an earlier build, with other flags, wrote this archive, document or digest.
pub(super) fn is_left_by_a_build(path: &Path, metadata: &Metadata) -> bool {
    let names_a_blob = || -> Option<bool> {
        let blob = Path::new("blobs/sha256").join(head(path)?.strip_prefix("sha256:")?);
        Some(path.parent()?.read_dir().ok()?.flatten().any(|layout| layout.path().join(&blob).is_file()))
    };
    match path.extension().and_then(|it| it.to_str()) {
        _ if !metadata.is_file() => false,
        Some("tar" | "json") => head(path).is_some_and(|head| is_our_archive(&head) || is_our_document(path, &head)),
        _ => metadata.len() == DIGEST_LENGTH && names_a_blob() == Some(true),
    }
}

/// Whether an output may replace this file.
fn is_earlier_output(path: &Path) -> bool {
    head(path).is_some_and(|head| {
        let is_report = head.starts_with("sha256:") || head.contains("<testsuites");
        head.is_empty() || is_report || is_our_archive(&head) || is_our_document(path, &head)
    })
}

fn head(path: &Path) -> Option<String> {
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(TAR_TIME.end as u64).read_to_end(&mut head)).ok()?;
    Some(String::from_utf8_lossy(&head).into_owned())
}

fn is_our_archive(head: &str) -> bool {
    let time = head.get(TAR_TIME).and_then(|time| u64::from_str_radix(time, 8).ok());
    head.starts_with("oci-layout\0") && matches!(time, Some(0 | FIXED_TIME))
}

fn is_our_document(path: &Path, head: &str) -> bool {
    DOCUMENT_MARKS.iter().any(|mark| head.contains(mark))
        && std::fs::read_to_string(path).is_ok_and(|document| document.contains("scratchkit"))
}
