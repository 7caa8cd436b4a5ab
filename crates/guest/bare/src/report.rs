//! Messages and the exit code.

use crate::output::{stdout, write_all};
use crate::path::Quoted;
use crate::{Invocation, complain, text};
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::CStr;
use rustix::io::Errno;

/// The error is a message, without the program's name.
pub type Outcome<T = ()> = Result<T, Vec<u8>>;

pub fn failure(action: &str, path: &[u8], errno: Errno) -> Vec<u8> {
    text!(action, " ", Quoted(path), ": ", errno)
}

pub trait Context<T> {
    /// Words an error as `ACTION 'PATH': REASON`.
    fn context(self, action: &str, path: &[u8]) -> Outcome<T>;
}

impl<T> Context<T> for Result<T, Errno> {
    fn context(self, action: &str, path: &[u8]) -> Outcome<T> {
        self.map_err(|errno| failure(action, path, errno))
    }
}

/// Remembers failures, because one bad file does not stop the others.
pub struct Report {
    program: &'static str,
    failed: Cell<bool>,
}

impl Report {
    /// Runs a program on the arguments after its name, and returns its exit code.
    pub fn run(program: &'static str, invocation: &Invocation, body: impl FnOnce(&Report, &[&CStr]) -> Outcome) -> u8 {
        let report = Report { program, failed: Cell::new(false) };
        report.record(body(&report, invocation.args.get(1..).unwrap_or_default()));
        report.failed.get().into()
    }

    pub fn record(&self, outcome: Outcome) {
        if let Err(message) = outcome {
            complain!(self.program, ": ", message);
            self.failed.set(true);
        }
    }

    pub fn misuse(&self, message: Vec<u8>) -> Vec<u8> {
        text!(message, "\nTry '", self.program, " --help' for more information.")
    }

    pub fn print(&self, line: &[u8]) {
        self.record(write_all(stdout(), &text!(line, "\n")).map_err(|errno| text!("write error: ", errno)));
    }

    /// Answers `--help`.
    pub fn help(&self, usage: &str) -> Outcome {
        self.print(usage.as_bytes());
        Ok(())
    }

    /// Answers `--version`.
    pub fn version(&self) -> Outcome {
        self.print(&text!(self.program, " (scratchkit) ", env!("CARGO_PKG_VERSION")));
        Ok(())
    }
}
