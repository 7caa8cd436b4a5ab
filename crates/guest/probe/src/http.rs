//! One GET request, and the status of its answer.

use crate::result::Result;
use crate::target::Target;
use alloc::format;
use alloc::vec::Vec;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::ServerName;
use scratchkit_bare::text;

const MAX_HEAD: usize = 64 << 10;
const MAX_HEADERS: usize = 1024;

pub struct Header {
    name: &'static [u8],
    value: &'static [u8],
}

impl Header {
    pub fn parse(line: &'static [u8]) -> Result<Self> {
        let in_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(byte);
        let (name, rest) = line.split_at(line.iter().take_while(|byte| in_token(byte)).count());
        let value = rest.strip_prefix(b":").filter(|_| !name.is_empty());
        let value = value.ok_or("--header needs the form 'Name: value'")?.trim_ascii();
        if value.iter().any(|byte| byte.is_ascii_control() && *byte != b'\t') {
            return Err("a --header holds a line break or another control character; remove it".into());
        }
        Ok(Self { name, value })
    }
}

/// Each of `headers` replaces the default of its name.
pub fn request(target: &Target, name: &ServerName<'_>, headers: &[Header]) -> Vec<u8> {
    let authorization = target.credentials.as_ref().map(|pair| format!("Basic {}", STANDARD.encode(pair)));
    let defaults = [
        ("Host", Some(target.host_header(name))),
        ("User-Agent", Some("scratchkit-probe".into())),
        ("Accept", Some("*/*".into())),
        ("Connection", Some("close".into())),
        ("Authorization", authorization),
    ];
    let mut request = text!("GET ", target.path.as_str(), " HTTP/1.1\r\n");
    for (name, value) in defaults {
        let replaced = headers.iter().any(|header| header.name.eq_ignore_ascii_case(name.as_bytes()));
        if let Some(value) = value.filter(|_| !replaced) {
            request.extend(text!(name, ": ", value.as_str(), "\r\n"));
        }
    }
    for header in headers {
        request.extend(text!(header.name, ": ", header.value, "\r\n"));
    }
    text!(request, "\r\n")
}

/// The final status, from a stream whose pieces `receive` returns. An empty piece is its end.
pub fn read_status(mut receive: impl FnMut() -> Result<Vec<u8>>) -> Result<u16> {
    let mut parser = httparse::ParserConfig::default();
    parser.ignore_invalid_headers_in_responses(true).allow_multiple_spaces_in_response_status_delimiters(true);
    let (mut received, mut start) = (Vec::new(), 0);
    loop {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut response = httparse::Response::new(&mut headers);
        match (parser.parse_response(&mut response, &received[start..]), response.code) {
            (Ok(httparse::Status::Complete(length)), Some(100 | 102..=199)) => start += length,
            (Ok(httparse::Status::Complete(_)), Some(status)) => return Ok(status),
            (Err(httparse::Error::TooManyHeaders), _) => return Err("the answer has over 1024 headers".into()),
            (Err(_), _) => return Err("the answer is not HTTP/1; try https:// or tcp://".into()),
            _ if received.len() > MAX_HEAD => return Err("the answer has over 64 KiB of headers".into()),
            _ => match receive()? {
                piece if piece.is_empty() => return Err("the server hung up without a whole answer".into()),
                piece => received.extend(piece),
            },
        }
    }
}
