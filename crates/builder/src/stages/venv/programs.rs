//! A virtual environment's `pyvenv.cfg` and its `bin`: the links to Python, the commands, and the activation scripts.

use super::folder::{CONFIG, Venv};
use scratchkit_common::Result;
use scratchkit_sources::python::Interpreter;
use scratchkit_tree::{Entry, ImagePath};

const MAX_SCRIPT: u64 = 64 << 20;
/// Where Python's path is long or has a space, pip and uv write three lines that both `sh` and Python can read.
const SHELL_FORM: [&[u8]; 2] = [b"#!/bin/sh\n'''exec' ", b"\"$0\" \"$@\"\n' '''"];

pub(super) fn adapt(venv: &mut Venv<'_>, python: &Interpreter) -> Result<()> {
    let (place, minor) = (venv.place.clone(), python.minor);
    let sees_system = venv.setting("include-system-site-packages").is_none_or(|it| it.eq_ignore_ascii_case("true"));
    let config =
        format!("home = {}\ninclude-system-site-packages = {sees_system}\nversion = 3.{minor}\n", python.path.parent());
    venv.rewrite(&place.join(CONFIG)?, config)?;

    let bin = place.join("bin")?;
    let own_python = bin.join("python")?;
    let entries = Vec::from_iter(venv.tree.children(&bin).map(|(name, entry)| (name.to_vec(), entry.clone())));
    for (name, entry) in entries {
        let path = bin.join(&name)?;
        if name == b"activate" && entry.content().is_some() {
            venv.rewrite(&path, activation(&place))?;
        } else if is_python(&name) || is_for_other_shells(&name) {
            venv.remove(&path);
        } else if let Some(script) = with_interpreter(&entry, &own_python)? {
            venv.rewrite(&path, script)?;
        }
    }
    venv.link(&own_python, python.path.to_string())?;
    ["python3".to_owned(), format!("python3.{minor}")].iter().try_for_each(|name| venv.link(&bin.join(name)?, "python"))
}

/// Python 3.14 also makes a link named `𝜋thon`.
fn is_python(name: &[u8]) -> bool {
    let version = ["python", "pypy", "𝜋thon"].iter().find_map(|start| name.strip_prefix(start.as_bytes()));
    version.is_some_and(|version| version.iter().all(|byte| b"0123456789.t".contains(byte)))
}

/// These hold the host's path, or a prompt that is made of it.
fn is_for_other_shells(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.starts_with(b"activate.") || matches!(&name[..], b"activate_this.py" | b"deactivate.bat" | b"pydoc.bat")
}

fn activation(place: &ImagePath) -> String {
    let quoted = place.to_string().replace('\'', r"'\''");
    format!("export VIRTUAL_ENV='{quoted}'\nexport PATH=\"$VIRTUAL_ENV/bin:$PATH\"\n")
}

/// A Python script, with a first line that names `python`. `None` for anything else.
fn with_interpreter(entry: &Entry, python: &ImagePath) -> Result<Option<Vec<u8>>> {
    let Some(file) = entry.content().filter(|file| file.size() <= MAX_SCRIPT) else { return Ok(None) };
    if file.head(2)? != b"#!" {
        return Ok(None);
    }
    let bytes = file.read_at_most(MAX_SCRIPT)?;
    let (command, body) = match bytes.strip_prefix(SHELL_FORM[0]) {
        Some(rest) => match rest.windows(SHELL_FORM[1].len()).position(|part| part == SHELL_FORM[1]) {
            Some(end) => (&rest[..end], &rest[end + SHELL_FORM[1].len()..]),
            None => return Ok(None),
        },
        None => bytes[2..].split_at(bytes[2..].iter().position(|byte| *byte == b'\n').unwrap_or(bytes.len() - 2)),
    };
    let words = Vec::from_iter(command.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()));
    let names_python =
        |word: &&[u8]| word.rsplit(|it| b"/'\"".contains(it)).find(|it| !it.is_empty()).is_some_and(is_python);
    let Some(at) = words.iter().rposition(names_python) else { return Ok(None) };
    let start = format!("#!{python}");
    Ok(Some([&[&[start.as_bytes()], &words[at + 1..]].concat().join(&b' '), body].concat()))
}
