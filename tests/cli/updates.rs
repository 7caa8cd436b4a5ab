//! `lock` with many definitions, and `lock --check`.

use crate::lock::release;
use crate::server::Server;
use crate::support::*;
use serde_json::{Value, json};
use std::fs;

/// `a`, `b`, and `a/child`, which extends `a`. All take the server's `app:1`, and have no locks yet.
fn fleet() -> (Server, Folder) {
    let (server, folder) = (Server::start(), Folder::empty());
    release(&server, "1.0");
    let definition = format!("{BARE}platforms = ['linux/amd64']\n[[add]]\nimage = '{}/app:1'\n", server.host);
    folder.write("a/image.toml", &definition).write("b/image.toml", &definition);
    folder.write("a/child/image.toml", "extends = '..'");
    (server, folder)
}

/// The exit code, stdout and stderr.
fn lock(folder: &Folder, arguments: &str) -> (i32, String, String) {
    let output = folder.command(&["lock"]).args(arguments.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

/// The exit code, and the report of each definition.
fn report(folder: &Folder, arguments: &str) -> (i32, Vec<Value>) {
    let (code, stdout, _) = lock(folder, &format!("--json {arguments}"));
    (code, serde_json::from_str::<Value>(&stdout).unwrap()["definitions"].as_array().unwrap().clone())
}

fn states(folder: &Folder, arguments: &str) -> (i32, String) {
    let (code, reports) = report(folder, arguments);
    (code, Vec::from_iter(reports.iter().map(|it| it["state"].as_str().unwrap())).join(" "))
}

#[test]
fn a_check_writes_nothing_and_says_what_an_update_then_does() {
    let (server, folder) = fleet();
    let missing = report(&folder, "--check a/child b a");
    assert_eq!(states(&folder, "--check a/child b a"), (1, "missing missing missing".into()));
    assert!(!folder.path("a/image.lock").exists() && !folder.path("a/child/image.lock").exists());
    assert_eq!(report(&folder, "a/child b a"), (0, missing.1));
    assert!(!fs::read_to_string(folder.path("a/child/image.lock")).unwrap().contains("[[input]]"));
    assert_eq!(lock(&folder, "--check a/child b a"), (0, String::new(), "checked 3: 3 up to date\n".into()));

    release(&server, "1.1");
    let before = fs::read(folder.path("a/image.lock")).unwrap();
    let (code, text, _) = lock(&folder, "--check a/child b a");
    let tag = format!("image {}/app:1: manifest sha256:", server.host);
    assert_mentions(&text, &[&format!("b: {tag}"), &format!("a/child: {tag}"), "(linux/amd64, in a/image.lock)"]);
    let (_, promised) = report(&folder, "--check a/child b a");
    assert_eq!((code, fs::read(folder.path("a/image.lock")).unwrap()), (1, before));
    assert_eq!(report(&folder, "--update a/child b a"), (0, promised));
    assert_eq!(states(&folder, "--check a/child b a"), (0, "current current current".into()));
}

#[test]
fn a_tag_is_asked_for_once_however_many_definitions_and_platforms_have_it() {
    let (server, folder) = fleet();
    let requests = |arguments: &str| {
        let before = server.requests();
        assert_eq!(lock(&folder, &format!("--check --platform linux/amd64{arguments}")).0, 1);
        server.requests() - before
    };
    requests(",linux/arm64 a");
    let alone = requests(" a");
    assert!(alone > 0);
    assert_eq!(requests(",linux/arm64 a b a/child"), alone);
}

#[test]
fn an_update_that_a_parents_lock_holds_back_is_named_with_that_lock() {
    let (server, folder) = fleet();
    // The second parent cannot be read without its child.
    let needy = fs::read_to_string(folder.path("b/image.toml")).unwrap().replace("app:1", "app:{{tag}}");
    folder.write("b/image.toml", needy).write("b/child/image.toml", "extends = '..'\nvars.tag = '1'");
    folder.run(&["lock", "a"]);
    folder.run(&["lock", "b", "--var", "tag=1"]);
    assert_eq!(states(&folder, "--check a/child b/child"), (0, "current current".into()));
    release(&server, "1.1");
    assert_mentions(&lock(&folder, "--update a/child").2, &["update it there"]);
    let (code, reports) = report(&folder, "--check a/child b/child");
    assert_eq!(code, 1);
    for (report, parent) in reports.iter().zip(["a", "b"]) {
        assert_eq!(report["state"], "outdated");
        assert_eq!(report["updates"][0]["held_by"], format!("{parent}/image.lock"));
    }
}

#[test]
fn a_failure_has_its_own_exit_code_and_hides_nothing_else() {
    let (server, folder) = fleet();
    folder.write("broken/image.toml", "nmae = 'x'");
    assert_eq!(states(&folder, "broken a"), (1, "failed missing".into()));
    let (code, text, said) = lock(&folder, "--check broken a b");
    assert_eq!((code, text.as_str()), (3, "b: b/image.lock is missing\n"));
    assert_mentions(&said, &["error: broken", "nmae", "1 up to date, 1 without a usable lock, 1 failed"]);
    server.forget_everything();
    let (code, reports) = report(&folder, "--check a");
    assert_eq!((code, &reports[0]["state"]), (3, &json!("failed")));
    assert_mentions(reports[0]["error"]["message"].as_str().unwrap(), &["cannot resolve"]);
}

#[test]
fn a_stale_or_damaged_lock_is_named_and_one_from_windows_is_current() {
    let (_server, folder) = fleet();
    folder.run(&["lock", "a", "b"]);
    let clean = fs::read_to_string(folder.path("a/image.lock")).unwrap();
    folder.write("a/image.lock", format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    folder.write("b/image.toml", format!("{BARE}platforms = ['linux/amd64']"));
    assert_eq!(states(&folder, "--check a b"), (1, "current stale".into()));
    folder.write("a/image.lock", format!("<<<<<<< HEAD\n{clean}"));
    assert_eq!(lock(&folder, "--check a").1, "a: a/image.lock is damaged\n");
}

#[test]
fn a_folder_of_parts_is_passed_over_unless_it_has_a_lock_or_is_all() {
    let folder = Folder::empty();
    folder.write("plain/image.toml", BARE).write("parts/server.toml", BARE);
    assert_eq!(states(&folder, "--check parts plain plain"), (0, "current".into()));
    assert_eq!(states(&folder, "--check parts"), (3, "failed".into()));
    folder.run(&["lock", "parts/server.toml"]);
    assert_eq!(states(&folder, "--check parts plain"), (3, "failed current".into()));
}

#[test]
fn a_variable_must_be_used_by_one_of_the_definitions() {
    let folder = Folder::empty();
    folder.write("plain/image.toml", BARE).write("tagged/image.toml", format!("tags = ['{{{{version}}}}']\n{BARE}"));
    assert_eq!(states(&folder, "--check plain tagged"), (3, "current failed".into()));
    assert_eq!(states(&folder, "--check plain tagged --var version=1"), (0, "current current".into()));
    assert_mentions(&lock(&folder, "plain tagged --var version=1 --var vresion=2").2, &["`vresion`", "does not use"]);
}

/// Scripts rely on these keys.
#[test]
fn the_json_has_the_documented_keys() {
    let digest = sha256(b"");
    let folder = Folder::with(&format!(
        "name = 'a.test/a'\nplatforms = ['linux/amd64']\n\
         add = [{{ url = 'http://127.0.0.1:1/a', sha256 = '{digest}', to = '/a' }}]"
    ));
    let update = json!({
        "change": "added", "name": "a", "old": null, "new": digest, "old_digest": null, "new_digest": digest, "suite": null,
        "security": false, "platform": "linux/amd64", "source": "url a e3b0c44298fc", "held_by": null,
        "in_base": null,
    });
    let expected = json!({
        "definition": "image.toml", "lock": "image.lock", "state": "missing", "security": false, "updates": [update],
        "error": null, "references": ["a.test/a:latest"], "base": null,
    });
    assert_eq!(report(&folder, "--check"), (1, vec![expected]));
}
