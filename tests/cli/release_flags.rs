use crate::server::Server;
use crate::support::*;
use serde_json::{Value, json};
use std::fs;

#[test]
fn annotations_from_flags_win_and_reach_the_index_and_each_manifest() {
    let folder = Folder::with(&format!("{BARE}config.annotations = {{ kept = '1', team = 'old' }}"));
    let flags = "build --out out --platform linux/amd64,linux/arm64 --annotation team=a=b,c --image-version 1.0 \
                 --image-revision abc --image-source https://example.com/a@b --digest-file ci/digest";
    let printed = folder.run(&flags.split(' ').collect::<Vec<_>>());
    let digest = fs::read_to_string(folder.path("ci/digest")).unwrap();
    assert_eq!(printed, format!("{digest}\n"));
    let expected = json!({
        "kept": "1",
        "team": "a=b,c",
        "org.opencontainers.image.version": "1.0",
        "org.opencontainers.image.revision": "abc",
        "org.opencontainers.image.source": "https://example.com/a@b",
    });
    let index: Value = serde_json::from_slice(&blob(&folder.path("out"), &digest)).unwrap();
    let images = &folder.json(&["inspect", "out"])["images"];
    assert_eq!([&index, &images[0], &images[1]].map(|document| &document["annotations"]), [&expected; 3]);
}

#[test]
fn the_outputs_of_the_metadata_action_are_taken_as_they_come() {
    let folder = Folder::with(&format!("{BARE}config.labels = {{ kept = '1', title = 'old' }}"));
    let mut digests = Vec::new();
    for end in ["\n", "\r\n"] {
        let tags = ["one.test/app:1.2.3", "one.test/app:1.2", "team/app:1.2.3", ""].join(end);
        let labels = ["title=A, b = c", "licenses=", ""].join(end);
        let annotations = ["manifest:title=A, b", "index:url=https://example.com/?a=b"].join(end);
        let flags = ["--tag", &tags, "--label", &labels, "--annotation", &annotations];
        let built = folder.json(&[&["build", "--out", "out", "--archive", "a.tar"], &flags[..]].concat());
        let names = json!(["one.test/app:1.2.3", "one.test/app:1.2", "docker.io/team/app:1.2.3"]);
        assert_eq!(built["references"], names);
        assert!(["out", "a.tar"].iter().all(|image| folder.json(&["inspect", image])["names"] == names));

        let image = Built::read(&folder.path("out"), built["digest"].as_str().unwrap());
        assert_eq!(image.config["config"]["Labels"], json!({ "kept": "1", "title": "A, b = c", "licenses": "" }));
        assert_eq!(image.manifest["annotations"], json!({ "title": "A, b", "url": "https://example.com/?a=b" }));
        digests.push(image.digest);
    }
    assert_eq!(digests[0], digests[1]);
    assert_eq!(folder.run(&["verify", "image.toml", "out"]).trim_end(), digests[0]);
}

