//! Why `script-sh` does not run what it is given.

use crate::text::{join, quoted};
use alloc::boxed::Box;
use alloc::vec::Vec;

#[derive(Debug, PartialEq, Eq)]
pub struct Refusal {
    /// 0 where no line is at fault.
    pub line: u32,
    /// It quotes no more than the construct, because scripts hold passwords.
    pub cause: Vec<u8>,
    pub cure: &'static str,
}

impl Refusal {
    pub(super) fn new(cause: &str, cure: &'static str) -> Box<Self> {
        Box::new(Self { line: 0, cause: cause.into(), cure })
    }

    pub(super) fn about(before: &str, spelling: &[u8], after: &str, cure: &'static str) -> Box<Self> {
        Box::new(Self { line: 0, cause: join!(before, " ", quoted(spelling), after), cure })
    }

    pub(super) fn unsupported(construct: &str, spelling: &[u8], cure: &'static str) -> Box<Self> {
        Self::about(construct, spelling, " is not supported", cure)
    }

    pub(super) fn in_line(mut self: Box<Self>, line: u32) -> Box<Self> {
        self.line = line;
        self
    }
}
