//! `url`: a download that its `sha256` pins.

use super::{Input, Pinning};
use crate::definition::{Add, Checksum, Locate};
use crate::lock::Pinned;
use scratchkit_common::{Context, Result, ensure, error};
use scratchkit_oci::{Digest, Platform};
use scratchkit_remote::{Location, Wanted};
use scratchkit_tree::Content;

/// The last name of the URL's path. The rest may be a mirror's host or a credential, so it is kept nowhere.
pub(super) fn file_name(url: &str) -> Option<&str> {
    let (_, path) = url.split(['?', '#']).next()?.split_once("://")?.1.split_once('/')?;
    path.rsplit('/').next().filter(|name| !name.is_empty())
}

/// The same, as a browser would save it.
pub(super) fn saved_name(url: &str) -> Option<Vec<u8>> {
    let name: Vec<u8> = percent_encoding::percent_decode_str(file_name(url)?).collect();
    (!name.contains(&b'/') && name != b"." && name != b"..").then_some(name)
}

pub(super) fn pin(pinning: &mut Pinning<'_>, url: &str, add: &Add) -> Result<Vec<Input>> {
    let digest = checksum(add, pinning.platform)?
        .context("a download needs its checksum")
        .hint("add sha256 = \"...\", from the publisher or from sha256sum")?;
    pin_file(pinning, url, digest)
}

pub(super) fn pin_file(pinning: &mut Pinning<'_>, url: &str, digest: Digest) -> Result<Vec<Input>> {
    let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    ensure!(
        matches!(scheme.as_deref(), Some("http" | "https")),
        "it is not an HTTP or HTTPS URL",
        hint = "for a local file, use `path`"
    );
    let name = file_name(url).unwrap_or("download");
    let pinned = Pinned::new(name, digest.clone(), None);
    // With the digest in it, a new checksum makes the lock stale.
    let source = format!("url {name} {}", &digest.digest()[..12]);
    pinning.lock.pin(pinning.platform, source, || Ok(vec![pinned.clone()]))?;
    let wanted = Wanted { name: name.to_owned(), digest, size: None, from: vec![Location::Url(url.to_owned())] };
    Ok(vec![Input::new(pinned, wanted)])
}

pub(super) fn checksum(add: &Add, platform: Platform) -> Result<Option<Digest>> {
    let Some(sha256) = &add.sha256 else { return Ok(None) };
    let digest = || -> Result<Digest> {
        let text = match &sha256.value {
            Checksum::ForAll(text) => text,
            Checksum::ByPlatform(table) => {
                let full = |key: &str| if key.contains('/') { key.parse() } else { format!("linux/{key}").parse() };
                let known =
                    table.iter().map(|(key, text)| Ok((full(key)?, text))).collect::<Result<Vec<(Platform, _)>>>()?;
                let found = known.into_iter().find(|(has, _)| *has == platform);
                found
                    .with_context(|| {
                        error!("there is no checksum for {platform}", hint = "add \"{platform}\" = \"...\"")
                    })?
                    .1
            }
        };
        parse_checksum(text)
    };
    digest().map(Some).locate(sha256.span)
}

pub(super) fn parse_checksum(text: &str) -> Result<Digest> {
    let hex = text.trim().to_ascii_lowercase();
    let parsed = format!("sha256:{}", hex.trim_start_matches("sha256:")).parse();
    parsed.ok().with_context(|| error!("{text:?} is not a SHA-256 checksum", hint = "it has 64 hexadecimal digits"))
}

/// A download has no executable bit, so its first bytes decide.
pub(super) fn default_mode(content: &Content) -> Result<u32> {
    Ok(if matches!(content.head(4)?[..], [0x7f, b'E', b'L', b'F'] | [b'#', b'!', ..]) { 0o755 } else { 0o644 })
}
