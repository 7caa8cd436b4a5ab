//! `cargo xtask bench`. To add a benchmark, write a module that returns rows, and name it in [`Benchmark`].

mod build;
mod copy;
mod fleet;
mod floor;
mod images;
mod launch;
mod lock;
mod measure;
mod packages;
mod patching;
mod peers;
mod push;
mod rebuild;
mod scale;
mod sharing;
mod size;
mod table;

use crate::layout::Layout;
use crate::tools::Run;
use crate::workspace::{Workspace, release_builder};
use anyhow::Result;
use clap::ValueEnum;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, ValueEnum)]
pub enum Benchmark {
    /// The sizes of images/base, the init and cp
    Size,
    /// Builds and rebuilds beside `umoci insert`
    Build,
    /// An image of Debian packages beside `dpkg-deb -x` and `umoci insert`
    Packages,
    /// Our cp beside GNU's
    Copy,
    /// What the launcher adds to a start
    Launch,
    /// `scratchkit push` beside `crane push`
    Push,
    /// A build beside buildah, crane, and compression and hashing alone
    Peers,
    /// 200 images in one call
    Fleet,
    /// Memory and time at ten times the input
    Scale,
    /// A rebuild after a one-line change beside `docker build`; it needs root
    Rebuild,
    /// The workloads' images beside Debian's packages; only when named
    Images,
    /// The bytes that the shipped images share, and the pull after a small change; only when named
    Sharing,
    /// `lock --check` of the shipped images and of 200 applications, against Debian's mirror; only when named
    Lock,
    /// 200 applications on builtin:python, after an update of OpenSSL; only when named
    Patching,
    /// A cold build of the recipes; only when named
    Recipes,
}

/// What a benchmark works with.
struct Bench<'a> {
    workspace: &'a Workspace,
    builder: &'a Path,
    /// An empty folder, removed after the benchmark.
    scratch: &'a Path,
    runs: usize,
}

impl Bench<'_> {
    /// `scratchkit build`, with the cache and the layout in `folder`. Returns the command and the layout's path.
    fn build_command(&self, definition: &Path, folder: &Path) -> (Command, PathBuf) {
        let layout = folder.join("layout");
        let mut build = Command::new(self.builder);
        build.arg("build").arg(definition).arg("--out").arg(&layout).env("SCRATCHKIT_CACHE", folder.join("cache"));
        (build, layout)
    }

    fn build_base(&self) -> Result<Layout> {
        let (mut build, layout) = self.build_command(&self.workspace.definition("base"), self.scratch);
        build.read()?;
        Layout::read(&layout)
    }
}

pub fn run(workspace: &Workspace, chosen: &[Benchmark], runs: usize) -> Result<()> {
    let builder = release_builder()?;
    let mut rows = Vec::new();
    let mut quick = Benchmark::value_variants().to_vec();
    quick.retain(|benchmark| {
        !matches!(
            benchmark,
            Benchmark::Images | Benchmark::Sharing | Benchmark::Patching | Benchmark::Lock | Benchmark::Recipes
        )
    });
    for benchmark in if chosen.is_empty() { &quick } else { chosen } {
        // Not in /tmp, which is often memory: the figures should include the disk that builds use.
        let scratch = tempfile::Builder::new().prefix("bench").tempdir_in(&workspace.target)?;
        let bench = Bench { workspace, builder: &builder, scratch: scratch.path(), runs };
        rows.extend(match benchmark {
            Benchmark::Size => size::run(&bench)?,
            Benchmark::Build => build::run(&bench)?,
            Benchmark::Packages => packages::run(&bench)?,
            Benchmark::Patching => patching::run(&bench)?,
            Benchmark::Copy => copy::run(&bench)?,
            Benchmark::Launch => launch::run(&bench)?,
            Benchmark::Images => images::sizes(&bench)?,
            Benchmark::Recipes => images::recipes(&bench)?,
            Benchmark::Lock => lock::run(&bench)?,
            Benchmark::Push => push::run(&bench)?,
            Benchmark::Peers => peers::run(&bench)?,
            Benchmark::Fleet => fleet::run(&bench)?,
            Benchmark::Rebuild => rebuild::run(&bench)?,
            Benchmark::Sharing => sharing::run(&bench)?,
            Benchmark::Scale => scale::run(&bench)?,
        });
    }
    print!("{}", table::markdown(&rows));
    let cores = std::thread::available_parallelism()?;
    println!(
        "\nTimes and memory are medians of up to {runs} interleaved runs on {cores} cores, with inputs in the page cache."
    );
    Ok(())
}
