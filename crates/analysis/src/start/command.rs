//! The commands of an image, followed through our init, launcher and `sh` with the parsers that those use themselves.

use super::container::{Container, EXECUTE, text};
use crate::finding::{Checked, Finding, Setting, unloadable};
use scratchkit_definition::{Check, Launch, Runtime};
use scratchkit_syntax::settings::{self, Settings};
use scratchkit_syntax::{init, launch};
use scratchkit_tree::{Ids, RunAs, Unresolved};

/// More inits and launchers in a row can only be a launcher whose default command is itself.
const MAX_WRAPPERS: usize = 8;

impl Container<'_> {
    /// One fatal finding for each setting that cannot work.
    pub(crate) fn check_start(&self) -> Vec<Finding> {
        if let Err(finding) = self.check_working_folder() {
            return vec![fatal(*finding, Setting::WorkingFolder)];
        }
        let command = [&self.run.entrypoint[..], &self.run.cmd].concat();
        // It must be able to run even where `cmd` names another program.
        let default = Vec::from_iter(command.iter().find(|word| *word == Launch::PROGRAM_PATH).cloned());
        let steps = if default.is_empty() { Vec::new() } else { self.check_steps() };
        let commands = [
            (default, Setting::DefaultCommand, "the default command could not run"),
            (command, Setting::Command, "the image could not start"),
            (self.run.health_command().unwrap_or_default(), Setting::HealthCheck, "the health check could not run"),
        ];
        let failures = commands.into_iter().filter_map(|(command, setting, consequence)| {
            let finding = self.check_command(&Vec::from_iter(command.iter().map(String::as_bytes)), 0).err()?;
            Some(fatal(*finding.within(consequence), setting))
        });
        failures.chain(steps.into_iter().map(|(number, finding)| fatal(*finding, Setting::Step(number)))).collect()
    }

    fn check_working_folder(&self) -> Checked {
        let folder = &self.run.working_dir;
        let cause = match self.resolve(folder) {
            Ok(found) if !found.entry.is_folder() => {
                unloadable(format!("it is a {}", found.entry.noun()), "name a folder")
            }
            Ok(found) if self.may(EXECUTE, found.entry) => return Ok(()),
            Ok(found) => self.denied("enter", &found),
            Err(Unresolved::Missing { .. }) if self.creates_working_folder => return Ok(()),
            Err(Unresolved::Missing { .. }) => {
                unloadable("it is not in the image", format!("add it: [[add]] with dir = true and to = {folder:?}"))
            }
            Err(other) => self.unreachable(&other),
        };
        Err(cause.within(&format!("the working folder {folder} cannot be used")))
    }

    /// An image may have no command at all.
    pub(super) fn check_command(&self, command: &[&[u8]], wrappers: usize) -> Checked {
        let Some((program, arguments)) = command.split_first() else { return Ok(()) };
        let found = self.find_program(&text(program))?;
        self.check_found(&found).map_err(|finding| finding.at_path(&found.path))?;
        if wrappers == MAX_WRAPPERS {
            return Err(unloadable(format!("{} starts itself again and again", found.path), "name the real program"));
        }
        match found.path.to_string().as_str() {
            Runtime::INIT_PATH => self.check_command(&self.behind_init(arguments)?, wrappers + 1),
            Launch::PROGRAM_PATH => self.check_launched(arguments, wrappers + 1),
            _ if super::splitter::is_splitter(found.entry) => self.check_split(&text(program), arguments),
            _ => self.check_script_argument(&text(program), &found, arguments),
        }
    }

    fn behind_init<'word>(&'word self, arguments: &[&'word [u8]]) -> Checked<Vec<&'word [u8]>> {
        match init::command(arguments, &|name| self.variable(name)) {
            Ok(command) => Ok(command),
            // The container's own arguments bring it.
            Err(init::Refusal::NoProgram) => Ok(Vec::new()),
            Err(refusal) => {
                let message = format!("the init would not start a program: {}", text(&refusal.cause()));
                Err(unloadable(message, "put \"--\" before the program, so that the init leaves its arguments alone"))
            }
        }
    }

    pub(super) fn launch_settings(&self, path: &[u8]) -> Checked<Option<Vec<u8>>> {
        let file = self.resolve(path).ok().and_then(|found| found.entry.content());
        Ok(file.map(|file| file.head(settings::MAX_SIZE as u64)).transpose()?)
    }

    fn check_launched(&self, arguments: &[&[u8]], wrappers: usize) -> Checked {
        let refused = |cause: Vec<u8>| {
            unloadable(format!("the launcher would refuse this: {}", text(&cause)), "correct its arguments")
        };
        let Some(request) = launch::request(arguments).map_err(refused)? else { return Ok(()) };
        let bytes = self.launch_settings(request.settings)?;
        // Settings that are not in the image may be mounted.
        let Some(settings) = bytes.as_deref().and_then(Settings::decode) else { return Ok(()) };

        let mut command = request.command(&settings.choice).words;
        // Only the container can know what a variable holds.
        let variable = command.iter().position(|word| settings.expand && text(word).contains("${"));
        command.truncate(variable.unwrap_or(command.len()));
        let user = launched_user(&settings);
        Container { user: user.as_ref().unwrap_or(self.user), ..*self }.check_command(&command, wrappers)
    }
}

pub(super) fn launched_user(settings: &Settings<'_>) -> Option<RunAs> {
    let settings::User { ids: (uid, gid), groups, .. } = settings.user.as_ref()?;
    Some(RunAs { groups: groups.clone(), ..RunAs::only(Ids { uid: *uid, gid: *gid }) })
}

fn fatal(finding: Finding, setting: Setting) -> Finding {
    let check = if finding.check == Check::CannotLoad { Check::CannotStart } else { finding.check };
    Finding { check, setting: Some(setting), ..finding.fatal() }
}
