//! An image of Debian packages from a vendor folder, beside `dpkg-deb -x` and `umoci insert`.

use super::Bench;
use super::build::umoci_insert;
use super::measure::{Cost, cost_of, in_turns};
use super::table::{Row, Unit};
use crate::tools::{self, Run};
use anyhow::Result;
use std::fs;
use std::path::Path;
use std::process::Command;

const PACKAGES: [&str; 3] = ["python3", "nodejs", "openjdk-21-jre-headless"];

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let rows = PACKAGES.iter().map(|package| compare(bench, package));
    Ok(rows.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn compare(bench: &Bench, package: &str) -> Result<[Row; 2]> {
    let project = bench.scratch.join(package);
    fs::create_dir(&project)?;
    let definition = project.join("image.toml");
    fs::write(&definition, format!("add = [{{ deb = ['{package}'] }}]"))?;
    Command::new(bench.builder).arg("vendor").arg(&definition).read()?;

    let build = |folder: &Path| cost_of(bench.build_command(&definition, folder).0.args(["--locked", "--offline"]));
    let [cold, warm, theirs] = in_turns(
        bench.runs,
        [&mut || build(tempfile::tempdir_in(bench.scratch)?.path()), &mut || build(&project), &mut || {
            unpack_and_insert(&project.join("image.vendor/blobs/sha256"), bench.scratch)
        }],
    )?;
    let row = |what, ours: Cost, limit| {
        let peer = ("dpkg-deb and umoci", theirs.seconds);
        Row::ratio(&format!("{package}, {what}"), Unit::Seconds, ours.seconds, peer, Some(limit))
    };
    Ok([row("empty cache", cold, 0.7), row("nothing changed", warm, 0.1)])
}

/// Unpacks two packages at a time.
fn unpack_and_insert(packages: &Path, scratch: &Path) -> Result<Cost> {
    let root = tempfile::tempdir_in(scratch)?;
    let script = r#"find "$1" -type f | xargs --max-procs=2 -I PACKAGE dpkg-deb -x PACKAGE "$2""#;
    let unpacking =
        cost_of(Command::new(tools::find("bash")?).args(["-ec", script, "sh"]).arg(packages).arg(root.path()))?;
    let (inserting, _) = umoci_insert(root.path(), scratch)?;
    Ok(Cost { seconds: unpacking.seconds + inserting.seconds, ..inserting })
}
