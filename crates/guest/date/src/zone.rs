//! The time zone, from `TZ` or /etc/localtime.

use alloc::vec;
use alloc::vec::Vec;
use rustix::fs::OFlags;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::{complain, files, text};
use tz::{LocalTimeType, TimeZone, TimeZoneSettings};

const LOCAL: &[u8] = b"/etc/localtime";
/// Far more than any zone's file has.
const MAX_FILE: usize = 64 << 10;

/// `name` is the value of `TZ`. As with a C library, a zone that cannot be read is no failure, and gives UTC.
pub fn at(seconds: i64, name: Option<&[u8]>) -> LocalTimeType {
    let utc = LocalTimeType::new(0, false, Some(b"UTC")).unwrap_or(LocalTimeType::utc());
    let name = name.map_or(LOCAL, |name| name.strip_prefix(b":").unwrap_or(name));
    if matches!(name, b"" | b"UTC" | b"Etc/UTC") || name == LOCAL && files::status(LOCAL, false).is_err() {
        return utc;
    }
    load(name).and_then(|zone| zone.find_local_time_type(seconds).ok().copied()).unwrap_or_else(|| {
        complain!("date: cannot read the time zone ", Quoted(name), ", so this is UTC: check it, or add tzdata");
        utc
    })
}

fn load(name: &[u8]) -> Option<TimeZone> {
    match read(&text!(if name.starts_with(b"/") { "" } else { "/usr/share/zoneinfo/" }, name)) {
        Some(bytes) => TimeZone::from_tz_data(&bytes).ok(),
        // A rule such as `CET-1CEST,M3.5.0,M10.5.0/3`.
        None => {
            TimeZoneSettings::new(&[], |_| Err(core::fmt::Error.into())).parse_posix_tz(str::from_utf8(name).ok()?).ok()
        }
    }
}

fn read(path: &[u8]) -> Option<Vec<u8>> {
    let (file, mut bytes, mut length) = (files::open(path, OFlags::RDONLY, 0).ok()?, vec![0; MAX_FILE], 0);
    while let read @ 1.. = rustix::io::read(&file, &mut bytes[length..]).ok()? {
        length += read;
    }
    bytes.truncate(length);
    Some(bytes)
}
