use crate::server::Server;
use crate::support::*;
use serde_json::{Value, json};
use std::fs;

const ALL: [&str; 6] = ["linux/amd64", "linux/arm64", "linux/arm/v7", "linux/ppc64le", "linux/riscv64", "linux/s390x"];

fn project() -> Folder {
    Folder::with(&format!(
        "{BARE}name = 'example.com/app'\ntags = ['1', 'latest']\nplatforms = {ALL:?}\n\
         config.annotations.team = 'a'\nadd = [{{ text = '{{{{arch}}}}', to = '/arch' }}]"
    ))
}

fn job(folder: &Folder, platforms: &str, flags: &[&str]) {
    folder.run(&[&["build", "--platform", platforms], flags].concat());
}

#[test]
fn every_platform_takes_every_source_that_needs_no_other_program() {
    let (server, folder) = (Server::start(), project());
    folder.run(&["build", "--out", "upstream"]);
    let definition = format!(
        "platforms = {ALL:?}\nruntime.init = false\nadd = [
            {{ path = '{{{{arch}}}}', to = '/path' }}, {{ link = 'path', to = '/link' }}, {{ dir = true, to = '/dir' }},
            {{ url = '{}', sha256 = '{}', to = '/url' }}, {{ image = 'oci:upstream:1', include = ['/arch'] }},
        ]",
        server.put("/file", "fetched"),
        sha256(b"fetched")
    );
    let arches = ALL.map(|platform| platform.split('/').nth(1).unwrap());
    arches.iter().fold(folder.write("image.toml", definition), |folder, arch| folder.write(arch, arch));
    let digest = folder.run(&["build", "--out", "out"]);
    let index: Value = serde_json::from_slice(&blob(&folder.path("out"), digest.trim_end())).unwrap();
    for (number, arch) in arches.into_iter().enumerate() {
        let entry = &index["manifests"][number];
        let built = Built::read(&folder.path("out"), entry["digest"].as_str().unwrap());
        assert_eq!(["/path", "/arch", "/url", "/link"].map(|path| built.text(path)), [arch, arch, "fetched", "path"]);
        for described in [&entry["platform"], &built.config] {
            assert_eq!(
                [&described["architecture"], &described["variant"]],
                [&json!(arch), &json!((arch == "arm").then_some("v7"))]
            );
        }
    }
}

#[test]
fn a_missing_rust_target_says_how_to_get_it() {
    let platform = "platforms = ['linux/s390x']\n";
    let cure = "`rustup target add s390x-unknown-linux-gnu`";
    Folder::with(platform).refuse(&["no `scratchkit-init` for linux/s390x", cure, "init = false"]);
    Folder::with(&format!("{platform}{BARE}launch.expand = true")).refuse(&[cure, "remove [launch]"]);
    Folder::with(&format!("{platform}{BARE}add = [{{ cargo = 'app' }}]")).refuse(&[cure]);
}

#[test]
fn a_merge_writes_what_one_build_would() {
    let folder = project();
    let whole = folder.run(&["build", "--out", "whole", "--archive", "whole.tar"]);
    job(&folder, "linux/s390x,linux/arm64", &["--out", "a"]);
    job(&folder, "linux/arm/v7", &["--out", "b"]);
    job(&folder, "linux/riscv64,linux/amd64,linux/ppc64le", &["--archive", "c.tar"]);
    let flags = "merge a b:1 c.tar --out merged --archive merged.tar --digest-file digest";
    assert_eq!(folder.run(&flags.split(' ').collect::<Vec<_>>()), whole);
    let read = |name: &str| fs::read(folder.path(name)).unwrap();
    assert_eq!(read("digest"), whole.trim_end().as_bytes());
    assert!(read("merged.tar") == read("whole.tar") && read("merged/index.json") == read("whole/index.json"));
    let origins = |layout| folder.run(&["ls", layout, "--platform", "linux/arm/v7"]);
    assert!(origins("merged") == origins("whole") && origins("merged").contains("image.toml:"));

    let in_place = folder.json(&["merge", "a", "b", "c.tar", "--out", "a"]);
    assert_eq!((&in_place["digest"], &in_place["images"][2]["platform"]), (&json!(whole.trim_end()), &json!(ALL[2])));
    assert_eq!(
        folder.json(&["merge", "b", "--out", "one", "--platform", ALL[2]])["digest"],
        folder.json(&["inspect", "b"])["digest"]
    );
}

