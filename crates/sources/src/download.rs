//! One file from a URL, which its checksum pins.

use crate::source::{Input, Pinning};
use scratchkit_common::{Result, ensure};
use scratchkit_definition::Pinned;
use scratchkit_oci::Digest;
use scratchkit_remote::{Location, Wanted};
use scratchkit_tree::Content;

/// The last name of the URL's path. The rest may be a mirror's host or a credential, so it is kept nowhere.
pub(crate) fn file_name(url: &str) -> Option<&str> {
    let (_, path) = url.split(['?', '#']).next()?.split_once("://")?.1.split_once('/')?;
    path.rsplit('/').next().filter(|name| !name.is_empty())
}

/// The same, as a browser would save it.
pub(crate) fn saved_name(url: &str) -> Option<Vec<u8>> {
    let name: Vec<u8> = percent_encoding::percent_decode_str(file_name(url)?).collect();
    (!name.contains(&b'/') && name != b"." && name != b"..").then_some(name)
}

pub(crate) fn check(url: &str) -> Result<()> {
    let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    ensure!(
        matches!(scheme.as_deref(), Some("http" | "https")),
        "it is not an HTTP or HTTPS URL",
        hint = "for a local file, use `path`"
    );
    scratchkit_remote::check_url(url)
}

pub(crate) fn pin(pinning: &mut Pinning<'_>, url: &str, digest: Digest) -> Result<Vec<Input>> {
    check(url)?;
    let name = file_name(url).unwrap_or("download");
    let pinned = Pinned::new(name, digest.clone(), None);
    // With the digest in it, a new checksum makes the lock stale.
    let source = format!("url {name} {}", &digest.digest()[..12]);
    pinning.lock.pin(pinning.platform, source, || Ok(vec![pinned.clone()]))?;
    let wanted = Wanted { name: name.to_owned(), digest, size: None, from: vec![Location::Url(url.to_owned())] };
    Ok(vec![Input::new(pinned, wanted)])
}

/// A download has no executable bit, so its first bytes decide.
pub(crate) fn default_mode(content: &Content) -> Result<u32> {
    Ok(if matches!(content.head(4)?[..], [0x7f, b'E', b'L', b'F'] | [b'#', b'!', ..]) { 0o755 } else { 0o644 })
}
