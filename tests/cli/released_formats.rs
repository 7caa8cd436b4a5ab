//! What earlier releases stored must keep opening.
//!
//! Release 0.1.0 wrote everything in `released_formats/` but the two definitions, so never edit or renew those files. Its
//! `image.lock` pins version 1.0 of the package `greeter`, and `child.lock` was later updated to 2.0. Compressed blobs
//! are kept in hexadecimal.

use crate::support::*;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The image in `layout`, which was built with the annotation `example.ticket=7`.
const MANIFEST: &str = "da995557ce1db1d3eb8692e5a1054bbf3b63a51db283b02381d94fb2bfacdf9d";
const BASE: &str = "image.toml:7 image 127.0.0.1:45871/base:1";
const SIDECARS: [&str; 3] = ["records", "origins", "surveys"];

fn released() -> Folder {
    fn copy(from: &Path, name: &Path, folder: &Folder) {
        if from.is_dir() {
            let children = fs::read_dir(from).unwrap().map(Result::unwrap);
            return children.for_each(|child| copy(&child.path(), &name.join(child.file_name()), folder));
        }
        let (name, text) = (name.to_str().unwrap(), fs::read_to_string(from).unwrap());
        match name.strip_suffix(".hex") {
            Some(name) => folder.write(name, hex::decode(text.replace('\n', "")).unwrap()),
            None => folder.write(name, text),
        };
    }
    let folder = Folder::empty();
    copy(&scratchkit_tests::workspace_root().join("tests/cli/released_formats"), Path::new(""), &folder);
    folder
}

fn sidecar(kind: &str) -> String {
    format!("layout/scratchkit-{kind}/{MANIFEST}")
}

