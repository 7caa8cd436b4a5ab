//! The small languages of single values.

use scratchkit_common::{Context, Error, Result, bail, ensure, error, spelling};
use serde::Deserialize;
use std::str::FromStr;

#[derive(Clone, Copy)]
pub(crate) struct Mode(pub(crate) u32);

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mode = u32::from_str_radix(text.trim_start_matches("0o"), 8).ok().filter(|mode| *mode <= 0o7777);
        mode.map(Self).with_context(|| error!("{text:?} is not a mode", hint = "write it in octal, such as \"0755\""))
    }
}

/// The name of a user, a group or a layer.
#[derive(Clone)]
pub(crate) struct Name(pub(crate) String);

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

pub(crate) struct Duration {
    pub(crate) nanoseconds: i64,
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
pub(crate) struct Time(pub(crate) u64);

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
pub(crate) struct Signal(pub(crate) String);

impl FromStr for Signal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT \
                             STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS RTMIN";
        let upper = text.to_ascii_uppercase();
        let name = upper.strip_prefix("SIG").unwrap_or(&upper);
        if let Ok(number @ 1..=64) = name.parse::<u8>() {
            return Ok(Self(number.to_string()));
        }
        let real_time = name.strip_prefix("RTMIN+").is_some_and(|offset| matches!(offset.parse(), Ok(1_u8..=15)));
        if !real_time && !NAMES.split(' ').any(|known| known == name) {
            bail!("unknown signal {text:?}", hint = "{}", spelling::suggest(name, NAMES.split(' ')));
        }
        Ok(Self(format!("SIG{name}")))
    }
}

/// The number of a Linux capability.
pub(crate) struct Capability(pub(crate) usize);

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
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(try_from = "WrittenPort")]
pub(crate) struct Port(pub(crate) String);

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "expected a port, such as 8080 or \"53/udp\"")]
enum WrittenPort {
    Number(i64),
    Text(String),
}

impl TryFrom<WrittenPort> for Port {
    type Error = Error;

    fn try_from(written: WrittenPort) -> Result<Self> {
        match written {
            WrittenPort::Number(number) => number.to_string().parse(),
            WrittenPort::Text(text) => text.parse(),
        }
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
