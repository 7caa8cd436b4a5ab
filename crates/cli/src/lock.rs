//! `lock` and `vendor`.

use crate::choice::{Choice, Definition};
use crate::terminal::{self, Watcher, printable};
use indicatif::HumanBytes;
use scratchkit_builder::LockUse;
use scratchkit_common::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct LockArguments {
    #[command(flatten)]
    definition: Definition,
    /// Resolve every source again, and not only those that the lock lacks
    #[arg(long)]
    update: bool,
}

pub fn lock(arguments: &LockArguments) -> Result<()> {
    let usage = if arguments.update { LockUse::Update } else { LockUse::Prefer };
    let (path, changes) = scratchkit_builder::lock(&arguments.definition.selection(usage, &Watcher::default()))?;
    terminal::print(changes.iter().map(|line| printable(line) + "\n").collect::<String>())?;
    terminal::note(&format!("{} {}", path.display(), if changes.is_empty() { "is up to date" } else { "is written" }));
    Ok(())
}

#[derive(clap::Args)]
pub struct VendorArguments {
    #[command(flatten)]
    choice: Choice,
    /// The folder to fill [default: image.vendor, beside the definition]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn vendor(arguments: &VendorArguments) -> Result<()> {
    let vendored =
        scratchkit_builder::vendor(&arguments.choice.selection(&Watcher::default()), arguments.out.as_deref())?;
    for line in &vendored.lock_changes {
        terminal::note(&format!("lock: {}", printable(line)));
    }
    terminal::note(&format!("vendored {} files, {}", vendored.files, HumanBytes(vendored.bytes)));
    terminal::print(format!("{}\n", vendored.folder.display()))
}
