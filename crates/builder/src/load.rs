//! Loading an image into Docker or podman, through their own commands, which know where their engine is.

use scratchkit_common::{Context, Error, Result, bail, error};
use scratchkit_definition::Naming;
use scratchkit_oci::{Platform, WrittenImage, write_archive};
use std::fmt;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::str::FromStr;
use std::time::{Duration, Instant};

/// A remote engine that is down can keep its client waiting for minutes.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(2);

/// A container engine that images can be loaded into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Docker,
    Podman,
}

/// What a load did.
#[derive(Clone, Copy, Debug)]
pub struct Loaded {
    pub engine: Engine,
    pub platform: Platform,
}

impl Engine {
    /// In the order of preference.
    pub const ALL: [Self; 2] = [Self::Docker, Self::Podman];

    /// The first of `candidates` that is on PATH and answers.
    pub(crate) fn find(candidates: &[Self]) -> Result<Self> {
        let mut causes = Vec::new();
        for engine in candidates {
            match engine.ask() {
                Ok(()) => return Ok(*engine),
                Err(cause) => causes.extend(cause.lines().into_iter().map(|line| format!("  {line}"))),
            }
        }
        let error = error!(
            "there is no engine to load the image into",
            hint = "start one, or write the image with --archive FILE; `scratchkit run` needs no engine"
        );
        Err(error.with_details(causes))
    }

    fn ask(self) -> Result<()> {
        // Docker's client fails here if its daemon does not answer, and so does that of a remote podman.
        let (mut child, start) = (self.start("version", Stdio::null())?, Instant::now());
        while child.try_wait()?.is_none() {
            if start.elapsed() > PATIENCE {
                child.kill().and_then(|()| child.wait())?;
                bail!("{self} did not answer within {} seconds", PATIENCE.as_secs());
            }
            std::thread::sleep(POLL);
        }
        succeeded(&child.wait_with_output()?, || error!("{self} does not answer"))
    }

    fn start(self, command: &str, input: Stdio) -> Result<Child> {
        let mut client = Command::new(self.to_string());
        match client.arg(command).stdin(input).stdout(Stdio::null()).stderr(Stdio::piped()).spawn() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => bail!("{self} is not on PATH"),
            started => started.with_context(|| format!("cannot run {self}")),
        }
    }

    /// Streams the archive of `image` from the blobs of `layout`.
    pub(crate) fn load(self, layout: &Path, image: &WrittenImage, namings: &[Naming]) -> Result<Loaded> {
        let names = Vec::from_iter(namings.iter().flat_map(Naming::references));
        let mut child = self.start("load", Stdio::piped())?;
        let mut input = BufWriter::new(child.stdin.take().expect("it is piped"));
        let (written, output) = std::thread::scope(|scope| {
            let waiting = scope.spawn(|| child.wait_with_output());
            let written = write_archive(&mut input, layout, &image.manifest, std::slice::from_ref(image), &names);
            let written = written.and_then(|()| Ok(input.flush()?));
            drop(input);
            (written, waiting.join().expect("it only waits"))
        });
        let failure = || error!("{self} could not load {}", names[0]);
        let is_zstd = image.layers.iter().any(|(_, layer)| layer.media_type().to_string().ends_with("zstd"));
        // Its reason for hanging up says more than the broken pipe does.
        succeeded(&output?, || match self {
            Self::Docker if is_zstd => failure().with_hint("Docker before version 23 needs --compression gzip"),
            _ => failure(),
        })?;
        written.with_context(failure)?;
        Ok(Loaded { engine: self, platform: image.platform })
    }
}

/// An engine holds one platform under a name: the only one, or this machine's.
pub(crate) fn image_to_load<'a>(images: &'a [WrittenImage], naming: &Naming) -> Result<&'a WrittenImage> {
    if let [only] = images {
        return Ok(only);
    }
    let here = Platform::of_this_machine()?;
    images.iter().find(|image| image.platform == here).with_context(|| {
        error!(
            "{} has several platforms, and none is this machine's, {here}",
            naming.name,
            hint = "choose the one to load with --platform"
        )
    })
}

fn succeeded(output: &Output, failure: impl FnOnce() -> Error) -> Result<()> {
    if output.status.success() {
        return Ok(());
    }
    let said = scratchkit_common::redact::masked(&String::from_utf8_lossy(&output.stderr));
    Err(failure().with_details(said.trim().lines().map(|line| format!("  {line}"))))
}

impl fmt::Display for Engine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
        })
    }
}

impl FromStr for Engine {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|engine| engine.to_string() == name).context("it is docker or podman")
    }
}
