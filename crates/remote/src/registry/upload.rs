//! Getting one blob into a repository.

use super::Client;
use crate::http::{Body, Request, Response};
use scratchkit_common::{Result, bail, ensure, error};
use scratchkit_oci::Blob;
use scratchkit_tree::Content;
use std::cell::Cell;
use std::io::{self, Read};
use ureq::http::Method;
use url::Url;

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
                Ok(None) => return Ok(Arrival::Mounted),
                Ok(session) => opened = session,
                Err(error) if crate::retry::is_passing(&error) => return Err(error),
                // Some registries refuse a repository that is gone, or that these credentials may not read.
                Err(_) => {}
            }
        }
        let session = match opened {
            Some(session) => session,
            None => self.open_upload(blob, None)?.expect("only a mount ends without an upload"),
        };
        let content = content().inspect_err(|_| self.cancel(&session))?;
        self.upload(&session, blob, &content, progress).map(|()| Arrival::Uploaded)
    }

    fn has_blob(&self, blob: &Blob) -> Result<bool> {
        let url = self.url(&format!("blobs/{}", blob.digest));
        let response = self.push(&Request { method: Method::HEAD, pinned: true, ..Request::get(url) })?;
        // A repository that is not there yet may be "forbidden", and so may HEAD where storage has signed a GET.
        if matches!(response.status(), 403..=405) {
            return Ok(false);
        }
        let response = response.success(NO_REPOSITORY)?;
        // A login page has status 200 too.
        Ok(response.header("docker-content-digest") == Some(blob.digest.as_ref())
            || response.header("content-length") == Some(&blob.size.to_string()))
    }

    /// `None` if the blob was mounted.
    fn open_upload(&self, blob: &Blob, from: Option<&str>) -> Result<Option<Session>> {
        let (mut url, mut scopes) = (self.url("blobs/uploads/"), vec![self.scope("pull,push")]);
        if let Some(from) = from {
            url.query_pairs_mut().append_pair("mount", blob.digest.as_ref()).append_pair("from", from);
            scopes.push(format!("repository:{from}:pull"));
        }
        let body = Some(Body { size: 0, open: &|| Ok(Box::new(io::empty())) });
        let request = Request { method: Method::POST, body, ..Request::get(url) };
        let response = accepted(self.registry.send(self.http, &request, &scopes)?)?;
        if response.status() == 201 && from.is_some() {
            return Ok(None);
        }
        let url = response.location()?;
        if !self.registry.may_entrust(self.http, &url) {
            let cause = format!("it sends the upload to {}, which has no TLS", url.origin().ascii_serialization());
            bail!(response.fault(cause).hint("a proxy before the registry must pass X-Forwarded-Proto"));
        }
        Ok(Some(Session { url, scopes }))
    }

    fn upload(&self, session: &Session, blob: &Blob, content: &Content, progress: &dyn Fn(u64)) -> Result<()> {
        let damaged = || error!("the blob {} is damaged", blob.digest, hint = "build or fetch the image again");
        ensure!(content.size() == blob.size, damaged());
        let mut url = session.url.clone();
        url.query_pairs_mut().append_pair("digest", blob.digest.as_ref());
        let failure = Cell::new(None);
        let open = || Ok(Box::new(Watched { inner: content.open()?, progress, failure: &failure }) as Box<dyn Read>);
        let request = Request {
            method: Method::PUT,
            headers: &[("content-type", "application/octet-stream")],
            body: Some(Body { size: blob.size, open: &open }),
            ..Request::get(url)
        };
        let sent = self.registry.send(self.http, &request, &session.scopes);
        let response = failure.take().map_or(sent, |error| Err(error.into()))?;
        match response.status() {
            // It has timed out, or was used up by a sending whose token expired.
            404 | 416 => bail!(response.fault("the registry has lost the upload").passing()),
            400 if content.digest()? != blob.digest => bail!(damaged()),
            _ => accepted(response).map(drop),
        }
    }

    /// The registry also ends it by itself, later.
    fn cancel(&self, session: &Session) {
        let request = Request { method: Method::DELETE, ..Request::get(session.url.clone()) };
        let _ = self.registry.send(self.http, &request, &session.scopes);
    }
}

pub(super) const NO_REPOSITORY: &str = "check the name; some registries need a repository to be created first";

/// The answer to a request that changes something. Its body is read, which also frees the connection for the next.
pub(super) fn accepted(response: Response) -> Result<Response> {
    let mut response = response.success(NO_REPOSITORY)?;
    ensure!(!crate::http::looks_like_page(&response.read_all(1 << 20)?), response.login_page());
    Ok(response)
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
