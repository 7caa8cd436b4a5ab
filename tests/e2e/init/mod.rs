//! The init as PID 1 of a real namespace.

#[path = "../../runtime/init/bench.rs"]
mod bench;
#[path = "../../runtime/init/duties.rs"]
mod duties;
mod tini;

use bench::{Bench, Running, only_child_of, send};
use scratchkit_tests::{required, write_executable};

const INIT: &str = "unshare --pid --kill-child scratchkit-init";

fn init_pid(running: &Running) -> u32 {
    only_child_of(running.pid())
}

#[test]
fn is_pid_1_and_does_not_warn() {
    required("unshare", "util-linux");
    assert_eq!(Bench::new().start(&format!("{INIT} -- sh -c 'echo $PPID'")).finish(), (0, "1\n".into()));
}

#[test]
fn without_a_grace_period_the_rest_end_with_the_child() {
    assert_eq!(Bench::new().start(&format!("{INIT} probe leave polite")).finish(), (7, String::new()));
}

#[test]
fn the_grace_period_covers_processes_that_entered_the_namespace() {
    required("nsenter", "util-linux");
    let bench = Bench::new();
    let mut running = bench.start(&format!("{INIT} --grace 3600 probe signals"));
    running.expect("ready\n");
    let mut visitor = bench.start(&format!("nsenter --pid --target {} probe signals", init_pid(&running)));
    visitor.expect("ready\n");
    send(init_pid(&running), "64");
    visitor.expect("signal 15\n");
    // Signals reach the rest during the grace period.
    send(init_pid(&running), "64");
    visitor.expect("counted 0\n");
    assert_eq!(running.finish(), (0, "counted 0\n".into()));
}

#[test]
fn a_subreaper_that_sees_a_foreign_proc_signals_the_childs_group() {
    let bench = Bench::new();
    let child = "mkfifo up; (trap 'echo finished; exit' TERM; : >up; while :; do sleep 0.1; done) 2>/dev/null & : <up";
    write_executable(&bench.path().join("child"), child.as_bytes());
    let outcome = bench.start(&format!("{INIT} -- scratchkit-init --grace 3600 child")).finish();
    assert_eq!(outcome, (0, "finished\n".into()));
}

#[test]
fn names_faults_that_only_an_image_shows() {
    required("chroot", "coreutils");
    let bench = Bench::new();
    bench.run("mkdir -m 700 private; cp probe private; cp probe owned; chmod 700 owned");
    for (name, text) in [("empty", ""), ("marked", "\u{feff}#!/bin/sh\n"), ("text", "echo\n"), ("bare", "#!\n")] {
        write_executable(&bench.path().join(name), text.as_bytes());
    }
    for (program, code, cause) in [
        ("/probe", 127, "needs the loader '/lib"),
        ("/empty", 1, "is empty"),
        ("/marked", 1, "byte-order mark"),
        ("/text", 1, "no #! line"),
        ("/bare", 1, "names no interpreter"),
        ("/private/probe", 126, "may not enter"),
        ("/owned", 126, "not executable by user 65532 (mode 0700, owner 0:0)"),
    ] {
        let outcome = bench.run(&format!("unshare -pf chroot --userspec 65532:65532 . /scratchkit-init {program}"));
        assert!(outcome.code == code && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn names_a_noexec_mount() {
    let script =
        "mkdir volume && mount -t tmpfs -o noexec none volume && cp probe volume && scratchkit-init volume/probe";
    let outcome = Bench::new().run(&format!("unshare --mount sh -c '{script}'"));
    assert!(outcome.code == 126 && outcome.stderr.contains("is on a noexec mount"), "{outcome:?}");
}
