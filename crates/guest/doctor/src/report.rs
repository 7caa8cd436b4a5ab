//! The text that doctor prints, and whether anything in it is a fault.

use alloc::vec::Vec;

#[derive(Default)]
pub(crate) struct Report {
    pub(crate) text: Vec<u8>,
    pub(crate) has_finding: bool,
}

impl Report {
    /// Control characters are replaced, so that a name cannot forge a line or steer the terminal.
    pub(crate) fn line(&mut self, line: Vec<u8>) {
        self.text.extend(line.iter().map(|byte| if byte.is_ascii_control() { b'?' } else { *byte }));
        self.text.push(b'\n');
    }

    pub(crate) fn finding(&mut self, line: Vec<u8>) {
        self.has_finding = true;
        self.line(line);
    }
}
