//! The settings as a file: `key=value` entries, each ended by a zero byte.
//!
//! No path or argument can hold that byte, so values need no escaping. Some keys add to the item before them, as `mode`
//! does to a `folder`, and `word` to a step. Numbers are decimal.

use super::{Data, Ids, Settings};
use crate::step::{Action, Input, Order, Step};
use crate::text::join;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

#[derive(Default)]
struct File(Vec<u8>);

impl Settings<'_> {
    /// No value may hold a zero byte.
    pub fn encode(&self) -> Vec<u8> {
        let mut file = File::default();
        file.all("trust", &self.trust);
        file.all("secret", &self.secrets);
        file.flag("unset-secrets", self.unset_secrets);
        file.pairs("alias", &self.aliases);
        file.all("default-command", &self.choice.default_command);
        file.all("default-command-for", &self.choice.default_command_for);
        file.all("only-for", &self.choice.only_for);
        file.all("not-with", &self.choice.not_with);
        file.all("argument", &self.choice.arguments);
        file.number("umask", self.umask);
        file.flag("expand", self.expand);
        for folder in &self.folders {
            file.put("folder", folder.path);
            file.number("mode", folder.mode);
            file.all("owner", folder.owner.map(ids));
            file.flag("writable", folder.is_written);
        }
        if let Some(user) = &self.user {
            file.put("user", ids(user.ids));
            file.all("group", user.groups.iter().map(u32::to_string));
            file.put("home", user.home);
        }
        if let Some(account) = &self.account {
            file.put("account", account.name);
            file.put("account-home", account.home);
            file.all("account-wrapper", account.wrapper);
        }
        self.steps.iter().for_each(|step| file.step("step", step));
        self.data.iter().for_each(|data| file.data(data));
        file.0
    }
}

fn ids((uid, gid): Ids) -> String {
    alloc::format!("{uid}:{gid}")
}

impl File {
    fn put(&mut self, key: &str, value: impl AsRef<[u8]>) {
        self.0.extend(join!(key, "=", value, "\0"));
    }

    fn all(&mut self, key: &str, values: impl IntoIterator<Item: AsRef<[u8]>>) {
        values.into_iter().for_each(|value| self.put(key, value));
    }

    fn pairs(&mut self, key: &str, pairs: &[(&[u8], &[u8])]) {
        self.all(key, pairs.iter().map(|(name, value)| join!(name, "=", value)));
    }

    fn flag(&mut self, key: &str, is_set: bool) {
        self.all(key, is_set.then_some("true"));
    }

    fn number(&mut self, key: &str, number: Option<u32>) {
        self.all(key, number.map(|number| number.to_string()));
    }

    fn data(&mut self, data: &Data<'_>) {
        self.put("data", data.variable);
        self.number("data-mode", data.mode);
        self.all("subfolder", data.subfolder);
        self.all("other-folder", &data.other_folders);
        self.all("version-file", &data.version_files);
        self.all("version", data.version);
        self.all("default-files", data.default_files);
        self.all("linked-file", &data.linked_files);
        data.locate.iter().for_each(|step| self.step("locate", step));
        data.first_start.iter().for_each(|step| self.step("first-start", step));
    }

    /// The first entry names the list that the step is in, and its action.
    fn step(&mut self, list: &str, step: &Step<'_>) {
        match &step.action {
            Action::Fail(message) => self.pairs(list, &[(b"fail", message)]),
            Action::Say(message) => self.pairs(list, &[(b"say", message)]),
            Action::Set(pairs) => {
                self.put(list, "set=");
                self.pairs("variable", pairs);
            }
            Action::Write { path, text, is_append } => {
                self.pairs(list, &[(if *is_append { b"append" } else { b"write" }, path)]);
                self.put("text", text);
            }
            Action::Templates(templates) => {
                self.pairs(list, &[(b"templates", templates.from)]);
                self.put("suffix", templates.suffix);
                self.put("to", templates.to);
                self.put("only", templates.only);
            }
            Action::Run(run) => {
                self.put(list, "run=");
                self.all("word", &run.command);
                self.all("stdin-command", &run.input_command);
                for input in &run.input {
                    match input {
                        Input::Text(text) => self.put("stdin", text),
                        Input::Template(path) => self.put("stdin-template", path),
                        Input::File(path) => self.put("stdin-file", path),
                    }
                }
                self.pairs("variable", &run.capture);
                self.flag("quiet", run.is_quiet);
            }
            Action::Serve(serve) => {
                self.pairs(list, &[(b"serve", serve.stop_signal)]);
                self.all("word", &serve.command);
                self.all("ready", &serve.ready);
                self.all("stop", &serve.stop);
            }
            Action::Scripts(scripts) => {
                self.pairs(list, &[(b"scripts", scripts.folder)]);
                self.flag("dictionary", scripts.order == Order::Dictionary);
                self.all("refuse", &scripts.refused);
                for (ending, command) in &scripts.readers {
                    self.put("ending", ending);
                    self.all("word", command);
                }
            }
        }
        self.all("when", &step.when);
    }
}
