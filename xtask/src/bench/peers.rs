//! A cold build beside buildah, beside tar with crane, and beside the floor.

use super::Bench;
use super::build::{definition_of, large_programs, many_pages};
use super::floor::{self, Work};
use super::measure::{Cost, cost_of, in_turns};
use super::table::{Row, Unit};
use crate::tools;
use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

/// These peers are slow, and no target depends on them.
const MAX_RUNS: usize = 2;

/// Each script has the files as `$1`, an empty folder as `$2`, and its program as `$0`.
const BUILDAH: &str = r#"
    buildah() { "$0" --root "$work/root" --runroot "$work/run" --storage-driver vfs "$@"; }
    work=$2; container=$(buildah from scratch)
    buildah copy --quiet "$container" "$1" /data
    buildah commit --quiet --disable-compression=false "$container" "oci:$work/layout""#;
const CRANE: &str = r#"
    tar -cf "$2/layer.tar" -C "$1" .
    "$0" append --oci-empty-base --new_layer "$2/layer.tar" --new_tag localhost/bench --output "$2/image.tar""#;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    // The levels are those that the builder gives to the bulk of each.
    let mut rows = compare(bench, "large", &large_programs(bench.scratch)?, 1)?;
    rows.extend(compare(bench, "many", &many_pages()?, 4)?);
    Ok(rows)
}

fn compare(bench: &Bench, workload: &str, files: &Path, level: i32) -> Result<Vec<Row>> {
    let definition = bench.scratch.join("image.toml");
    fs::write(&definition, definition_of(files)?)?;
    let tar = Command::new("tar").args(["--sort=name", "-c", "-C"]).arg(files).arg(".").output()?;
    ensure!(tar.status.success(), "tar cannot read {}", files.display());
    let script = |script: &str, program: &str| -> Result<Cost> {
        let folder = tempfile::tempdir_in(bench.scratch)?;
        cost_of(Command::new("sh").args(["-ec", script]).arg(tools::find(program)?).arg(files).arg(folder.path()))
    };
    let [ours, theirs @ ..] = in_turns(
        bench.runs.min(MAX_RUNS),
        [
            &mut || cost_of(&bench.build_command(&definition, tempfile::tempdir_in(bench.scratch)?.path()).0),
            &mut || script(BUILDAH, "buildah"),
            &mut || script(CRANE, "crane"),
            &mut || floor::cost(&tar.stdout, level, Work::CompressAndHash),
        ],
    )?;
    let what = format!("build {workload}, time");
    let row =
        |(peer, theirs): (&str, Cost)| Row::ratio(&what, Unit::Seconds, ours.seconds, (peer, theirs.seconds), None);
    Ok(["buildah", "tar + crane", "floor"].into_iter().zip(theirs).map(row).collect())
}
