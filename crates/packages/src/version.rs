//! The order of Debian's versions, as deb-version(7) defines it. A locked build has no dpkg to ask.

use std::cmp::Ordering;

pub fn compare(a: &str, b: &str) -> Ordering {
    let pairs = parts(a).into_iter().zip(parts(b));
    pairs.map(|(a, b)| compare_part(a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// The epoch, the upstream version and the revision.
fn parts(version: &str) -> [&str; 3] {
    let (epoch, rest) = version.split_once(':').unwrap_or(("", version));
    let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
    [epoch, upstream, revision]
}

fn compare_part(mut a: &str, mut b: &str) -> Ordering {
    while !a.is_empty() || !b.is_empty() {
        let order = take_run(&mut a).cmp(&take_run(&mut b));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

/// Removes the leading text and the number after it, and returns a key that sorts as they do.
fn take_run<'a>(part: &mut &'a str) -> (Vec<i32>, usize, &'a str) {
    let (text, rest) = part.split_at(part.find(|c: char| c.is_ascii_digit()).unwrap_or(part.len()));
    let (number, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    *part = rest;
    // A tilde sorts before the end of the text, and letters before other characters.
    let weight = |byte: u8| match byte {
        b'~' => -1,
        _ if byte.is_ascii_alphabetic() => i32::from(byte),
        _ => i32::from(byte) + 256,
    };
    let number = number.trim_start_matches('0');
    (text.bytes().map(weight).chain([0]).collect(), number.len(), number)
}

#[cfg(test)]
mod tests {
    use super::compare;

    #[test]
    fn versions_sort_as_in_dpkg() {
        let rising =
            ["1.0~~", "1.0~rc1", "1.0", "1.0-1~bpo1", "1.0-1", "1.0-1+b1", "1.0a", "1.0+x", "1.9", "1.10", "1:0"];
        for [low, high] in rising.array_windows() {
            assert!(compare(low, high).is_lt() && compare(high, low).is_gt(), "{low} {high}");
        }
        assert!(compare("0:1.01-0", "1.1").is_eq());
    }
}
