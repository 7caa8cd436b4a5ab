//! `probe`'s URL, request and answer. No URL adds a line to the request, and how an answer is cut does not matter.
#![no_main]

extern crate alloc;

#[path = "../../crates/guest/probe/src/http.rs"]
#[allow(dead_code)]
mod http;
#[path = "../../crates/guest/probe/src/result.rs"]
mod result;
#[path = "../../crates/guest/probe/src/target.rs"]
#[allow(dead_code)]
mod target;

use libfuzzer_sys::fuzz_target;
use scratchkit_fuzz::{contains, parts};

fn check_request(url: &[u8]) {
    let Ok(target) = target::Target::parse(url) else { return };
    assert!(!target.origin.contains(['@', '?']), "{} is shown, and may hold a secret", target.origin);
    let request = http::request(&target, &target.host, &[]);
    let mut headers = [httparse::EMPTY_HEADER; 8];
    let mut parsed = httparse::Request::new(&mut headers);
    assert_eq!(parsed.parse(&request), Ok(httparse::Status::Complete(request.len())));
    assert_eq!(parsed.path, Some(target.path.as_str()));
    assert_eq!(parsed.headers.len(), 4 + usize::from(target.credentials.is_some()));
}

fn check_answer(answer: &[u8]) {
    let status_in_pieces = |size: usize| {
        let mut pieces = answer.chunks(size);
        http::read_status(|| Ok(pieces.next().unwrap_or_default().to_vec())).ok()
    };
    let status = status_in_pieces(usize::MAX);
    assert_eq!(status_in_pieces(1 + answer.len() / 13), status);
    if let Some(status) = status {
        assert!(contains(answer, format!(" {status:03}").as_bytes()) && !matches!(status, 100 | 102..=199));
    }
}

fuzz_target!(|input: &[u8]| {
    let mut parts = parts(input);
    check_request(parts.next().unwrap_or_default());
    // An answer that passes the limit of 64 KiB in its last piece is still read, so there the cuts do matter.
    check_answer(parts.next().filter(|answer| answer.len() < 64 << 10).unwrap_or_default());
});
