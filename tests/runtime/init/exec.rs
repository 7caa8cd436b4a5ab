//! Finding the program, and saying why it does not run.

use super::bench::Bench;
use super::{INIT, segments};
use scratchkit_tests::write_executable;
use std::fs;

#[track_caller]
fn assert_fails(bench: &Bench, program: &str, code: i32, cause: &str) {
    let outcome = bench.run(&format!("{INIT} -- {program}"));
    let lines: Vec<_> = outcome.stderr.lines().collect();
    assert!(outcome.code == code && lines.len() == 2, "{outcome:?}");
    assert!(lines[0].starts_with("[FATAL tini (") && lines[0].contains(" failed: "), "{outcome:?}");
    assert!(lines[1].contains(cause), "{outcome:?}");
}

#[test]
fn names_the_fault_of_a_path() {
    let bench = Bench::new();
    bench.run("mkdir folder; ln -s gone dangling; ln -s loop loop; mkfifo pipe; cp probe plain; chmod 644 plain");
    assert_fails(&bench, "./absent", 127, "'./absent' does not exist");
    assert_fails(&bench, "absent", 127, "'absent' is not in PATH (/");
    assert_fails(&bench, "'probe echo'", 127, "each argument as its own word");
    assert_fails(&bench, "./folder", 126, "is a folder");
    assert_fails(&bench, "dangling", 127, "/dangling' is a dangling link to 'gone'");
    assert_fails(&bench, "./loop", 1, "Too many levels");
    assert_fails(&bench, "./pipe", 126, "not a regular file");
    assert_fails(&bench, "plain", 126, "(mode 0644, owner ");
}

#[test]
fn names_the_fault_of_a_script() {
    let bench = Bench::new();
    for (text, code, cause) in [
        ("#! /no/python -u\n", 127, "needs the interpreter '/no/python', which does not exist"),
        ("#!/bin/sh\r\necho\r\n", 127, "CRLF"),
        ("#!/\n", 126, "needs the interpreter '/', which is a folder"),
        ("#!./script\n", 1, "one interpreter too many"),
        ("MZ\0\0", 1, "Windows or macOS"),
        ("\x1f\0data", 1, "is not a program"),
    ] {
        write_executable(&bench.path().join("script"), text.as_bytes());
        assert_fails(&bench, "./script", code, cause);
    }
}

#[test]
fn names_the_fault_of_a_binary() {
    let bench = Bench::new();
    assert_eq!(
        bench.run("cc -o lost probe.c -Wl,--dynamic-linker=/no/ld.so && cc -c probe.c && chmod +x probe.o").code,
        0
    );
    assert_fails(&bench, "lost", 127, "needs the loader '/no/ld.so', which does not exist");
    assert_fails(&bench, "probe.o", 1, "is an object file");
    write_executable(&bench.path().join("script"), b"#!./lost\n");
    assert_fails(&bench, "./script", 127, "interpreter './lost', which needs the loader '/no/ld.so'");

    let mut elf = fs::read(bench.path().join("probe")).unwrap();
    for length in [4, 19, 63, segments(&elf).next().unwrap().0 + 20] {
        write_executable(&bench.path().join("short"), &elf[..length]);
        assert_fails(&bench, "short", 1, "cut short");
    }
    // s390x is big-endian, so no emulator that the machine may have claims this little-endian header.
    elf[18] = 22;
    write_executable(&bench.path().join("foreign"), &elf);
    assert_fails(&bench, "foreign", 1, "is built for s390x, but this machine is ");
}

#[test]
fn searches_path_as_execvp_does() {
    let bench = Bench::new();
    bench.run("mkdir denied broken good; touch denied/app");
    write_executable(&bench.path().join("broken/app"), b"#!/no/shell\n");
    write_executable(&bench.path().join("good/app"), b"echo \"$0\" \"$@\"\n");
    let output = |line: &str| bench.run(line).stdout;
    assert_eq!(output("PATH=none:probe:denied:broken:good ./scratchkit-init -s app 'a  b'"), "good/app a  b\n");
    assert_eq!(output("cd good; PATH=/none: ../scratchkit-init -s app"), "app\n");
    assert_eq!(output("env -i ./scratchkit-init -s echo default"), "default\n");
    assert_eq!(bench.run("PATH=denied:none ./scratchkit-init -s app").code, 126);
}
