//! A shell script of one plain command needs no shell: the builder's word splitter can start that command.

use crate::interpreter::find_program;
use scratchkit_syntax::{script, sh};
use scratchkit_tree::{Content, Entry, Kind, Tree};

/// It is not on PATH, so no other program takes it for a shell.
pub(crate) const SPLITTER: &str = "/usr/libexec/word-splitter";
pub(crate) const ENV: &str = "/usr/bin/env";
/// Such a script is far shorter, also with a licence in its comments.
const MAX_SIZE: u64 = 8 << 10;

/// The script as a `#!` line alone. A link would not do, since the program may go by the path that it was started with.
pub(crate) fn rewrite(tree: &Tree, script: &Entry) -> Option<Entry> {
    let text = String::from_utf8(script.content()?.read_at_most(MAX_SIZE).ok()?).ok()?.replace("\\\n", "");
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#') && !matches!(*line, "" | "set -e" | "set -eu"));
    let [command] = Vec::from_iter(lines)[..] else { return None };
    let words = sh::first_command(&[b"-c", command.as_bytes()], &|_| false).ok()?;
    find_program(tree, str::from_utf8(words.first()?).ok()?).filter(|program| program.content().is_some())?;

    let line = format!("#!{ENV} -S {SPLITTER} -c '{}'\n", command.replace('\\', "\\\\").replace('\'', "\\'"));
    let fits = line.len() < script::HEAD;
    fits.then(|| Entry {
        kind: Kind::File(Content::memory(line.into_bytes())),
        meta: script.meta.clone(),
        origin: script.origin.generated(),
    })
}
