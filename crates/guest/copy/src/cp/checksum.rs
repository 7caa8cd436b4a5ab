//! `--sha256`

use crate::report::{Context, Outcome};
use alloc::vec::Vec;
use rustix::fd::BorrowedFd;
use rustix::io;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::{text, without_mark};
use sha2::{Digest, Sha256};

/// A digest in lower-case hexadecimal.
pub struct Checksum(Vec<u8>);

impl Checksum {
    pub fn parse(given: &[u8]) -> Outcome<Self> {
        // A value from a ConfigMap or a file often ends in a line break.
        let lower = without_mark(given).trim_ascii().to_ascii_lowercase();
        let hex = lower.strip_prefix(b"sha256:").unwrap_or(&lower);
        if hex.len() != 64 || !hex.iter().all(u8::is_ascii_hexdigit) {
            return Err(text!("--sha256 takes 64 hexadecimal digits, not ", Quoted(given)));
        }
        Ok(Self(hex.to_vec()))
    }

    /// Reads the whole of `file`, without moving its position.
    pub fn verify(&self, file: BorrowedFd<'_>, name: &[u8], buffer: &mut [u8]) -> Outcome {
        let (mut hasher, mut offset) = (Sha256::new(), 0);
        while let count @ 1.. = io::pread(file, &mut *buffer, offset).context("error reading", name)? {
            hasher.update(&buffer[..count]);
            offset += count as u64;
        }
        let digits = |byte: u8| [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]);
        let actual: Vec<u8> = hasher.finalize().into_iter().flat_map(digits).collect();
        if actual != self.0 {
            return Err(text!("sha256 mismatch: ", Quoted(name), " has ", actual, ", expected ", self.0));
        }
        Ok(())
    }
}
