//! Runs a row's steps in one root, ours or the real one, and records what they did.

use super::debian::{Debian, PATH};
use super::namespaces::{HOST_NAME, Namespaces, Root};
use super::rows::{Row, Step};
use super::write_with_mode;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long enough for a loaded machine: it is there only to end a hang.
const PATIENCE: Duration = Duration::from_secs(120);
const BUNDLE: &str = "etc/ssl/certs/ca-certificates.crt";

/// What one step did.
#[derive(Deserialize, Serialize)]
pub struct Outcome {
    pub command: String,
    /// Why the step failed, whatever the other side does.
    pub fault: Option<String>,
    /// Stdout and then stderr.
    pub output: String,
    pub is_compared: bool,
}

/// Stops after the first step with a fault.
pub fn run(debian: &Debian, row: &Row, layers: &[PathBuf], env: &[String]) -> Result<Vec<Outcome>> {
    let folder = tempfile::tempdir_in(&debian.folder)?;
    let work = folder.path().join("work");
    write_inputs(&work, row, debian)?;
    let namespaces = Namespaces::start()?;

    let mount = |name: &str, layers: &[PathBuf], env: &[String]| {
        let folder = folder.path().join(name);
        write_engine_files(&folder.join("upper"), layers, debian)?;
        namespaces.mount(&folder, layers, &work, env)
    };
    let mut roots = BTreeMap::from([(None, mount("own", layers, env)?)]);
    for package in row.steps.iter().filter_map(|step| step.on.as_deref()).collect::<BTreeSet<_>>() {
        roots.insert(Some(package), mount(&format!("on-{package}"), &debian.install(package)?, &[PATH.into()])?);
    }

    let mut trial = Trial { namespaces, folder: folder.path(), children: Vec::new() };
    let mut faults = Vec::new();
    for (number, step) in row.steps.iter().enumerate() {
        faults.push(trial.run_step(number, step, &roots[&step.on.as_deref()])?);
        if faults[number].is_some() {
            break;
        }
    }
    // Outputs are read last, so that a server's log covers the requests.
    let outcomes = row.steps.iter().zip(faults).enumerate().map(|(number, (step, fault))| Outcome {
        command: step.run.clone(),
        fault,
        output: trial.output(number),
        is_compared: step.port.is_none() && step.expect.is_none(),
    });
    let outcomes = outcomes.collect();
    drop(trial.namespaces);
    for child in &mut trial.children {
        child.wait()?;
    }
    Ok(outcomes)
}

struct Trial<'a> {
    namespaces: Namespaces,
    folder: &'a Path,
    children: Vec<Child>,
}

impl Trial<'_> {
    /// Returns the step's fault.
    fn run_step(&mut self, number: usize, step: &Step, root: &Root) -> Result<Option<String>> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let fault = self.attempt(number, step, root, deadline)?;
            if fault.is_none() || !step.retry || Instant::now() > deadline {
                return Ok(fault);
            }
            sleep(Duration::from_millis(500));
        }
    }

    fn attempt(&mut self, number: usize, step: &Step, root: &Root, deadline: Instant) -> Result<Option<String>> {
        let user = step.user.as_deref().unwrap_or("nonroot");
        let env: Vec<_> = step.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let Some(mut command) = self.namespaces.command(root, user, &env)? else {
            return Ok(Some(format!("there is no account {user}")));
        };
        // Files and not pipes, which a daemon would keep open. Any user may open them again, as /dev/stdout.
        let [stdin, stdout, stderr] = ["in", "out", "err"].map(|stream| self.stream(number, stream));
        for (file, text) in [(&stdin, step.stdin.as_str()), (&stdout, ""), (&stderr, "")] {
            write_with_mode(file, text.as_bytes(), 0o666)?;
        }
        let append = |file| File::options().append(true).open(file);
        command.args(step.words()?).stdin(File::open(stdin)?).stdout(append(stdout)?).stderr(append(stderr)?);
        let mut child = command.spawn()?;

        let fault = loop {
            match (child.try_wait()?, step.port) {
                (Some(status), _) if !status.success() => break Some(status.to_string()),
                (Some(_), None) => break None,
                // A server may also have put itself into the background.
                (_, Some(port)) if self.namespaces.is_listening(port) => break None,
                _ if Instant::now() > deadline => break Some("timed out".into()),
                _ => sleep(Duration::from_millis(20)),
            }
        };
        self.children.push(child);
        let lacking = step.expect.as_ref().filter(|text| !self.output(number).contains(*text));
        Ok(fault.or_else(|| lacking.map(|text| format!("did not print {text:?}"))))
    }

    fn stream(&self, number: usize, name: &str) -> PathBuf {
        self.folder.join(format!("{number}.{name}"))
    }

    fn output(&self, number: usize) -> String {
        let read = |stream| String::from_utf8(fs::read(self.stream(number, stream)).unwrap_or_default());
        let summary =
            |bytes: &[u8]| format!("({} bytes, SHA-256 {})\n", bytes.len(), hex::encode(Sha256::digest(bytes)));
        ["out", "err"].map(|stream| read(stream).unwrap_or_else(|binary| summary(binary.as_bytes()))).concat()
    }
}

