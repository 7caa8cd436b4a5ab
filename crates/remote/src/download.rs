//! One pinned file, from one location into the cache.

use crate::cache::{self, Cache};
use crate::credentials::{self, Credential};
use crate::http::{self, Request, Response};
use crate::registry::MAX_MANIFEST_SIZE;
use crate::remote::Remote;
use crate::wanted::{Location, Wanted};
use scratchkit_common::{Result, bail, ensure};
use scratchkit_tree::digest::Hashing;
use std::io::Write;
use std::path::PathBuf;

const MAX_SIZE: u64 = 64 << 30;
const VANISHED: &str = "check the URL. Mirrors drop old files: keep them with `scratchkit vendor` and build with `--offline`, \
                        or move on to current packages and images with `scratchkit lock --update`";

pub(crate) fn download(
    remote: &Remote,
    cache: &Cache,
    wanted: &Wanted,
    location: &Location,
    progress: &dyn Fn(u64),
) -> Result<PathBuf> {
    if let Location::Delegated(delegate) = location {
        let file = cache.start()?;
        delegate.0(&file.path())?;
        let (actual, expected) = (cache::digest_of_file(&file.path())?, &wanted.digest);
        ensure!(
            actual == *expected,
            "its digest is {actual}, not {expected}",
            hint = "check what the mirror serves for it"
        );
        progress(file.path().metadata()?.len());
        return cache.keep(file, &actual);
    }
    let limit = if matches!(location, Location::Manifest(_)) { MAX_MANIFEST_SIZE } else { MAX_SIZE };
    remote.retrying(|| {
        let response = ask(remote, wanted, location)?.success(VANISHED)?;
        receive(response, cache, wanted, limit, progress)
    })
}

fn ask(remote: &Remote, wanted: &Wanted, location: &Location) -> Result<Response> {
    let http = &remote.http;
    match location {
        Location::Url(url) => {
            let (url, credential) = credentials::locate(&http.settings, url)?;
            let authorization = credential.as_ref().and_then(Credential::header);
            http.send(&Request { pinned: true, ..Request::get(url) }, authorization.as_deref())
        }
        Location::Delegated(_) => unreachable!("another program asks"),
        Location::Blob(repository) => remote.registries.source(http, repository)?.blob(&wanted.digest),
        Location::Manifest(repository) => remote.registries.source(http, repository)?.manifest(wanted.digest.as_ref()),
    }
}

fn receive(
    mut response: Response,
    cache: &Cache,
    wanted: &Wanted,
    limit: u64,
    progress: &dyn Fn(u64),
) -> Result<PathBuf> {
    let announced = response.length();
    if announced.max(wanted.size).is_some_and(|size| size > limit) {
        bail!(response.too_large(limit));
    }
    let file = cache.start()?;
    let mut writer = Hashing::new(file.open().map_err(|error| cache.unwritable(error))?);
    let (mut buffer, mut size, mut is_page) = (vec![0; 1 << 16], 0, false);
    while size <= wanted.size.unwrap_or(limit) {
        let count = response.read(&mut buffer)?;
        if count == 0 {
            break;
        }
        let bytes = &buffer[..count];
        is_page |= size == 0 && http::looks_like_page(bytes);
        size += count as u64;
        writer.write_all(bytes).map_err(|error| cache.unwritable(error))?;
        progress(count as u64);
    }
    let actual = writer.digest();
    bail!(match wanted.size {
        Some(stated) if size > stated && !is_page => {
            response.fault(format!("it is longer than the stated size of {stated} bytes"))
        }
        _ if actual == wanted.digest => return cache.keep(file, &actual),
        _ if is_page => response.login_page(),
        _ if size > limit => response.too_large(limit),
        // Without a length, a broken connection looks like the end of the file.
        Some(stated) if size < stated && announced.is_none() => {
            response.fault(format!("it was cut short after {size} of {stated} bytes")).passing()
        }
        None if announced.is_none() && response.header("transfer-encoding").is_none() => response
            .fault(format!("it was cut short or has changed: its digest is {actual}, not {}", wanted.digest))
            .passing(),
        _ => response
            .fault(format!("its digest is {actual}, not {}", wanted.digest))
            .hint("the file has changed, or the checksum is another file's, such as an earlier version's; find out which before you accept it"),
    })
}
