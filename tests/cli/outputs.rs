use crate::support::*;
use crate::tidy::assert_tidy;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const ONE_TEXT: &str = "name = 'example.com/team/app'\nvars.v = '1'\nadd = [{ text = '{{v}}', to = '/v' }]";

fn files(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => BTreeMap::from([(path.to_owned(), fs::read(path).unwrap())]),
    }
}

#[test]
fn a_rebuild_moves_its_tags_keeps_the_others_and_drops_unused_blobs() {
    let folder = Folder::with(ONE_TEXT);
    let first = folder.build_with(&["--tag", "1", "--tag", "latest"]).digest;
    folder.build_with(&["--var", "v=2"]);
    let third = folder.build_with(&["--var", "v=3"]).digest;
    assert_eq!(assert_tidy(&folder), BTreeMap::from([("1".into(), first.clone()), ("latest".into(), third)]));
    assert_eq!(Built::read(&folder.path("out"), &first).text("/v"), "1");
    // Two shared layers, and a layer, a config and a manifest for each of two images.
    assert_eq!(files(&folder.path("out/blobs")).len(), 8);
    assert_mentions(&folder.fail(&["inspect", "out"]), &["several images", "1, latest"]);
}

#[test]
fn builds_into_one_layout_at_once_all_land() {
    let folder = Folder::with(ONE_TEXT);
    std::thread::scope(|scope| {
        for tag in ["a", "b", "c", "d", "e", "f"] {
            let folder = &folder;
            scope.spawn(move || folder.run(&["build", "--out", "out", "--tag", tag, "--var", &format!("v={tag}")]));
        }
    });
    assert_eq!(assert_tidy(&folder).len(), 6);
    for (tag, digest) in assert_tidy(&folder) {
        assert_eq!(Built::read(&folder.path("out"), &digest).text("/v"), tag);
    }
}

#[test]
fn a_failed_build_leaves_the_earlier_output_as_it_was() {
    let folder = Folder::with(ONE_TEXT);
    folder.build_with(&["--archive", "image.tar"]);
    // The last two fail late: a file in /sys is shorter than its size says, and a folder is no place for an archive.
    let short_read = "add = [{ path = '/sys/devices/system/cpu/online', to = '/v' }]";
    for (definition, archive) in [("config.cmd = ['/gone']", "image.tar"), (short_read, "image.tar"), ("", "out")] {
        let before = files(&folder.write("image.toml", definition).path(""));
        folder.fail(&["build", "--out", "out", "--archive", archive, "--no-cache"]);
        assert!(files(&folder.path("")) == before, "{definition}");
    }
}

#[test]
fn a_folder_that_is_no_layout_is_never_written_to() {
    let folder = Folder::with(ONE_TEXT);
    let before = files(&folder.write("docs/index.json", "mine").path("docs"));
    assert_mentions(&folder.fail(&["build", "--out", "docs"]), &["not an OCI layout"]);
    assert_mentions(&folder.fail(&["build", "--out", "docs/index.json"]), &["it is a file"]);
    assert!(files(&folder.path("docs")) == before);
}

#[test]
fn what_a_killed_build_left_is_removed() {
    let folder = Folder::with(ONE_TEXT);
    folder.write("out/.scratchkit-staging-dead/partial", "half a layer").build();
    assert!(!folder.path("out/.scratchkit-staging-dead").exists());
}

#[test]
fn the_builders_own_files_stay_out_of_an_added_folder() {
    let folder = Folder::with(&format!("{BARE}add = [{{ path = '.', to = '/app' }}]"));
    folder.write("image.vendor/blobs/sha256/0", "").run(&["build", "--out", "earlier"]);
    for _ in 0..2 {
        let built = folder.build_with(&[
            "--archive",
            "a.tar",
            "--sbom",
            "a.json",
            "--provenance",
            "p.json",
            "--digest-file",
            "d",
        ]);
        assert_eq!(built.top_paths(), ["/app", "/app/image.toml"]);
    }
}

#[test]
fn an_output_named_dash_is_all_that_stdout_gets() {
    let folder = Folder::with(ONE_TEXT);
    let digest = folder.run(&["build", "--archive", "a.tar"]);
    let output = folder.command(&["build", "--archive", "-"]).output().unwrap();
    assert!(output.stdout == fs::read(folder.path("a.tar")).unwrap() && !folder.path("-").exists());
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &[&digest]);
    assert_mentions(&folder.fail(&["build", "--archive", "-", "--sbom", "-"]), &["two outputs"]);
}

