//! The launcher and doctor. The settings are written out here, so their encoding is pinned too.

mod data;
mod doctor;
mod steps;
mod trust;

use scratchkit_tests::{Succeed, install_runtime_program, scratch};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

struct Place(tempfile::TempDir);

impl Place {
    /// `@/` in a setting stands for this folder.
    fn with(settings: &[&str]) -> Self {
        let place = Self(scratch());
        install_runtime_program("scratchkit-launch", place.0.path());
        let entries: String = settings.iter().map(|entry| format!("{entry}\0")).collect();
        place.write("settings", entries.replace("@/", &format!("{}/", place.0.path().display())));
        fs::create_dir(place.path("tmp")).unwrap();
        fs::set_permissions(place.path("tmp"), fs::Permissions::from_mode(0o1777)).unwrap();
        place
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn launch(&self, arguments: &[&str]) -> Command {
        let mut launch = Command::new(self.path("scratchkit-launch"));
        launch.env_clear().env("TMPDIR", self.path("tmp")).current_dir(&self.0);
        launch.args(["--settings", "settings"]).args(arguments);
        launch
    }

    fn shell(&self, script: &str) -> Command {
        self.launch(&["--", "sh", "-c", script])
    }
}

/// The program must not have run. Returns the message.
#[track_caller]
fn refusal(command: &mut Command, code: i32, expected: &str) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(code), &b""[..]), "{message}");
    assert!(message.contains(expected), "no {expected:?} in {message}");
    message
}

#[test]
fn a_value_stays_one_argument_and_is_not_read_again() {
    let place = Place::with(&["expand=true"]);
    let words = ["${A}", "${NONE}", "${EMPTY:-d e}", "${NONE:-<${B}>}", "${B:-${NONE:?no}}", "$A $$ $${A} }", "${B:?}"];
    let mut launch = place.launch(&["--", "${PROGRAM:-printf}", "[%s]"]);
    launch.args(words).envs([("A", "a  * ${B} '"), ("B", "b"), ("EMPTY", "")]);
    assert_eq!(launch.succeed(), "[a  * ${B} '][][d e][<b>][b][$A $$ ${A} }][b]");
    refusal(&mut place.launch(&["--", "echo", "${URL:?set it}"]), 1, "URL is unset or empty: set it");
    for malformed in ["${", "${A", "${}", "${1}", "${A-b}", "${A:-${B}", "${A:=b}"] {
        refusal(&mut place.launch(&["--", "echo", malformed]), 1, "word 2 of the command: `${` must start");
    }
    assert_eq!(Place::with(&[]).launch(&["--", "echo", "${A}"]).succeed(), "${A}\n");
}

#[test]
fn listed_secrets_are_read_and_never_shown() {
    let place = Place::with(&["secret=KEY"]);
    for saved in ["hunter2 \nx", "hunter2 \nx\n\n", "\u{feff}hunter2 \nx\r\n"] {
        let file = place.write("key", saved);
        let mut launch = place.shell(r#"echo "$KEY|$KEY_FILE|$OTHER""#);
        assert_eq!(launch.env("KEY_FILE", &file).env("OTHER_FILE", &file).succeed(), "hunter2 \nx||\n");
    }
    let with_file = |file: PathBuf| {
        let mut launch = place.shell("echo started");
        launch.env("KEY_FILE", file);
        launch
    };
    let expanding = Place::with(&["secret=KEY", "expand=true"]);
    let messages = [
        refusal(with_file(place.path("key")).env("KEY", "hunter2"), 1, "both KEY and KEY_FILE are set"),
        refusal(&mut with_file("hunter2".into()), 1, "KEY_FILE names does not exist"),
        refusal(&mut with_file(place.write("wide", "hunter2\0")), 1, "/wide' that KEY_FILE names holds a zero byte"),
        refusal(&mut with_file(place.write("big", "hunter2".repeat(20_000))), 1, "has more than"),
        refusal(expanding.launch(&["--", "${KEY}"]).env("KEY", "hunter2"), 127, "cannot run '${KEY}'"),
    ];
    assert!(!messages.concat().contains("hunter2"), "{messages:?}");
}

#[test]
fn folders_and_the_umask_are_set_at_every_start() {
    let place = Place::with(&["folder=@/link/a/b", "mode=448", "folder=@/plain", "umask=23"]);
    std::os::unix::fs::symlink("tmp", place.path("link")).unwrap();
    let mode = |name| place.path(name).metadata().unwrap().permissions().mode() & 0o7777;
    for _ in 0..2 {
        assert_eq!(place.shell("umask").succeed(), "0027\n");
        assert_eq!([mode("tmp/a"), mode("tmp/a/b"), mode("plain")], [0o755, 0o700, 0o755]);
        fs::set_permissions(place.path("tmp/a/b"), fs::Permissions::from_mode(0o777)).unwrap();
    }
    refusal(&mut Place::with(&["folder=@/settings/a"]).shell("echo started"), 1, "/settings/a': Not a directory");
}

#[test]
fn the_command_is_chosen_and_replaces_the_launcher() {
    let place = Place::with(&["default-command=echo", "default-command=a=b c"]);
    assert_eq!(place.launch(&["--"]).succeed(), "a=b c\n");
    assert_eq!(place.launch(&["--", "--help", "--"]).succeed(), "a=b c --help --\n");
    assert_eq!(place.launch(&["--keep=2", "--", "echo", "fixed", "ignored"]).succeed(), "fixed\n");
    assert_eq!(place.shell("echo $PPID").succeed().trim(), std::process::id().to_string());
    refusal(&mut place.launch(&["--", "absent"]), 127, "'absent' is not in PATH");
    refusal(&mut place.launch(&["--", "./settings"]), 126, "is not executable");
    refusal(&mut Place::with(&[]).launch(&["--"]), 2, "no program to run");
    refusal(&mut Place::with(&["mode=1"]).shell("echo started"), 1, "they are damaged");
}
