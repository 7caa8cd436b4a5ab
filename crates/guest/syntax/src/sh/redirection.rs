//! Where one of a command's standard streams leads.

use alloc::vec::Vec;

#[derive(Debug, PartialEq, Eq)]
pub struct Redirection {
    /// 0, 1 or 2.
    pub stream: u8,
    pub target: Target,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Target {
    Read(Vec<u8>),
    Write(Vec<u8>),
    Append(Vec<u8>),
    /// Wherever stream 1 or 2 leads by then.
    Stream(u8),
}