#[test]
fn the_commit_replaces_a_bases_labels_survives_a_rebase_and_is_the_source_in_the_provenance() {
    let key = |name: &str| format!("org.opencontainers.image.{name}");
    let folder = Folder::with(&format!("{BARE}base = 'oci:base'"));
    folder.write(
        "base.toml",
        format!("{BARE}config.labels = {{ '{}' = 'theirs', '{}' = '9' }}", key("revision"), key("version")),
    );
    folder.run(&["build", "base.toml", "--out", "base"]);
    let commit = "0123456789abcdef0123456789abcdef01234567";
    let flags =
        format!("--name a.test/app --image-revision {commit} --image-source https://example.com/app --provenance p");
    let built = folder.json(&[&["build", "--out", "out"], &Vec::from_iter(flags.split(' '))[..]].concat());

    let digest = built["digest"].as_str().unwrap();
    let config = &serde_json::from_slice::<Value>(&blob(&folder.path("out"), digest)).unwrap()["config"]["digest"];
    let config: Value = serde_json::from_slice(&blob(&folder.path("out"), config.as_str().unwrap())).unwrap();
    let labels = json!({ key("revision"): commit, key("source"): "https://example.com/app", key("version"): "9" });
    assert_eq!(config["config"]["Labels"], labels);
    assert_eq!(folder.run(&["rebase", "out", "--onto", "base", "--out", "rebased"]).trim_end(), digest);
    assert_eq!(folder.run(&["verify", "image.toml", "out"]).trim_end(), digest);
    fs::remove_dir_all(folder.path("out/scratchkit-records")).unwrap();
    assert_eq!(folder.run(&["verify", "image.toml", "out"]).trim_end(), digest);

    let provenance: Value = serde_json::from_slice(&fs::read(folder.path("p")).unwrap()).unwrap();
    let source = json!({ "name": "source", "uri": format!("git+https://example.com/app@{commit}"), "digest": { "gitCommit": commit } });
    assert_eq!(provenance["predicate"]["buildDefinition"]["resolvedDependencies"][0], source);
    assert_eq!(provenance["subject"][0]["name"], "a.test/app");
}

#[test]
fn mistakes_are_refused_before_any_request() {
    let (folder, server) = (Folder::with(BARE), Server::start());
    folder.build();
    let host = &server.host;
    for (line, code, cause) in [
        ("build absent --push --offline".to_owned(), 2, "--offline"),
        ("build -o out --plain-http".to_owned(), 2, "--push"),
        ("build -o out --annotation =x".to_owned(), 2, "KEY=VALUE"),
        ("build -o out --label text".to_owned(), 2, "KEY=VALUE"),
        ("build -o out --tag=\n".to_owned(), 2, "it is empty"),
        ("build -o out --tag example.com/app".to_owned(), 2, "--name"),
        ("build -o out --tag ci:secret@example.com/app:1".to_owned(), 2, "cannot hold credentials"),
        ("build -o out --name ci:secret@example.com/app".to_owned(), 2, "cannot hold credentials"),
        ("build -o out --name a.test/a --tag b.test/b:1".to_owned(), 1, "--name is a.test/a"),
        ("build -o out --label url=https://ci:secret@example.com/a".to_owned(), 1, "holds credentials"),
        ("build -o out --junit x.xml".to_owned(), 2, "--test"),
        ("push out".to_owned(), 1, "names no registry"),
        ("build -o out --image-revision=".to_owned(), 2, "a value is required"),
        ("build -o out --image-source https://ci:secret@example.com/a".to_owned(), 1, "holds credentials"),
        (format!("push out ci:secret@{host}/app"), 1, "cannot hold credentials"),
        (format!("push absent {host}/app"), 1, "absent does not exist"),
        (format!("push out {host}/app --digest-file out"), 1, "is a folder"),
        (format!("push out {host}/app --mount-from other/app"), 1, "another registry"),
        (format!("push out {host}/app@{}", sha256(b"")), 1, "the image's digest is"),
        // The image is absent too, so that this could reach no registry even if the name were accepted.
        ("push absent team/app:1".to_owned(), 1, "write docker.io/team/app:1"),
    ] {
        let output = folder.command(&line.split(' ').collect::<Vec<_>>()).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(code) && said.contains(cause) && !said.contains("secret"),
            "{line}: {said}"
        );
    }
    assert_eq!(server.requests(), 0);
}

#[test]
fn a_push_that_fails_keeps_the_layout_and_writes_no_digest_file() {
    let server = Server::start();
    let folder = Folder::with(&format!("name = '{}/app'\n{BARE}", server.host));
    assert_mentions(&folder.fail(&["build", "--push", "-o", "out", "--digest-file", "digest"]), &["cannot push to"]);
    assert!(folder.path("out/index.json").exists() && !folder.path("digest").exists());
}
