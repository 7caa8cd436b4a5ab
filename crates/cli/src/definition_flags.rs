//! The flags of the commands that read a definition.

use crate::terminal::{self, printable};
use scratchkit_builder::{Definition, LockUse};
use scratchkit_common::{Context, Result};
use scratchkit_oci::Platform;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct DefinitionFlags {
    /// A definition, the folder of an image.toml, or builtin:NAME
    #[arg(default_value = "image.toml")]
    definition: PathBuf,
    /// Use these platforms instead of the definition's
    #[arg(long = "platform", value_name = "OS/ARCH", value_delimiter = ',')]
    platforms: Vec<Platform>,
    /// Set a variable of the definition
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = name_and_value)]
    vars: Vec<(String, String)>,
}

fn name_and_value(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl DefinitionFlags {
    pub fn path(&self) -> &Path {
        &self.definition
    }

    /// These flags, for any definition.
    pub fn at(&self, path: &Path) -> Definition {
        let definition = Definition::from_file(path).platforms(self.platforms.iter().copied());
        self.vars.iter().fold(definition, |definition, (name, value)| definition.var(name, value))
    }
}

/// The same, and where the remote inputs come from.
#[derive(clap::Args)]
pub struct InputFlags {
    #[command(flatten)]
    definition: DefinitionFlags,
    /// Fail if the lock is missing or stale
    #[arg(long)]
    locked: bool,
    /// Use only the vendor folder and the cache
    #[arg(long)]
    offline: bool,
    /// Look for inputs in this vendor folder, and not only in image.vendor
    #[arg(long, value_name = "DIR")]
    vendor: Option<PathBuf>,
}

impl InputFlags {
    pub fn path(&self) -> &Path {
        &self.definition.definition
    }

    pub fn definition(&self) -> Definition {
        self.at(self.path())
    }

    pub fn platforms(&self) -> &[Platform] {
        &self.definition.platforms
    }

    /// The first that was given among the flags which mean nothing to a built image.
    pub fn only_for_definitions(&self) -> Option<&'static str> {
        let flags = [
            ("--var", !self.definition.vars.is_empty()),
            ("--locked", self.locked),
            ("--offline", self.offline),
            ("--vendor", self.vendor.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// These flags, for any definition.
    pub fn at(&self, path: &Path) -> Definition {
        let lock = if self.locked { LockUse::Require } else { LockUse::Prefer };
        self.definition.at(path).lock_use(lock).offline(self.offline).vendor_folder(self.vendor.clone())
    }
}

/// Each once, and without the folders that a pattern such as `images/*` has caught beside the definitions.
pub fn definition_paths<'a>(first: &'a Path, more: &'a [PathBuf]) -> Vec<&'a Path> {
    let all = [first].into_iter().chain(more.iter().map(PathBuf::as_path));
    let mut seen = HashSet::new();
    let (parts, definitions): (Vec<_>, Vec<_>) =
        all.filter(|path| seen.insert(*path)).partition(|it| holds_only_parts(it));
    if definitions.is_empty() {
        return parts;
    }
    for folder in parts {
        terminal::note(&printable(&format!("{} is passed over: it has no image.toml and no lock", folder.display())));
    }
    definitions
}

/// Such as recipes, or files to extend. A lock shows that there is a definition, and it must not go unchecked.
fn holds_only_parts(folder: &Path) -> bool {
    let names = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    let has = |ending: &str| names.iter().any(|name| name.extension().is_some_and(|it| it == ending));
    has("toml") && !has("lock") && !names.iter().any(|name| name.ends_with("image.toml"))
}
