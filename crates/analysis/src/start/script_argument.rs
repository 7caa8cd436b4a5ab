//! The script that a command gives to its interpreter must be there.

use super::container::{Container, READ, text};
use super::interpreters::Interpreter;
use crate::finding::{Checked, unloadable};
use crate::mounts;
use scratchkit_syntax::env;
use scratchkit_tree::{ImagePath, Resolved, Unresolved};

impl Container<'_> {
    /// `program` is how the command spells what was `found`.
    pub(crate) fn check_script_argument(&self, program: &str, found: &Resolved<'_>, arguments: &[&[u8]]) -> Checked {
        let names = [program.rsplit('/').next().unwrap_or(program), &text(found.path.name().unwrap_or_default())];
        if names[0] == "env" {
            return self.check_script_behind_env(arguments);
        }
        let is_script_sh = super::is_script_sh(found.entry);
        if is_script_sh {
            self.check_script_sh(program, arguments)?;
        }
        let mut names = is_script_sh.then_some("sh").into_iter().chain(names);
        let Some(interpreter) = names.find_map(Interpreter::named) else { return Ok(()) };
        // A wrapper with an interpreter's name may do anything with its arguments.
        if self.elf(&found.path, found.entry)?.is_none() {
            return Ok(());
        }
        let arguments = Vec::from_iter(arguments.iter().map(|word| text(word)));
        let Some(script) = interpreter.script(&Vec::from_iter(arguments.iter().map(String::as_str))) else {
            return Ok(());
        };

        let mut places = vec![script.to_owned()];
        if let Some((variable, default)) = interpreter.search.filter(|_| !is_script_sh && !script.contains('/')) {
            let folders = self.run.var(variable).unwrap_or(default).split(':');
            places.extend(folders.filter(|folder| !folder.is_empty()).map(|folder| format!("{folder}/{script}")));
        }
        let endings = [""].iter().chain(interpreter.implied_endings);
        let mut others = endings.flat_map(|ending| places.iter().map(move |place| format!("{place}{ending}"))).skip(1);
        let start = if script.starts_with('/') { "" } else { &self.run.working_dir };
        let path = ImagePath::ROOT.link_target(format!("{start}/{script}").as_bytes());
        let cause = match self.resolve(script) {
            _ if mounts::covers(self.tree, self.run, &path) => return Ok(()),
            Ok(file) if file.entry.is_folder() || self.may(READ, file.entry) => return Ok(()),
            Ok(file) => self.denied("read", &file),
            _ if others.any(|place| self.resolve(place).is_ok()) => return Ok(()),
            Err(Unresolved::Missing { path: missing, .. }) if mounts::covers(self.tree, self.run, &missing) => {
                return Ok(());
            }
            Err(Unresolved::Missing { .. }) => {
                unloadable(format!("{path} is not in the image"), self.script_cure(&path))
            }
            // Python runs a folder inside a zip file.
            Err(Unresolved::NotAFolder(_)) => return Ok(()),
            Err(other) => self.unreachable(&other),
        };
        Err(cause.within(&format!("{program} takes {script:?} for its script")))
    }

    /// Only where `env` leaves the folder and PATH alone.
    fn check_script_behind_env(&self, arguments: &[&[u8]]) -> Checked {
        let Ok(request) = env::parse(arguments, &|name| self.variable(name)) else { return Ok(()) };
        let path = self.variable(b"PATH");
        let is_plain = request.folder.is_none() && request.variable(b"PATH", path) == path;
        let Some((program, rest)) = request.command.split_first().filter(|_| is_plain) else { return Ok(()) };
        match self.find_program(&text(program)) {
            Ok(found) if !program.ends_with(b"env") => {
                self.check_script_argument(&text(program), &found, &Vec::from_iter(rest.iter().map(Vec::as_slice)))
            }
            _ => Ok(()),
        }
    }

    fn script_cure(&self, path: &ImagePath) -> String {
        let name = text(path.name().unwrap_or_default());
        let namesake = self.tree.iter().find(|(other, entry)| other.name() == path.name() && !entry.is_folder());
        let cure = match namesake {
            _ if Interpreter::named(&name).is_some() => {
                format!("`cmd` is appended to `entrypoint`, so name {name} in only one of them")
            }
            Some((other, _)) => format!("did you mean {other}? If not, put it there with an [[add]]"),
            None => "put it there with an [[add]]".to_owned(),
        };
        let folder = path.parent();
        if folder.is_root() {
            format!(
                "{cure}; if it is mounted when the container starts, mount it in a folder, and list that in `volumes` under [config]"
            )
        } else {
            format!(
                "{cure}; if it is mounted when the container starts, add `volumes = [{:?}]` under [config]",
                folder.to_string()
            )
        }
    }
}
