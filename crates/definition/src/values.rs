//! Single values that are written as text, such as modes, durations and ports.

use crate::diagnosis;
use schemars::JsonSchema;
use scratchkit_common::{Context, Error, Result, bail, ensure, error, spelling};
use scratchkit_oci::{Digest, Platform};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::str::FromStr;

#[derive(Clone, Copy)]
pub struct Mode(pub u32);

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mode = u32::from_str_radix(text.trim_start_matches("0o"), 8).ok().filter(|mode| *mode <= 0o7777);
        mode.map(Self).with_context(|| error!("{text:?} is not a mode", hint = "write it in octal, such as \"0755\""))
    }
}

/// The name of a user, a group or a layer.
#[derive(Clone)]
pub struct Name(pub String);

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let starts_well = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        ensure!(
            starts_well && text.len() <= 32 && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)),
            "{text:?} is not a name",
            hint = "start with a letter, and use up to 32 letters, digits, `_`, `.` and `-`"
        );
        Ok(Self(text.to_owned()))
    }
}

#[derive(Clone)]
pub struct Duration {
    pub nanoseconds: i64,
}

impl FromStr for Duration {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = text.parse::<jiff::SignedDuration>().ok().and_then(|time| i64::try_from(time.as_nanos()).ok());
        // Docker refuses anything between zero and a millisecond.
        let nanoseconds = parsed.filter(|time| *time == 0 || *time >= 1_000_000);
        nanoseconds.map(|nanoseconds| Self { nanoseconds }).with_context(|| {
            error!("{text:?} is not a duration", hint = "write it with a unit, such as \"500ms\", \"30s\" or \"1m30s\"")
        })
    }
}

/// Seconds since 1970.
#[derive(Clone)]
pub struct Time(pub u64);

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let seconds = text.parse().ok().or_else(|| text.parse::<jiff::Timestamp>().ok()?.as_second().try_into().ok());
        seconds.map(Self).with_context(|| {
            error!("{text:?} is not a time", hint = "write it as \"2026-01-31T00:00:00Z\", or as seconds since 1970")
        })
    }
}

/// As in `SIGTERM`, or a number.
#[derive(Clone)]
pub struct Signal(pub String);

impl Signal {
    /// In the order of their numbers, but for the last.
    const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT \
                         STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS RTMIN";

    pub fn number(&self) -> u8 {
        let name = self.0.strip_prefix("SIG").unwrap_or(&self.0);
        match name.strip_prefix("RTMIN") {
            // Engines count from glibc's first one.
            Some(offset) => 34 + offset.parse().unwrap_or(0),
            None => {
                let named = (1..).zip(Self::NAMES.split(' ')).find(|(_, known)| *known == name);
                named.map_or_else(|| name.parse().expect("it is a name or a number"), |(number, _)| number)
            }
        }
    }
}

impl FromStr for Signal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let upper = text.to_ascii_uppercase();
        let name = upper.strip_prefix("SIG").unwrap_or(&upper);
        if let Ok(number @ 1..=64) = name.parse::<u8>() {
            return Ok(Self(number.to_string()));
        }
        let real_time = name.strip_prefix("RTMIN+").is_some_and(|offset| matches!(offset.parse(), Ok(1_u8..=15)));
        if !real_time && !Self::NAMES.split(' ').any(|known| known == name) {
            bail!("unknown signal {text:?}", hint = "{}", spelling::suggest(name, Self::NAMES.split(' ')));
        }
        Ok(Self(format!("SIG{name}")))
    }
}

/// The number of a Linux capability.
pub struct Capability(pub usize);

impl FromStr for Capability {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // In the order of their numbers in linux/capability.h.
        const NAMES: &str = "chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap \
            linux_immutable net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio \
            sys_chroot sys_ptrace sys_pacct sys_admin sys_boot sys_nice sys_resource sys_time sys_tty_config mknod \
            lease audit_write audit_control setfcap mac_override mac_admin syslog wake_alarm block_suspend audit_read \
            perfmon bpf checkpoint_restore";
        let lower = text.to_ascii_lowercase();
        let name = lower.strip_prefix("cap_").unwrap_or(&lower);
        let number = NAMES.split(' ').position(|known| known == name);
        number.map(Self).with_context(|| {
            error!("unknown capability {text:?}", hint = "{}", spelling::suggest(name, NAMES.split(' ')))
        })
    }
}

/// As in `8080/tcp`.
#[derive(Clone, JsonSchema)]
#[schemars(with = "WrittenPort")]
pub struct Port(pub String);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a port, such as 8080 or \"53/udp\"")]
enum WrittenPort {
    Number(i64),
    Text(String),
}

impl<'de> Deserialize<'de> for Port {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = match WrittenPort::deserialize(from)? {
            WrittenPort::Number(number) => number.to_string(),
            WrittenPort::Text(text) => text,
        };
        text.parse().map_err(diagnosis::through_serde)
    }
}

impl FromStr for Port {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_ascii_lowercase();
        let (number, protocol) = text.split_once('/').unwrap_or((&text, "tcp"));
        match (number.parse::<u16>(), protocol) {
            (Ok(number @ 1..), "tcp" | "udp" | "sctp") => Ok(Self(format!("{number}/{protocol}"))),
            _ => bail!("{text:?} is not a port", hint = "write a number from 1 to 65535, and \"53/udp\" for UDP"),
        }
    }
}

/// A number of bytes, written with a unit.
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const UNITS: [(&str, u64); 7] = [
            ("b", 1),
            ("kb", 1_000),
            ("mb", 1_000_000),
            ("gb", 1_000_000_000),
            ("kib", 1 << 10),
            ("mib", 1 << 20),
            ("gib", 1 << 30),
        ];
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text.trim()[number.len()..]));
        let number = number.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        let size = number.zip(unit).map(|(number, (_, bytes))| Self((number * *bytes as f64) as u64));
        size.with_context(|| {
            error!("{text:?} is not a size", hint = "write it with a unit, such as \"20 MiB\" or \"1.5 GB\"")
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a checksum in quotes, or a table such as { \"linux/amd64\" = \"...\" }")]
pub enum Checksum {
    ForAll(String),
    ByPlatform(BTreeMap<String, String>),
}

impl Checksum {
    pub fn for_platform(&self, platform: Platform) -> Result<Digest> {
        let table = match self {
            Self::ForAll(text) => return parse_sha256(text),
            Self::ByPlatform(table) => table,
        };
        let full = |key: &str| if key.contains('/') { key.parse() } else { format!("linux/{key}").parse() };
        let known =
            table.iter().map(|(key, text)| Ok((full(key)?, text))).collect::<Result<BTreeMap<Platform, _>>>()?;
        let missing = || error!("there is no checksum for {platform}", hint = "add \"{platform}\" = \"...\"");
        parse_sha256(known.get(&platform).with_context(missing)?)
    }
}

/// In either letter case, with or without `sha256:` in front.
pub fn parse_sha256(text: &str) -> Result<Digest> {
    let hex = text.trim().to_ascii_lowercase();
    let parsed = format!("sha256:{}", hex.trim_start_matches("sha256:")).parse();
    parsed.ok().with_context(|| error!("{text:?} is not a SHA-256 checksum", hint = "it has 64 hexadecimal digits"))
}
