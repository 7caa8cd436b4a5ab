//! `listening`: a health check that asks the kernel where the server listens.

mod table;

use crate::lines;
use crate::start::{become_program, exit_code};
use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::process;
use scratchkit_bare::path::Quoted;
use scratchkit_bare::report::{Outcome, Report};
use scratchkit_bare::{Invocation, files, raw, signal, text};
use table::Socket;

const USAGE: &str = "\
Usage: listening [COMMAND [ARGUMENT]...]
Exit with 0 if a TCP socket of this user listens, or for root, one of any user.
With COMMAND, run it for each such socket, with {host} and {port} replaced, until it exits with 0.";

const TABLE_V4: &[u8] = b"/proc/net/tcp";
const TABLE_V6: &[u8] = b"/proc/net/tcp6";
const ADDRESSES_V6: &[u8] = b"/proc/net/if_inet6";

pub fn main(invocation: Invocation) -> u8 {
    crate::run("listening", USAGE, 1, &invocation, |report, args| run(report, args, &invocation.env))
}

fn run(report: &Report, args: &[&CStr], env: &[&CStr]) -> Outcome {
    let command = match args.first().map(|first| first.to_bytes()) {
        Some(b"--") => &args[1..],
        Some(option @ [b'-', ..]) => return Err(report.misuse(text!("option ", Quoted(option), " is not supported"))),
        _ => args,
    };
    let uid = process::geteuid().as_raw();
    let sockets = sockets_of(uid, command.is_empty())?;
    if sockets.is_empty() {
        return Err(text!(
            "no TCP socket",
            if uid == 0 { Vec::new() } else { text!(" of uid ", uid) },
            " is listening"
        ));
    }
    let Some(program) = command.first() else { return Ok(()) };
    let (has_loopback_v6, mut tried) = (has_loopback_v6(), Vec::new());
    for socket in sockets {
        let (host, port) = (socket.host(has_loopback_v6), text!(socket.port));
        let both = if host.contains(&b':') { text!("[", host, "]:", port) } else { text!(host, ":", port) };
        // Each worker of a server may have a socket of its own on one port.
        if tried.contains(&both) {
            continue;
        }
        let values: [(&[u8], &[u8]); 3] = [(b"{host}:{port}", &both), (b"{host}", &host), (b"{port}", &port)];
        let words: Vec<_> = command.iter().map(|word| fill_in(word.to_bytes(), &values)).collect();
        if passes(&words, env).map_err(|errno| text!("cannot run ", Quoted(&words[0]), ": ", errno))? {
            return Ok(());
        }
        tried.push(both);
    }
    Err(text!(Quoted(program.to_bytes()), " failed for ", tried.join(&b' ')))
}

fn sockets_of(uid: u32, one_is_enough: bool) -> Outcome<Vec<Socket>> {
    let mut sockets = Vec::new();
    for name in [TABLE_V4, TABLE_V6] {
        // A kernel without IPv6 has no such table.
        if name == TABLE_V6 && (files::status(name, true).is_err() || one_is_enough && !sockets.is_empty()) {
            break;
        }
        let mut visit = |row: &[u8], _: &mut Vec<u8>| {
            sockets.extend(Socket::listening(row).filter(|it| (uid == 0 || it.uid == uid) && !it.is_dockers_dns()));
            !one_is_enough || sockets.is_empty()
        };
        lines::with_file(name, &mut |file| lines::each(file, name, &mut visit))?;
    }
    Ok(sockets)
}

/// Docker can turn IPv6 off in a container. A server can then still listen on `::`, and only IPv4 reaches it.
fn has_loopback_v6() -> bool {
    let mut is_found = false;
    let mut visit = |row: &[u8], _: &mut Vec<u8>| {
        is_found = row.starts_with(b"00000000000000000000000000000001");
        !is_found
    };
    lines::with_file(ADDRESSES_V6, &mut |file| lines::each(file, ADDRESSES_V6, &mut visit)).is_err() || is_found
}

fn fill_in(mut word: &[u8], values: &[(&[u8], &[u8])]) -> Vec<u8> {
    let mut filled = Vec::new();
    while let Some(first) = word.get(..1) {
        let (name, value) = values.iter().copied().find(|(name, _)| word.starts_with(name)).unwrap_or((first, first));
        filled.extend_from_slice(value);
        word = &word[name.len()..];
    }
    filled
}

fn passes(words: &[Vec<u8>], env: &[&CStr]) -> rustix::io::Result<bool> {
    // Were it ignored, the kernel would discard the exit code.
    raw::set_ignored(signal::SIGCHLD, false)?;
    match raw::fork()? {
        0 => become_program("listening", words, env),
        child => Ok(exit_code(child)? == 0),
    }
}
