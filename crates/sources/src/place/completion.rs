//! What can only be decided for Debian's packages once the image has all its entries.

use crate::builtin::{java_trust, runtime};
use crate::source::{Packages, Workplace};
use scratchkit_common::Result;
use scratchkit_definition::Definition;
use scratchkit_packages::{Essentials, Trimming};
use scratchkit_tree::{Builtin, Entry, OnConflict, Origin, Provider, Tree};

#[derive(Default)]
pub(super) struct Completion {
    /// The numbers of the entries that take whole packages.
    entries: Vec<usize>,
    essentials: Vec<Essentials>,
}

impl Completion {
    pub(super) fn add(&mut self, number: usize, packages: &Packages) {
        if let Some(essentials) = &packages.essentials {
            self.entries.push(number);
            self.essentials.push(essentials.clone());
        }
    }

    pub(super) fn run(
        &self,
        tree: &mut Tree,
        keys: &Definition,
        workplace: Workplace<'_>,
        has_older_lock: bool,
    ) -> Result<()> {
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
            essentials: &self.essentials,
            started: &started,
            must_build: has_older_lock,
            may_have_sh: !keys.policy.no_shell,
            observer: workplace.observer,
        };
        // They are far smaller than the packages that Debian takes for granted.
        for (name, path) in trimming.run(tree)? {
            if tree.resolve(path).is_err() {
                let program = runtime::program(name, workplace.platform, "add \"dash\" and \"coreutils\" to `deb`")?;
                tree.insert(
                    &path.parse()?,
                    Entry::file(program, 0o755, &Origin::builtin(Builtin::Tools)),
                    OnConflict::Replace,
                )?;
            }
        }
        Ok(())
    }
}
