//! The columns of a long listing.

use alloc::vec::Vec;
use rustix::fs::FileType;
use scratchkit_bare::text;

/// As in `drwxrwxrwt`.
pub(crate) fn mode(kind: FileType, mode: u32) -> Vec<u8> {
    let mut letters = text!(match kind {
        FileType::Directory => "d",
        FileType::Symlink => "l",
        FileType::Fifo => "p",
        FileType::Socket => "s",
        FileType::CharacterDevice => "c",
        FileType::BlockDevice => "b",
        _ => "-",
    });
    letters.extend(
        b"rwxrwxrwx".iter().zip(0..).map(|(letter, at)| if mode & (0o400 >> at) == 0 { b'-' } else { *letter }),
    );
    for (bit, at, letter) in [(0o4000, 3, b's'), (0o2000, 6, b's'), (0o1000, 9, b't')] {
        if mode & bit != 0 {
            letters[at] = if letters[at] == b'x' { letter } else { letter.to_ascii_uppercase() };
        }
    }
    letters
}

/// As in `1.5K` and `12M`, rounded up.
pub(crate) fn human_size(bytes: u64) -> Vec<u8> {
    if bytes < 1024 {
        return text!(bytes);
    }
    let mut units = ["K", "M", "G", "T", "P"].into_iter().zip((10..).step_by(10));
    let (unit, shift) = units.find(|(_, shift)| bytes.div_ceil(1 << shift) < 1024).unwrap_or(("E", 60));
    match bytes.saturating_mul(10).div_ceil(1 << shift) {
        tenths @ ..100 => text!(tenths / 10, ".", tenths % 10, unit),
        _ => text!(bytes.div_ceil(1 << shift), unit),
    }
}

/// In UTC: with the hour if it is within the last half year, and otherwise with the year.
pub(crate) fn date(seconds: i64, now: i64) -> Vec<u8> {
    const CYCLE: i64 = 146_097;
    let is_leap = |year: i64| year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = seconds.div_euclid(86_400);
    // The calendar repeats every 400 years.
    let (mut year, mut month, mut day) = (1970 + 400 * days.div_euclid(CYCLE), 0, days.rem_euclid(CYCLE));
    loop {
        let length = [31, 28 + i64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < length {
            break;
        }
        (day, month) = (day - length, (month + 1) % 12);
        year += i64::from(month == 0);
    }
    let two = |number: i64, filler: &str| text!(if number < 10 { filler } else { "" }, number.unsigned_abs());
    let minutes = seconds.rem_euclid(86_400) / 60;
    let is_recent = (0..31_556_952 / 2).contains(&now.saturating_sub(seconds));
    let last = if is_recent {
        text!(two(minutes / 60, "0"), ":", two(minutes % 60, "0"))
    } else {
        text!(" ", year.unsigned_abs())
    };
    text!(&"JanFebMarAprMayJunJulAugSepOctNovDec"[month * 3..][..3], " ", two(day + 1, " "), " ", last)
}

/// A name with `?` for each control character, so that it cannot steer a terminal.
pub(crate) fn harmless(name: &[u8]) -> Vec<u8> {
    name.iter().map(|byte| if byte.is_ascii_control() { b'?' } else { *byte }).collect()
}
