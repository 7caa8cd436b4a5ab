//! Who builds an image, and where, leaves no trace in it.

use crate::installed::INSTALLED;
use crate::platforms::every_program;
use scratchkit_tests::{Project, Sandbox, Succeed, builder, required, scratch, write_executable};
use std::env::consts::ARCH;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use walkdir::WalkDir;

const NOBODY: u32 = 65534;
const DEFINITION: &str = r#"
    name = "localhost/same"
    system.tzdata = true
    runtime.tools = ["cp"]
    [[add]]
    path = "files"
    to = "/srv""#;

fn project_of<'a>(names: impl Iterator<Item = &'a &'a str>) -> Project {
    let project = Project::with_busybox(DEFINITION);
    for name in names {
        project.write(&format!("files/{name}"), name.repeat(400_000));
    }
    project
}

#[test]
fn an_ordinary_user_with_another_umask_and_folder_gets_the_same_image() {
    let names = ["a", "B", "c/d", "c.e", "é"];
    let by_root = project_of(names.iter()).build();

    let theirs = project_of(names.iter().rev());
    let script = format!("chown -R {NOBODY}:{NOBODY} . && chmod -R go= . && touch -d 2011-11-11 files/*");
    required("sh", "dash").args(["-c", &script]).current_dir(theirs.path()).succeed();
    // The checkout may be in a folder that only its owner can enter.
    let programs = scratch();
    write_executable(&programs.path().join("scratchkit"), &fs::read(builder()).unwrap());
    let mut as_nobody = required("sh", "dash");
    as_nobody.args(["-c", r#"umask 077 && exec "$0" "$@""#]).arg(programs.path().join("scratchkit"));
    as_nobody.uid(NOBODY).gid(NOBODY).env_clear().envs([("TZ", "Asia/Tokyo"), ("LC_ALL", "C.UTF-8")]);
    as_nobody.envs(std::env::var_os("SOURCE_DATE_EPOCH").map(|epoch| ("SOURCE_DATE_EPOCH", epoch)));
    let by_nobody = theirs.build_with(as_nobody, &["--jobs", "1"]);

    assert_eq!(by_nobody.archive.metadata().unwrap().uid(), NOBODY);
    assert_eq!(by_nobody.digest, by_root.digest);
    assert!(fs::read(&by_nobody.archive).unwrap() == fs::read(&by_root.archive).unwrap(), "the archives differ");
}

/// One compile is this test's own, in the checkout. The other is that of `cargo install`, from a copy of it.
#[test]
fn the_programs_for_images_compile_to_the_same_bytes_in_another_folder() {
    let image = Project::new(&every_program()).build_with(Command::new(&*INSTALLED), &[]);
    let sandbox = Sandbox::start();
    let files = WalkDir::new(sandbox.untar(&image.layers())).into_iter().map(Result::unwrap);
    let files = files.filter(|entry| entry.file_type().is_file());
    let theirs: Vec<_> = files.map(|file| fs::read(file.path()).unwrap()).collect();

    let ours: Vec<_> = scratchkit_embed::PROGRAMS.iter().filter(|program| program.arch == ARCH).collect();
    assert!(ours.iter().any(|program| program.name == "scratchkit-init"));
    let different = ours.iter().filter(|program| !theirs.iter().any(|bytes| bytes == program.bytes));
    assert_eq!(Vec::from_iter(different.map(|program| program.name)), [""; 0], "these differ");
}
