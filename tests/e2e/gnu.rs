//! One of our programs beside GNU's: the same command must give the same exit code, output and tree.

use crate::gnu_tree::{USER, build, describe};
use scratchkit_tests::{install_runtime_program, required, scratch};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Returns the differences.
fn compare(ours: &Path, arguments: &str, user: u32, umask: &str) -> Option<String> {
    let name = ours.file_name().unwrap().to_str().unwrap();
    let gnu = required(name, "coreutils");
    let top = scratch();
    let [ours, gnu] = [("ours", ours.as_os_str()), ("gnu", gnu.get_program())].map(|(side, program)| {
        let tree = top.path().join(side);
        build(&tree, user);
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("umask {umask}; exec \"$0\" {arguments}")]).arg(program);
        let output =
            shell.current_dir(&tree).uid(user).gid(user).envs([("LC_ALL", "C"), ("TZ", "UTC")]).output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).replace(program.to_str().unwrap(), name);
        let mut lines = describe(&tree);
        lines.push(format!("{}, printed {stdout:?}", output.status));
        (lines, String::from_utf8_lossy(&output.stderr).into_owned())
    });
    let only = |side: &[String], other: &[String]| {
        side.iter().filter(|line| !other.contains(line)).map(|line| format!("  {line}\n")).collect::<String>()
    };
    let (only_ours, only_gnu) = (only(&ours.0, &gnu.0), only(&gnu.0, &ours.0));
    (only_ours != only_gnu).then(|| {
        format!(
            "{name} {arguments} (user {user}, umask {umask})\nours:\n{only_ours}{}GNU:\n{only_gnu}{}",
            ours.1, gnu.1
        )
    })
}

pub fn compare_all(name: &str, cases: impl Iterator<Item = (String, &'static str)>) {
    let version = required("cp", "coreutils").arg("--version").output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&version).contains("GNU coreutils"), "the coreutils on PATH are not GNU's");
    let folder = scratch();
    let ours = install_runtime_program(name, folder.path());
    let differences: Vec<String> = cases
        .flat_map(|(arguments, umask)| [0, USER].map(|user| compare(&ours, &arguments, user, umask)))
        .flatten()
        .collect();
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

pub fn table(cases: &str, umask: &'static str) -> impl Iterator<Item = (String, &'static str)> {
    cases.split('|').map(move |case| (case.trim().to_owned(), umask))
}
