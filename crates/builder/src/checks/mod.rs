//! Proof that an image can start, made by reading it. Nothing is run, so it holds for any architecture.

mod exec;
mod libraries;
mod splitter;

pub(crate) use libraries::{Unloadable, explain};

use crate::accounts::Ids;
use crate::closure::Loader;
use crate::definition::{Config, Locate};
use crate::launch::{self, Launcher};
use crate::runtime;
use scratchkit_common::{Context, Result, bail};
use scratchkit_oci::{Platform, RunConfig};
use scratchkit_tree::{Entry, Resolved, Tree, Unresolved};

const READ: u32 = 4;
const EXECUTE: u32 = 1;

/// An image as its first process sees it.
pub(crate) struct Container<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) platform: Platform,
    pub(crate) loader: &'a Loader<'a>,
    pub(crate) user: Ids,
    /// Supplementary groups.
    pub(crate) groups: &'a [u32],
    pub(crate) run: &'a RunConfig,
    pub(crate) launcher: Option<&'a Launcher<'a>>,
}

impl Container<'_> {
    pub(crate) fn check_start(&self, config: &Config) -> Result<()> {
        self.check_working_folder().locate(config.workdir.as_ref().map(|folder| folder.span))?;
        if let Some(words) = self.launcher.and_then(Launcher::default_command) {
            self.check_command(&[launch::PROGRAM.to_owned()])
                .context("the default command could not run")
                .locate(words.span)?;
        }
        let command = [&self.run.entrypoint[..], &self.run.cmd].concat();
        let place = config.entrypoint.as_ref().filter(|words| !words.is_empty()).or(config.cmd.as_ref());
        self.check_command(&command).context("the image could not start").locate(place.map(|words| words.span))?;
        if let Some(check) = &config.healthcheck {
            self.check_command(&check.command).context("the health check could not run").locate(check.command.span)?;
        }
        Ok(())
    }

    fn check_working_folder(&self) -> Result<()> {
        let folder = &self.run.working_dir;
        let cause = match self.resolve(folder) {
            Ok(found) if !found.entry.is_folder() => format!("it is a {}\nhint: name a folder", found.entry.noun()),
            Ok(found) if self.may(EXECUTE, found.entry) => return Ok(()),
            Ok(found) => self.denied("enter", &found),
            Err(Unresolved::Missing { .. }) => {
                format!("it is not in the image\nhint: add it: [[add]] with dir = true and to = {folder:?}")
            }
            Err(other) => self.explain(&other),
        };
        bail!("the working folder {folder} cannot be used: {cause}")
    }

    /// Checks the program, and the one behind it if it is our init or launcher. An image may have no command at all.
    pub(crate) fn check_command(&self, command: &[String]) -> Result<()> {
        let Some((program, arguments)) = command.split_first() else { return Ok(()) };
        self.check_program(program)?;
        if let Some(launcher) = self.launcher.filter(|_| self.leads_to(program, launch::PROGRAM)) {
            let (user, groups) =
                launcher.user.as_ref().map_or((self.user, self.groups), |(ids, groups)| (*ids, groups));
            return Container { user, groups, ..*self }.check_command(&launcher.command(arguments));
        }
        if self.leads_to(program, launch::PROGRAM) {
            // In a finished image its settings are not known, and they may complete or replace the command.
            let words = behind_init_flags(arguments);
            let is_plain = words.first().is_some_and(|first| !first.starts_with('-') && !first.contains("${"));
            return if is_plain { self.check_command(words) } else { Ok(()) };
        }
        if self.is_splitter(program) {
            return self.check_split(program, arguments);
        }
        if self.is_init(program) { self.check_command(behind_init_flags(arguments)) } else { Ok(()) }
    }

    pub(crate) fn starts_with_init(&self, config: &Config) -> bool {
        config.entrypoint.as_ref().and_then(|words| words.first()).is_some_and(|program| self.is_init(program))
    }

    fn is_init(&self, program: &str) -> bool {
        self.leads_to(program, runtime::INIT)
    }

    fn leads_to(&self, program: &str, path: &str) -> bool {
        self.find_program(program).is_ok_and(|found| found.path.to_string() == path)
    }

    /// Looks a path up as the user, from the working folder.
    fn resolve(&self, path: impl AsRef<[u8]>) -> Result<Resolved<'_>, Unresolved> {
        let start = if path.as_ref().starts_with(b"/") { "" } else { &self.run.working_dir };
        self.tree.resolve_as([start.as_bytes(), b"/", path.as_ref()].concat(), |folder| self.may(EXECUTE, folder))
    }

    /// Root is taken to have its default capabilities.
    fn may(&self, access: u32, entry: &Entry) -> bool {
        let meta = &entry.meta;
        if self.user.uid == 0 {
            return access == READ || entry.is_folder() || meta.mode & 0o111 != 0;
        }
        let is_member = meta.gid == self.user.gid || self.groups.contains(&meta.gid);
        let class = [(meta.uid == self.user.uid, 6), (is_member, 3)].into_iter().find(|(is, _)| *is);
        meta.mode >> class.map_or(0, |(_, shift)| shift) & access != 0
    }

    fn denied(&self, verb: &str, found: &Resolved<'_>) -> String {
        let (Ids { uid, gid }, meta) = (self.user, &found.entry.meta);
        format!(
            "the user {uid}:{gid} may not {verb} {}, which has mode {:04o} and owner {}:{} (from {})\n\
             hint: give it mode = \"0755\", or another `owner`",
            found.path, meta.mode, meta.uid, meta.gid, found.entry.origin.label
        )
    }

    fn explain(&self, unresolved: &Unresolved) -> String {
        if let Unresolved::Closed(path) = unresolved
            && let Ok(folder) = self.tree.resolve(path.relative())
        {
            return self.denied("enter", &folder);
        }
        format!("{unresolved}\nhint: correct the path")
    }
}

/// The command among the init's arguments.
fn behind_init_flags(mut arguments: &[String]) -> &[String] {
    while let Some((flag, rest)) = arguments.split_first().filter(|(flag, _)| flag.starts_with('-')) {
        if flag == "--" {
            return rest;
        }
        let is_short_with_value = !flag.starts_with("--") && flag.find(['p', 'e']) == Some(flag.len() - 1);
        let takes_value = is_short_with_value || flag == "--rewrite" || flag == "--grace";
        arguments = rest.get(usize::from(takes_value)..).unwrap_or_default();
    }
    arguments
}
