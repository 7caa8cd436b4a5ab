//! What can only be decided for Debian's packages once the image has all its entries.

use crate::builtin::{java_trust, runtime};
use crate::source::{Packages, Workplace};
use scratchkit_common::Result;
use scratchkit_definition::Definition;
use scratchkit_packages::Trimming;
use scratchkit_tree::{Builtin, Entry, ImagePath, OnConflict, Origin, Provider, Tree};

const ENV: &str = "/usr/bin/env";

#[derive(Default)]
pub(super) struct Completion {
    /// The numbers of the entries that take whole packages.
    entries: Vec<usize>,
    /// The scripts that are the software which those name.
    essential: Vec<ImagePath>,
}

impl Completion {
    pub(super) fn add(&mut self, number: usize, packages: &Packages) {
        if let Some(essential) = &packages.essential {
            self.entries.push(number);
            self.essential.extend_from_slice(essential);
        }
    }

    pub(super) fn run(&self, tree: &mut Tree, keys: &Definition, workplace: Workplace<'_>) -> Result<()> {
        java_trust::add(tree)?;
        if self.entries.is_empty() {
            return Ok(());
        }
        let config = &keys.config;
        let default_command = keys.launch.as_ref().and_then(|launch| launch.default_command.as_ref());
        let commands = [
            config.entrypoint.as_ref().or(config.cmd.as_ref()),
            config.healthcheck.as_ref().map(|it| &it.command),
            default_command,
        ];
        let started =
            Vec::from_iter(commands.into_iter().flatten().filter_map(|words| words.first()?.rsplit('/').next()));
        let trimming = Trimming {
            came_along: &|entry| matches!(&entry.origin.provider, Provider::Add(add) if self.entries.contains(&add.number)),
            is_essential: &|path| {
                self.essential.contains(path) || started.iter().any(|name| path.name() == Some(name.as_bytes()))
            },
            observer: workplace.observer,
        };
        // Debian takes `env` for granted, and ours is far smaller than the package that has it.
        if trimming.run(tree)? && tree.resolve(ENV).is_err() {
            let program = runtime::program("env", workplace.platform, "add \"coreutils\" to `deb`")?;
            tree.insert(
                &ENV.parse()?,
                Entry::file(program, 0o755, &Origin::builtin(Builtin::Tools)),
                OnConflict::Replace,
            )?;
        }
        Ok(())
    }
}
