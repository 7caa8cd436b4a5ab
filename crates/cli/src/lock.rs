//! `lock` and `vendor`.

use crate::definition_flags::{DefinitionFlags, InputFlags};
use crate::terminal::{self, Terminal, printable};
use indicatif::HumanBytes;
use scratchkit_builder::{LockUse, Locked};
use scratchkit_common::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct LockArguments {
    #[command(flatten)]
    definition: DefinitionFlags,
    /// Resolve every source again, and not only those that the lock lacks
    #[arg(long)]
    update: bool,
}

pub fn lock(arguments: &LockArguments) -> Result<()> {
    let usage = if arguments.update { LockUse::Update } else { LockUse::Prefer };
    let Locked { path, changes } =
        scratchkit_builder::lock(&arguments.definition.definition().lock_use(usage), &Terminal)?;
    terminal::print(changes.iter().map(|line| printable(line) + "\n").collect::<String>())?;
    terminal::note(&format!("{} {}", path.display(), if changes.is_empty() { "is up to date" } else { "is written" }));
    Ok(())
}

#[derive(clap::Args)]
pub struct VendorArguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// The folder to fill [default: image.vendor, beside the definition]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn vendor(arguments: &VendorArguments) -> Result<()> {
    let vendored = scratchkit_builder::vendor(&arguments.inputs.definition(), arguments.out.as_deref(), &Terminal)?;
    for line in &vendored.lock.changes {
        terminal::note(&format!("lock: {}", printable(line)));
    }
    terminal::note(&format!("vendored {} files, {}", vendored.files, HumanBytes(vendored.bytes)));
    terminal::print(format!("{}\n", vendored.folder.display()))
}
