//! Suppliers, versions and licence texts, and the records in an archive.

use crate::support::*;
use serde_json::Value;
use std::fs;

fn packages(folder: &Folder) -> Vec<Value> {
    let sbom = folder.run(&["build", "--out", "out", "--sbom", "-"]);
    serde_json::from_str::<Value>(&sbom).unwrap()["packages"].as_array().unwrap().clone()
}

fn field(packages: &[Value], name: &str, key: &str) -> String {
    packages.iter().find(|it| it["name"] == name).expect(name)[key].as_str().unwrap().to_owned()
}

#[test]
fn what_names_no_supplier_has_the_images_and_what_has_no_version_its_digest() {
    let entries = "add = [{ text = 'a', to = '/a' }, { text = 'b', to = '/b', package = { name = 'b', supplier = 'B <b@b.org>' } }]";
    for (keys, vendor) in [
        ("", "Organization: The author of image.toml"),
        ("name = 'registry.example/team/app'", "Organization: registry.example/team"),
        ("config.labels.org.opencontainers.image.authors = 'Ada <ada@example.org>'", "Person: Ada (ada@example.org)"),
        ("config.annotations.org.opencontainers.image.vendor = 'Acme'", "Organization: Acme"),
    ] {
        let packages = packages(&Folder::with(&format!("{keys}\n{entries}")));
        let suppliers = ["text to /a", "b", "scratchkit-init"].map(|name| field(&packages, name, "supplier"));
        assert_eq!(suppliers, [vendor, "Organization: B (b@b.org)", "Organization: scratchkit"]);
        assert_eq!(field(&packages, "text to /a", "versionInfo"), sha256(b"a"));
    }
}

#[test]
fn our_own_programs_come_with_the_licences_of_their_crates() {
    let folder = Folder::with("runtime.tools = ['cp', 'probe']");
    let packages = packages(&folder);
    let crates = packages.iter().filter(|it| it["externalRefs"].to_string().contains("pkg:cargo/"));
    assert_eq!(Vec::from_iter(crates.filter(|it| it["licenseDeclared"] == "NOASSERTION")), [&Value::Null; 0]);
    assert_eq!(field(&packages, "bitflags", "licenseDeclared"), "MIT OR Apache-2.0");

    let listed = folder.json(&["ls", "out"]);
    let mut paths = listed.as_array().unwrap().iter().map(|row| row["path"].as_str().unwrap());
    let path = paths.find(|path| path.starts_with("/usr/share/licenses/scratchkit-runtime/")).unwrap();
    let built = folder.build();
    assert_mentions(built.text(path), &["Crate: rustls\n", "Permission is hereby granted", "Apache License"]);
    assert_mentions(built.text("/usr/share/licenses/ca-roots/LICENSE"), &["Community Data License Agreement"]);
}

#[test]
fn a_pattern_for_documents_leaves_the_licences_of_packages() {
    let paths = ["node_modules/a/LICENSE.md", "b-1.dist-info/NOTICE.md", "node_modules/a/README.md", "LICENSE.md"];
    for (exclude, ignore, expected) in [
        ("'*.md'", "", [true, true, false, false]),
        ("", "**/*.md", [true, true, false, false]),
        ("", "node_modules\n!x", [false, true, false, true]),
        ("'LICENSE.md'", "", [false, true, true, false]),
    ] {
        let folder = Folder::with(&format!("{BARE}add = [{{ path = 'app', to = '/app', exclude = [{exclude}] }}]"));
        paths.iter().for_each(|path| _ = folder.write(&format!("app/{path}"), "text"));
        let built = folder.write("app/.dockerignore", ignore).build();
        assert_eq!(paths.map(|path| built.has(&format!("/app/{path}"))), expected, "{exclude} {ignore}");
    }
}

#[test]
fn archives_carry_the_records_through_a_merge_and_do_not_depend_on_the_folder_or_on_documents() {
    let [folder, elsewhere] = [(); 2].map(|()| {
        let folder = Folder::with(&format!("{BARE}name = 'example.org/app'\nadd = [{{ path = 'a', to = '/a' }}]"));
        folder.write("a", "text");
        folder
    });
    let documents = |name: &str| ["sbom", "provenance"].map(|kind| format!("--{kind}={name}.{kind}"));
    let run = |arguments: &[&str], name: &str| {
        let [sbom, provenance] = documents(name);
        folder.run(&[arguments, &[&sbom, &provenance]].concat());
        ["sbom", "provenance"].map(|kind| fs::read_to_string(folder.path(&format!("{name}.{kind}"))).unwrap())
    };
    let both = "--platform=linux/amd64,linux/arm64";
    let expected = run(&["build", both, "--archive=whole.tar"], "whole");
    for arch in ["amd64", "arm64"] {
        folder.run(&["build", &format!("--platform=linux/{arch}"), &format!("--archive={arch}.tar")]);
    }
    assert_eq!(run(&["merge", "amd64.tar", "arm64.tar", "--archive=merged.tar"], "merged"), expected);

    elsewhere.run(&["build", both, "--archive=whole.tar"]);
    let whole = fs::read(folder.path("whole.tar")).unwrap();
    assert!(whole == fs::read(elsewhere.path("whole.tar")).unwrap());
    assert!(whole == fs::read(folder.path("merged.tar")).unwrap());
}
