//! Time and memory with two jobs, for each workload and for ten times as much.

use super::Bench;
use super::build::{definition_of_copies, large_programs, many_pages};
use super::measure::{Cost, cost_of, side_by_side};
use super::table::{KIB, Row, Unit};
use anyhow::Result;
use std::fs;
use std::path::Path;

const MEMORY_LIMIT: u64 = 64 * KIB * KIB;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let measure = |files: &Path, runs: usize| {
        let build = |copies| -> Result<Cost> {
            let folder = tempfile::tempdir_in(bench.scratch)?;
            let definition = folder.path().join("image.toml");
            fs::write(&definition, definition_of_copies(files, copies)?)?;
            cost_of(bench.build_command(&definition, folder.path()).0.args(["--jobs", "2"]))
        };
        side_by_side(bench.runs.min(runs), || build(1), || build(10))
    };
    let (large, larger) = measure(&large_programs(bench.scratch)?, 1)?;
    let (many, more) = measure(&many_pages()?, 3)?;
    Ok(vec![
        Row::size("build large, peak memory with two jobs", large.peak_bytes as u64, MEMORY_LIMIT),
        Row::size("build 10 × large, peak memory with two jobs", larger.peak_bytes as u64, MEMORY_LIMIT),
        Row::ratio("build 10 × many, time", Unit::Seconds, more.seconds, ("many", many.seconds), Some(10.0)),
        Row::ratio("build 10 × many, peak memory", Unit::Bytes, more.peak_bytes, ("many", many.peak_bytes), Some(10.0)),
    ])
}
