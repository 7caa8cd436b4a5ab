//! The programs and files of the launcher's steps. A first start is too late to learn that one is missing.

use super::command::launched_user;
use super::container::{Container, READ, text};
use crate::finding::{Checked, Finding, unloadable};
use scratchkit_syntax::expand;
use scratchkit_syntax::settings::{self, Settings};
use scratchkit_syntax::step::{Action, Input, Step};
use scratchkit_syntax::text::without_mark;

impl Container<'_> {
    /// Each finding comes with the number of its step.
    pub(super) fn check_steps(&self) -> Vec<(usize, Box<Finding>)> {
        // The check of the command reports settings that cannot be read.
        let bytes = self.launch_settings(settings::PATH.as_bytes()).ok().flatten().unwrap_or_default();
        let Some(settings) = Settings::decode(&bytes) else { return Vec::new() };
        let user = launched_user(&settings);
        let container = Container { user: user.as_ref().unwrap_or(self.user), ..*self };
        let failures = settings.all_steps().map(|step| container.check_step(step).err()).enumerate();
        failures.filter_map(|(number, found)| Some((number, found?.within("a step could not run")))).collect()
    }

    fn check_step(&self, step: &Step<'_>) -> Checked {
        // Only the container knows what `$` stands for. Arguments may name files that an earlier step makes.
        for program in step.commands().iter().map(|command| command[0]).filter(|word| !word.contains(&b'$')) {
            self.check_command(&[program], 0)?;
        }
        let Action::Run(run) = &step.action else { return Ok(()) };
        for input in &run.input {
            let (Input::File(path) | Input::Template(path)) = input else { continue };
            if path.contains(&b'$') {
                continue;
            }
            let found = self.resolve(path).map_err(|unresolved| self.unreachable(&unresolved))?;
            let content =
                found.entry.content().ok_or_else(|| unloadable(format!("{} is no file", found.path), "name one"))?;
            if !self.may(READ, found.entry) {
                return Err(self.denied("read", &found));
            }
            if matches!(input, Input::Template(_)) {
                expand::check(without_mark(&content.head(u64::MAX)?)).map_err(|cause| {
                    unloadable(format!("{} cannot be expanded: {}", found.path, text(&cause)), "correct the reference")
                })?;
            }
        }
        Ok(())
    }
}
