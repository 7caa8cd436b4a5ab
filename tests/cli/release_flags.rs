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
fn mistakes_are_refused_before_any_request() {
    let (folder, server) = (Folder::with(BARE), Server::start());
    folder.build();
    let host = &server.host;
    for (line, code, cause) in [
        ("build absent --push --offline".to_owned(), 2, "--offline"),
        ("build -o out --plain-http".to_owned(), 2, "--push"),
        ("build -o out --annotation =x".to_owned(), 2, "KEY=VALUE"),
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
