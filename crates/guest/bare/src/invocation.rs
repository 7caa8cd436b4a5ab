use alloc::vec::Vec;
use core::ffi::CStr;

/// The arguments and environment that the process was started with.
pub struct Invocation {
    /// The program's own name comes first.
    pub args: Vec<&'static CStr>,
    /// `NAME=value` entries.
    pub env: Vec<&'static CStr>,
}

impl Invocation {
    /// The value of an environment variable.
    pub fn var(&self, name: &[u8]) -> Option<&'static [u8]> {
        self.env.iter().find_map(|entry| entry.to_bytes().strip_prefix(name)?.strip_prefix(b"="))
    }
}
