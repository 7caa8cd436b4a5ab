//! `sleep TIME...`

use core::time::Duration;
use scratchkit_bare::signal::{SIGTERM, SignalSet};
use scratchkit_bare::{Invocation, complain, raw};

const USAGE: &str = "\nhint: give a time such as 5, 0.5, 2m, 1h, 1d or infinity";

pub fn main(invocation: Invocation) -> u8 {
    let mut total = None;
    for word in invocation.args.iter().skip(1).map(|word| word.to_bytes()).filter(|word| word != b"--") {
        let Some(time) = interval(word) else {
            let problem = if word.starts_with(b"-") { "unsupported option" } else { "invalid time interval" };
            complain!("sleep: ", problem, " '", word, "'", USAGE);
            return 1;
        };
        total = Some(time.saturating_add(total.unwrap_or_default()));
    }
    let Some(total) = total else {
        complain!("sleep: missing operand", USAGE);
        return 1;
    };
    // PID 1 gets no default action for a signal, but can take a blocked one.
    let term = SignalSet::only(SIGTERM);
    if let Err(error) = raw::set_blocked(term) {
        complain!("sleep: cannot wait for TERM: ", error);
        return 1;
    }
    let end = raw::now().saturating_add(total);
    while let Some(left) = end.checked_sub(raw::now()) {
        if raw::take_signal(term, Some(left.min(Duration::from_secs(86_400)))).is_ok() {
            return 128 + SIGTERM as u8;
        }
    }
    0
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
