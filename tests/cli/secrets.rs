//! Secrets and stand-ins for files in a user's own files stop the build.

use crate::support::*;

const APP: &str = "[[add]]\npath = 'app'\nto = '/srv'\n";

/// The text between the next two backticks after `before`.
fn quoted<'a>(message: &'a str, before: &str) -> &'a str {
    message.split_once(before).unwrap().1.split('`').nth(1).unwrap()
}

#[test]
fn each_kind_stops_the_build_and_both_lines_of_the_message_work() {
    let late_key = "filler\n".repeat(300_000) + &private_key();
    for (name, text) in [
        ("a/[x].txt", &*private_key()),
        ("long.log", &late_key),
        (".env", "PASSWORD=1"),
        ("a/.npmrc", "//r/:_authToken=1"),
        (".netrc", "machine m login l password p"),
        (".aws/credentials", "aws_secret_access_key=1"),
        (".docker/config.json", r#"{"auths":{"r":{"auth":"eA=="}}}"#),
        ("key.json", r#"{"private_key":"1","client_email":"a@b"}"#),
    ] {
        let (folder, path) = (Folder::with(APP), format!("/srv/{name}"));
        let message = folder.write(&format!("app/{name}"), text).fail(&["build", "--out", "out"]);
        assert_mentions(&message, &[&path]);
        assert!(!folder.write("image.toml", format!("{APP}{}", quoted(&message, "hint:"))).build().has(&path));
        assert!(folder.write("image.toml", format!("{APP}[policy]\n{}", quoted(&message, "meant"))).build().has(&path));
    }
}

#[test]
fn another_name_in_the_image_hides_no_secret() {
    let renamed = Folder::with("[[add]]\npath = '.env'\nto = '/srv/settings'");
    renamed.write(".env", "A=1").refuse(&["credentials: /srv/settings"]);
    let moved = Folder::with("[[add]]\npath = 'app'\nto = '/opt/vendor/ours'");
    moved.write("app/key.pem", private_key()).refuse(&["\nprivate-key: /opt/vendor/ours/key.pem"]);
    let linked = Folder::with(APP);
    std::os::unix::fs::symlink("live", linked.write("app/live", "A=1").path("app/.env")).unwrap();
    linked.refuse(&["credentials: /srv/live"]);
    Folder::with(&format!("config.env.TLS = {:?}", private_key())).refuse(&["the variable TLS holds a private key"]);
}

#[test]
fn a_warm_build_finds_a_key_among_many_files() {
    let folder = Folder::with(APP);
    for number in 0..1100 {
        folder.write(&format!("app/{number}.css"), "x".repeat(private_key().len()));
    }
    assert_eq!(folder.build().digest, folder.build().digest);
    folder.write("app/999.css", private_key());
    for _ in 0..2 {
        folder.refuse(&["private-key: /srv/999.css"]);
    }
}

#[test]
fn a_librarys_test_key_is_only_a_warning() {
    let folder = Folder::with(APP);
    folder.write("app/node_modules/tls/key.pem", private_key()).write("app/lib/site-packages/x/.env", "A=1");
    let output = folder.command(&["build", "--out", "out"]).output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["warning: private-key", "warning: credentials"]);
    succeeded(output);
    folder.write("app/vendor/key.pem", private_key()).refuse(&["\nprivate-key: /srv/vendor/key.pem"]);
}

#[test]
fn a_git_lfs_pointer_is_refused_wherever_it_is() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "0".repeat(64));
    Folder::with(APP)
        .write("app/data/model.bin", pointer)
        .refuse(&["lfs-pointer: /srv/data/model.bin", "git lfs pull"]);
}
