//! A package's RECORD: a line of CSV for each installed file, with its path, its hash and its size.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use scratchkit_tree::ImagePath;
use sha2::{Digest, Sha256};
use std::borrow::Cow;

pub const MAX_SIZE: u64 = 64 << 20;

/// A line's path, and the two columns after it, with their commas.
pub fn split(line: &str) -> Option<(Cow<'_, str>, &str)> {
    let (path, rest) = line.split_at(line.rmatch_indices(',').nth(1)?.0);
    let quoted = path.strip_prefix('"').and_then(|path| path.strip_suffix('"'));
    Some((quoted.map_or(path.into(), |path| path.replace("\"\"", "\"").into()), rest))
}

pub(crate) fn join(path: &str, rest: &str) -> String {
    if path.contains([',', '"']) {
        format!("\"{}\"{rest}\n", path.replace('"', "\"\""))
    } else {
        format!("{path}{rest}\n")
    }
}

pub fn line(path: &str, bytes: &[u8]) -> String {
    join(path, &format!(",sha256={},{}", BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len()))
}

/// How a RECORD in the folder `packages` spells `path`.
pub fn relative(packages: &ImagePath, path: &ImagePath) -> String {
    let shared = packages.names().zip(path.names()).take_while(|(a, b)| a == b).count();
    let names = packages.names().skip(shared).map(|_| &b".."[..]).chain(path.names().skip(shared));
    String::from_utf8_lossy(&Vec::from_iter(names).join(&b'/')).into_owned()
}
