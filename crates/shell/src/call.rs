//! One call of a modelled program.

use crate::machine::Machine;
use crate::text::UNKNOWN;
use std::collections::BTreeMap;

/// The exit status, or `None` if this use of the program is not modelled.
pub type Status = Option<u8>;

pub type Program = fn(&mut Call<'_>) -> Status;

pub fn status(succeeded: bool) -> Status {
    Some(u8::from(!succeeded))
}

pub struct Call<'a> {
    /// Without its folder.
    pub name: &'a str,
    pub arguments: &'a [String],
    pub machine: &'a mut Machine,
    pub variables: &'a mut BTreeMap<String, String>,
    pub output: String,
    /// What is left of the standard input.
    pub(crate) input: &'a mut String,
    pub(crate) folder: &'a str,
    pub(crate) umask: u32,
}

impl Call<'_> {
    /// `name` as an absolute path.
    pub fn path(&self, name: &str) -> String {
        absolute(self.folder, name)
    }

    pub fn print_line(&mut self, line: impl AsRef<str>) {
        self.output.extend([line.as_ref(), "\n"]);
    }

    /// The text of each file, or of the standard input if none is named. A missing file has none.
    pub fn inputs(&mut self, names: &[String]) -> Vec<(String, Option<String>)> {
        let standard = ["-".to_owned()];
        let read = |name: &String| match &**name {
            "-" | "/dev/stdin" => (name.clone(), Some(std::mem::take(self.input))),
            _ if name.contains(UNKNOWN) => (name.clone(), Some(UNKNOWN.into())),
            _ => (name.clone(), self.machine.read(&absolute(self.folder, name))),
        };
        if names.is_empty() { &standard } else { names }.iter().map(read).collect()
    }

    /// Prints what `work` makes of all the input. Nothing is known of the result if any of the input is unknown.
    pub(crate) fn filter(&mut self, names: &[String], work: impl FnOnce(&str) -> Option<String>) -> Status {
        let inputs = self.inputs(names);
        let text: String = inputs.iter().filter_map(|(_, text)| text.as_deref()).collect();
        self.output = if text.contains(UNKNOWN) { format!("{UNKNOWN}\n") } else { work(&text)? };
        status(inputs.iter().all(|(_, text)| text.is_some()))
    }
}

/// An empty name stays a name that no file has.
pub(crate) fn absolute(folder: &str, name: &str) -> String {
    match name {
        "" => UNKNOWN.into(),
        _ if name.starts_with('/') => name.to_owned(),
        _ => format!("{}/{name}", folder.trim_end_matches('/')),
    }
}
