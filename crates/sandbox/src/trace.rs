//! Which paths a container's programs look up, as the machine's strace sees it from outside.

use crate::runtime::program_on_path;
use scratchkit_common::{Context, Result};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

/// With `-D` the runtime stays our own child, so signals and the exit code travel as they do without a trace. `-xx` writes
/// every name in hexadecimal, `-y` names the folder of a relative one, and `status` keeps each call on one line.
const FLAGS: &str = "-D -f -qq -xx -y --seccomp-bpf -e trace=%file,%process -e status=successful,failed \
                     -e signal=none -e verbose=none -o";
/// How the names of the calls begin that ask for a file. Those that remove or rename one do not miss it.
const ASKING: [&str; 12] = [
    "open",
    "creat",
    "stat",
    "lstat",
    "fstatat",
    "newfstatat",
    "access",
    "faccessat",
    "readlink",
    "execve",
    "chdir",
    "chroot",
];

/// One attempt to reach a path.
#[derive(Debug, PartialEq)]
pub struct Lookup {
    pub thread: u32,
    /// It is absolute, but may lead through links and `..`.
    pub path: Vec<u8>,
    pub purpose: Purpose,
    /// A file that the user may not open is not missing.
    pub is_missing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Use,
    /// What is missing may be the program's interpreter.
    Execute,
    /// What is missing is the folder.
    Create,
}

/// The program that traces.
#[derive(Clone)]
pub struct Tracer(PathBuf);

impl Tracer {
    pub fn on_path() -> Result<Self> {
        let found = program_on_path("strace").context("tracing needs strace, which is not on PATH");
        found.hint("install the package `strace` on this machine; the image needs nothing").map(Self)
    }

    /// The runtime's own arguments follow.
    pub(crate) fn around(&self, runtime: &Path, log: &Path) -> Command {
        let mut command = Command::new(&self.0);
        command.args(FLAGS.split(' ')).arg(log).arg("--").arg(runtime);
        command
    }
}

/// `first` is the process that the runtime started, as we see it. strace must have ended, which closes its standard error.
pub(crate) fn lookups(log: &Path, first: u32, workdir: &[u8]) -> io::Result<Vec<Lookup>> {
    read(BufReader::new(File::open(log)?), first, workdir)
}

fn read(log: impl BufRead, first: u32, workdir: &[u8]) -> io::Result<Vec<Lookup>> {
    let (mut lookups, mut of_runtime, mut has_started) = (Vec::new(), HashSet::new(), false);
    // Older calls do not name the working folder. A new thread has most likely that of whichever ran last.
    let (mut folders, mut latest) = (HashMap::new(), [b"/", workdir].concat());
    for line in log.lines() {
        let line = line?;
        let Some(call) = Call::parse(&line) else { continue };
        has_started |= call.thread == first && call.name.starts_with("execve") && call.result == "0";
        if !has_started || call.thread != first && of_runtime.contains(&call.thread) {
            let is_birth = call.name.contains("clone") || call.name.contains("fork");
            of_runtime.extend(call.result.parse::<u32>().ok().filter(|_| is_birth).into_iter().chain([call.thread]));
            continue;
        }
        let folder = folders.entry(call.thread).or_insert_with(|| latest.clone());
        if let Some(named) = call.folder().filter(|_| call.arguments.starts_with("AT_FDCWD")) {
            *folder = named;
        }
        if let Some(lookup) = call.lookup(folder) {
            if call.name == "chdir" && call.result == "0" {
                folder.clone_from(&lookup.path);
            }
            lookups.push(lookup);
        }
        latest.clone_from(folder);
    }
    // A thread's first calls may be logged before its birth.
    lookups.retain(|lookup| lookup.thread == first || !of_runtime.contains(&lookup.thread));
    Ok(lookups)
}

/// A line of the form `THREAD NAME(ARGUMENTS) = RESULT`.
struct Call<'a> {
    thread: u32,
    name: &'a str,
    arguments: &'a str,
    result: &'a str,
}

impl<'a> Call<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (thread, rest) = line.split_once(' ')?;
        let (name, rest) = rest.trim_start().split_once('(')?;
        let (arguments, result) = rest.rsplit_once(" = ")?;
        Some(Self { thread: thread.parse().ok()?, name, arguments, result })
    }

    /// Where a relative path starts, as in `3</etc>`.
    fn folder(&self) -> Option<Vec<u8>> {
        unescaped(self.arguments.split(',').next()?.split(['<', '>']).nth(1)?)
    }

    fn lookup(&self, working_folder: &[u8]) -> Option<Lookup> {
        ASKING.iter().find(|start| self.name.starts_with(*start))?;
        let mut path = unescaped(self.arguments.split('"').nth(1)?)?;
        if *path.first()? != b'/' {
            path = [self.folder().as_deref().unwrap_or(working_folder), b"/", &path].concat();
        }
        let purpose = match self.name {
            "execve" | "execveat" => Purpose::Execute,
            name if name == "creat" || self.arguments.contains("O_CREAT") => Purpose::Create,
            _ => Purpose::Use,
        };
        Some(Lookup { thread: self.thread, path, purpose, is_missing: self.result.starts_with("-1 ENOENT") })
    }
}

fn unescaped(text: &str) -> Option<Vec<u8>> {
    text.split("\\x").skip(1).map(|digits| u8::from_str_radix(digits, 16).ok()).collect()
}

#[test]
fn only_the_containers_own_lookups_are_read_and_each_is_absolute() {
    // The names are `a`, `/b` and `/c`.
    let log = r#"20    openat(AT_FDCWD<\x2f>, "\x61", O_RDONLY) = -1 ENOENT (No such file or directory)
21    execve("\x2f\x63", 0x1, 0x2) = -1 ENOENT (No such file or directory)
21    execve("\x2f\x62", 0x1, 0x2)      = 0
22    access("\x61", R_OK) = -1 ENOENT (No such file or directory)
20    clone(child_stack=NULL, flags=SIGCHLD) = 22
21    stat("\x61", 0x1) = -1 ENOENT (No such file or directory)
21    chdir("\x2f\x63") = 0
21    unlink("\x61") = -1 ENOENT (No such file or directory)
23    open("\x61", O_WRONLY|O_CREAT, 0666) = -1 EROFS (Read-only file system)
23    newfstatat(3<\x2f\x62>, "", 0x1, AT_EMPTY_PATH) = 0
23    openat(3<\x2f\x62>, "\x61", O_RDONLY) = 4<\x2f\x62\x2f\x61>
23    +++ killed by SIGKILL +++"#;
    let lookup = |thread, path: &str, purpose, is_missing| Lookup { thread, path: path.into(), purpose, is_missing };
    let expected = [
        lookup(21, "/b", Purpose::Execute, false),
        lookup(21, "/work/a", Purpose::Use, true),
        lookup(21, "/c", Purpose::Use, false),
        lookup(23, "/c/a", Purpose::Create, false),
        lookup(23, "/b/a", Purpose::Use, false),
    ];
    assert_eq!(read(log.as_bytes(), 21, b"work").unwrap(), expected);
}
