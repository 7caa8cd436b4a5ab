//! Asking one of Docker's credential helpers. Nothing that it prints is shown, since any of it may be a secret.

use super::credential::Credential;
use crate::settings::Settings;
use rustix::process::{Pid, Signal, kill_process_group};
use scratchkit_common::{Context, Result, ensure, error, text};
use serde_json::Value;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const MAX_ANSWER: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(5);

pub(super) fn ask(settings: &Settings, helper: &str, key: &str) -> Result<Option<Credential>> {
    let program = format!("docker-credential-{helper}");
    let mut command = Command::new(&program);
    command.arg("get").env_clear().envs(settings.environment.all());
    let hint = format!("to see why, run: echo {key} | {program} get");
    let ended = run(command, key, settings.timeout).map_err(|error| {
        error!("cannot run {program}: {error}", hint = "install it, or take it out of Docker's config.json")
    })?;
    let (status, output) = ended.with_context(|| {
        let seconds = settings.timeout.as_secs_f32();
        error!(
            "{program} gave no answer in {seconds} s, and may be waiting for a passphrase or a login",
            hint = "{hint}; SCRATCHKIT_TIMEOUT sets the wait"
        )
    })?;
    let output = text::decode(&output);
    if !status.success() {
        ensure!(output.contains("credentials not found"), "{program} failed ({status})", hint = "{hint}");
        return Ok(None);
    }
    let answer: Value =
        serde_json::from_str(&output).map_err(|_| error!("{program} did not answer with JSON", hint = "{hint}"))?;
    let field = |name: &str| answer.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str();
    Ok(Credential::of_login(field("Username").unwrap_or_default(), field("Secret").unwrap_or_default()))
}

/// `None` if the helper had to be stopped. An agent that it starts may keep its output open, so only its end counts.
fn run(mut command: Command, input: &str, patience: Duration) -> io::Result<Option<(ExitStatus, Vec<u8>)>> {
    // At a terminal it stays in our process group, so that it can ask for a passphrase.
    let has_own_group = File::open("/dev/tty").is_err();
    if has_own_group {
        command.process_group(0);
    }
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    // A helper may exit without reading. Its status tells the rest.
    let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes()));
    let ended = wait(&mut child, Instant::now() + patience);
    if !matches!(ended, Ok(Some(_))) {
        if has_own_group {
            let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        }
        let _ = child.kill().and_then(|()| child.wait());
    }
    ended
}

fn wait(child: &mut Child, deadline: Instant) -> io::Result<Option<(ExitStatus, Vec<u8>)>> {
    let pipe = child.stdout.take().expect("it was piped");
    rustix::io::ioctl_fionbio(&pipe, true)?;
    let (mut pipe, mut output) = (pipe.take(MAX_ANSWER), Vec::new());
    while Instant::now() < deadline {
        let status = child.try_wait()?;
        match (pipe.read_to_end(&mut output), status) {
            (Err(error), _) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            (_, Some(status)) => return Ok(Some((status, output))),
            (_, None) => std::thread::sleep(POLL),
        }
    }
    Ok(None)
}
