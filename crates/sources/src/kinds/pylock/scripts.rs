//! A package's commands: those that `entry_points.txt` declares, and those that a wheel carries as files.

use scratchkit_common::{Result, ensure};
use scratchkit_tree::{Content, ImagePath};

const MAX_SCRIPT: u64 = 64 << 20;

/// The name and the text of each command that `entry_points` declares.
pub(super) fn declared<'a>(entry_points: &'a str, python: &ImagePath) -> Result<Vec<(&'a str, String)>> {
    let (mut section, mut scripts) = ("", Vec::new());
    for line in entry_points.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            section = name.trim();
        } else if let ("console_scripts" | "gui_scripts", Some((name, reference))) = (section, line.split_once('=')) {
            scripts.push((name.trim(), script(name.trim(), reference.trim(), python)?));
        }
    }
    Ok(scripts)
}

/// `reference` is as in `package.module:object.function [extra]`.
fn script(name: &str, reference: &str, python: &ImagePath) -> Result<String> {
    ensure!(!matches!(name, "" | "." | "..") && !name.contains('/'), "{name:?} cannot be the name of a command");
    let (module, function) = reference.split('[').next().and_then(|it| it.split_once(':')).unwrap_or_default();
    let (module, function) = (module.trim(), function.trim());
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    ensure!(
        module.split('.').chain(function.split('.')).all(is_name),
        "its command {name} is {reference:?}, which is not of the form \"module:function\""
    );
    let object = function.split('.').next().unwrap_or(function);
    Ok(format!(
        "#!{python}\nimport sys\nfrom {module} import {object}\nif __name__ == \"__main__\":\n    sys.exit({function}())\n"
    ))
}

/// A script with `python` in place of its first line's `#!python`. `None` for any other file.
pub(super) fn with_interpreter(file: &Content, python: &ImagePath) -> Result<Option<Vec<u8>>> {
    if file.head(8)? != b"#!python" {
        return Ok(None);
    }
    let bytes = file.read_at_most(MAX_SCRIPT)?;
    let (line, rest) = bytes.split_at(memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len()));
    let line = line.trim_ascii_end();
    let arguments = &line[line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len())..];
    Ok(Some([format!("#!{python}").as_bytes(), arguments, rest].concat()))
}
