//! `extends`, `inherit-config` and `overwrite` keep the meaning of what they build on.

use crate::server::Server;
use crate::support::*;
use serde_json::json;

#[test]
fn a_variant_never_takes_its_parents_tag() {
    let server = Server::start();
    let folder = Folder::with(&format!("name = '{}/app'\ntags = ['1', 'latest']", server.host));
    let parent = folder.write("debug.toml", "extends = 'image.toml'\nruntime.tools = ['ls']").build().digest;
    for flags in [&["--push"][..], &["--push", "--tag", "2"], &["--out", "out"]] {
        assert_mentions(
            &folder.fail(&[&["build", "debug.toml"], flags].concat()),
            &["would take the place of", "tag-suffix"],
        );
    }
    folder.write("debug.toml", "extends = 'image.toml'\ntags = ['debug', 'latest']");
    assert_mentions(&folder.fail(&["build", "debug.toml", "--push"]), &["app:latest"]);
    assert_eq!(server.requests(), 0);
    folder.write("image.toml", format!("# edited\nname = '{}/app'\ntags = ['1', 'latest']", server.host));
    assert_mentions(&folder.fail(&["build", "debug.toml", "--out", "out"]), &["would take the place of"]);

    folder.write("debug.toml", "extends = 'image.toml'\ntag-suffix = '-debug'\nruntime.tools = ['ls']");
    assert_eq!(folder.json(&["build", "debug.toml", "--out", "out"])["tags"], json!(["1-debug", "latest-debug"]));
    assert_eq!(folder.json(&["build", "debug.toml", "--out", "out", "--tag", "2"])["tags"], json!(["2-debug"]));
    assert_eq!(folder.json(&["inspect", "out:1"])["digest"], parent);
}

#[test]
fn a_new_entrypoint_drops_the_parents_arguments() {
    let cmd_with = |config: &str| {
        let folder = Folder::with(&format!("extends = 'base.toml'\n{config}"));
        folder.write("base.toml", "runtime.tools = ['cat', 'id']\nconfig = { entrypoint = ['cat'], cmd = ['/a'] }");
        folder.build().config["config"]["Cmd"].clone()
    };
    assert_eq!(cmd_with("config.entrypoint = ['id']"), json!(null));
    assert_eq!(cmd_with("config.workdir = '/tmp'"), json!(["/a"]));
}

#[test]
fn a_fix_in_the_parents_lock_reaches_the_child() {
    let server = Server::start();
    let release = |version: &str| {
        let upstream = Folder::with(&format!("{BARE}add = [{{ text = '{version}', to = '/version' }}]"));
        server.publish(&upstream.path("out"), &upstream.build().digest);
    };
    let folder = Folder::with("extends = 'base.toml'");
    folder.write("base.toml", format!("{BARE}[[add]]\nimage = '{}/app:1'", server.host));
    release("old");
    folder.run(&["lock"]);
    release("fixed");
    folder.run(&["lock", "base.toml"]);

    assert_mentions(&folder.fail(&["build", "--locked", "--out", "out"]), &["image.lock is stale", "scratchkit lock"]);
    assert_eq!(folder.build().text("/version"), "fixed");
    release("newer");
    folder.run(&["lock", "--update"]);
    assert_eq!(folder.build_with(&["--locked"]).text("/version"), "fixed");
    folder.run(&["lock", "--update", "base.toml"]);
    assert_eq!(folder.build_with(&["--locked"]).text("/version"), "newer");
}

#[test]
fn locks_of_two_platforms_at_once_both_stay() {
    let folder =
        Folder::with(&format!("{BARE}[[add]]\nurl = 'http://127.0.0.1/a'\nsha256 = '{}'\nto = '/'", sha256(b"")));
    let platforms = ["amd64", "arm64", "arm/v7", "s390x", "riscv64", "ppc64le"].map(|it| format!("linux/{it}"));
    let start = |platform: &String| {
        folder.command(&["lock", "--platform", platform]).stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    platforms.each_ref().map(start).into_iter().for_each(|mut run| assert!(run.wait().unwrap().success()));
    assert_mentions(
        &std::fs::read_to_string(folder.path("image.lock")).unwrap(),
        &platforms.each_ref().map(String::as_str),
    );
}

#[test]
fn an_inherited_user_keeps_its_groups() {
    let folder = Folder::with("[[add]]\nimage = 'oci:base'\ninclude = ['/home/app']\ninherit-config = true");
    let system =
        "users = [{ name = 'app', uid = 7, gid = 8 }]\ngroups = [{ name = 'audio', gid = 29, members = ['app'] }]";
    folder.write("base.toml", format!("config.user = 'app'\nruntime.init = false\n[system]\n{system}")).run(&[
        "build",
        "base.toml",
        "--out",
        "base",
    ]);
    let built = folder.build();
    assert_eq!(built.config["config"]["User"], "7");
    assert!(built.text("/etc/passwd").contains("app:x:7:8:") && built.text("/etc/group").contains("audio:x:29:app\n"));
}

#[test]
fn users_and_extra_ca_outlast_an_image_that_is_laid_over_them() {
    let system = "[system]\nusers = [{ name = 'mine', uid = 7 }]\nextra-ca = ['ca.crt']";
    let folder = Folder::with(&format!("{system}\n[[add]]\nimage = 'oci:base'\noverwrite = true"));
    let certificate = include_str!("../runtime/launch/one.crt");
    folder.write("ca.crt", certificate).write("base.toml", "system.users = [{ name = 'theirs', uid = 8 }]");
    folder.run(&["build", "base.toml", "--out", "base"]);
    let built = folder.build();
    assert_mentions(built.text("/etc/passwd"), &["mine:x:7:7:", "theirs:x:8:8:"]);
    assert_mentions(built.text("/etc/ssl/certs/ca-certificates.crt"), &[certificate.lines().nth(2).unwrap()]);
}
