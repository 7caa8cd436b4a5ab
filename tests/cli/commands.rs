use crate::support::*;
use serde_json::{Value, json};

#[test]
fn new_starts_a_definition_that_builds_and_never_overwrites() {
    let folder = Folder::empty();
    assert_eq!(folder.run(&["new", "My App"]), "My App/image.toml\n");
    assert_eq!(folder.json(&["build", "My App", "--out", "out"])["name"], "localhost/my-app");
    assert_mentions(&folder.fail(&["new", "My App"]), &["exists already"]);

    folder.write("Cargo.toml", "[package]\nname = 'web'").write("src/main.rs", "").run(&["new"]);
    assert_mentions(&std::fs::read_to_string(folder.path("image.toml")).unwrap(), &["cargo = \"web\""]);
}

#[test]
fn inspect_and_ls_describe_what_was_built() {
    let folder =
        Folder::with("name = 'app'\nconfig.ports = [80]\n\n[[add]]\npath = 'site'\nto = '/srv'\nowner = '7:8'");
    let built = folder.write("site/a\x1b[2J", "12345").json(&["build", "--out", "out"]);
    let inspected = folder.json(&["inspect", "out:latest"]);
    assert_eq!(
        (&inspected["digest"], &inspected["images"][0]["size"]),
        (&built["digest"], &built["images"][0]["size"])
    );
    assert_mentions(&folder.run(&["inspect", "out"]), &["docker.io/library/app:latest", "80/tcp", "layer app"]);

    let listed = folder.json(&["ls", "out"]);
    let file = listed.as_array().unwrap().iter().find(|file| file["size"] == 5).unwrap();
    let expected = json!({
        "path": "/srv/a\x1b[2J", "type": "file", "mode": "0644", "uid": 7, "gid": 8, "size": 5, "target": null,
        "layer": 3, "origin": "image.toml:5 path site",
    });
    assert_eq!(*file, expected);
    assert_mentions(&folder.run(&["ls", "out"]), &["/srv/a\\u{1b}[2J", "/bin -> usr/bin", "[runtime] init"]);
}

#[test]
fn a_damaged_or_absent_image_is_reported() {
    let folder = Folder::with(DEFAULTS);
    let built = folder.build();
    let layer = built.layer_digests()[0].as_str().unwrap();
    folder.write(&format!("out/blobs/{}", layer.replace(':', "/")), "rot");
    assert_mentions(&folder.fail(&["ls", "out"]), &[layer, "is damaged"]);
    assert_mentions(&folder.fail(&["ls", "gone"]), &["gone does not exist"]);
    assert_mentions(&folder.fail(&["inspect", "."]), &["no index.json"]);
    // Building again mends it.
    assert_eq!(folder.build().digest, built.digest);
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::with(DEFAULTS);
    for flags in
        [&[][..], &["--out", "o", "--var", "x"], &["--out", "o", "--jobs", "0"], &["--out", "o", "--tag", "a b"]]
    {
        assert_eq!(folder.command(&["build"]).args(flags).output().unwrap().status.code(), Some(2), "{flags:?}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert_mentions(&Folder::empty().run(&["completions", shell]), &["archive"]);
    }
}

#[test]
fn the_committed_schema_is_current() {
    let printed = Folder::empty().run(&["schema"]);
    let schema: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(schema["properties"]["add"]["items"]["additionalProperties"], false);
    let committed = include_str!("../../docs/image.schema.json");
    assert!(printed == committed, "run: cargo run -p scratchkit -- schema > docs/image.schema.json");
}

#[test]
fn a_line_end_in_a_name_starts_no_line_of_an_error() {
    let message = Folder::with("add = [{ path = \"a\\n::error::forged\", to = '/' }]").fail(&["build", "--out", "out"]);
    assert!(message.contains("a\\n::error::") && !message.contains("\n::error::"), "{message}");
}

#[test]
fn a_missing_layout_in_a_folder_that_exists_is_no_registry() {
    assert_mentions(&Folder::empty().write("dist.old/a", "").fail(&["ls", "dist.old/out"]), &["does not exist"]);
}
