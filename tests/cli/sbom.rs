use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;

/// Builds, and returns the document that `flag` wrote.
#[track_caller]
pub fn document(folder: &Folder, flag: &str, name: &str, more: &[&str]) -> Value {
    folder.run(&[&["build", "--out", "out", flag, name], more].concat());
    serde_json::from_slice(&fs::read(folder.path(name)).unwrap()).unwrap()
}

/// For each file, its package's URL, or else the name of its source.
pub fn owners(folder: &Folder) -> BTreeMap<String, String> {
    let (sbom, mut owners) = (document(folder, "--sbom", "app.cdx.json", &[]), BTreeMap::new());
    for component in sbom["components"].as_array().unwrap() {
        let owner = component.get("purl").unwrap_or(&component["name"]).as_str().unwrap();
        for file in component["components"].as_array().into_iter().flatten() {
            assert_eq!(owners.insert(file["name"].as_str().unwrap().to_owned(), owner.to_owned()), None);
        }
    }
    owners
}

#[test]
fn each_file_belongs_to_a_package_or_to_a_named_source() {
    let folder = Folder::with(
        "system = { tzdata = true, extra-ca = ['ca.crt'] }\nadd = [\
         { text = '1', to = '/one', package = { name = 'a b', version = '1+x' } }, { text = '2', to = '/two' }, \
         { path = 'files', to = '/srv', package = { name = 'left-pad', purl = 'pkg:npm/left-pad@1' } }, \
         { text = '3', to = '/srv/replaced', overwrite = true }]",
    );
    folder
        .write("files/kept", "")
        .write("files/replaced", "")
        .write("ca.crt", include_str!("../runtime/launch/one.crt"));
    let owners = owners(&folder);
    let listed = folder.json(&["ls", "out"]);
    assert_eq!(owners.len(), listed.as_array().unwrap().iter().filter(|entry| entry["type"] == "file").count());
    for (path, owner) in [
        ("/one", "pkg:generic/a%20b@1%2Bx"),
        ("/two", "text to /two"),
        ("/srv/kept", "pkg:npm/left-pad@1"),
        ("/srv/replaced", "text to /srv/replaced"),
        ("/etc/passwd", "[system] users and groups"),
        ("/etc/ssl/certs/ca-certificates.crt", "pkg:cargo/webpki-root-certs@1."),
        ("/usr/local/share/ca-certificates/extra-ca.crt", "[system] extra-ca"),
        ("/usr/share/zoneinfo/UTC", "pkg:generic/tzdata@20"),
        ("/usr/bin/scratchkit-init", "pkg:generic/scratchkit-runtime@"),
    ] {
        assert!(owners[path].starts_with(owner), "{path}: {}", owners[path]);
    }
}

#[test]
fn the_format_follows_the_flag_or_else_the_name() {
    let folder = Folder::with(BARE);
    for (name, flags, key) in [
        ("new/sbom.json", &[][..], "spdxVersion"),
        ("APP.CDX.JSON", &[], "bomFormat"),
        ("bom.json", &[], "bomFormat"),
        ("bom.json", &["--sbom-format", "spdx"], "spdxVersion"),
        ("x", &["--sbom-format", "CycloneDX-json"], "bomFormat"),
    ] {
        assert!(document(&folder, "--sbom", name, flags)[key].is_string(), "{name}");
    }
}

#[test]
fn documents_are_the_same_from_any_folder_and_hold_no_secret() {
    let server = crate::server::Server::start();
    server.put("/tool", b"tool");
    let definition = format!(
        "add = [{{ path = 'files', to = '/srv' }}, {{ path = '{{{{here}}}}/files/a', to = '/a' }}, \
         {{ url = 'http://ci:{{{{token}}}}@{}/tool', sha256 = '{}', to = '/tool' }}]",
        server.host,
        sha256(b"tool")
    );
    let [first, second] = ["hunter2", "swordfish"].map(|token| {
        let folder = Folder::with(&definition);
        let here = folder.write("files/a", "1").write("files/b", "2").path("").display().to_string();
        let vars = [format!("--var=token={token}"), format!("--var=here={here}"), format!("--tag={token}")];
        let build = |more: &[&str]| folder.run(&[&["build", &vars[0], &vars[1], &vars[2]], more].concat());
        let digest = build(&["--out", "out", "--sbom", "spdx", "--provenance", "slsa"]);
        assert_eq!(build(&["--out", "out", "--sbom", "cdx"]), digest);
        assert_eq!(build(&["--out", "plain"]), digest);
        assert_eq!(
            fs::read(folder.path("out/index.json")).unwrap(),
            fs::read(folder.path("plain/index.json")).unwrap()
        );
        assert_eq!(fs::read_dir(folder.path("plain/scratchkit-surveys")).unwrap().count(), 0);
        let record = format!("out/scratchkit-records/{}", &digest.trim_end()[7..]);
        let texts = ["spdx", "cdx", "slsa", &record].map(|name| fs::read_to_string(folder.path(name)).unwrap());
        assert!(texts.iter().all(|text| [token, &here, &server.host].iter().all(|it| !text.contains(it))), "{texts:?}");
        texts
    });
    assert_eq!(first, second);
}

