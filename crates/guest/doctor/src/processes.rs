//! The process list. Arguments are left out, because `expand` may have put secrets into them.

use crate::report::Report;
use alloc::vec::Vec;
use scratchkit_bare::{number, text};
use scratchkit_launch::files;

/// The ids of the visible processes, in order.
pub(crate) fn ids(report: &mut Report) -> Vec<u32> {
    let mut ids = Vec::new();
    for id in files::visible_names(b"/proc").unwrap_or_default().iter().filter_map(|name| number::decimal(name)) {
        ids.insert(ids.partition_point(|other| *other < id), id);
    }
    if ids.is_empty() {
        report.finding(text!("  no process is visible: mount /proc"));
    }
    ids
}

/// A file of /proc; empty if it cannot be read, as when its process has ended.
pub(crate) fn kernel_file(path: &[u8]) -> Vec<u8> {
    files::read(path, 16 << 20).unwrap_or_default()
}

/// The rest of the line that starts with `label`.
pub(crate) fn labelled<'a>(file: &'a [u8], label: &str) -> &'a [u8] {
    let mut lines = file.split(|byte| *byte == b'\n');
    lines.find_map(|line| line.strip_prefix(label.as_bytes())).unwrap_or_default().trim_ascii()
}

pub(crate) fn list(report: &mut Report) {
    let row = |cells: [&[u8]; 5], program: &[u8]| {
        let padded = cells.map(|cell| text!(&b"           "[cell.len().min(10)..], cell));
        text!(padded.concat(), "  ", program)
    };
    report.line(text!("Processes"));
    report.line(row([b"PID", b"PARENT", b"UID", b"STATE", b"KiB"], b"PROGRAM"));
    for id in ids(report) {
        let status = kernel_file(&text!("/proc/", id, "/status"));
        let first_word = |label| labelled(&status, label).split(u8::is_ascii_whitespace).next().unwrap_or_default();
        let program = files::link_target(&text!("/proc/", id, "/exe"));
        if !status.is_empty() {
            let cells = ["Pid:", "PPid:", "Uid:", "State:", "VmRSS:"].map(first_word);
            report.line(row(cells, &program.unwrap_or_else(|_| text!("[", labelled(&status, "Name:"), "]"))));
        }
    }
}
