use crate::server::Server;
use crate::support::*;
use std::fs;

/// Moves the server's `app:1` to an image whose `/version` holds `version`, for two platforms.
pub fn release(server: &Server, version: &str) {
    let upstream = Folder::with(&format!(
        "{BARE}platforms = ['linux/amd64', 'linux/arm64']\nadd = [{{ text = '{version} {{{{arch}}}}', to = '/version' }}]"
    ));
    server.publish(&upstream.path("out"), upstream.run(&["build", "--out", "out"]).trim_end());
}

fn definition(server: &Server) -> String {
    let url = server.put("/dist/tool", "tool");
    format!(
        "{BARE}platforms = ['linux/amd64']\n[[add]]\nimage = '{}/app:1'\n[[add]]\nurl = '{url}?key=secret'\nsha256 = '{}'\nto = '/'\n",
        server.host,
        sha256(b"tool")
    )
}

fn locked_project() -> (Server, Folder) {
    let server = Server::start();
    release(&server, "1.0");
    let folder = Folder::with(&definition(&server));
    assert_mentions(&folder.run(&["lock"]), &["added image", "added url tool"]);
    (server, folder)
}

fn lock_text(folder: &Folder) -> String {
    fs::read_to_string(folder.path("image.lock")).unwrap()
}

#[test]
fn a_lock_holds_a_moved_tag_until_it_is_updated() {
    let (server, folder) = locked_project();
    release(&server, "1.1");
    assert_eq!(folder.run(&["lock"]), "");
    assert_eq!(folder.build().text("/version"), "1.0 amd64");
    let changes = folder.run(&["lock", "--update"]);
    assert_mentions(&changes, &["updated image", "~ layer 1 sha256:"]);
    assert!(!changes.contains("tool") && !lock_text(&folder).contains("secret"));
    assert_eq!(folder.build_with(&["--locked"]).text("/version"), "1.1 amd64");
    let requests = server.requests();
    folder.build();
    assert_eq!(server.requests(), requests);
}

#[test]
fn locked_refuses_a_missing_or_stale_lock() {
    let (server, folder) = locked_project();
    let (clean, locked) = (definition(&server), ["build", "--out", "out", "--locked"]);
    assert_mentions(&Folder::with(&clean).fail(&locked), &["image.lock is missing", "scratchkit lock"]);
    assert_mentions(
        &folder.fail(&[&locked[..], &["--platform", "linux/arm64"]].concat()),
        &["is stale", "linux/arm64"],
    );
    folder.write("image.toml", clean.replace(&sha256(b"tool"), &sha256(b"new")));
    assert_mentions(&folder.fail(&locked), &["is stale", "url tool"]);
    folder.write("image.toml", clean.rsplit_once("[[add]]").unwrap().0);
    assert_mentions(&folder.fail(&locked), &["no longer has url tool"]);
    assert_mentions(&folder.run(&["lock"]), &["removed url tool"]);
    assert!(!folder.build_with(&["--locked"]).has("/tool"));
}

#[test]
fn locking_one_platform_keeps_the_others() {
    let (_server, folder) = locked_project();
    folder.run(&["lock", "--platform", "linux/arm64"]);
    assert_eq!(folder.build_with(&["--locked", "--platform", "linux/arm64"]).text("/version"), "1.0 arm64");
    assert_eq!(folder.build_with(&["--locked"]).text("/version"), "1.0 amd64");
}

#[test]
fn a_vendor_folder_rebuilds_the_digest_when_the_server_has_moved_on() {
    let (server, folder) = locked_project();
    let digest = folder.build().digest;
    assert_eq!(folder.run(&["vendor"]), "image.vendor\n");
    server.forget_everything();
    fs::remove_dir_all(folder.path("cache")).unwrap();
    let requests = server.requests();
    assert_eq!(folder.build_with(&["--offline", "--locked"]).digest, digest);
    fs::rename(folder.path("image.vendor"), folder.path("kept")).unwrap();
    assert_eq!(folder.build_with(&["--offline", "--vendor", "kept"]).digest, digest);
    assert_mentions(&folder.fail(&["build", "--out", "out", "--offline"]), &["vendor"]);
    assert_eq!(server.requests(), requests);
    folder.refuse(&["404", "vendor"]);
}

#[test]
fn a_variant_uses_the_lock_of_what_it_extends() {
    let (server, folder) = locked_project();
    release(&server, "1.1");
    folder.write("debug/image.toml", "extends = '..'");
    assert_eq!(folder.run(&["lock", "debug"]), "");
    assert_eq!(folder.run(&["build", "debug", "--out", "o", "--locked"]).trim_end(), folder.build().digest);
}

#[test]
fn a_lock_saved_by_windows_works_and_a_damaged_or_newer_one_is_explained() {
    let (_server, folder) = locked_project();
    let clean = lock_text(&folder);
    folder.write("image.lock", format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    assert_eq!(folder.build_with(&["--locked"]).text("/version"), "1.0 amd64");

    folder.write("image.lock", clean.replace("version = 1", "version = 3")).refuse(&["upgrade scratchkit"]);
    assert_mentions(&folder.fail(&["lock", "--update"]), &["upgrade scratchkit"]);
    folder.write("image.lock", format!("<<<<<<< HEAD\n{clean}")).refuse(&["image.lock", "line 1", "lock --update"]);
    folder.run(&["lock", "--update"]);
    assert_eq!(lock_text(&folder), clean);
}

/// Users keep locks for years, so this text must stay readable.
#[test]
fn format_1_is_what_is_written() {
    let digest = sha256(b"");
    let folder = Folder::with(&format!(
        "platforms = ['linux/amd64']\nadd = [{{ url = 'http://127.0.0.1:1/a', sha256 = '{digest}', to = '/a' }}]"
    ));
    folder.run(&["lock"]);
    let expected = format!(
        "# Written by `scratchkit lock`. Commit it, and do not edit it.\nversion = 1\n\n[[input]]\nplatform = \"linux/amd64\"\n\
         source = \"url a e3b0c44298fc\"\nfiles = [\n  {{ name = \"a\", digest = \"{digest}\" }},\n]\n"
    );
    assert_eq!(lock_text(&folder), expected);
}

#[test]
fn commands_open_an_image_in_a_registry() {
    let (server, folder) = locked_project();
    let reference = format!("{}/app:1", server.host);
    assert_eq!(folder.json(&["inspect", &reference])["images"][1]["platform"], "linux/arm64");
    assert_eq!(folder.json(&["ls", &reference, "--platform", "linux/arm64"])[0]["size"], "1.0 arm64".len());
}

#[test]
fn a_variant_cannot_write_its_parents_lock() {
    let folder = Folder::with(DEFAULTS);
    folder.write("image.debug", "extends = 'image.toml'");
    assert_mentions(&folder.fail(&["lock", "image.debug"]), &["image.lock is the lock of a definition that"]);
}
