//! The temporary files that hold unpacked members. They have no names, so nothing from an archive touches the host.

use crate::Content;
use scratchkit_common::{Context, Result};
use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// A file stays open as long as any of its members is in use. Beyond this many, archives share the files.
const MAX_OPEN: usize = 32;
const PIECE: usize = 1 << 16;

/// Each file, and how much of it is taken. The next one to be shared comes first.
static OPEN: Mutex<VecDeque<(Weak<File>, Arc<AtomicU64>)>> = Mutex::new(VecDeque::new());

pub(super) struct SpoolFile {
    file: Arc<File>,
    taken: Arc<AtomicU64>,
    buffer: Vec<u8>,
}

impl SpoolFile {
    pub(super) fn open() -> Result<Self> {
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|(file, _)| file.strong_count() > 0);
        let shared = if open.len() < MAX_OPEN { None } else { open.pop_front() };
        let (file, taken) = match shared.and_then(|(file, taken)| Some((file.upgrade()?, taken))) {
            Some(shared) => shared,
            None => {
                let file = tempfile::tempfile().context("cannot create a temporary file");
                (Arc::new(file.hint("TMPDIR chooses the folder")?), Arc::default())
            }
        };
        open.push_back((Arc::downgrade(&file), taken.clone()));
        Ok(Self::new(file, taken))
    }

    pub(super) fn new(file: Arc<File>, taken: Arc<AtomicU64>) -> Self {
        Self { file, taken, buffer: vec![0; PIECE] }
    }

    pub(super) fn append(&mut self, body: &mut dyn Read, size: u64) -> Result<Content> {
        static ZEROS: [u8; PIECE] = [0; PIECE];
        let start = self.taken.fetch_add(size, Ordering::Relaxed);
        for done in (0..size).step_by(PIECE) {
            let piece = &mut self.buffer[..(size - done).min(PIECE as u64) as usize];
            body.read_exact(piece)?;
            // Zeros become holes, so that a small archive of them cannot fill the disk. The end sets the file's length.
            if done + piece.len() as u64 == size || *piece != ZEROS {
                let written = self.file.write_all_at(piece, start + done);
                written.context("cannot write a temporary file").hint("TMPDIR chooses the folder")?;
            }
        }
        Ok(Content::span(&self.file, start, size))
    }
}
