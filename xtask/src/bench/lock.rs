//! `lock --check` of copies of the shipped images, and of many applications on one of them, against Debian's mirror.

use super::Bench;
use super::measure::{Cost, cost_of, in_turns};
use super::table::{Row, Unit};
use crate::tools::Run;
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const APPLICATIONS: usize = 200;
/// The variables by which some shipped images take their programs. Local files stand in, which a lock does not read.
const PROGRAMS: [&str; 4] = ["upstream", "registryctl", "manager", "plugin"];
const LIMIT_MS: f64 = 3000.0;

pub fn run(bench: &Bench) -> Result<Vec<Row>> {
    let base = bench.workspace.definition("base");
    let images = base.ancestors().find(|folder| folder.ends_with("images")).context("images/ has moved")?;
    Command::new("cp").arg("-a").arg(images).arg(bench.scratch).run()?;
    let folders = fs::read_dir(bench.scratch.join("images"))?.flatten().map(|entry| entry.path());
    let shipped = Vec::from_iter(folders.filter(|folder| folder.join("image.toml").exists()));
    let applications = Vec::from_iter((0..APPLICATIONS).map(|number| bench.scratch.join(format!("app{number}.toml"))));
    applications.iter().try_for_each(|path| fs::write(path, "extends = 'builtin:python'"))?;

    let cache = bench.scratch.join("cache");
    let lock = |flag: &str, definitions: &[PathBuf]| {
        let mut command = Command::new(bench.builder);
        command.args(["lock", flag]).args(definitions).env("SCRATCHKIT_CACHE", &cache);
        if definitions == shipped {
            command.args(PROGRAMS.map(|name| format!("--var={name}=./{name}")));
        }
        cost_of(&command)
    };
    lock("--update", &shipped)?;
    lock("--update", &applications)?;
    // The mirror cannot be made to change, so this removes what a change of every list would make useless.
    let afresh = |definitions: &[PathBuf]| forget_answers(&cache).and_then(|()| lock("--check", definitions));
    let [unchanged, changed] = in_turns(bench.runs, [&mut || lock("--check", &shipped), &mut || afresh(&shipped)])?;
    let [many, one] = in_turns(bench.runs, [&mut || afresh(&applications), &mut || afresh(&applications[..1])])?;
    let [many_again, one_again] =
        in_turns(bench.runs, [&mut || lock("--check", &applications), &mut || lock("--check", &applications[..1])])?;

    let beside = |what: &str, ours: Cost, peer, theirs: Cost| {
        Row::ratio(&format!("lock --check, {what}"), Unit::Seconds, ours.seconds, (peer, theirs.seconds), None)
    };
    let all = format!("{} shipped images", shipped.len());
    Ok(vec![
        Row::milliseconds(&format!("lock --check, {all}, indexes unchanged"), unchanged.seconds * 1e3, LIMIT_MS),
        beside(&format!("{all}, resolved again"), changed, "unchanged", unchanged),
        beside(&format!("{APPLICATIONS} applications, indexes unchanged"), many_again, "one of them", one_again),
        beside(&format!("{APPLICATIONS} applications, resolved again"), many, "one of them", one),
    ])
}

fn forget_answers(cache: &Path) -> Result<()> {
    let files = fs::read_dir(cache.join("indexes-v1"))?.flatten().map(|entry| entry.path());
    Ok(files.filter(|path| path.extension().is_some_and(|ending| ending == "answer")).try_for_each(fs::remove_file)?)
}
