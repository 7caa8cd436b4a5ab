//! `scratchkit build` with an empty and with a warm cache beside `umoci insert`, on a few large files and on many small ones.

use super::Bench;
use super::measure::{Cost, cost_of, in_turns};
use super::table::{Row, Unit};
use crate::layout::Layout;
use crate::tools::{self, Run};
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const LARGE_PROGRAMS: [&str; 6] = ["cosign", "helm", "kustomize", "crane", "git", "ssh"];
const LAYER_SIZE_LIMIT: f64 = 1.06;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = compare(bench, "large", &large_programs(bench.scratch)?, [0.5, 0.05])?;
    rows.extend(compare(bench, "many", &many_pages()?, [0.25, 0.1])?);
    Ok(rows)
}

pub(super) fn large_programs(scratch: &Path) -> Result<PathBuf> {
    let folder = scratch.join("programs");
    fs::create_dir(&folder)?;
    for program in LARGE_PROGRAMS {
        fs::copy(tools::find(program)?, folder.join(program))?;
    }
    Ok(folder)
}

pub(super) fn many_pages() -> Result<PathBuf> {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).read()?;
    let folder = Path::new(sysroot.trim_end()).join("share/doc/rust/html/core/arch");
    ensure!(folder.is_dir(), "{} is missing: run `rustup component add rust-docs`", folder.display());
    Ok(folder)
}

/// An image of `files` and nothing else, as umoci's is.
pub(super) fn definition_of(files: &Path) -> Result<String> {
    definition_of_copies(files, 1)
}

pub(super) fn definition_of_copies(files: &Path, copies: usize) -> Result<String> {
    // A JSON string is also a TOML string.
    let path = serde_json::to_string(files)?;
    let entries: String = (0..copies).map(|copy| format!(r#"{{ path = {path}, to = "/data{copy}" }},"#)).collect();
    Ok(format!(
        r#"name = "localhost/bench"
        config = {{ user = "0:0" }}
        system = {{ skeleton = false, ca-roots = false }}
        runtime = {{ init = false }}
        add = [{entries}]"#
    ))
}

/// What it costs umoci to make an image of `files`, and the image's size.
pub(super) fn umoci_insert(files: &Path, scratch: &Path) -> Result<(Cost, u64)> {
    let (umoci, folder) = (tools::find("umoci")?, tempfile::tempdir_in(scratch)?);
    let layout = folder.path().join("layout");
    let image = format!("{}:latest", layout.display());
    Command::new(&umoci).args(["init", "--layout"]).arg(&layout).run()?;
    Command::new(&umoci).args(["new", "--image", &image]).run()?;
    let cost = cost_of(Command::new(&umoci).args(["insert", "--image", &image]).arg(files).arg("/data0"))?;
    Ok((cost, Layout::read(&layout)?.bytes()?))
}

fn compare(bench: &Bench, workload: &str, files: &Path, [cold_limit, warm_limit]: [f64; 2]) -> Result<Vec<Row>> {
    let definition = bench.scratch.join("image.toml");
    fs::write(&definition, definition_of(files)?)?;
    let (mut our_bytes, mut zstd_bytes, mut their_bytes) = (0, 0, 0);

    let warm = tempfile::tempdir_in(bench.scratch)?;
    let cold = |flags: &[&str], bytes: &mut u64| {
        let folder = tempfile::tempdir_in(bench.scratch)?;
        let (mut build, layout) = bench.build_command(&definition, folder.path());
        let cost = cost_of(build.args(flags))?;
        *bytes = Layout::read(&layout)?.bytes()?;
        Ok(cost)
    };
    let mut insert = || {
        let (cost, bytes) = umoci_insert(files, bench.scratch)?;
        their_bytes = bytes;
        Ok(cost)
    };
    let [ours, again, elsewhere, zstd, theirs] = in_turns(
        bench.runs,
        [
            &mut || cold(&[], &mut our_bytes),
            &mut || cost_of(&bench.build_command(&definition, warm.path()).0),
            &mut || {
                let (build, layout) = bench.build_command(&definition, warm.path());
                fs::remove_dir_all(layout)?;
                cost_of(&build)
            },
            &mut || cold(&["--compression", "zstd"], &mut zstd_bytes),
            &mut insert,
        ],
    )?;

    let row = |what, unit, ours, theirs, limit| {
        Row::ratio(&format!("build {workload}, {what}"), unit, ours, ("umoci", theirs), limit)
    };
    Ok(vec![
        row("time", Unit::Seconds, ours.seconds, theirs.seconds, Some(cold_limit)),
        row("layer size", Unit::Bytes, our_bytes as f64, their_bytes as f64, Some(LAYER_SIZE_LIMIT)),
        row("peak memory", Unit::Bytes, ours.peak_bytes, theirs.peak_bytes, Some(1.0)),
        row("time with nothing changed", Unit::Seconds, again.seconds, theirs.seconds, Some(warm_limit)),
        row("the same into a new layout", Unit::Seconds, elsewhere.seconds, theirs.seconds, Some(warm_limit)),
        row("time with zstd", Unit::Seconds, zstd.seconds, theirs.seconds, None),
        row("layer size with zstd", Unit::Bytes, zstd_bytes as f64, their_bytes as f64, None),
    ])
}
