//! The environment that the program will get.

use alloc::vec::Vec;
use core::ffi::CStr;
use scratchkit_bare::text;

pub(crate) struct Environment(Vec<Vec<u8>>);

impl Environment {
    pub(crate) fn new(entries: &[&CStr]) -> Self {
        Self(entries.iter().map(|entry| entry.to_bytes().to_vec()).collect())
    }

    /// An empty variable counts as unset: manifests and Compose files often cannot leave one out.
    pub(crate) fn get(&self, name: &[u8]) -> Option<&[u8]> {
        self.0.iter().find_map(|entry| value(entry, name)).filter(|value| !value.is_empty())
    }

    pub(crate) fn set(&mut self, name: &[u8], value: &[u8]) {
        self.remove(name);
        self.0.push(text!(name, "=", value));
    }

    pub(crate) fn remove(&mut self, name: &[u8]) {
        self.0.retain(|entry| value(entry, name).is_none());
    }

    pub(crate) fn entries(&self) -> &[Vec<u8>] {
        &self.0
    }
}

fn value<'a>(entry: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    entry.strip_prefix(name)?.strip_prefix(b"=")
}
