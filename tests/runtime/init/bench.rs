//! What the init's tests share, with and without root.

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use scratchkit_tests::{install_runtime_program, scratch};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// Only against hangs.
const PATIENCE: Duration = Duration::from_secs(120);

/// A folder with `scratchkit-init` and `probe`, which shell lines find through `PATH`.
pub struct Bench(tempfile::TempDir);

impl Bench {
    pub fn new() -> Self {
        let bench = Self(scratch());
        install_runtime_program("scratchkit-init", bench.path());
        fs::write(bench.path().join("probe.c"), include_str!("probe.c")).unwrap();
        assert_eq!(bench.run("cc -o probe probe.c").code, 0);
        bench
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    fn shell(&self, line: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(self.path()).stdin(Stdio::null());
        shell.env("PATH", format!("{}:{}", self.path().display(), std::env::var("PATH").unwrap()));
        for variable in ["TINI_SUBREAPER", "TINI_VERBOSITY", "TINI_KILL_PROCESS_GROUP", "POSIXLY_CORRECT", "ENV"] {
            shell.env_remove(variable);
        }
        shell
    }

    pub fn run(&self, line: &str) -> Outcome {
        let Output { status, stdout, stderr } = self.shell(line).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome { code: status.code().unwrap(), stdout: text(&stdout), stderr: text(&stderr) }
    }

    pub fn start(&self, command: &str) -> Running {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut shell = self.shell(&format!("exec {command}"));
        Running::new(shell.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap(), reader, None)
    }

    /// Starts `command` as the leader of a session with a new terminal.
    pub fn start_on_terminal(&self, command: &str) -> Running {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        unlockpt(&keyboard).unwrap();
        let end = || ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        let child =
            self.shell(&format!("exec probe session {command}")).stdin(end()).stdout(end()).stderr(end()).spawn();
        Running::new(child.unwrap(), keyboard.try_clone().unwrap(), Some(keyboard))
    }

    /// A shell with job control, whose prompt is `prompt>`.
    pub fn start_interactive_shell(&self) -> Running {
        let mut shell = self.start_on_terminal("env PS1='prompt>' HISTFILE=/dev/null sh -i");
        shell.expect("prompt>");
        shell
    }
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct Running {
    child: Child,
    chunks: Receiver<String>,
    unread: String,
    keyboard: Option<File>,
}

impl Running {
    fn new(child: Child, mut output: impl Read + Send + 'static, keyboard: Option<File>) -> Self {
        let (sender, chunks) = channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                let _ = sender.send(String::from_utf8_lossy(&buffer[..length]).replace('\r', ""));
            }
        });
        Self { child, chunks, unread: String::new(), keyboard }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Reads past the next `text`, and returns what came before it.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        while !self.unread.contains(text) {
            match self.chunks.recv_timeout(PATIENCE) {
                Ok(chunk) => self.unread += &chunk,
                Err(error) => panic!("{error} before {text:?}; got {:?}", self.unread),
            }
        }
        let (before, after) = self.unread.split_once(text).map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
        self.unread = after;
        before
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.as_ref().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until no process holds the output any more, and returns the exit code and the unread output.
    #[track_caller]
    pub fn finish(&mut self) -> (i32, String) {
        loop {
            match self.chunks.recv_timeout(PATIENCE) {
                Ok(chunk) => self.unread += &chunk,
                Err(RecvTimeoutError::Timeout) => panic!("still running after {:?}", self.unread),
                Err(_) => return (self.child.wait().unwrap().code().unwrap(), std::mem::take(&mut self.unread)),
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Sends signals by number, in order. `signals` is a shell word list.
pub fn send(pid: u32, signals: &str) {
    let script = format!("for signal in {signals}; do kill -$signal {pid} || exit; done");
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

pub fn status_field(pid: u32, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}

/// The group that holds the terminal of `shell`.
pub fn foreground_group(shell: u32) -> u32 {
    fs::read_to_string(format!("/proc/{shell}/stat")).unwrap().split(' ').nth(7).unwrap().parse().unwrap()
}

pub fn only_child_of(parent: u32) -> u32 {
    let mut pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.find(|pid| status_field(*pid, "PPid") == Some(parent.to_string())).expect("no child")
}

#[track_caller]
pub fn wait_for_state(pid: u32, state: char) {
    let start = Instant::now();
    while !status_field(pid, "State").unwrap().starts_with(state) {
        assert!(start.elapsed() < PATIENCE, "process {pid} never reached the state {state}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