#[test]
fn a_merge_refuses_images_that_do_not_belong_together() {
    let folder = project();
    job(&folder, "linux/amd64", &["--out", "a"]);
    let refuses = |expected: &[&str]| {
        assert_mentions(&folder.fail(&["merge", "a", "b", "--out", "refused"]), expected);
        assert!(!folder.path("refused").exists());
    };
    let other = |platforms: &str, flags: &[&str]| {
        let _ = fs::remove_dir_all(folder.path("b"));
        job(&folder, platforms, &[&["--out", "b"], flags].concat());
    };
    other("linux/arm64,linux/amd64", &[]);
    refuses(&["a and b both hold an image for linux/amd64"]);
    other("linux/arm64", &["--image-revision", "abc"]);
    refuses(&["\"org.opencontainers.image.revision\" is not set in a, and \"abc\" in b"]);
    other("linux/arm64", &["--tag", "2"]);
    refuses(&["the tags differ: a has 1, latest, and b has 2", "--tag"]);

    let renamed = fs::read_to_string(folder.path("image.toml")).unwrap().replace("/app", "/other");
    folder.write("image.toml", renamed);
    other("linux/arm64", &[]);
    refuses(&["a has example.com/app, and b has example.com/other", "--name"]);
    let line = "merge a b --out out --name example.com/both --tag 3 --platform linux/amd64,linux/arm64";
    let named = folder.json(&Vec::from_iter(line.split(' ')));
    assert_eq!((&named["name"], &named["tags"]), (&json!("example.com/both"), &json!(["3"])));
}

#[test]
fn a_merge_refuses_a_damaged_or_partial_image() {
    let folder = project();
    let built = folder.json(&["build", "--out", "a"]);
    let file = |part: &Value| format!("a/blobs/{}", part["digest"].as_str().unwrap().replace(':', "/"));
    let refusal = || folder.fail(&["merge", "a", "--out", "refused"]);
    folder.write(&file(&built["images"][3]["layers"][0]), "other bytes");
    assert_mentions(&refusal(), &["cannot merge a", "is damaged"]);
    fs::remove_file(folder.path(&file(&built["images"][3]))).unwrap();
    assert_mentions(&refusal(), &["cannot merge a", "is missing"]);
    assert!(!folder.path("refused").exists());
}

#[test]
fn a_merge_writes_one_builds_documents_and_refuses_another_time_or_compression() {
    let folder = Folder::with("platforms = ['linux/amd64', 'linux/arm64']\nruntime.init = false");
    folder.run(&["build", "--sbom", "whole.json"]);
    job(&folder, "linux/amd64", &["--out", "a"]);
    job(&folder, "linux/arm64", &["--out", "b"]);
    let merge = ["merge", "a", "b", "--out", "out", "--sbom", "merged.json"];
    folder.run(&merge);
    assert_eq!(fs::read(folder.path("merged.json")).unwrap(), fs::read(folder.path("whole.json")).unwrap());

    job(&folder, "linux/arm64", &["--out", "b", "--compression-level", "1"]);
    assert_mentions(&folder.fail(&merge), &["compress a layer differently"]);
    let mut later = folder.command(&["build", "--platform", "linux/arm64", "--out", "b"]);
    succeeded(later.env("SOURCE_DATE_EPOCH", "1800000000").output().unwrap());
    assert_mentions(&folder.fail(&merge), &["SOURCE_DATE_EPOCH"]);
}
