//! The command line. No message repeats a URL, a header or a stray word: any of them can be a credential.

use crate::exchange::unescape;
use crate::http::Header;
use crate::result::Result;
use crate::system::lossy;
use crate::target::{Scheme, Target};
use alloc::format;
use alloc::vec::Vec;
use core::time::Duration;
use rustls::pki_types::ServerName;
use scratchkit_bare::Invocation;
use scratchkit_bare::number::decimal;
use scratchkit_bare::options::{self, Spec, Takes};

pub const HELP: &str = "\
Usage: probe [OPTION]... URL...
Exit with 0 if one URL answers, and otherwise with 1.
A URL is http://HOST[:PORT][/PATH], https://HOST[:PORT][/PATH] or tcp://HOST:PORT.

  -t, --timeout TIME      limit for everything, such as 500ms, 3s or 2m (default: 5s; with --wait, 60s)
  -w, --wait              try again until one URL answers
  -H, --header 'N: V'     send a header
      --send TEXT         on tcp://, send this; it may hold \\r, \\n and \\\\
      --expect TEXT       on tcp://, the answer must contain this
      --ca FILE           trust these certificates, instead of SSL_CERT_FILE or the image's
      --cert FILE         present this client certificate
      --key FILE          its private key (default: the --cert file)
      --server-name NAME  ask for and verify this name, instead of the URL's host
  -k, --insecure          accept any server certificate";

const IMAGE_BUNDLE: &[u8] = b"/etc/ssl/certs/ca-certificates.crt";

#[derive(Clone, Copy)]
enum Key {
    Timeout,
    Wait,
    Header,
    Send,
    Expect,
    Ca,
    Cert,
    Private,
    ServerName,
    Insecure,
    Help,
}

const OPTIONS: &[Spec<Key>] = &[
    Spec("t", "timeout", Takes::Value, Key::Timeout),
    Spec("w", "wait", Takes::Nothing, Key::Wait),
    Spec("H", "header", Takes::Value, Key::Header),
    Spec("", "send", Takes::Value, Key::Send),
    Spec("", "expect", Takes::Value, Key::Expect),
    Spec("", "ca", Takes::Value, Key::Ca),
    Spec("", "cert", Takes::Value, Key::Cert),
    Spec("", "key", Takes::Value, Key::Private),
    Spec("", "server-name", Takes::Value, Key::ServerName),
    Spec("k", "insecure", Takes::Nothing, Key::Insecure),
    Spec("", "help", Takes::Nothing, Key::Help),
];

#[derive(Default)]
pub struct Settings {
    pub targets: Vec<Target>,
    pub timeout: Duration,
    pub wait: bool,
    pub headers: Vec<Header>,
    pub send: Option<Vec<u8>>,
    pub expect: Option<Vec<u8>>,
    pub ca_files: Vec<&'static [u8]>,
    pub cert_file: Option<&'static [u8]>,
    pub key_file: Option<&'static [u8]>,
    pub server_name: Option<ServerName<'static>>,
    pub insecure: bool,
}

impl Settings {
    /// `None` asks for [`HELP`].
    pub fn parse(invocation: &Invocation) -> Result<Option<Self>> {
        let line = options::parse(OPTIONS, invocation.args.get(1..).unwrap_or_default())
            .map_err(|message| format!("{}; see probe --help", lossy(&message)))?;
        let (mut settings, mut timeout) = (Self::default(), None);
        for (key, value) in line.options {
            let value = value.unwrap_or_default();
            match key {
                Key::Timeout => {
                    timeout = Some(duration(value).ok_or("--timeout needs a time above 0, such as 500ms, 3s or 2m")?);
                }
                Key::Wait => settings.wait = true,
                Key::Header => settings.headers.push(Header::parse(value)?),
                Key::Send => set_text(&mut settings.send, "--send", value)?,
                Key::Expect => set_text(&mut settings.expect, "--expect", value)?,
                Key::Ca => settings.ca_files.push(value),
                Key::Cert => settings.cert_file = Some(value),
                Key::Private => settings.key_file = Some(value),
                Key::ServerName => {
                    let name = ServerName::try_from(value);
                    settings.server_name =
                        Some(name.or(Err("--server-name needs a host name or address, with no port"))?);
                }
                Key::Insecure => settings.insecure = true,
                Key::Help => return Ok(None),
            }
        }
        for (number, url) in (1..).zip(line.operands) {
            settings.targets.push(Target::parse(url).map_err(|fault| format!("URL {number} {fault}"))?);
        }
        if settings.targets.is_empty() {
            return Err("no URL is given; see probe --help".into());
        }
        let has_exchange = settings.send.is_some() || settings.expect.is_some();
        if has_exchange && settings.targets.iter().any(|target| target.scheme != Scheme::Tcp) {
            return Err("--send and --expect work only with tcp:// URLs".into());
        }
        if settings.key_file.is_some() && settings.cert_file.is_none() {
            return Err("--key needs --cert".into());
        }
        if settings.insecure && !settings.ca_files.is_empty() {
            return Err("--insecure would ignore --ca; give only one of them".into());
        }
        if settings.ca_files.is_empty() {
            let named = invocation.var(b"SSL_CERT_FILE").filter(|path| !path.is_empty());
            settings.ca_files.push(named.unwrap_or(IMAGE_BUNDLE));
        }
        settings.timeout = timeout.unwrap_or(Duration::from_secs(if settings.wait { 60 } else { 5 }));
        Ok(Some(settings))
    }
}

fn set_text(setting: &mut Option<Vec<u8>>, option: &str, value: &[u8]) -> Result<()> {
    let text = unescape(value).ok_or_else(|| format!(r"{option} knows only the escapes \r, \n and \\"))?;
    if text.is_empty() || setting.replace(text).is_some() {
        return Err(format!("{option} needs one text that is not empty"));
    }
    Ok(())
}

/// A number with up to three decimals, and a unit that defaults to seconds.
fn duration(text: &[u8]) -> Option<Duration> {
    let text = str::from_utf8(text).ok()?;
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit_millis = match &text[number.len()..] {
        "ms" => 1,
        "" | "s" => 1000,
        "m" => 60_000,
        "h" => 3_600_000,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, "0"));
    let scale = *[100, 10, 1].get(fraction.len().checked_sub(1)?)?;
    let thousandths = u64::from(decimal(whole.as_bytes())?) * 1000 + u64::from(decimal(fraction.as_bytes())?) * scale;
    Some(Duration::from_micros(thousandths.checked_mul(unit_millis)?)).filter(|time| !time.is_zero())
}

#[test]
fn times_take_a_unit_and_decimals() {
    for (text, millis) in
        [("3", 3000), ("0.25", 250), ("1.5s", 1500), ("500ms", 500), ("2m", 120_000), ("1h", 3_600_000)]
    {
        assert_eq!(duration(text.as_bytes()), Some(Duration::from_millis(millis)), "{text}");
    }
    for text in ["", "0", "-1", "s", "1.", "1.2345", "1d", "1m30s", "99999999999"] {
        assert_eq!(duration(text.as_bytes()), None, "{text}");
    }
}
