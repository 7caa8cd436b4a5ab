//! The keys of one of the launcher's steps.

use crate::located::{At, Parsed};
use crate::values::Signal;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

/// It has exactly one of `run`, `serve`, `scripts`, `templates`, `write`, `append`, `set`, `say` and `fail`.
#[derive(Deserialize, JsonSchema, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Step {
    /// Conditions that must all hold: "NAME" if a variable is set, "NAME=value", or either behind "!".
    pub when: Option<At<Vec<String>>>,

    /// A command, which must exit with 0. Its words may have ${VAR}, and "$@" is the container's command.
    pub run: Option<At<Vec<String>>>,
    /// For `run`: its input, which may have ${VAR}. Pass secrets here or in variables, never as arguments.
    pub stdin: Option<At<String>>,
    /// For `run`: a file with ${VAR}, which follows that text.
    pub stdin_template: Option<At<String>>,
    /// For `run`: files that follow as they are.
    pub stdin_files: Option<At<Vec<String>>>,
    /// For `run`: a command whose output is the input.
    pub stdin_command: Option<At<Vec<String>>>,
    /// For `run`: variables to set from its output, each to the rest of the line that starts with the given word.
    pub capture: Option<At<BTreeMap<String, String>>>,
    /// For `run`: drop its output, and show its errors only if it fails. Default: false.
    pub quiet: Option<At<bool>>,

    /// A temporary server, which stays up until the last step of the list has ended.
    pub serve: Option<At<Vec<String>>>,
    /// For `serve`: a command that is tried until it exits with 0.
    pub ready: Option<At<Vec<String>>>,
    /// For `serve`. Default: "SIGTERM".
    pub stop_signal: Option<At<Parsed<Signal>>>,
    /// For `serve`: a command that stops the server and waits for it, in place of the signal. Scripts may then restart it.
    pub stop: Option<At<Vec<String>>>,

    /// A folder whose files are run in order. Those that end in .sh go to `sh`.
    pub scripts: Option<At<String>>,
    /// For `scripts`: for an ending such as ".sql", the command that gets the file as its input, also from .gz, .xz or .zst.
    pub run_with: Option<At<BTreeMap<String, Vec<String>>>>,
    /// For `scripts`: the endings of files that stop the start, where others are ignored.
    pub refuse: Option<At<Vec<String>>>,
    /// For `scripts`. Default: "bytes".
    pub order: Option<At<Order>>,

    /// A folder of files in which $VAR and ${VAR} are replaced, if the variable is set.
    pub templates: Option<At<String>>,
    /// For `templates`: the folder for the results.
    pub to: Option<At<String>>,
    /// For `templates`: the ending of their names, which the results lack. Default: ".template".
    pub suffix: Option<At<String>>,
    /// For `templates`: an extended regular expression for the names of the variables to replace. Default: all.
    pub only: Option<At<String>>,

    /// A file to write. A new one has mode 0600.
    pub write: Option<At<String>>,
    /// A file to add to.
    pub append: Option<At<String>>,
    /// For `write` and `append`. It may have ${VAR}.
    pub text: Option<At<String>>,

    /// Variables to set. Each ${VAR} in their values has the value from before this step.
    pub set: Option<At<BTreeMap<String, String>>>,
    /// A message for the log.
    pub say: Option<At<String>>,
    /// A message with which the start fails.
    pub fail: Option<At<String>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// As a shell sorts names in the C locale.
    Bytes,
    /// As a shell sorts names in en_US, where punctuation and letter case hardly count.
    Dictionary,
}
