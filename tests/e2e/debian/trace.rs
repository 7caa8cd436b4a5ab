//! `scratchkit test --trace` names the package that has a missing file.

use super::mirror::Mirror;
use scratchkit_tests::{Succeed, required};

#[test]
fn the_package_comes_from_the_entry_or_the_contents_index_or_else_from_the_name() {
    let mirror = Mirror::with(&[("whole 1", "Depends: part"), ("part 1", ""), ("other 1", ""), ("libfar2 1", "")]);
    let project = mirror.project(&format!(
        "add = [{{ deb = ['whole'], include = ['/whole'] }}, {{ path = {:?}, to = '/usr/bin/busybox' }}]
        test = [{{ run = ['busybox', 'cat', '/part', '/other', '/lib/libfar.so.2'], exit-code = 1 }}]",
        required("busybox", "busybox-static").get_program()
    ));
    let report = || {
        let mut test = mirror.customer(&project, &[], &["test", "--trace", "--runtime", "bwrap"]);
        test.succeed()
    };
    let in_entry = "the package part of the entry at image.toml:2 has it: add \"/part\" to its `include`";
    let listed = "the package other has it: write [[add]] deb = [\"other\"]";
    let guessed = "the package libfar2 probably has it";
    let verdicts = |report: String| [in_entry, listed, guessed].map(|line| report.contains(line));
    assert_eq!(verdicts(report()), [true, false, true]);

    let contents = "repository/debian/dists/trixie/main/Contents-$(dpkg --print-architecture)";
    mirror.shell(&format!("echo 'other   misc/other' >{contents}; gzip --keep --force {contents}"));
    mirror.publish();
    assert_eq!(verdicts(report()), [true, true, false]);

    // An index that the Release file does not vouch for is not read.
    mirror.shell(&format!("echo 'other   misc/other,misc/x' >{contents}; gzip --keep --force {contents}"));
    assert_eq!(verdicts(report()), [true, false, true]);
}
