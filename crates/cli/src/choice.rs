//! The flags of the commands that read a definition.

use crate::terminal::Watcher;
use scratchkit_builder::{LockUse, Plan, Request, Selection, Shared};
use scratchkit_common::{Context, Result};
use scratchkit_oci::{Platform, Tag};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Definition {
    /// A definition, or the folder of an image.toml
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

impl Definition {
    pub fn selection<'a>(&'a self, lock: LockUse, watcher: &'a Watcher) -> Selection<'a> {
        let (vars, platforms) = (self.vars.iter().cloned().collect(), self.platforms.clone());
        Selection {
            definition: &self.definition,
            vars,
            platforms,
            lock,
            offline: false,
            vendor: None,
            observer: watcher,
        }
    }
}

#[derive(clap::Args)]
pub struct Choice {
    #[command(flatten)]
    definition: Definition,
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

impl Choice {
    pub fn selection<'a>(&'a self, watcher: &'a Watcher) -> Selection<'a> {
        let lock = if self.locked { LockUse::Require } else { LockUse::Prefer };
        Selection { offline: self.offline, vendor: self.vendor.clone(), ..self.definition.selection(lock, watcher) }
    }

    pub fn path(&self) -> &Path {
        &self.definition.definition
    }

    pub fn plan(&self, tags: Vec<Tag>, outputs: Vec<PathBuf>) -> Result<Plan> {
        self.plan_of(self.path(), tags, outputs, &Shared::default(), &Watcher::default())
    }

    /// The same for any `definition`.
    pub fn plan_of(
        &self,
        definition: &Path,
        tags: Vec<Tag>,
        outputs: Vec<PathBuf>,
        shared: &Shared,
        watcher: &Watcher,
    ) -> Result<Plan> {
        let selection = Selection { definition, ..self.selection(watcher) };
        let source_date = std::env::var("SOURCE_DATE_EPOCH").ok();
        Plan::new(&Request { selection, tags, source_date, outputs, shared })
    }
}
