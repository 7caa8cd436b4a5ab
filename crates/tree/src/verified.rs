//! Remembers that a file has passed a check, so that an unchanged one is not read again.

use crate::Content;
use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

/// Who writes a file, which decides how far its times can be trusted.
#[derive(Clone, Copy)]
pub enum Writer {
    /// Only the builder, which writes it once and then renames it.
    Builder,
    Anyone,
}

impl Content {
    /// What `check` says of these bytes, unless the file `memory` says that they have passed it and not changed since.
    /// The time of `memory` is that of the last call.
    pub fn passes(&self, writer: Writer, memory: &Path, check: impl FnOnce() -> bool) -> bool {
        let key = self.lookup_key();
        if key.is_some_and(|key| fs::read(memory).is_ok_and(|known| known == key)) {
            let _ = File::open(memory).and_then(|file| file.set_modified(SystemTime::now()));
            return true;
        }
        let key = match writer {
            Writer::Builder => key,
            Writer::Anyone => self.lasting_key(),
        };
        let has_passed = check();
        // A memory that cannot be written only costs time.
        let _ = fs::write(memory, key.filter(|_| has_passed).unwrap_or_default());
        has_passed
    }
}
