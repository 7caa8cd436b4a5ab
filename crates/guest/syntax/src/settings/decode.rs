//! Reads what [`Settings::encode`] wrote.

use super::{Account, Data, Folder, Ids, Settings, User};
use crate::expand::is_name;
use crate::number::decimal;
use crate::step::{Action, Input, Order, Run, Scripts, Serve, Step, Templates};
use alloc::vec::Vec;

impl<'a> Settings<'a> {
    pub fn decode(file: &'a [u8]) -> Option<Self> {
        let (mut settings, mut list) = (Self::default(), &b""[..]);
        for entry in file.split_inclusive(|byte| *byte == 0) {
            let (key, value) = halves(entry.strip_suffix(b"\0")?, b'=')?;
            if let Some(steps) = settings.list(key) {
                steps.push(Step { when: Vec::new(), action: action(value)? });
                list = key;
            } else if !settings.take(key, value)? {
                settings.list(list)?.last_mut()?.take(key, value)?;
            }
        }
        Some(settings)
    }

    fn list(&mut self, key: &[u8]) -> Option<&mut Vec<Step<'a>>> {
        match key {
            b"step" => Some(&mut self.steps),
            b"locate" => Some(&mut self.data.as_mut()?.locate),
            b"first-start" => Some(&mut self.data.as_mut()?.first_start),
            _ => None,
        }
    }

    /// Returns false for a key that is not its own.
    fn take(&mut self, key: &[u8], value: &'a [u8]) -> Option<bool> {
        match key {
            b"trust" => self.trust.push(value),
            b"secret" if is_name(value) => self.secrets.push(value),
            b"unset-secrets" => self.unset_secrets = value == b"true",
            b"alias" => self.aliases.push(halves(value, b'=')?),
            b"default-command" => self.choice.default_command.push(value),
            b"default-command-for" => self.choice.default_command_for.push(value),
            b"only-for" => self.choice.only_for.push(value),
            b"not-with" => self.choice.not_with.push(value),
            b"argument" => self.choice.arguments.push(value),
            b"umask" => self.umask = Some(decimal(value)?),
            b"expand" => self.expand = value == b"true",
            b"folder" => self.folders.push(Folder { path: value, ..Folder::default() }),
            b"mode" => self.folders.last_mut()?.mode = Some(decimal(value)?),
            b"owner" => self.folders.last_mut()?.owner = Some(ids(value)?),
            b"writable" => self.folders.last_mut()?.is_written = value == b"true",
            b"user" => self.user = Some(User { ids: ids(value)?, groups: Vec::new(), home: b"/" }),
            b"group" => self.user.as_mut()?.groups.push(decimal(value)?),
            b"home" => self.user.as_mut()?.home = value,
            b"account" => self.account = Some(Account { name: value, ..Account::default() }),
            b"account-home" => self.account.as_mut()?.home = value,
            b"account-wrapper" => self.account.as_mut()?.wrapper = Some(value),
            b"data" => self.data = Some(Data { variable: value, ..Data::default() }),
            b"data-mode" => self.data.as_mut()?.mode = Some(decimal(value)?),
            b"subfolder" => self.data.as_mut()?.subfolder = Some(value),
            b"other-folder" => self.data.as_mut()?.other_folders.push(value),
            b"version-file" => self.data.as_mut()?.version_files.push(value),
            b"version" => self.data.as_mut()?.version = Some(value),
            b"default-files" => self.data.as_mut()?.default_files = Some(value),
            b"linked-file" => self.data.as_mut()?.linked_files.push(value),
            _ => return Some(false),
        }
        Some(true)
    }
}

fn action(entry: &[u8]) -> Option<Action<'_>> {
    let (kind, value) = halves(entry, b'=')?;
    Some(match kind {
        b"fail" => Action::Fail(value),
        b"say" => Action::Say(value),
        b"set" => Action::Set(Vec::new()),
        b"write" | b"append" => Action::Write { path: value, text: b"", is_append: kind == b"append" },
        b"templates" => Action::Templates(Templates { from: value, ..Templates::default() }),
        b"run" => Action::Run(Run::default()),
        b"serve" => Action::Serve(Serve { stop_signal: value, ..Serve::default() }),
        b"scripts" => Action::Scripts(Scripts { folder: value, ..Scripts::default() }),
        _ => return None,
    })
}

impl<'a> Step<'a> {
    fn take(&mut self, key: &[u8], value: &'a [u8]) -> Option<()> {
        match (key, &mut self.action) {
            (b"when", _) => self.when.push(value),
            (b"variable", Action::Set(pairs) | Action::Run(Run { capture: pairs, .. })) => {
                pairs.push(halves(value, b'=')?);
            }
            (b"text", Action::Write { text, .. }) => *text = value,
            (b"suffix", Action::Templates(templates)) => templates.suffix = value,
            (b"to", Action::Templates(templates)) => templates.to = value,
            (b"only", Action::Templates(templates)) => templates.only = value,
            (b"word", Action::Run(Run { command, .. }) | Action::Serve(Serve { command, .. })) => command.push(value),
            (b"stdin-command", Action::Run(run)) => run.input_command.push(value),
            (b"stdin", Action::Run(run)) => run.input.push(Input::Text(value)),
            (b"stdin-template", Action::Run(run)) => run.input.push(Input::Template(value)),
            (b"stdin-file", Action::Run(run)) => run.input.push(Input::File(value)),
            (b"quiet", Action::Run(run)) => run.is_quiet = true,
            (b"ready", Action::Serve(serve)) => serve.ready.push(value),
            (b"stop", Action::Serve(serve)) => serve.stop.push(value),
            (b"dictionary", Action::Scripts(scripts)) => scripts.order = Order::Dictionary,
            (b"refuse", Action::Scripts(scripts)) => scripts.refused.push(value),
            (b"ending", Action::Scripts(scripts)) => scripts.readers.push((value, Vec::new())),
            (b"word", Action::Scripts(scripts)) => scripts.readers.last_mut()?.1.push(value),
            _ => return None,
        }
        Some(())
    }
}

fn ids(text: &[u8]) -> Option<Ids> {
    halves(text, b':').and_then(|(uid, gid)| Some((decimal(uid)?, decimal(gid)?)))
}

fn halves(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let (first, second) = crate::text::split_at_first(text, separator);
    Some((first, second?))
}
