use crate::server::Server;
use crate::support::*;
use serde_json::{Value, json};

/// Builds the layouts `a` and `b`.
fn pair(a: &str, b: &str) -> Folder {
    let folder = Folder::empty();
    folder.write("empty", "");
    for (out, definition) in [("a", a), ("b", b)] {
        folder.write("image.toml", format!("{BARE}{definition}")).run(&["build", "--out", out]);
    }
    folder
}

#[track_caller]
fn differing(folder: &Folder, arguments: &[&str]) -> (String, Value) {
    let [text, json] = [&[][..], &["--json"]].map(|flags| {
        let output = folder.command(&[&["diff"], arguments, flags].concat()).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(1), ""));
        String::from_utf8(output.stdout).unwrap()
    });
    (text, serde_json::from_str(&json).unwrap())
}

#[test]
fn settings_files_and_the_bytes_to_pull_are_shown() {
    let folder = pair(
        r#"config = { env = { KEPT = "1", MODE = "old" }, labels = { gone = "x" } }
        add = [{ text = "shared", to = "/shared", layer = "base" }, { text = "one", to = "/content" },
            { text = "", to = "/gone" }, { text = "", to = "/meta" }, { link = "a", to = "/link" }]"#,
        r#"config = { env = { KEPT = "1", MODE = "new\nline" }, user = "7:0" }
        add = [{ text = "shared", to = "/shared", layer = "base" }, { text = "two", to = "/content" },
            { text = "", to = "/new" }, { link = "b", to = "/link" },
            { path = "empty", to = "/meta", mode = "0755", owner = "1:2", caps = ["net_bind_service"] }]"#,
    );
    let (text, json) = differing(&folder, &["a", "b"]);
    let lines: Vec<&str> = text.lines().skip(4).map(str::trim).collect();
    let expected = [
        "config",
        "~ env MODE: old -> new\\nline",
        "- label gone: x",
        "~ user: 65532:65532 -> 7:0",
        "files",
        "+ /new",
        "- /gone",
        "~ /content: content",
        "~ /link: target a -> b",
        "~ /meta: capabilities none -> permitted 0x400 effective, mode 0644 -> 0755, owner 0:0 -> 1:2",
    ];
    assert_eq!(lines[..lines.len() - 1], expected);
    let content = json!([{ "name": "content", "a": sha256(b"one"), "b": sha256(b"two") }]);
    assert_eq!(json["images"][0]["files"]["changed"][0], json!({ "path": "/content", "changes": content }));
    let b = Built::read(&folder.path("b"), json["b"].as_str().unwrap());
    assert_eq!(json["images"][0]["pull"], json!({ "layers": 1, "size": b.manifest["layers"][1]["size"] }));
}

#[test]
fn packages_are_read_from_the_records_of_dpkg_and_apk() {
    let folder = pair(
        r#"add = [{ to = "/lib/apk/db/installed", text = "P:musl\nV:1.2.4\np:so\n\nP:zlib\nV:1\n" },
        { to = "/var/lib/dpkg/status", text = """Package: libc6\nStatus: install ok installed\nVersion: 2.36-1\n
Package: old\nDescription: text\n Version: 9\nVersion: 1:1\n""" }]"#,
        r#"add = [{ to = "/lib/apk/db/installed", text = "p:so\nP:musl\nV:1.2.5\n\nP:zlib\nV:1\n" },
        { to = "/var/lib/dpkg/status", text = "Package: old\nStatus: deinstall ok config-files\nVersion: 1:1\n" },
        { to = "/var/lib/dpkg/status.d/libc6", text = "package: libc6\r\nversion: 2.36-2\r\n" }]"#,
    );
    let expected = json!([
        { "name": "apk/musl", "a": "1.2.4", "b": "1.2.5" },
        { "name": "deb/libc6", "a": "2.36-1", "b": "2.36-2" },
        { "name": "deb/old", "a": "1:1", "b": null },
    ]);
    assert_eq!(differing(&folder, &["a", "b"]).1["images"][0]["packages"], expected);
}

#[test]
fn platforms_are_paired_and_one_can_be_chosen() {
    let folder = pair("platforms = ['linux/amd64', 'linux/arm64']", "platforms = ['linux/arm64', 'linux/s390x']");
    let text = differing(&folder, &["a", "b"]).0;
    assert_mentions(&text, &["linux/arm64\n  the same", "linux/s390x\n  only in B", "linux/amd64\n  only in A"]);
    assert_eq!(folder.json(&["diff", "a", "b", "--platform", "linux/arm64"])["same"], true);
    let output = folder.command(&["diff", "a", "b", "--platform", "linux/amd64"]).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["compare b", "no image for"]);
}

#[test]
fn an_image_equals_itself_in_an_archive_and_in_a_registry() {
    let (folder, server) = (pair("", "add = [{ text = '', to = '/new' }]"), Server::start());
    let digest = folder.build_with(&["--archive", "b.tar"]).digest;
    server.publish(&folder.path("out"), &digest);
    let reference = format!("{}/app:1", server.host);
    assert_eq!(folder.run(&["diff", "b.tar", &reference]), format!("both are {digest}\n"));
    assert_eq!(differing(&folder, &["a", &reference]).1["images"][0]["files"]["added"], json!(["/new"]));
}

#[test]
fn the_crates_in_programs_count_as_packages() {
    let packages = differing(&pair("", "runtime.tools = ['cp']"), &["a", "b"]).1["images"][0]["packages"].take();
    let sha2 = packages.as_array().unwrap().iter().find(|change| change["name"] == "cargo/sha2");
    assert!(sha2.is_some_and(|change| change["a"].is_null() && change["b"].is_string()), "{packages}");
}

#[test]
fn a_declared_packages_version_is_shown_also_without_the_layouts_records() {
    let entry = |version: &str| {
        format!("add = [{{ text = '{version}', to = '/a', package = {{ name = 'app', version = '{version}' }} }}]")
    };
    let folder = pair(&entry("1.0"), &entry("1.1"));
    std::fs::remove_dir_all(folder.path("a/scratchkit-records")).unwrap();
    assert_mentions(&differing(&folder, &["a", "b"]).0, &["packages\n    ~ declared/app: 1.0 -> 1.1\n"]);
}
