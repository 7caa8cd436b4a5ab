//! `+FORMAT`, as GNU's `date` reads it in the C locale.

use alloc::vec::Vec;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_syntax::text::nth_item;
use tz::DateTime;

const DAYS: &[u8] = b"Sunday,Monday,Tuesday,Wednesday,Thursday,Friday,Saturday";
const MONTHS: &[u8] = b"January,February,March,April,May,June,July,August,September,October,November,December";

pub fn show(mut format: &[u8], time: &DateTime) -> Outcome<Vec<u8>> {
    let mut shown = Vec::new();
    while let Some(byte) = format.split_off_first() {
        if *byte != b'%' {
            shown.push(*byte);
            continue;
        }
        let flags = format.iter().take_while(|byte| b"-_^:0123456789".contains(byte)).count();
        let specifier;
        (specifier, format) = format.split_at(format.len().min(flags + 1));
        let unsupported = || text!(Quoted(&text!("%", specifier)), " is not supported: write %% for a percent sign");
        shown.extend_from_slice(&field(specifier, time).ok_or_else(unsupported)?);
    }
    Ok(shown)
}

/// `specifier` is what follows the `%`.
fn field(specifier: &[u8], time: &DateTime) -> Option<Vec<u8>> {
    let nanoseconds = |digits: u8| padded(time.nanoseconds().into(), 9, b'0')[..digits.into()].to_vec();
    Some(match *specifier {
        [b'N'] => nanoseconds(9),
        [digits @ b'1'..=b'9', b'N'] => nanoseconds(digits - b'0'),
        [b'z'] => offset(time, ""),
        [b':', b'z'] => offset(time, ":"),
        [letter] => match number(letter, time) {
            Some((value, width, filler)) => padded(value, width, filler),
            None => words(letter, time)?,
        },
        [flag @ (b'-' | b'_' | b'0'), letter] => {
            let (value, width, _) = number(letter, time)?;
            padded(value, if flag == b'-' { 0 } else { width }, if flag == b'0' { b'0' } else { b' ' })
        }
        [b'^', letter @ (b'a' | b'A' | b'b' | b'B' | b'h' | b'Z')] => words(letter, time)?.to_ascii_uppercase(),
        _ => return None,
    })
}

/// The value, its width, and what fills that.
fn number(letter: u8, time: &DateTime) -> Option<(i64, usize, u8)> {
    let (year, hour) = (i64::from(time.year()), i64::from(time.hour()));
    let (day, since_sunday) = (i64::from(time.year_day()), i64::from(time.week_day()));
    let since_monday = (since_sunday + 6) % 7;
    let (week_year, week) = iso_week(year, day - since_monday + 3);
    let (value, width) = match letter {
        b'C' => (year / 100, 2),
        b'd' | b'e' => (time.month_day().into(), 2),
        b'g' => (week_year % 100, 2),
        b'G' => (week_year, 4),
        b'H' | b'k' => (hour, 2),
        b'I' | b'l' => ((hour + 11) % 12 + 1, 2),
        b'j' => (day + 1, 3),
        b'm' => (time.month().into(), 2),
        b'M' => (time.minute().into(), 2),
        b's' => (time.unix_time(), 1),
        b'S' => (time.second().into(), 2),
        b'u' => (since_monday + 1, 1),
        b'U' => ((day + 7 - since_sunday) / 7, 2),
        b'V' => (week, 2),
        b'w' => (since_sunday, 1),
        b'W' => ((day + 7 - since_monday) / 7, 2),
        b'y' => (year % 100, 2),
        b'Y' => (year, 4),
        _ => return None,
    };
    Some((value, width, if b"ekl".contains(&letter) { b' ' } else { b'0' }))
}

/// A week belongs to the year of its Thursday, which is given as a day of `year`, counted from 0.
fn iso_week(year: i64, thursday: i64) -> (i64, i64) {
    let length = |year: i64| 365 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    match thursday {
        ..0 => (year - 1, (thursday + length(year - 1)) / 7 + 1),
        _ if thursday >= length(year) => (year + 1, 1),
        _ => (year, thursday / 7 + 1),
    }
}

fn words(letter: u8, time: &DateTime) -> Option<Vec<u8>> {
    let (day, month) = (nth_item(DAYS, time.week_day().into())?, nth_item(MONTHS, usize::from(time.month()) - 1)?);
    let format: &[u8] = match (letter, time.hour() < 12) {
        (b'%', _) => return Some(text!("%")),
        (b'a', _) => &day[..3],
        (b'A', _) => day,
        (b'b' | b'h', _) => &month[..3],
        (b'B', _) => month,
        (b'c', _) => b"%a %b %e %T %Y",
        (b'D' | b'x', _) => b"%m/%d/%y",
        (b'F', _) => b"%Y-%m-%d",
        (b'n', _) => b"\n",
        (b'p', true) => b"AM",
        (b'p', false) => b"PM",
        (b'P', true) => b"am",
        (b'P', false) => b"pm",
        (b'r', _) => b"%I:%M:%S %p",
        (b'R', _) => b"%H:%M",
        (b't', _) => b"\t",
        (b'T' | b'X', _) => b"%H:%M:%S",
        (b'Z', _) => time.local_time_type().time_zone_designation().as_bytes(),
        _ => return None,
    };
    show(format, time).ok()
}

fn offset(time: &DateTime, separator: &str) -> Vec<u8> {
    let seconds = time.local_time_type().ut_offset();
    let minutes = i64::from(seconds).abs() / 60;
    text!(if seconds < 0 { "-" } else { "+" }, padded(minutes / 60, 2, b'0'), separator, padded(minutes % 60, 2, b'0'))
}

fn padded(value: i64, width: usize, filler: u8) -> Vec<u8> {
    let mut digits = text!(value.unsigned_abs());
    while digits.len() < width {
        digits.insert(0, filler);
    }
    digits
}
