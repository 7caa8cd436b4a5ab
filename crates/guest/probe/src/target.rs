//! URLs.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::{Ipv4Addr, Ipv6Addr};
use rustls::pki_types::{IpAddr, ServerName};
use scratchkit_bare::number::decimal;

#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Http,
    Https,
    Tcp,
}

pub struct Target {
    pub scheme: Scheme,
    pub host: ServerName<'static>,
    /// Unlike `host`, it keeps a final dot, which turns the search list off.
    pub lookup_name: String,
    pub port: u16,
    /// With the query, ready for the request line.
    pub path: String,
    /// `user:password`, decoded.
    pub credentials: Option<Vec<u8>>,
    /// The only part that may be shown: paths and queries carry tokens too.
    pub origin: String,
}

impl Scheme {
    fn default_port(self) -> Option<u16> {
        match self {
            Self::Http => Some(80),
            Self::Https => Some(443),
            Self::Tcp => None,
        }
    }
}

impl Target {
    /// The error completes a sentence about the URL.
    pub fn parse(url: &[u8]) -> Result<Self, &'static str> {
        let url = str::from_utf8(url.trim_ascii()).or(Err("is not UTF-8"))?;
        if url.contains(|c: char| c == ' ' || c.is_control()) {
            return Err("holds a space or a control character; percent-encode it");
        }
        let (scheme_name, rest) = url.split_once("://").unwrap_or_default();
        let scheme_name = scheme_name.to_ascii_lowercase();
        let scheme = match scheme_name.as_str() {
            "http" => Scheme::Http,
            "https" => Scheme::Https,
            "tcp" => Scheme::Tcp,
            _ => return Err("does not start with http://, https:// or tcp://"),
        };
        let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        // The start of a password with a slash in it would otherwise be looked up and shown as the host.
        if tail.contains('@') {
            return Err("has an '@' after its host; write %40 for it, or percent-encode the password");
        }
        let (user, address) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (host, port) = match address.rsplit_once(':') {
            Some((host, port)) if !address.ends_with(']') => {
                let port = decimal(port.as_bytes()).and_then(|port| u16::try_from(port).ok());
                (host, port.filter(|port| *port != 0).ok_or("has a port that is not a number from 1 to 65535")?)
            }
            _ => (address, scheme.default_port().ok_or("needs a port, as in tcp://localhost:5432")?),
        };
        let path = tail.split('#').next().unwrap_or_default();
        if scheme == Scheme::Tcp && !(user.is_empty() && matches!(path, "" | "/")) {
            return Err("has a path or a user, which tcp:// cannot send");
        }
        let separator = if user.contains(':') { "" } else { ":" };
        Ok(Self {
            scheme,
            host: parse_host(host)
                .ok_or("has no valid host: give an ASCII name, an IPv4 address or [an IPv6 address]")?,
            lookup_name: host.trim_matches(['[', ']']).to_ascii_lowercase(),
            port,
            path: request_path(path),
            credentials: (!user.is_empty()).then(|| percent_decoded(format!("{user}{separator}").as_bytes())),
            origin: format!("{scheme_name}://{address}"),
        })
    }

    /// The `Host` header that asks this port for `name`.
    pub fn host_header(&self, name: &ServerName<'_>) -> String {
        let name = spelled(name);
        let host = if name.contains(':') { format!("[{name}]") } else { name };
        if self.scheme.default_port() == Some(self.port) { host } else { format!("{host}:{}", self.port) }
    }
}

pub fn spelled(name: &ServerName<'_>) -> String {
    match name {
        ServerName::DnsName(name) => name.as_ref().into(),
        ServerName::IpAddress(IpAddr::V4(address)) => Ipv4Addr::from(*address.as_ref()).to_string(),
        ServerName::IpAddress(IpAddr::V6(address)) => Ipv6Addr::from(*address.as_ref()).to_string(),
        _ => unreachable!("a name is parsed as one of the above"),
    }
}

fn parse_host(host: &str) -> Option<ServerName<'static>> {
    match host.strip_prefix('[') {
        Some(rest) => ServerName::try_from(rest.strip_suffix(']').filter(|address| address.contains(':'))?)
            .ok()
            .map(|name| name.to_owned()),
        None if host.contains(':') => None,
        None => ServerName::try_from(host.to_ascii_lowercase()).ok(),
    }
}

fn request_path(path: &str) -> String {
    let mut encoded = String::from(if path.starts_with('/') { "" } else { "/" });
    for byte in path.bytes() {
        if byte.is_ascii() { encoded.push(byte.into()) } else { encoded += &format!("%{byte:02X}") }
    }
    encoded
}

fn percent_decoded(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut decoded = Vec::new();
    while let [first, rest @ ..] = text {
        text = rest;
        if let (b'%', [high, low, after @ ..]) = (first, rest)
            && let (Some(high), Some(low)) = (digit(high), digit(low))
        {
            decoded.push((high << 4 | low) as u8);
            text = after;
        } else {
            decoded.push(*first);
        }
    }
    decoded
}
