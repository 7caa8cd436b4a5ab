//! What the launcher adds to the start of a program.

use super::Bench;
use super::measure::{Cost, side_by_side};
use super::table::Row;
use crate::layout::Layout;
use crate::tools::{self, Run};
use anyhow::{Result, ensure};
use std::fs;
use std::process::Command;
use std::time::Instant;

/// A start is too short for a few runs to give a steady median.
const STARTS_PER_RUN: usize = 50;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (definition, root) = (bench.scratch.join("image.toml"), bench.scratch.join("root"));
    fs::write(&definition, "[launch]\nexpand = true\nsecrets = ['KEY']\numask = '0027'")?;
    let (mut build, layout) = bench.build_command(&definition, bench.scratch);
    build.read()?;
    Layout::read(&layout)?.unpack(&root)?;
    let (roots, mounted) = (root.join("etc/ssl/certs/ca-certificates.crt"), bench.scratch.join("ca.crt"));
    fs::write(
        &mounted,
        fs::read_to_string(&roots)?.split_inclusive("END CERTIFICATE-----\n").take(3).collect::<String>(),
    )?;

    let (program, mut rows) = (tools::find("true")?, Vec::new());
    for (what, trusts) in [("launch, added to a start", false), ("launch, with 3 certificates to trust", true)] {
        let launched = || {
            // A first start is the dearest: it finds no bundle to use again.
            let temporary = tempfile::tempdir()?;
            let mut launch = Command::new(root.join("usr/bin/scratchkit-launch"));
            launch.arg("--settings").arg(root.join("etc/scratchkit/launch")).arg("--").arg(&program).env_clear();
            launch.env("KEY_FILE", &definition).env("SSL_CERT_FILE", &roots).env("TMPDIR", temporary.path());
            let cost = time(launch.envs(trusts.then_some(("SCRATCHKIT_TRUST", &mounted))))?;
            ensure!(fs::read_dir(&temporary)?.next().is_some() == trusts, "the bundle is not where it was expected");
            Ok(cost)
        };
        let (ours, alone) =
            side_by_side(bench.runs * STARTS_PER_RUN, launched, || time(Command::new(&program).env_clear()))?;
        rows.push(Row::milliseconds(what, (ours.seconds - alone.seconds) * 1000.0, 5.0));
    }
    Ok(rows)
}

/// Without GNU time, whose own start would drown ours.
fn time(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    ensure!(command.status()?.success(), "{command:?} failed");
    Ok(Cost { seconds: start.elapsed().as_secs_f64(), peak_bytes: 0.0 })
}