#[test]
fn no_output_replaces_another_or_a_definition_and_links_are_written_through() {
    let folder = Folder::with(ONE_TEXT);
    folder.write("debug.toml", "extends = 'image.toml'").write("target", "old").build();
    std::os::unix::fs::symlink("target", folder.path("link")).unwrap();
    for (flags, cause) in [
        (&["--sbom", "debug.toml"][..], "is a definition"),
        (&["--archive", "x", "--digest-file", "./x"], "name one file"),
        (&["--sbom", "link", "--provenance", "target"], "name one file"),
        (&["--sbom", "out/index.json"], "part of the layout"),
    ] {
        assert_mentions(&folder.fail(&[&["build", "--out", "out"], flags].concat()), &[cause]);
    }
    assert_eq!(fs::read(folder.path("target")).unwrap(), b"old");
    let digest = folder.build_with(&["--digest-file", "link"]).digest;
    assert!(folder.path("link").is_symlink() && fs::read_to_string(folder.path("target")).unwrap() == digest);
}

#[test]
fn an_annotation_goes_where_its_level_says() {
    let folder = Folder::with(&format!("{BARE}platforms = ['linux/amd64', 'linux/arm64']"));
    let flags = ["index:a=1", "manifest:b=2", "manifest,index:c=3", "manifest[linux/arm64]:d=4"]
        .map(|it| format!("--annotation={it}"));
    let digest = folder.run(&[&["build", "--out", "out"], &flags.each_ref().map(String::as_str)[..]].concat());
    let index: serde_json::Value = serde_json::from_slice(&blob(&folder.path("out"), digest.trim_end())).unwrap();
    let images = folder.json(&["inspect", "out"]);
    let found = [&index, &images["images"][0], &images["images"][1]].map(|it| it["annotations"].to_string());
    assert_eq!(found, [r#"{"a":"1","c":"3"}"#, r#"{"b":"2","c":"3"}"#, r#"{"b":"2","c":"3","d":"4"}"#]);
    assert_eq!(folder.run(&["verify", "image.toml", "out"]), digest);
}

#[test]
fn the_archive_is_the_same_image_and_the_same_bytes_each_time() {
    let folder = Folder::with(ONE_TEXT);
    let digest = folder.build_with(&["--archive", "new/one.tar", "--tag", "1,2"]).digest;
    folder.run(&["build", "--archive", "two.tar", "--tag", "1,2"]);
    assert!(fs::read(folder.path("new/one.tar")).unwrap() == fs::read(folder.path("two.tar")).unwrap());
    tar::Archive::new(fs::File::open(folder.path("two.tar")).unwrap()).unpack(folder.path("unpacked")).unwrap();
    assert_eq!(Built::read(&folder.path("unpacked"), &digest).text("/v"), "1");
    let names = json!(["example.com/team/app:1", "example.com/team/app:2"]);
    assert_eq!(folder.json(&["inspect", "two.tar:2"])["names"], names);
}

#[test]
fn several_platforms_give_one_index() {
    let folder = Folder::with(
        "platforms = ['linux/arm/v7', 'linux/amd64']\nruntime.init = false\n\
         add = [{ text = '{{arch}}', to = '/arch' }, { dir = true, to = '/only', platforms = ['linux/amd64'] }]",
    );
    let digest = folder.run(&["build", "--out", "out"]);
    let index: Value = serde_json::from_slice(&blob(&folder.path("out"), digest.trim_end())).unwrap();
    let [amd64, arm] =
        [0, 1].map(|n| Built::read(&folder.path("out"), index["manifests"][n]["digest"].as_str().unwrap()));
    assert_eq!(index["manifests"][1]["platform"], json!({ "os": "linux", "architecture": "arm", "variant": "v7" }));
    assert_eq!(
        (amd64.text("/arch"), amd64.has("/only"), arm.text("/arch"), arm.has("/only")),
        ("amd64", true, "arm", false)
    );
    assert_eq!(folder.build_with(&["--platform", "linux/arm/v7"]).digest, arm.digest);
}

#[test]
fn an_output_never_replaces_an_input_or_lands_in_the_image() {
    let folder = Folder::with("add = [{ path = 'file', to = '/file' }, { path = 'in', to = '/in' }]");
    folder.write("file", "kept");
    fs::create_dir(folder.path("in")).unwrap();
    for flags in [["--archive", "file"], ["--sbom", "file"], ["--out", "in"]] {
        assert_mentions(&folder.fail(&[&["build"], &flags[..]].concat()), &["both an input and an output"]);
    }
    assert_eq!(fs::read(folder.path("file")).unwrap(), b"kept");
    folder.build();
    assert_mentions(&folder.fail(&["vendor", "--out", "out"]), &["is an OCI layout"]);
    folder.write("in/digest", "mine");
    assert_mentions(
        &folder.fail(&["build", "--out", "out", "--digest-file", "in/digest"]),
        &["both an input and an output"],
    );
}

#[test]
fn no_output_replaces_a_part_of_another_layout() {
    let folder = Folder::with(DEFAULTS);
    let digest = folder.build().digest;
    assert_mentions(&folder.fail(&["build", "--out", "new", "--sbom", "out/index.json"]), &["part of a layout"]);
    assert_eq!(folder.json(&["inspect", "out"])["digest"], digest);
}
