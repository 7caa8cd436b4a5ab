//! The sizes of images/base and of the programs in it.

use super::Bench;
use super::table::{KIB, Row};
use anyhow::Result;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let base = bench.build_base()?;
    let root = bench.scratch.join("root");
    base.unpack(&root)?;
    let program_size = |name| root.join("usr/bin").join(name).metadata().map(|file| file.len());
    Ok(vec![
        Row::size("images/base, compressed", base.bytes()?, 512 * KIB),
        Row::size("scratchkit-init", program_size("scratchkit-init")?, 32 * KIB),
        Row::size("cp", program_size("cp")?, 96 * KIB),
    ])
}
