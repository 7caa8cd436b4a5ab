//! Builds that are interrupted, crowded or robbed of their inputs. The faults that need root are in `e2e/faults.rs`.

use crate::support::*;
use crate::tidy::*;
use scratchkit_tests::wait_until;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

/// With an earlier image in `out`, and its digest. `in/a` is read before `in/b`.
fn project() -> (Folder, String) {
    let folder = Folder::with(&format!("{BARE}add = [{{ path = 'in', to = '/' }}]"));
    let digest = folder.write("in/a", "old").write("in/b", "old").build().digest;
    (folder, digest)
}

#[track_caller]
fn assert_recovers(folder: &Folder, earlier: &str) {
    assert_eq!(assert_whole(&folder.path("out"))["latest"], earlier);
    assert_eq!(folder.write("in/a", "next").write("in/b", "next").build().text("/b"), "next");
    assert_tidy(folder);
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", child.id())).status().unwrap().success());
}

/// Starts a build of `size` zeros, and returns once it compresses them.
fn start_slow(folder: &Folder, size: u64, flags: &[&str]) -> Child {
    File::create(folder.path("in/a")).unwrap().set_len(size).unwrap();
    let mut build = folder.command(&[&["build", "--out", "out", "--jobs", "1"], flags].concat());
    let mut child = build.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let is_writing = |entry: fs::DirEntry| entry.path().join("partial-0").exists();
    wait_until("the layer is begun", || {
        fs::read_dir(folder.path("out")).unwrap().flatten().any(is_writing) || child.try_wait().unwrap().is_some()
    });
    child
}

#[test]
fn ctrl_c_and_sigterm_leave_nothing_behind() {
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let (folder, earlier) = project();
        let child = start_slow(&folder, 1 << 35, &["--archive", "new/image.tar"]);
        signal(&child, name);
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), output.stdout.len()), (Some(number), 0));
        assert_eq!(str::from_utf8(&output.stderr).unwrap(), format!("error: interrupted by SIG{name}\n"));
        assert_tidy(&folder);
        assert!(!folder.path("new").exists());
        assert_recovers(&folder, &earlier);
    }
}

#[test]
fn ctrl_c_ends_a_wait_for_the_layout() {
    let (folder, earlier) = project();
    let build = HeldBuild::start(folder.write("in/a", "new"));
    signal(&build.child, "INT");
    assert_eq!(build.child.wait_with_output().unwrap().status.signal(), Some(2));
    drop(build.lock);
    assert_tidy(&folder);
    assert_recovers(&folder, &earlier);
}

#[test]
fn the_next_build_removes_what_a_killed_one_left_beside_each_output() {
    let (folder, earlier) = project();
    let mut child = start_slow(&folder, 1 << 35, &["--archive", "image.tar"]);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(litter(&folder).len(), 3);
    assert_eq!(assert_whole(&folder.path("out"))["latest"], earlier);
    folder.write("in/a", "next").build_with(&["--archive", "image.tar"]);
    assert_tidy(&folder);
}

#[test]
fn an_input_that_changes_or_vanishes_fails_the_build_and_reaches_no_cache() {
    let in_place = |folder: &Folder, name| File::options().write(true).open(folder.path(name)).unwrap();
    type Fault<'a> = &'a dyn Fn(&Folder);
    let faults: [(Fault<'_>, &str); 4] = [
        (&|folder| in_place(folder, "in/a").write_all_at(b"x", 0).unwrap(), "in/a: it changed while"),
        (&|folder| in_place(folder, "in/a").set_len(5).unwrap(), "in/a: it changed while"),
        (&|folder| in_place(folder, "in/b").write_all_at(b"longer", 0).unwrap(), "in/b: it changed while"),
        (&|folder| fs::remove_file(folder.path("in/b")).unwrap(), "in/b: No such file"),
    ];
    for (fault, cause) in faults {
        let (folder, earlier) = project();
        // The fault must come before the build has read all, however the machine is loaded.
        let output = (28..34).find_map(|bits| {
            let child = start_slow(folder.write("in/b", "old"), 1 << bits, &["--tag", "other"]);
            fault(&folder);
            Some(child.wait_with_output().unwrap()).filter(|output| !output.status.success())
        });
        assert_mentions(&failed(output.expect("no build noticed")), &[cause]);
        assert_tidy(&folder);
        assert_recovers(&folder, &earlier);
    }
}

#[test]
fn builds_and_prunes_share_one_layout_and_one_cache() {
    let (folder, _) = project();
    let expected = folder.write("in/a", noise(1 << 20)).run(&["build", "--out", "alone", "--no-cache"]);
    std::thread::scope(|scope| {
        for tag in ["a", "b", "c", "d"] {
            let (folder, expected) = (&folder, &expected);
            scope.spawn(move || {
                (0..4).for_each(|_| assert_eq!(folder.run(&["build", "-o", "out", "-t", tag]), *expected))
            });
        }
        (0..8).for_each(|_| drop(folder.run(&["cache", "prune", "--all"])));
    });
    assert_eq!(assert_tidy(&folder).len(), 5);
    assert!(folder.json(&["cache", "info"])["layers"]["entries"].as_u64() <= Some(1));
}

#[test]
fn a_closed_stdout_loses_no_image() {
    let (folder, _) = project();
    let (reader, closed_pipe) = std::io::pipe().unwrap();
    drop(reader);
    let full = File::options().write(true).open("/dev/full").unwrap();
    for (text, stdout, cause) in
        [("one", Stdio::from(closed_pipe), None), ("two", full.into(), Some("standard output: No space"))]
    {
        let output = folder.write("in/a", text).command(&["build", "--out", "out"]).stdout(stdout).output().unwrap();
        match cause {
            Some(cause) => assert_mentions(&failed(output), &[cause]),
            None => drop(succeeded(output)),
        }
        assert_eq!(Built::read(&folder.path("out"), &assert_tidy(&folder)["latest"]).text("/a"), text);
    }
    let mut closed = Command::new("sh");
    closed.args(["-c", r#""$0" build --out out --no-cache >&- 2>&-"#, env!("CARGO_BIN_EXE_scratchkit")]);
    assert!(closed.current_dir(folder.write("in/a", "three").path("")).status().unwrap().success());
    assert_eq!(Built::read(&folder.path("out"), &assert_tidy(&folder)["latest"]).text("/a"), "three");
}

#[test]
fn what_a_build_writes_inside_an_input_stays_out_of_the_image() {
    let (folder, earlier) = project();
    let digest = folder.run(&["build", "--archive", "plain.tar"]);
    for (variable, flag) in [("UNUSED", "--out=in/sub"), ("SCRATCHKIT_CACHE", "--archive=a.tar")] {
        let output = folder.command(&["build", flag]).env(variable, folder.path("in/sub")).output().unwrap();
        assert_eq!(succeeded(output), digest, "{variable}");
        fs::remove_dir_all(folder.path("in/sub")).unwrap();
    }
    let output = folder.command(&["build", "--archive=a.tar"]).env("TMPDIR", folder.path("in")).output().unwrap();
    assert_eq!(succeeded(output), digest);
    assert_mentions(&folder.fail(&["build", "--out", "in"]), &["not an OCI layout"]);
    assert_recovers(&folder, &earlier);
}
