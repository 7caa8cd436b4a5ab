//! Several definitions in one call.

use crate::cache::compressed;
use crate::support::*;
use crate::tidy::*;
use std::fs;

const BASE: &str = "add = [{ path = 'base.tar', extract = true, to = '/opt', layer = 'base' }]";
const NAMES: [&str; 5] = ["e", "d", "c", "b", "a"];

fn fleet() -> Folder {
    let folder = Folder::empty();
    folder.write("base.toml", BASE).write("base.tar", tar_of(&["- 0644 one shared", "h 0644 two one"]));
    for name in NAMES {
        let definition = format!("extends = '../base.toml'\nadd = [{{ text = '{name}', to = '/name' }}]");
        folder.write(&format!("{name}/image.toml"), definition);
    }
    folder
}

fn all<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["build", "--out", "out"], &NAMES[..], flags].concat()
}

#[test]
fn each_image_is_as_if_built_alone_and_shared_layers_are_made_once() {
    let folder = fleet();
    let results = folder.json(&all(&["--no-cache", "--jobs", "3"]));
    let made: Vec<String> = results.as_array().unwrap().iter().map(|result| compressed(result).join(" ")).collect();
    assert_eq!(made, ["system runtime base app", "app", "app", "app", "app"]);
    let alone = NAMES.map(|name| folder.run(&["build", name, "--out", "alone", "--no-cache"]));
    assert_eq!(folder.run(&all(&[])), alone.concat());
    for (name, digest) in NAMES.iter().zip(alone) {
        assert_eq!(folder.json(&["inspect", &format!("out:localhost/{name}:latest")])["digest"], digest.trim_end());
    }
    assert_tidy(&folder);
    assert_mentions(&folder.fail(&["inspect", "out:latest"]), &["several images", "localhost/a:latest"]);
}

#[test]
fn one_image_that_is_rebuilt_alone_keeps_its_place() {
    let folder = fleet();
    folder.run(&all(&[]));
    let digest = folder.write("c/image.toml", DEFAULTS).run(&["build", "c", "--out", "out"]);
    let tags = assert_tidy(&folder);
    assert_eq!((tags.len(), tags["localhost/c:latest"].as_str()), (5, digest.trim_end()));
}

#[test]
fn sharing_an_unpacked_source_makes_no_hard_links() {
    let twice =
        "add = [{ path = 'base.tar', extract = true, to = '/a' }, { path = 'base.tar', extract = true, to = '/b' }]";
    let built = fleet().write("image.toml", twice).build();
    assert_eq!(
        ["/a/one", "/a/two", "/b/one", "/b/two"].map(|path| built.text(path)),
        ["shared", "a/one", "shared", "b/one"]
    );
}

#[test]
fn every_failing_definition_is_named_and_nothing_is_written() {
    let folder = fleet();
    folder.run(&all(&[]));
    let before = assert_tidy(&folder);
    folder.write("a/image.toml", DEFAULTS).write("b/image.toml", "config.cmd = ['/gone']");
    fs::remove_file(folder.path("e/image.toml")).unwrap();
    assert_mentions(&folder.fail(&all(&[])), &["cannot build b: ", "/gone", "cannot build e: ", "2 of 5", "e, b"]);
    folder.write("b/image.toml", DEFAULTS).write("e/image.toml", "name = 'localhost/d'");
    assert_mentions(&folder.fail(&all(&[])), &["both e and d are localhost/d:latest"]);
    assert_eq!(assert_tidy(&folder), before);
}

#[test]
fn a_flag_that_names_one_file_is_wrong_usage() {
    for flag in ["--archive=x", "--digest-file=x"] {
        assert_eq!(fleet().command(&all(&[flag])).output().unwrap().status.code(), Some(2));
    }
}

#[test]
fn a_new_tag_in_a_fleets_layout_takes_no_other_images_place() {
    let folder = Folder::empty();
    folder.write("a/image.toml", DEFAULTS).write("b/image.toml", "runtime.init = false");
    folder.run(&["build", "a", "b", "--out", "out"]);
    let digests = ["a", "b"].map(|name| folder.run(&["build", name, "--out", "out", "--tag", "2"]));
    for (name, digest) in ["a", "b"].into_iter().zip(digests) {
        assert_eq!(folder.json(&["inspect", &format!("out:localhost/{name}:2")])["digest"], digest.trim_end());
    }
}
