//! The model of the shell, against the real one and GNU's tools: the same output, and the same files afterwards.

use scratchkit_shell::{Call, Machine, Status, System, Treatment, run_script};
use scratchkit_tests::Seeded;
use scratchkit_tree::{Accounts, Kind, Tree};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

/// Each paragraph is a script. One that starts with `#bash` is for that shell.
const SCRIPTS: &str = include_str!("shell_model.txt");

struct Plain;

impl System for Plain {
    fn treatment(&self, _: &str) -> Option<Treatment> {
        None
    }

    fn run(&mut self, _: &mut Call<'_>) -> Status {
        None
    }
}

/// A line for each file, with its mode and its text or target.
fn modelled(script: &str) -> Vec<String> {
    let mut machine = Machine::new(Tree::default(), Accounts::default());
    machine.make_folder("/w", 0o755);
    let report = run_script(&format!("cd /w\n{script}"), &["sh", "a b", "c"], &[], &mut machine, &mut Plain);
    assert_eq!((report.fault, report.not_followed.len()), (None, 0), "{script}");
    let describe = |(path, entry): (String, scratchkit_tree::Entry)| {
        let text = match entry.kind {
            Kind::Symlink(target) => String::from_utf8(target).unwrap(),
            _ => machine.read(&path).unwrap_or_default(),
        };
        format!("{} {:o} {text}", &path[3..], entry.meta.mode)
    };
    machine.walk("/w").into_iter().skip(1).map(describe).collect()
}

fn real(script: &str) -> Vec<String> {
    let (folder, shell) = (tempfile::tempdir().unwrap(), if script.contains("#bash") { "bash" } else { "dash" });
    Command::new(shell)
        .args(["-c", script, "sh", "a b", "c"])
        .env("LC_ALL", "C")
        .current_dir(&folder)
        .output()
        .unwrap();
    let describe = |entry: walkdir::DirEntry| {
        let target = fs::read_link(entry.path()).map(|target| target.display().to_string());
        let text = target.or_else(|_| fs::read_to_string(entry.path())).unwrap_or_default();
        let name = entry.path().strip_prefix(&folder).unwrap().display();
        format!("{name} {:o} {text}", entry.path().symlink_metadata().unwrap().mode() & 0o7777)
    };
    walkdir::WalkDir::new(&folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap)
        .map(describe)
        .collect()
}

#[test]
fn the_model_of_the_shell_does_what_the_shell_does() {
    let scripts = SCRIPTS.split("\n\n").map(|script| format!("umask 022; exec >out\n{script}"));
    let outcomes = scripts.map(|script| (modelled(&script), real(&script), script));
    let differences = Vec::from_iter(outcomes.filter(|(ours, theirs, _)| ours != theirs));
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn a_damaged_script_never_panics_the_model() {
    let (mut random, scripts) = (Seeded::new(0x5e11), Vec::from_iter(SCRIPTS.split("\n\n")));
    let pieces = [
        "",
        "",
        "é",
        "\u{fffd}",
        "\\",
        "'",
        "\"",
        "$",
        "${",
        "$((",
        "(",
        ")",
        "[",
        "/",
        "-",
        "..",
        "0",
        "99999999999999999999",
        " ",
        "\n",
    ];
    let mut whole = 0;
    for _ in 0..400 {
        let mut script = Vec::from_iter(random.pick(&scripts).chars());
        for _ in 0..=random.below(4) {
            let at = random.below(script.len());
            script.splice(at..at + random.below(2), random.pick(&pieces).chars());
        }
        let mut machine = Machine::new(Tree::default(), Accounts::default());
        whole +=
            usize::from(run_script(&String::from_iter(script), &["sh"], &[], &mut machine, &mut Plain).fault.is_none());
    }
    assert!(whole > 100, "only {whole} scripts were followed to their end");
}
