//! Who builds an image, and where, leaves no trace in it.

use scratchkit_tests::{Project, Succeed, builder, required, scratch, write_executable};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;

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
