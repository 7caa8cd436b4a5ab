//! One lock has pins for each choice of the `--var` that name remote inputs.

use crate::lock::release;
use crate::server::Server;
use crate::support::*;
use std::fs;

/// Every stream takes `/version` from the same tag, and a download of its own.
fn project(more: &str) -> (Server, Folder) {
    let server = Server::start();
    release(&server, "first");
    (1..=3).for_each(|v| drop(server.put(&format!("/tool-{v}"), "tool")));
    let (host, sum) = (&server.host, sha256(b"tool"));
    let folder = Folder::with(&format!(
        "{BARE}platforms = ['amd64']\nvars.token = 'none'\nvars.commit = 'none'\n{more}
        config.labels.commit = '{{{{commit}}}}'
        [[add]]\nurl = 'http://{host}/tool-{{{{v}}}}?key={{{{token}}}}'\nsha256 = '{sum}'\nto = '/'
        [[add]]\nimage = '{host}/app:1'"
    ));
    (server, folder)
}

fn with_two() -> (Server, Folder) {
    let (server, folder) = project("");
    folder.run(&["lock", "--var", "v=1"]);
    assert!(!folder.run(&["lock", "--var", "v=2"]).contains("removed"));
    (server, folder)
}

fn text(folder: &Folder) -> String {
    fs::read_to_string(folder.path("image.lock")).unwrap()
}

fn check(folder: &Folder, var: &str) -> Option<i32> {
    folder.command(&["lock", "--check", "--var", var]).output().unwrap().status.code()
}

#[test]
fn each_is_checked_updated_vendored_and_built_by_itself() {
    let (server, folder) = with_two();
    assert_eq!(["v=1", "v=2", "v=3"].map(|var| check(&folder, var)), [Some(0), Some(0), Some(1)]);
    folder.run(&["vendor", "--var", "v=1"]);
    release(&server, "second");
    assert_mentions(&folder.run(&["lock", "--update", "--var", "v=2"]), &["updated image"]);
    assert_eq!(["v=1", "v=2"].map(|var| check(&folder, var)), [Some(1), Some(0)]);
    folder.run(&["vendor", "--var", "v=2"]);

    server.forget_everything();
    fs::remove_dir_all(folder.path("cache")).unwrap();
    for (var, tool, version) in [("v=1", "/tool-1", "first amd64"), ("v=2", "/tool-2", "second amd64")] {
        let built = folder.build_with(&["--locked", "--offline", "--var", var]);
        assert!(built.has(tool) && built.text("/version") == version);
    }
    assert_mentions(&folder.fail(&["build", "--out", "out", "--locked", "--var", "v=3"]), &["is stale", "tool-3"]);
}

#[test]
fn other_variables_make_no_stream_and_stay_out_of_the_lock() {
    let (_server, folder) = with_two();
    let (before, flags) = (text(&folder), ["--var", "v=1", "--var", "commit=abc", "--var", "token=hush"]);
    assert_eq!(folder.run(&[&["lock"], &flags[..]].concat()), "");
    assert_eq!(text(&folder), before);
    folder.build_with(&[&["--locked"], &flags[..]].concat());
}

#[test]
fn a_checksum_names_a_stream_only_where_the_files_name_does_not() {
    for (url, kept) in [("{{v}}/tool-{{v}}", 2), ("{{v}}/tool", 3)] {
        let folder = Folder::with(&format!("add = [{{ url = 'http://127.0.0.1:1/{url}', sha256 = '{{{{sum}}}}' }}]"));
        for (v, bytes) in [("1", "old"), ("2", "first try"), ("2", "second try")] {
            folder.run(&["lock", "--var", &format!("v={v}"), "--var", &format!("sum={}", sha256(bytes.as_bytes()))]);
        }
        assert_eq!(text(&folder).matches("[[input]]").count(), kept, "{url}");
    }
}

#[test]
fn stale_pins_leave_their_stream_and_streams_can_be_dropped() {
    let (_server, folder) = with_two();
    let definition = fs::read_to_string(folder.path("image.toml")).unwrap();
    folder.write("image.toml", definition.rsplit_once("[[add]]").unwrap().0);
    assert_mentions(&folder.fail(&["build", "--out", "out", "--locked", "--var", "v=1"]), &["no longer has image"]);
    assert_mentions(&folder.run(&["lock", "--var", "v=1"]), &["removed image"]);
    assert_eq!(text(&folder).matches("app:1").count(), 1);

    assert_mentions(&folder.run(&["lock", "--drop", "--var", "v=2"]), &["dropped the stream of --var v=2"]);
    assert!(text(&folder).contains("tool-1") && !text(&folder).contains("tool-2"));
    assert_mentions(&folder.fail(&["lock", "--drop", "--var", "v=2"]), &["no such stream"]);
    folder.run(&["lock", "--drop-others", "--var", "v=3"]);
    assert!(text(&folder).contains("tool-3") && !text(&folder).contains("tool-1"));

    folder.write("image.toml", definition.replace("{{v}}", "1")).run(&["lock"]);
    assert!(text(&folder).contains("version = 1") && !text(&folder).contains("tool-3"));
}

#[test]
fn a_lock_of_version_1_serves_the_variables_that_it_was_made_with() {
    let (server, folder) = project("");
    folder.run(&["lock", "--var", "v=1"]);
    let named = text(&folder);
    folder.write("image.lock", named.replace("version = 2", "version = 1").replace("vars = { v = \"1\" }\n", ""));
    assert_eq!(check(&folder, "v=1"), Some(0));
    release(&server, "second");
    folder.run(&["lock", "--var", "v=2"]);
    assert_eq!(folder.build_with(&["--locked", "--var", "v=1"]).text("/version"), "first amd64");

    assert_eq!(folder.run(&["lock", "--var", "v=1"]), "");
    folder.run(&["lock", "--drop", "--var", "v=2"]);
    assert_eq!(text(&folder), named);
}

#[test]
fn the_default_value_is_a_stream_too() {
    let (_server, folder) = project("vars.v = '1'");
    folder.run(&["lock"]);
    folder.run(&["lock", "--var", "v=2"]);
    assert!(folder.build_with(&["--locked"]).has("/tool-1"));
    assert!(folder.build_with(&["--locked", "--var", "v=1"]).has("/tool-1"));
    assert!(folder.build_with(&["--locked", "--var", "v=2"]).has("/tool-2"));
}

#[test]
fn a_variant_takes_the_same_stream_of_its_parent() {
    let (server, folder) = with_two();
    release(&server, "second");
    folder.run(&["lock", "--update", "--var", "v=2"]);
    folder.write("debug.toml", "extends = 'image.toml'");
    for var in ["v=1", "v=2"] {
        let digest = folder.run(&["build", "debug.toml", "--out", "debug", "--locked", "--var", var]);
        assert_eq!(digest.trim_end(), folder.build_with(&["--var", var]).digest);
    }
}

#[test]
fn a_var_that_repeats_the_default_gets_the_same_updates() {
    let (server, folder) = project("vars.v = '1'");
    for flags in [&[][..], &["--var", "v=1"], &["--var", "v=2"]] {
        folder.run(&[&["lock"], flags].concat());
    }
    release(&server, "second");
    folder.run(&["lock", "--update"]);
    assert_eq!(["v=1", "v=2"].map(|var| check(&folder, var)), [Some(0), Some(1)]);
}
