//! One try at one URL.

use crate::result::Result;
use crate::settings::Settings;
use crate::socket::Socket;
use crate::target::{Scheme, Target};
use crate::{exchange, http, lookup, tls};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::net::SocketAddr;
use rustix::net::SocketType;

/// Calls `enter` before each step that can hang.
pub fn run(target: &Target, settings: &Settings, enter: &dyn Fn(&str)) -> Result<String> {
    // Read here and not at the start: a service with TLS turned off has no such files, and its http:// URL must count.
    enter("reading certificates");
    let tls_config = (target.scheme == Scheme::Https).then(|| tls::configure(settings)).transpose()?;

    enter("looking up the name");
    let addresses: Vec<_> =
        lookup::addresses(&target.lookup_name)?.into_iter().map(|ip| SocketAddr::new(ip, target.port)).collect();

    enter("connecting");
    let socket = Socket::connect(&addresses, SocketType::STREAM)?;
    if target.scheme == Scheme::Tcp {
        if let Some(text) = &settings.send {
            enter("sending");
            socket.send(text)?;
        }
        let Some(expected) = &settings.expect else { return Ok("connected".into()) };
        enter("waiting for the expected text");
        return exchange::read_until(expected, || socket.receive()).map(|()| "got the expected text".into());
    }

    let status = if let Some(config) = tls_config {
        enter("in the TLS handshake");
        let name = settings.server_name.as_ref().unwrap_or(&target.host);
        let mut session = tls::Session::open(socket, config, name)?;
        enter("waiting for the answer");
        session.send(&http::request(target, name, &settings.headers))?;
        http::read_status(|| session.receive())?
    } else {
        enter("waiting for the answer");
        socket.send(&http::request(target, &target.host, &settings.headers))?;
        http::read_status(|| socket.receive())?
    };
    let answer = format!("status {status}");
    if (200..400).contains(&status) { Ok(answer) } else { Err(answer) }
}
