//! A server may refuse an upload by its headers, answer at once and close. Writing then fails, and ureq would report
//! that and never read the answer. So the rest of the request is dropped here, and the answer is read if there is one.

use std::io::ErrorKind;
use ureq::Error;
use ureq::unversioned::transport::time::Duration;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

/// An early answer has arrived by the time that writing fails.
const LAST_WAIT: Duration = Duration::Exact(std::time::Duration::from_millis(100));

#[derive(Debug)]
pub(super) struct EarlyAnswer;

impl<T: Transport> Connector<T> for EarlyAnswer {
    type Out = Listening<T>;

    fn connect(&self, _: &ConnectionDetails, chained: Option<T>) -> Result<Option<Self::Out>, Error> {
        Ok(chained.map(|inner| Listening { inner, is_broken: false, has_unread_answer: false }))
    }
}

#[derive(Debug)]
pub(super) struct Listening<T> {
    inner: T,
    is_broken: bool,
    has_unread_answer: bool,
}

impl<T: Transport> Transport for Listening<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        if self.is_broken {
            return Ok(());
        }
        let Err(error) = self.inner.transmit_output(amount, timeout) else { return Ok(()) };
        let has_stopped_reading = match &error {
            Error::Io(error) => matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset),
            other => matches!(other, Error::Timeout(_)),
        };
        let briefly = NextTimeout { per_read: Some(LAST_WAIT), ..NextTimeout::default() };
        if !has_stopped_reading || !self.inner.await_input(briefly).unwrap_or(false) {
            return Err(error);
        }
        (self.is_broken, self.has_unread_answer) = (true, true);
        Ok(())
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        if std::mem::take(&mut self.has_unread_answer) && !self.inner.buffers().input().is_empty() {
            return Ok(true);
        }
        self.inner.await_input(if self.is_broken {
            NextTimeout { per_read: Some(LAST_WAIT), ..timeout }
        } else {
            timeout
        })
    }

    fn is_open(&mut self) -> bool {
        !self.is_broken && self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}