fn text(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

/// The layout as it was written, and as a build without `--sbom` leaves it.
fn with_and_without_inventory() -> [Folder; 2] {
    let without = released();
    fs::remove_file(without.path(&sidecar("surveys"))).unwrap();
    [released(), without]
}

#[test]
fn ls_shows_the_origins_of_format_1() {
    let listed = released().json(&["ls", "layout"]);
    let origin = |path: &str| &listed.as_array().unwrap().iter().find(|row| row["path"] == path).unwrap()["origin"];
    assert_eq!(origin("/usr/share/greeter/words"), BASE);
    assert_eq!(origin("/etc/greeter.conf"), BASE);
    assert_eq!(origin("/usr/share/greeter/motd"), "image.toml:11 text");
    assert_eq!(origin("/srv/terms.txt"), "image.toml:16 url terms.txt");
}

#[test]
fn format_1_gives_each_file_its_owner() {
    let greeter = "pkg:deb/debian/greeter@1.0?arch=all&distro=debian-12";
    let expected = BTreeMap::from([
        // No checksum list has it, so only the record's `unlisted` names its package.
        ("/etc/greeter.conf", greeter),
        ("/srv/terms.txt", "pkg:generic/terms@3"),
        ("/usr/lib/os-release", "image 127.0.0.1:45871/base:1"),
        ("/usr/share/greeter/motd", "text to /usr/share/greeter/motd"),
        ("/usr/share/greeter/words", greeter),
        ("/var/lib/dpkg/status.d/greeter", greeter),
        ("/var/lib/dpkg/status.d/greeter.md5sums", greeter),
    ]);
    for folder in with_and_without_inventory() {
        folder.run(&["merge", "layout", "--out", "merged", "--sbom", "bom.json"]);
        let sbom: Value = serde_json::from_str(&text(&folder, "bom.json")).unwrap();
        let mut owners = BTreeMap::new();
        for component in sbom["components"].as_array().unwrap() {
            let owner = component.get("purl").unwrap_or(&component["name"]).as_str().unwrap();
            let files = component["components"].as_array().into_iter().flatten();
            owners.extend(files.map(|file| (file["name"].as_str().unwrap(), owner)));
        }
        assert_eq!(owners, expected);
    }
}

/// Later releases know more than `NOASSERTION`, and their documents have other names.
fn has_all_of(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            let mut facts = old.iter().filter(|(key, value)| *key != "documentNamespace" && *value != "NOASSERTION");
            facts.all(|(key, old)| new.get(key).is_some_and(|new| has_all_of(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => old.iter().all(|old| new.iter().any(|new| has_all_of(new, old))),
        _ => new == old,
    }
}

/// With each package's name in place of its identifier.
fn sbom(folder: &Folder, name: &str) -> Value {
    let mut text = text(folder, name);
    for package in serde_json::from_str::<Value>(&text).unwrap()["packages"].as_array().unwrap() {
        text = text.replace(&package["SPDXID"].to_string(), &package["name"].to_string());
    }
    serde_json::from_str(&text).unwrap()
}

#[test]
fn format_1_gives_all_facts_of_the_documents_that_its_release_wrote() {
    for folder in with_and_without_inventory() {
        folder.run(&["merge", "layout", "--out", "merged", "--sbom", "new.json", "--provenance", "new.intoto"]);
        let (new, old) = (sbom(&folder, "new.json"), sbom(&folder, "sbom.spdx.json"));
        assert!(has_all_of(&new, &old) && !has_all_of(&old, &new), "{new:#}");
        assert_eq!(text(&folder, "new.intoto"), text(&folder, "provenance.json"));
    }
}

#[test]
fn format_1_explains_a_mismatch() {
    let verify = ["verify", "image.toml", "layout", "--locked", "--offline"];
    for folder in with_and_without_inventory() {
        let differences = || {
            let output = folder.command(&verify).arg("--json").output().unwrap();
            assert_eq!(output.status.code(), Some(1));
            let result: Value = serde_json::from_slice(&output.stdout).unwrap();
            (result["diff"]["images"][0]["pull"]["layers"].clone(), result["causes"]["inputs"].to_string())
        };
        // Only the history differs, which did not note an entry's `package` then.
        assert_eq!(differences(), (0.into(), "[]".to_owned()));
        folder.write("image.toml", text(&folder, "image.toml").replace("ours", "changed"));
        assert_mentions(&differences().1, &["text to /usr/share/greeter/motd"]);
    }
}

#[test]
fn a_build_into_a_layout_of_format_1_keeps_the_other_image_documented() {
    let folder = released();
    let before = SIDECARS.map(|kind| text(&folder, &sidecar(kind)));
    folder.write("other.toml", format!("{BARE}name = 'registry.example/other'\nadd = [{{ text = '', to = '/a' }}]"));
    folder.run(&["build", "other.toml", "--out", "layout"]);
    assert_eq!(SIDECARS.map(|kind| text(&folder, &sidecar(kind))), before);
}

#[test]
fn a_future_format_asks_for_an_upgrade() {
    let folder = released();
    folder.write(&sidecar("records"), r#"{"format":3}"#).write(&sidecar("origins"), "[]");
    let merge = ["merge", "layout", "--out", "merged", "--sbom", "bom.json"];
    for command in [&merge[..], &["ls", "layout"]] {
        assert_mentions(&folder.fail(command), &["has format 3", "upgrade scratchkit"]);
    }
}

#[test]
fn a_lock_of_version_1_builds_from_its_vendor_folder() {
    let folder = released();
    let lock = text(&folder, "image.lock");
    let built = folder.build_with(&["--locked", "--offline", "--annotation", "example.ticket=7"]);
    let old: Value = serde_json::from_slice(&blob(&folder.path("layout"), &format!("sha256:{MANIFEST}"))).unwrap();
    assert_eq!(built.manifest["layers"], old["layers"]);
    assert_eq!([built.text("/usr/share/greeter/words"), built.text("/srv/terms.txt")], ["hello 1.0\n", "Be kind.\n"]);
    assert_eq!(text(&folder, "image.lock"), lock);
}

#[test]
fn a_lock_that_shadows_its_parents_builds_from_its_vendor_folder() {
    let folder = released();
    fs::remove_dir_all(folder.path("image.vendor")).unwrap();
    let digest = folder.run(&["build", "child.toml", "--out", "out", "--locked", "--offline"]);
    assert_eq!(Built::read(&folder.path("out"), digest.trim_end()).text("/usr/share/greeter/words"), "hello 2.0\n");
}
