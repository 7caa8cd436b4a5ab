//! `sleep TIME...`

use core::ffi::CStr;
use core::time::Duration;
use scratchkit_bare::options;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Outcome, Report};
use scratchkit_bare::signal::{STOP_REQUESTS, SignalSet};
use scratchkit_bare::{Invocation, raw, text};

const USAGE: &str = "Usage: sleep TIME...\nA time is a number with an optional s, m, h or d, or infinity.";

pub fn main(invocation: Invocation) -> u8 {
    crate::run("sleep", USAGE, 1, &invocation, run)
}

fn run(report: &Report, args: &[&CStr]) -> Outcome {
    let line = options::parse::<()>(&[], args).map_err(|message| report.misuse(message))?;
    let mut total = Duration::ZERO;
    for word in crate::required(report, line.operands)? {
        let time = interval(word).ok_or_else(|| report.misuse(text!("invalid time interval ", Quoted(word))))?;
        total = total.saturating_add(time);
    }
    // PID 1 gets no default action for a signal, but can take a blocked one.
    let is_first = rustix::process::getpid().is_init();
    let stops =
        SignalSet(if is_first { STOP_REQUESTS.iter().map(|signal| SignalSet::only(*signal).0).sum() } else { 0 });
    raw::set_blocked(stops).map_err(|errno| text!("cannot wait for signals: ", errno))?;
    let end = raw::now().saturating_add(total);
    while let Some(left) = end.checked_sub(raw::now()) {
        if let Ok((signal, _)) = raw::take_signal(stops, Some(left.min(Duration::from_secs(86_400)))) {
            raw::exit(128 + signal as u8);
        }
    }
    Ok(())
}

fn interval(word: &[u8]) -> Option<Duration> {
    if word.eq_ignore_ascii_case(b"infinity") || word.eq_ignore_ascii_case(b"inf") {
        return Some(Duration::MAX);
    }
    let (number, unit) = match word {
        [number @ .., b's'] => (number, 1),
        [number @ .., b'm'] => (number, 60),
        [number @ .., b'h'] => (number, 3600),
        [number @ .., b'd'] => (number, 86_400),
        _ => (word, 1),
    };
    let mut parts = number.splitn(2, |byte| *byte == b'.');
    let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
    if whole.len() + fraction.len() == 0 || !whole.iter().chain(fraction).all(u8::is_ascii_digit) {
        return None;
    }
    let digits = whole.iter().chain(fraction.iter().chain(b"000000000").take(9));
    let nanos = digits.fold(0u64, |sum, digit| sum.saturating_mul(10).saturating_add(u64::from(digit - b'0')));
    Some(Duration::from_nanos(nanos.saturating_mul(unit)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals() {
        for (word, millis) in [("5", 5000), (".25s", 250), ("1.5m", 90_000), ("1h", 3_600_000), ("1d", 86_400_000)] {
            assert_eq!(interval(word.as_bytes()), Some(Duration::from_millis(millis)), "{word}");
        }
        assert_eq!(interval(b"infinity"), Some(Duration::MAX));
        for wrong in ["", ".", "s", "-1", "1.2.3", "5x"] {
            assert_eq!(interval(wrong.as_bytes()), None, "{wrong}");
        }
    }
}
