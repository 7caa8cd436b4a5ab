//! `scratchkit push` beside `crane push`: the large workload, to an empty registry on loopback.

use super::Bench;
use super::build::{definition_of, large_programs};
use super::measure::{Cost, cost_of, in_turns};
use super::table::{Row, Unit};
use crate::tools::{self, Run};
use anyhow::{Result, ensure};
use serde_json::json;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let definition = bench.scratch.join("image.toml");
    fs::write(&definition, definition_of(&large_programs(bench.scratch)?)?)?;
    let (mut build, layout) = bench.build_command(&definition, bench.scratch);
    let (digest, crane) = (build.read()?, tools::find("crane")?);

    let push = |program: &Path, flags: &[&str]| -> Result<Cost> {
        let folder = tempfile::tempdir_in(bench.scratch)?;
        let registry = Registry::start(folder.path())?;
        let reference = format!("{}/bench:latest", registry.host);
        let empty = [("SCRATCHKIT_CACHE", folder.path()), ("DOCKER_CONFIG", folder.path())];
        let cost = cost_of(Command::new(program).arg("push").arg(&layout).arg(&reference).args(flags).envs(empty))?;
        let stored = Command::new(&crane).args(["digest", &reference]).envs(empty).read()?;
        ensure!(stored == digest, "{} pushed another image", program.display());
        Ok(cost)
    };
    // The first push after a plain build reads every file, for the SBOM. It leaves the result in the layout.
    let mut first = || {
        for survey in fs::read_dir(layout.join("scratchkit-surveys"))? {
            fs::remove_file(survey?.path())?;
        }
        push(bench.builder, &[])
    };
    let [first, attached, bare, theirs] = in_turns(
        bench.runs,
        [&mut first, &mut || push(bench.builder, &[]), &mut || push(bench.builder, &["--no-attach"]), &mut || {
            push(&crane, &[])
        }],
    )?;
    let time =
        |what, ours: Cost, limit| Row::ratio(what, Unit::Seconds, ours.seconds, ("crane", theirs.seconds), limit);
    Ok(vec![
        time("push large without SBOM, time", bare, Some(1.0)),
        time("push large with SBOM, time", attached, None),
        time("push large, making the SBOM", first, Some(1.0)),
        Row::ratio("push large, peak memory", Unit::Bytes, bare.peak_bytes, ("crane", theirs.peak_bytes), None),
    ])
}

/// It ends with this value.
struct Registry {
    process: Child,
    host: String,
}

impl Registry {
    fn start(folder: &Path) -> Result<Self> {
        let host = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let storage = json!({ "filesystem": { "rootdirectory": folder.join("data") } });
        let config = folder.join("registry.yml");
        fs::write(&config, json!({ "version": "0.1", "storage": storage, "http": { "addr": host } }).to_string())?;
        let mut serve = Command::new(tools::find("docker-registry")?);
        let process = serve.arg("serve").arg(config).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let mut registry = Self { process, host };
        while TcpStream::connect(&registry.host).is_err() {
            ensure!(registry.process.try_wait()?.is_none(), "docker-registry did not start");
            thread::sleep(Duration::from_millis(20));
        }
        Ok(registry)
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
