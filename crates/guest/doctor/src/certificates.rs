//! The certificates that the builder and the launcher added, and when they expire.

use crate::processes::{self, kernel_file, labelled};
use crate::report::Report;
use alloc::vec::Vec;
use rustix::io::{Errno, Result};
use scratchkit_bare::{number, path, text};
use scratchkit_launch::files;
use scratchkit_launch::trust::{BUNDLE_PREFIX, MARK, MAX_FILE_SIZE};

const BUILT_IN: &[u8] = b"/usr/local/share/ca-certificates/extra-ca.crt";

pub(crate) fn list(report: &mut Report) {
    report.line(text!("Extra certificates"));
    let start = report.text.len();
    match files::read(BUILT_IN, MAX_FILE_SIZE) {
        Ok(pem) => describe(&pem, &text!("built in, from ", BUILT_IN), report),
        Err(Errno::NOENT) => {}
        Err(errno) => report.finding(text!("  ", BUILT_IN, " cannot be read: ", errno)),
    }
    let (mut seen, mut closed) = (Vec::new(), 0u32);
    for id in processes::ids(report) {
        let bundles = bundles_of(id).inspect_err(|errno| closed += u32::from(*errno == Errno::ACCESS));
        for bundle in bundles.unwrap_or_default() {
            let pem = files::read(&bundle, 2 * MAX_FILE_SIZE).unwrap_or_default();
            for (source, block) in marked(&pem) {
                if !seen.contains(&text!(source, block)) {
                    seen.push(text!(source, block));
                    describe(&block, &text!("in process ", id, ", from ", source), report);
                }
            }
        }
    }
    if report.text.len() == start {
        report.line(text!("  none found"));
    }
    if closed > 0 {
        report.line(text!("  ", closed, " processes are closed to this user: run doctor as theirs to see more"));
    }
}

/// A program may close its descriptors, or overwrite its environment with a title, so both are searched.
fn bundles_of(id: u32) -> Result<Vec<Vec<u8>>> {
    let process = text!("/proc/", id);
    let environment = files::read(&text!(process, "/environ"), MAX_FILE_SIZE)?;
    let named = environment.split(|byte| *byte == 0).filter_map(|entry| entry.strip_prefix(b"SSL_CERT_FILE="));
    let mut bundles: Vec<Vec<u8>> =
        named.filter(|file| is_bundle(file)).map(|file| text!(process, "/root", file)).collect();
    let descriptors = files::visible_names(&text!(process, "/fd"))?;
    let open = descriptors.iter().map(|number| text!(process, "/fd/", number));
    bundles.extend(open.filter(|link| files::link_target(link).is_ok_and(|target| is_bundle(&target))));
    Ok(bundles)
}

fn is_bundle(file: &[u8]) -> bool {
    let name = path::name(file);
    name.strip_prefix(b"memfd:").unwrap_or(name).starts_with(BUNDLE_PREFIX.as_bytes())
}

/// Each added block, with the file that it came from.
fn marked(bundle: &[u8]) -> Vec<(&[u8], Vec<u8>)> {
    let mut blocks: Vec<(&[u8], Vec<u8>)> = Vec::new();
    for line in bundle.split(|byte| *byte == b'\n') {
        if let Some(source) = line.strip_prefix(MARK.as_bytes()) {
            blocks.push((source, Vec::new()));
        } else if let Some((_, block)) = blocks.last_mut() {
            block.extend_from_slice(line);
        }
    }
    blocks
}

fn describe(pem: &[u8], origin: &[u8], report: &mut Report) {
    let read = scratchkit_certs::read(pem);
    for certificate in
        read.inspect_err(|why| report.finding(text!("  ", origin, ": ", why.cause()))).unwrap_or_default()
    {
        let end = certificate.expires();
        let line =
            |verb: &str, left: &[u8]| text!("  ", certificate.subject(), ": ", verb, end, left, " (", origin, ")");
        match seconds_since_1970(&end).zip(now()).map(|(end, now)| end - now) {
            Some(..0) => report.finding(line("EXPIRED ", b"")),
            Some(left) => report.line(line("expires ", &text!(", in ", left as u64 / 86_400, " days"))),
            None => report.line(line("expires ", b"")),
        }
    }
}

fn now() -> Option<i64> {
    let booted = number::decimal(labelled(&kernel_file(b"/proc/stat"), "btime "))?;
    let since = number::decimal(kernel_file(b"/proc/uptime").split(|byte| *byte == b'.').next()?)?;
    Some(i64::from(booted) + i64::from(since))
}

/// Of `YYYY-MM-DDTHH:MM:SSZ`.
fn seconds_since_1970(time: &[u8]) -> Option<i64> {
    let mut fields = time.split(|byte| !byte.is_ascii_digit()).map(|digits| number::decimal(digits).map(i64::from));
    let mut next = || fields.next().flatten();
    let (year, month, day, hour, minute, second) = (next()?, next()?, next()?, next()?, next()?, next()?);
    // Counting from March puts the leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469;
    Some(((days * 24 + hour) * 60 + minute) * 60 + second)
}

#[test]
fn dates_agree_with_posix() {
    assert_eq!(seconds_since_1970(b"1970-01-01T00:00:00Z"), Some(0));
    assert_eq!(seconds_since_1970(b"2000-03-01T00:00:01Z"), Some(951_868_801));
    assert_eq!(seconds_since_1970(b"2038-01-19T03:14:07Z"), Some(i32::MAX.into()));
}
