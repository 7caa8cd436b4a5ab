//! An e2e test compares thousands of patterns with GNU's grep.

use super::{Options, Regex};
use alloc::string::String;

#[test]
fn an_extended_pattern_matches_anywhere() {
    for (pattern, yes, no) in [
        ("^NGINX_", "NGINX_PORT", "MY_NGINX_PORT"),
        ("^(APP|DB)_[A-Z]+$", "DB_HOST", "DB_HOST2"),
        ("a{2,3}b", "xaab", "xab"),
        ("^(a|bc)*$", "abca", "abcb"),
        ("[^[:digit:]]", "12x", "123"),
        ("[]a-]", "-", "b"),
        (r"\bup\b", "is up.", "setup"),
        (r#"{"ok":\s*true}"#, r#"{"ok": true}"#, r#"{"ok": false}"#),
        ("a.b$", "a\nb", "a\nb\n"),
    ] {
        let regex = Regex::extended(pattern.as_bytes()).unwrap();
        assert!(regex.is_match(yes.as_bytes()) && !regex.is_match(no.as_bytes()), "{pattern}");
    }
    assert!(Regex::extended(b"").unwrap().is_match(b""));
    assert!(!Regex::any_of(&[], Options::default()).unwrap().is_match(b"a"));
}

#[test]
fn a_fault_is_named() {
    for (pattern, cause) in [
        ("(a", "not closed"),
        ("[a", "not closed"),
        ("[z-a]", "range"),
        ("[[:word:]]", "unknown"),
        ("[:space:]", "two pairs"),
        (r"(a)\1", "back-references"),
        ("a\\", "backslash"),
        ("a{2,1}", "count"),
        ("a{32768}", "count"),
        ("(a{1000}){1000}", "too large"),
        (&"(".repeat(100_000), "nested"),
    ] {
        let message = String::from_utf8(Regex::extended(pattern.as_bytes()).err().unwrap()).unwrap();
        assert!(message.contains(cause), "{message}");
    }
}

/// A matcher that backtracks would never finish.
#[test]
fn nested_repetitions_end() {
    for pattern in ["(a*)*b", "(a|aa)+b", "(a?){30}a{30}b", "(()*|a)*b"] {
        assert!(!Regex::extended(pattern.as_bytes()).unwrap().is_match(&[b'a'; 10_000]));
    }
}
