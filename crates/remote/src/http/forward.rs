//! Plain HTTP through a proxy, as `GET http://HOST/PATH`.
//!
//! ureq would open a tunnel, which proxies commonly allow only to port 443. So it is told to ask the proxy itself for
//! `/http://HOST/PATH`, and the first slash is taken out on the wire. A connection carries only one request.

use crate::host;
use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};
use url::Url;

pub(super) fn uri(proxy: &Url, target: &str) -> String {
    format!("{}://{}/{target}", proxy.scheme(), host::name(proxy))
}

#[derive(Debug)]
pub(super) struct Forward;

impl<T: Transport> Connector<T> for Forward {
    type Out = Forwarding<T>;

    fn connect(&self, _: &ConnectionDetails, chained: Option<T>) -> Result<Option<Self::Out>, Error> {
        Ok(chained.map(|inner| Forwarding { inner, started: false }))
    }
}

#[derive(Debug)]
pub(super) struct Forwarding<T> {
    inner: T,
    started: bool,
}

impl<T: Transport> Transport for Forwarding<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let output = &mut self.inner.buffers().output()[..amount];
        if !self.started
            && let Some(slash) = output.iter().position(|byte| *byte == b'/')
        {
            output.copy_within(slash + 1.., slash);
            (amount, self.started) = (amount - 1, true);
        }
        self.inner.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.inner.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        !self.started && self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}