#[test]
fn the_provenance_has_the_digest_of_every_input() {
    let definition = "extends = 'base/image.toml'\r\nadd = [{ path = 'app', to = '/app' }, { path = 'files', to = '/srv' }, \
                      { path = 'a.tar', extract = true, to = '/opt' }, { image = 'oci:other' }]";
    let (folder, archive) = (Folder::with(definition), tar_of(&["- 0644 x 1"]));
    folder.write("base/image.toml", BARE).write("app", "program").write("a.tar", &archive);
    folder.write("files/b", "2").write("files/a/c", "1").write("image.lock", "version = 1");
    let other = folder.run(&["build", "base", "--out", "other"]);
    let statement = document(&folder, "--provenance", "p.json", &["--image-revision", "abc"]);
    let digest = |resource: &Value| format!("sha256:{}", resource["digest"]["sha256"].as_str().unwrap());
    assert_eq!(digest(&statement["subject"][0]), folder.json(&["inspect", "out"])["digest"]);
    let build = &statement["predicate"]["buildDefinition"];
    assert_eq!(build["externalParameters"]["annotations"], json!({ "org.opencontainers.image.revision": "abc" }));
    let listing = format!("{}  /srv/a/c\n{}  /srv/b\n", &sha256(b"1")[7..], &sha256(b"2")[7..]);
    let inputs = build["resolvedDependencies"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(inputs.map(|input| (input["name"].as_str().unwrap(), digest(input)))),
        [
            ("base/image.toml", sha256(BARE.as_bytes())),
            ("image.lock", sha256(b"version = 1")),
            ("image.toml", sha256(definition.as_bytes())),
            ("path app to /app", sha256(b"program")),
            ("path files to /srv", sha256(listing.as_bytes())),
            ("a.tar", sha256(&archive)),
            ("manifest", other.trim_end().to_owned()),
        ]
    );
    let versions = &statement["predicate"]["runDetails"]["builder"]["version"];
    assert!(versions["scratchkit"] == env!("CARGO_PKG_VERSION") && versions["rustc"].to_string().contains("rustc 1."));
}

#[test]
fn mistakes_name_their_cure() {
    for (entry, expected) in [
        ("text = '', package = { version = '1' }", "`name` is missing"),
        ("text = '', package = { name = ' ' }", "give it a value"),
        ("text = '', package = { name = 'a', licence = 'MIT' }", "license"),
        ("text = '', package = { name = 'a', purl = 'npm/a@1' }", "pkg:TYPE/NAME@VERSION"),
        ("text = '', package = { name = 'a', purl = 'pkg:npm/a b' }", "pkg:TYPE/NAME@VERSION"),
        ("text = '', package = { name = 'a', purl = 'pkg:npm/@1' }", "pkg:TYPE/NAME@VERSION"),
        ("dir = true, package = { name = 'a' }", "no effect on `dir`"),
    ] {
        Folder::with(&format!("add = [{{ to = '/a', {entry} }}]")).refuse(&[expected, "image.toml:1"]);
    }
    let folder = Folder::with(&format!("{BARE}add = [{{ path = 'files', to = '/' }}]"));
    folder.write("files/sbom.json", "mine");
    assert_mentions(&folder.fail(&["build", "--sbom", "files"]), &["--sbom takes a file's name"]);
    assert_mentions(&folder.fail(&["build", "--sbom", "a", "--provenance", "a"]), &["name one file"]);
    assert_mentions(&folder.fail(&["build", "--sbom", "files/sbom.json"]), &["both an input and an output"]);
    assert_eq!(fs::read(folder.path("files/sbom.json")).unwrap(), b"mine");
}

#[test]
fn a_record_that_cannot_be_read_stops_a_push_before_any_request() {
    let (folder, server) = (Folder::with(BARE), crate::server::Server::start());
    let record = format!("out/scratchkit-records/{}", &folder.build().digest[7..]);
    for (text, cure) in [("{", "build the image again"), (r#"{"format":3}"#, "upgrade scratchkit")] {
        assert_mentions(&folder.write(&record, text).fail(&["push", "out", &format!("{}/app", server.host)]), &[cure]);
    }
    assert_eq!(server.requests(), 0);
}

#[test]
fn a_merged_layout_keeps_the_record_of_each_job() {
    let folder = Folder::with(&format!("{BARE}add = [{{ path = 'app', to = '/app' }}]"));
    for platform in ["amd64", "arm64"] {
        folder.write("app", platform).run(&["build", "--out", platform, "--platform", &format!("linux/{platform}")]);
    }
    folder.run(&["merge", "amd64", "arm64", "--out", "both"]);
    let report = folder.command(&["verify", ".", "both", "--json"]).output().unwrap().stdout;
    let inputs = serde_json::from_slice::<Value>(&report).unwrap()["causes"]["inputs"].take();
    assert_eq!(
        inputs,
        json!([{ "name": "path app to /app (linux/amd64)", "a": sha256(b"amd64"), "b": sha256(b"arm64") }])
    );
}
