//! The environment that the program will get.

use alloc::vec::Vec;
use core::ffi::CStr;
use scratchkit_bare::report::Outcome;
use scratchkit_bare::text;
use scratchkit_syntax::expand;

#[derive(Clone)]
pub(crate) struct Environment(Vec<Vec<u8>>);

impl Environment {
    pub(crate) fn new(entries: &[&CStr]) -> Self {
        Self(entries.iter().map(|entry| entry.to_bytes().to_vec()).collect())
    }

    /// An empty variable counts as unset: manifests and Compose files often cannot leave one out.
    pub(crate) fn get(&self, name: &[u8]) -> Option<&[u8]> {
        self.get_even_if_empty(name).filter(|value| !value.is_empty())
    }

    pub(crate) fn get_even_if_empty(&self, name: &[u8]) -> Option<&[u8]> {
        self.0.iter().find_map(|entry| value(entry, name))
    }

    pub(crate) fn expand(&self, text: &[u8]) -> Outcome<Vec<u8>> {
        expand::expand(text, &|name| self.get(name))
    }

    /// Gives both names of each pair the value of the first one that has any.
    pub(crate) fn join_aliases(&mut self, aliases: &[(&[u8], &[u8])]) {
        for (name, alias) in aliases {
            if let Some(value) = self.get(name).or(self.get(alias)).map(<[u8]>::to_vec) {
                self.set(name, &value);
                self.set(alias, &value);
            }
        }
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
