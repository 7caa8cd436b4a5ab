//! Runs shell scripts in an empty folder, with some of our programs first on the path.

use crate::{install_runtime_program, scratch};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const PRELUDE: &str = r#"
set -eu; umask 022; PATH="$0/bin:$PATH"; cd "$0/work"
same() { [ "$1" = "$2" ] || { echo "got '$1', expected '$2'" >&2; exit 1; }; }
holds() { same "$(cat "$1")" "$2"; }
mode() { same "$(ls -ld "$1" | cut -c1-10)" "$2"; }
names() { folder=$1; shift; same "$(echo $(LC_ALL=C ls -A "$folder"))" "$*"; }
exits() {
    wanted=$1; words=$2; shift 2; code=0; said=$("$@" 2>&1) || code=$?
    case "$code $said" in "$wanted "*"$words"*) ;; *) same "$code $said" "$wanted ...$words...";; esac
}
fails() { exits 1 "$@"; }
ABC=ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
"#;

/// Scripts can call `same`, `holds`, `mode`, `names`, `exits` and `fails`. Our programs are in `$0/bin`.
pub struct Shell(tempfile::TempDir);

impl Shell {
    pub fn with(programs: &[&str]) -> Self {
        let top = scratch();
        for folder in ["bin", "work"] {
            fs::create_dir(top.path().join(folder)).unwrap();
        }
        for program in programs {
            install_runtime_program(program, &top.path().join("bin"));
        }
        Self(top)
    }

    /// A path in the scripts' working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn run(&self, script: &str) {
        self.run_with(Command::new("sh"), script);
    }

    pub fn run_with(&self, mut shell: Command, script: &str) {
        let output = shell.arg("-xc").arg(format!("{PRELUDE}{script}")).arg(self.0.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
