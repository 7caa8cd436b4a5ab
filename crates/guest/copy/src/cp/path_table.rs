//! A path for each of some files. `BTreeMap` would take the program over its size limit.

use crate::files::Identity;
use alloc::vec::Vec;

const BUCKETS: u64 = 4093;

#[derive(Default)]
pub struct PathTable(Vec<Vec<(Identity, Vec<u8>)>>);

impl PathTable {
    /// The path that was inserted last for this file.
    pub fn get(&self, file: Identity) -> Option<&[u8]> {
        self.0.get(bucket(file))?.iter().rfind(|entry| entry.0 == file).map(|entry| &entry.1[..])
    }

    pub fn insert(&mut self, file: Identity, path: &[u8]) {
        self.0.resize_with(BUCKETS as usize, Vec::new);
        self.0[bucket(file)].push((file, path.to_vec()));
    }
}

fn bucket((_, inode): Identity) -> usize {
    (inode % BUCKETS) as usize
}
