//! The cp of images/base beside GNU's, on one large file.

use super::Bench;
use super::measure::{cost_of, side_by_side};
use super::table::{Row, Unit};
use crate::tools;
use anyhow::{Result, ensure};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::Command;

const FILE_BYTES: u64 = 200_000_000;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let root = bench.scratch.join("root");
    bench.build_base()?.unpack(&root)?;
    let (our_cp, gnu_cp) = (root.join("usr/bin/cp"), tools::find("cp")?);
    let (source, destination) = (bench.scratch.join("source"), bench.scratch.join("destination"));
    io::copy(&mut File::open("/dev/urandom")?.take(FILE_BYTES), &mut File::create(&source)?)?;
    fs::copy(&source, &destination)?;

    let mut rows = Vec::new();
    for (what, new_name) in [("cp, 200 MB to a new name", true), ("cp, 200 MB over an existing file", false)] {
        let copy_with = |cp: &Path| {
            if new_name {
                fs::remove_file(&destination)?;
            }
            let cost = cost_of(Command::new(cp).arg(&source).arg(&destination))?;
            ensure!(destination.metadata()?.len() == FILE_BYTES, "{} made a short copy", cp.display());
            Ok(cost)
        };
        let (ours, gnu) = side_by_side(bench.runs, || copy_with(&our_cp), || copy_with(&gnu_cp))?;
        rows.push(Row::ratio(what, Unit::Seconds, ours.seconds, ("GNU cp", gnu.seconds), Some(1.0)));
    }
    Ok(rows)
}
