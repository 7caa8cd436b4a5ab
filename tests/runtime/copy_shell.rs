//! Runs shell scripts in an empty folder, with our `cp`, `ln` and `mkdir` first on the path.

use scratchkit_tests::{install_runtime_program, scratch};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const PRELUDE: &str = r#"
set -eu; umask 022; PATH="$0/bin:$PATH"; cd "$0/work"
same() { [ "$1" = "$2" ] || { echo "got '$1', expected '$2'" >&2; exit 1; }; }
holds() { same "$(cat "$1")" "$2"; }
mode() { same "$(ls -ld "$1" | cut -c1-10)" "$2"; }
names() { folder=$1; shift; same "$(echo $(LC_ALL=C ls -A "$folder"))" "$*"; }
fails() {
    words=$1; shift; code=0; said=$("$@" 2>&1) || code=$?
    case "$code $said" in 1\ *"$words"*) ;; *) same "$code $said" "1 ...$words...";; esac
}
ABC=ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
"#;

pub struct Shell(tempfile::TempDir);

impl Shell {
    pub fn new() -> Self {
        let top = scratch();
        for folder in ["bin", "work"] {
            fs::create_dir(top.path().join(folder)).unwrap();
        }
        for program in ["cp", "ln", "mkdir"] {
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
