//! Wrong usage is refused before anything is compiled.

use std::process::Command;

/// Runs xtask in a subfolder of the workspace, and returns its complaint.
fn refused(arguments: &[&str]) -> String {
    let subfolder = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
    let output = Command::new(env!("CARGO_BIN_EXE_xtask")).current_dir(subfolder).args(arguments).output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn an_unknown_image_lists_the_known_ones() {
    let complaint = refused(&["build-image", "base", "bsae", "--tag", "1"]);
    let (error, known) = complaint.split_once("\nhint: the images are: ").expect(&complaint);
    assert_eq!(error, "error: there is no image named `bsae`");
    assert!(known.trim_end().split(", ").any(|name| name == "base"), "{known}");
}

#[test]
fn several_images_cannot_share_one_output() {
    assert!(refused(&["build-image", "a", "b", "--archive", "x.tar"]).contains("--archive names one output"));
    assert!(refused(&["build-image", "a", "b", "--digest-file=x"]).contains("--digest-file names one output"));
}

#[test]
fn an_unknown_benchmark_lists_the_known_ones() {
    assert!(refused(&["bench", "speed"]).contains("size, build, "));
}
