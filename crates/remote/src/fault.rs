//! Why a request failed, and whether another try may help.

use crate::host;
use scratchkit_common::Error;
use std::fmt;
use std::time::Duration;
use url::Url;

pub(crate) const VENDOR_FIRST: &str = "run `scratchkit vendor` where the network can be reached, and keep its folder";

#[derive(Debug)]
pub(crate) struct Fault {
    /// Fit to be shown.
    place: String,
    pub(crate) cause: String,
    hint: Option<String>,
    /// The least wait before another try, or `None` if one cannot help.
    pub(crate) retry_after: Option<Duration>,
    /// The server has answered before and now takes no connection, as while it restarts.
    pub(crate) is_outage: bool,
    /// Of the answer, if that was a refusal.
    pub(crate) status: Option<u16>,
}

impl Fault {
    pub(crate) fn new(url: &Url, cause: impl Into<String>) -> Self {
        Self {
            place: host::shown(url),
            cause: cause.into(),
            hint: None,
            retry_after: None,
            is_outage: false,
            status: None,
        }
    }

    pub(crate) fn offline(url: &Url) -> Self {
        Self::new(url, "--offline forbids connecting").hint(VENDOR_FIRST)
    }

    pub(crate) fn status_of(error: &Error) -> Option<u16> {
        error.downcast_ref::<Self>()?.status
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Marks it as one that another try may get past.
    pub(crate) fn passing(self) -> Self {
        Self { retry_after: Some(Duration::ZERO), ..self }
    }

    /// Only the origin is shown, since a signed link may have its secret in the path.
    pub(crate) fn redirected(mut self, from: &Url, to: &Url) -> Self {
        if from.origin() != to.origin() {
            self.place += &format!(" (redirected to {})", to.origin().ascii_serialization());
        }
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.cause)
    }
}

impl From<Fault> for Error {
    fn from(mut fault: Fault) -> Self {
        match fault.hint.take() {
            Some(hint) => Self::new(fault).with_hint(hint),
            None => Self::new(fault),
        }
    }
}
