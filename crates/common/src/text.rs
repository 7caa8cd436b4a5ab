//! Text files as people save them.

use crate::{Context, Result, ensure};
use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The largest definition, lock, recipe or settings file.
pub const MAX_FILE_SIZE: u64 = 16 << 20;

/// UTF-8, or the encoding that a byte-order mark names. Bytes that are not text become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The same with LF line ends, for a file that must be text throughout.
pub fn decode_strictly(bytes: &[u8]) -> Result<String> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!has_errors, "it is not UTF-8 text", hint = "name a text file, and save it as UTF-8");
    Ok(text.replace("\r\n", "\n"))
}

/// A small file, which may be a pipe. Nothing is read past the limit.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= MAX_FILE_SIZE, "{} is larger than the limit of 16 MiB", path.display());
    Ok(bytes)
}

/// A small text file, with LF line ends.
pub fn read(path: &Path) -> Result<String> {
    Ok(decode(&read_bytes(path)?).replace("\r\n", "\n"))
}
