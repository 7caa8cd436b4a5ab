//! Python's packages, in an image whose Python is only a file of the right name.

mod pylock;
mod venv;

use crate::support::*;

/// Its Python 3.13 is in /usr, and `rest` follows that entry.
fn with_python(rest: &str) -> Folder {
    let folder = Folder::empty();
    for (architecture, machine) in [("amd64", X86_64), ("arm64", AARCH64)] {
        folder.write_with_mode(&format!("{architecture}/bin/python3.13"), elf(machine, None), 0o755);
        folder.write(&format!("{architecture}/lib/python3.13/encodings/__init__.py"), "");
    }
    let python = "platforms = ['linux/amd64']\n[[add]]\npath = '{{arch}}'\nto = '/usr'\nlayer = 'python'";
    folder.write("image.toml", format!("{BARE}{python}\n{rest}"));
    folder
}

fn edit(folder: &Folder, name: &str, old: &str, new: &str) {
    let text = std::fs::read_to_string(folder.path(name)).unwrap();
    assert!(text.contains(old), "{text}");
    folder.write(name, text.replace(old, new));
}

/// What a build that succeeds writes to stderr.
fn said(folder: &Folder) -> String {
    let output = folder.command(&["build", "--out", "out"]).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    succeeded(output);
    said
}