fn write_inputs(work: &Path, row: &Row, debian: &Debian) -> Result<()> {
    fs::create_dir(work)?;
    fs::set_permissions(work, Permissions::from_mode(0o777))?;
    for file in fs::read_dir(debian.certificates())? {
        let file = file?;
        write_with_mode(&work.join(file.file_name()), &fs::read(file.path())?, 0o644)?;
    }
    row.files.iter().try_for_each(|(name, text)| write_with_mode(&work.join(name), text.as_bytes(), 0o644))
}

/// The files that an engine mounts into every container, and the trust store with the survey's CA in it.
fn write_engine_files(upper: &Path, layers: &[PathBuf], debian: &Debian) -> Result<()> {
    let mut files = vec![
        ("etc/hosts", format!("127.0.0.1 localhost {HOST_NAME}\n")),
        ("etc/hostname", format!("{HOST_NAME}\n")),
        ("etc/resolv.conf", "nameserver 127.0.0.1\n".into()),
    ];
    if let Some(bundle) = layers.iter().map(|layer| layer.join(BUNDLE)).find(|file| file.is_file()) {
        files.push((BUNDLE, fs::read_to_string(bundle)? + &fs::read_to_string(debian.certificates().join("ca.crt"))?));
    }
    files.iter().try_for_each(|(name, text)| write_with_mode(&upper.join(name), text.as_bytes(), 0o644))
}

/// The first step of `found` that has a fault, or that printed something else than in `expected`.
pub fn first_difference(expected: &[Outcome], found: &[Outcome]) -> Option<String> {
    expected.iter().zip(found).find_map(|(expected, found)| {
        let program = found.command.split_whitespace().next().unwrap_or_default();
        if let Some(fault) = &found.fault {
            let said = found.output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no output");
            return Some(format!("`{program}`: {fault}: {said}"));
        }
        (found.is_compared && found.output != expected.output).then(|| {
            let (mut ours, mut theirs) = (found.output.split('\n'), expected.output.split('\n'));
            let mut pairs = std::iter::from_fn(|| Some((ours.next(), theirs.next())));
            let (ours, theirs) = pairs.find(|(ours, theirs)| ours != theirs).unwrap_or_default();
            format!("`{program}` printed {:?}, not {:?}", ours.unwrap_or_default(), theirs.unwrap_or_default())
        })
    })
}

pub fn transcript(outcomes: &[Outcome]) -> String {
    let show = |outcome: &Outcome| {
        format!("$ {}\n{}[{}]\n", outcome.command, outcome.output, outcome.fault.as_deref().unwrap_or("ok"))
    };
    outcomes.iter().map(show).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(output: &str, fault: Option<&str>, is_compared: bool) -> [Outcome; 1] {
        [Outcome { command: "awk 1".into(), fault: fault.map(Into::into), output: output.into(), is_compared }]
    }

    #[test]
    fn a_fault_or_another_output_is_a_difference() {
        let real = outcome("a\nb\n", None, true);
        let difference = |ours: [Outcome; 1]| first_difference(&real, &ours);
        assert_eq!(difference(outcome("a\nb\n", None, true)), None);
        assert_eq!(difference(outcome("a\nc\n", None, false)), None);
        assert_eq!(difference(outcome("a\nc\n", None, true)).unwrap(), r#"`awk` printed "c", not "b""#);
        assert_eq!(difference(outcome("a\nb\nc\n", None, true)).unwrap(), r#"`awk` printed "c", not """#);
        assert_eq!(difference(outcome("a\nb\n", Some("timed out"), false)).unwrap(), "`awk`: timed out: b");
    }
}
