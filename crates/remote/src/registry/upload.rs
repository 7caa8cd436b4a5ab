//! Getting one blob into a repository.

use super::client::{Client, NO_REPOSITORY, accepted};
use super::manifests::BLOCKED;
use crate::fault::Fault;
use crate::http::{Body, Request, Response};
use crate::retry;
use scratchkit_common::{Result, bail, ensure, error};
use scratchkit_oci::Blob;
use scratchkit_tree::Content;
use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use ureq::http::Method;
use url::Url;

/// After a request was too large, chunks are halved from the first size down to the second. Cloudflare takes 100 MB,
/// and nginx by default 1 MiB.
const LARGEST_CHUNK: u64 = 64 << 20;
const SMALLEST_CHUNK: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arrival {
    Existing,
    Mounted,
    Uploaded,
}

/// An upload that the registry has opened. It goes on with the token that opened it, which is known to be fresh.
struct Session {
    url: Url,
    scopes: Vec<String>,
    /// The registry's `OCI-Chunk-Min-Length`.
    smallest_chunk: u64,
}

impl Client<'_> {
    /// One try, with an upload of its own, since registries disagree about resuming one.
    pub(crate) fn put_blob(
        &self,
        blob: &Blob,
        mounts: &[&str],
        content: &dyn Fn() -> Result<Content>,
        progress: &dyn Fn(u64),
    ) -> Result<Arrival> {
        if self.has_blob(blob)? {
            return Ok(Arrival::Existing);
        }
        let mut opened = None;
        for from in mounts {
            if let Some(unused) = opened.take() {
                self.cancel(&unused);
            }
            match self.open_upload(blob, Some(from)) {
                Ok(None) if self.has_blob(blob)? => return Ok(Arrival::Mounted),
                Ok(session) => opened = session,
                Err(error) if retry::asks_for_pause(&error) => return Err(error),
                // A mount only saves time. Registries refuse one, or fail at it, in many ways.
                Err(_) => {}
            }
        }
        loop {
            let session = match opened.take() {
                Some(session) => session,
                None => self.open_upload(blob, None)?.expect("only a mount ends without an upload"),
            };
            let content = content().inspect_err(|_| self.cancel(&session))?;
            let chunk = self.registry.request_limit.load(Relaxed).max(session.smallest_chunk).min(blob.size);
            let Err(error) = self.upload(&session, blob, &content, chunk, progress) else {
                return Ok(Arrival::Uploaded);
            };
            if Fault::status_of(&error) != Some(413) || chunk <= SMALLEST_CHUNK.max(session.smallest_chunk) {
                return Err(error);
            }
            self.cancel(&session);
            self.registry.request_limit.fetch_min(LARGEST_CHUNK.min(chunk.next_power_of_two() / 2), Relaxed);
        }
    }

    fn has_blob(&self, blob: &Blob) -> Result<bool> {
        let url = self.url(&format!("blobs/{}", blob.digest));
        let response = self.send(&Request { method: Method::HEAD, pinned: true, ..Request::get(url) })?;
        // A repository that is not there yet may be "forbidden", and so may HEAD where storage has signed a GET.
        if matches!(response.status(), 403..=405 | BLOCKED) {
            return Ok(false);
        }
        let response = response.success(NO_REPOSITORY)?;
        // A login page has status 200 too.
        Ok(response.header("docker-content-digest") == Some(blob.digest.as_ref())
            || response.header("content-length") == Some(&blob.size.to_string()))
    }

    /// `None` if the registry says that it has mounted the blob.
    fn open_upload(&self, blob: &Blob, from: Option<&str>) -> Result<Option<Session>> {
        let (mut url, mut scopes) = (self.url("blobs/uploads/"), vec![self.scope()]);
        if let Some(from) = from {
            url.query_pairs_mut().append_pair("mount", blob.digest.as_ref()).append_pair("from", from);
            scopes.push(format!("repository:{from}:pull"));
        }
        let body = Some(Body { size: 0, open: &|| Ok(Box::new(io::empty())) });
        let response = accepted(self.send_for(&Request { method: Method::POST, body, ..Request::get(url) }, &scopes)?)?;
        if response.status() == 201 && from.is_some() {
            return Ok(None);
        }
        let length = |name| response.header(name).and_then(|it| it.trim().parse::<u64>().ok()).filter(|it| *it > 0);
        self.registry.request_limit.fetch_min(length("oci-chunk-max-length").unwrap_or(u64::MAX), Relaxed);
        let smallest_chunk = length("oci-chunk-min-length").unwrap_or(0);
        Ok(Some(Session { url: self.upload_location(&response)?, scopes, smallest_chunk }))
    }

    fn upload_location(&self, response: &Response) -> Result<Url> {
        let url = response.location()?;
        if !self.may_entrust(&url) {
            let cause = format!("it sends the upload to {}, which has no TLS", url.origin().ascii_serialization());
            bail!(response.fault(cause).hint("a proxy before the registry must pass X-Forwarded-Proto"));
        }
        Ok(url)
    }

    /// In one request if `chunk` allows it, since some registries take no chunks.
    fn upload(
        &self,
        session: &Session,
        blob: &Blob,
        content: &Content,
        chunk: u64,
        progress: &dyn Fn(u64),
    ) -> Result<()> {
        let damaged = || error!("the blob {} is damaged", blob.digest, hint = "build or fetch the image again");
        ensure!(content.size() == blob.size, damaged());
        let send = |request: Request<'_>, part: Range<u64>| {
            let failure = Cell::new(None);
            let open = || {
                let mut file = content.open()?;
                file.seek(SeekFrom::Start(part.start))?;
                Ok(Box::new(Watched { inner: file.take(part.end - part.start), progress, failure: &failure })
                    as Box<dyn Read>)
            };
            let body = Some(Body { size: part.end - part.start, open: &open });
            let sent = self.send_for(&Request { body, ..request }, &session.scopes);
            let response = failure.take().map_or(sent, |error| Err(error.into()))?;
            match response.status() {
                // It has timed out, or was used up by a sending whose token expired.
                404 | 416 => bail!(response.fault("the registry has lost the upload").passing()),
                400 if content.digest()? != blob.digest => bail!(damaged()),
                _ => accepted(response),
            }
        };
        let (mut url, mut sent, kind) = (session.url.clone(), 0, ("content-type", "application/octet-stream"));
        while chunk < blob.size && sent < blob.size {
            let end = blob.size.min(sent + chunk);
            let headers = &[kind, ("content-range", &format!("{sent}-{}", end - 1))];
            let response = send(Request { method: Method::PATCH, headers, ..Request::get(url) }, sent..end)?;
            (url, sent) = (self.upload_location(&response)?, end);
        }
        url.query_pairs_mut().append_pair("digest", blob.digest.as_ref());
        send(Request { method: Method::PUT, headers: &[kind], ..Request::get(url) }, sent..blob.size).map(drop)
    }

    /// The registry also ends it by itself, later.
    fn cancel(&self, session: &Session) {
        let _ =
            self.send_for(&Request { method: Method::DELETE, ..Request::get(session.url.clone()) }, &session.scopes);
    }
}

/// Reports progress, and keeps a fault of the disk from being taken for one of the network.
struct Watched<'a, R> {
    inner: R,
    progress: &'a dyn Fn(u64),
    failure: &'a Cell<Option<io::Error>>,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|read| (self.progress)(*read as u64)).map_err(|error| {
            self.failure.set(Some(error));
            io::ErrorKind::Other.into()
        })
    }
}
