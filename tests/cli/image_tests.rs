//! `scratchkit test`, as far as it needs no runtime.

use crate::support::{Folder, assert_mentions};

const IMAGE: &str = "[[add]]\ntext = 'x'\nto = '/x'\nmode = '0640'\nowner = 'nobody'\n";

#[test]
fn all_tests_run_and_failures_show_the_line_expected_and_actual() {
    let folder = Folder::with(&format!(
        "{IMAGE}[[test]]\nname = '<a & b>'\nfiles = [{{ path = '/x', mode = '0644' }}, {{ path = '/bin', absent = true }}]\n\
         [[test]]\nrun = ['scratchkit-init']\n[[test]]\nfiles = [{{ path = '/x', owner = '65534:65534' }}]\n"
    ));
    let output = folder.command(&["test", "--junit", "reports/j.xml"]).env("PATH", "").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let mode = "image.toml:8: mode of /x\n       expected: 0644\n       actual:   0640";
    let expected = [mode, "actual:   a symlink", "hint: install crun", "1 passed, 2 failed\n"];
    assert_mentions(&String::from_utf8_lossy(&output.stdout), &expected);
    let xml = std::fs::read_to_string(folder.path("reports/j.xml")).unwrap();
    assert_mentions(&xml, &["name=\"&lt;a &amp; b&gt;\"", "tests=\"3\" failures=\"2\""]);
    assert_eq!(folder.run(&["test", "--filter", "files:"]), "ok   files: /x\n1 passed, 0 failed\n");
}

#[test]
fn tests_are_inherited_or_replaced_and_leave_the_digest_alone() {
    let folder = Folder::with("extends = 'base.toml'\n[[test]]\nname = 'b'\nfiles = [{ path = '/x' }]\n");
    let tests = "[[test]]\nname = 'a'\nfiles = [{ path = '/x' }]\n[[test]]\nname = 'b'\nfiles = [{ path = '/y' }]\n";
    folder.write("base.toml", format!("{IMAGE}{tests}"));
    assert_eq!(folder.run(&["test"]), "ok   a\nok   b\n2 passed, 0 failed\n");
    assert_eq!(folder.build().digest, Folder::with(IMAGE).build().digest);
}

#[test]
fn what_cannot_fail_is_refused() {
    for (tests, message) in [
        ("", "has no tests"),
        ("[[test]]\nname = 'a'", "asserts nothing"),
        ("[[test]]\nstdout = 'a'", "runs nothing"),
        ("[[test]]\nrun = ['a']\nstdout-contains = ''", "every output"),
    ] {
        assert_mentions(&Folder::with(&format!("{IMAGE}{tests}")).fail(&["test"]), &[message]);
    }
}

#[test]
fn a_server_needs_one_way_to_start_and_something_to_try() {
    for (keys, parts) in [
        ("start = []", ["image.toml:2", "nothing tells whether this server works", "`healthcheck`"]),
        ("start = []\nargs = ['a']", ["image.toml:3", "`start` or `args`, not both", "arguments in `start`"]),
        ("start = []\nrun = []", ["image.toml:3", "must start with a program", "run = []"]),
    ] {
        assert_mentions(&Folder::with(&format!("[[test]]\n{keys}")).fail(&["test"]), &parts);
    }
}

#[test]
fn a_trace_needs_strace() {
    let folder = Folder::with("[[test]]\nrun = ['scratchkit-init']");
    let said = crate::support::failed(folder.command(&["test", "--trace"]).env("PATH", "").output().unwrap());
    assert_mentions(&said, &["needs strace", "hint: install the package `strace`"]);
}
