//! 200 images in one call, beside compressing their distinct bytes.

use super::Bench;
use super::build::large_programs;
use super::floor::{self, Work};
use super::measure::{cost_of, in_turns};
use super::table::{Row, Unit};
use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;

const IMAGES: usize = 200;
const OWN_BYTES: usize = 1_000_000;
const BASE_BYTES: usize = 5_000_000;
/// The builder's, for machine code in a small layer.
const LEVEL: i32 = 2;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let mut programs = Vec::from_iter(fs::read_dir(large_programs(bench.scratch)?)?.flatten().map(|it| it.path()));
    programs.sort();
    let bytes = programs.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?.concat();
    // From the second byte on, so that no piece passes for a damaged program.
    let (needed, bytes) = (BASE_BYTES + IMAGES * OWN_BYTES, &bytes[1..]);
    ensure!(bytes.len() >= needed, "the large workload has fewer than {needed} bytes");
    let (base, own) = bytes[..needed].split_at(BASE_BYTES);
    fs::write(bench.scratch.join("base.bin"), base)?;
    fs::write(bench.scratch.join("base.toml"), "add = [{ path = 'base.bin', to = '/base.bin', layer = 'base' }]")?;
    let mut definitions = Vec::new();
    for (number, file) in own.chunks(OWN_BYTES).enumerate() {
        let folder = bench.scratch.join(format!("app{number}"));
        fs::create_dir(&folder)?;
        fs::write(folder.join("own.bin"), file)?;
        fs::write(
            folder.join("image.toml"),
            "extends = '../base.toml'\nadd = [{ path = 'own.bin', to = '/own.bin' }]",
        )?;
        definitions.push(folder);
    }

    let build = |folder: &Path| cost_of(bench.build_command(&definitions[0], folder).0.args(&definitions[1..]));
    let [cold, warm, floor] = in_turns(
        bench.runs,
        [&mut || build(tempfile::tempdir_in(bench.scratch)?.path()), &mut || build(bench.scratch), &mut || {
            floor::cost(&bytes[..needed], LEVEL, Work::Compress)
        }],
    )?;
    let floor = ("compression alone", floor.seconds);
    Ok(vec![
        Row::ratio("build 200 images, time", Unit::Seconds, cold.seconds, floor, Some(3.0)),
        Row::ratio("rebuild 200 images, time", Unit::Seconds, warm.seconds, floor, None),
    ])
}
