use super::*;

const STATUS: &str = "/var/lib/dpkg/status.d";

#[test]
fn records_name_only_the_packages_and_files_that_are_in_the_image() {
    let packages = [
        deb_with("scripted", "Description: a\n b\n", &["- 0644 a 1", "- 0644 b 2", "- 0644 c 3"]),
        deb("unused", &["- 0644 d 4"]),
    ];
    let definition = "add = [{ deb = ['scripted'], include = ['a', 'b'], to = '/opt' }, \
                      { text = 'mine', to = '/opt/b', overwrite = true }]";
    let folder = locked(definition, &[("scripted", &packages)]);
    let built = build(&folder);
    let record =
        "Package: scripted\nStatus: install ok installed\nVersion: 1:1.0\nArchitecture: amd64\nDescription: a\n b\n";
    assert_eq!(built.text(&format!("{STATUS}/scripted")), record);
    assert_eq!(built.text(&format!("{STATUS}/scripted.md5sums")), "sum-of-1  opt/a\n");
    assert!(!built.has(&format!("{STATUS}/unused")) && !built.has(&format!("{STATUS}/base-files")));
    assert_eq!([built.text("/usr/lib/os-release"), built.text("/etc/debian_version")], [OS_RELEASE, "13.1"]);
    assert_mentions(&notes(&folder), &["whose effects the image lacks (scripted: x)"]);
}

#[test]
fn two_entries_share_a_dependency_and_one_record() {
    let shared = deb("shared", &["- 0644 one 1", "- 0644 two 2"]);
    let (first, second) = ([deb("a", &["- 0644 a a"]), shared.clone()], [deb("b", &["- 0644 b b"]), shared]);
    let definition = "add = [{ deb = ['a'], exclude = ['two'], layer = 'low' }, { deb = ['b'], owner = '7' }]";
    let folder = locked(definition, &[("a", &first), ("b", &second)]);
    let built = build(&folder);
    assert_eq!(built.text(&format!("{STATUS}/shared.md5sums")), "sum-of-1  one\n");
    assert!(!built.has("/two"));
    assert_eq!([&built.get("/one").summary, &built.get("/b").summary], ["- 0644 1000:1000", "- 0644 7:7"]);

    let lock = std::fs::read_to_string(folder.path("image.lock")).unwrap();
    folder.write("image.lock", lock.replacen("'shared', version = '1:1.0'", "'shared', version = '0.9'", 1));
    assert_mentions(&failed(attempt(&folder)), &["shared 1:1.0, and an earlier one has 0.9", "lock --update"]);
}

/// Builds the image `name` in `folder`, from lines as for [`tar_of`].
fn upstream(folder: &Folder, name: &str, files: &[&str]) {
    folder.write("up.tar", tar_of(files));
    folder.write("up.toml", format!("{BARE}add = [{{ path = 'up.tar', extract = true, to = '/' }}]"));
    folder.run(&["build", "up.toml", "--out", name]);
}

const DEBIAN: &[&str] = &[
    "- 0644 etc/os-release ID=debian\nVERSION_ID=12\nVERSION_CODENAME=bookworm\n",
    "- 0644 etc/debian_version 12.5",
    "l 0777 lib usr/lib",
    "- 0644 usr/lib/a 1",
    "- 0644 usr/lib/a2 2",
    "- 0644 usr/lib/b 3",
    "- 0644 usr/share/doc/a/copyright c",
    "- 0644 var/lib/dpkg/status Package: a\nStatus: hold ok installed\nArchitecture: amd64\nVersion: 1\nConffiles:\n /etc/a 0\n\n\
     Package: b\nStatus: install ok installed\nVersion: 2\n\nPackage: gone\nStatus: deinstall ok config-files\nVersion: 3\n",
    "- 0644 var/lib/dpkg/info/a:amd64.list /.\n/lib\n/lib/a\n/lib/a2\n",
    "- 0644 var/lib/dpkg/info/a:amd64.md5sums 11  lib/a\n22  lib/a2\n",
    "- 0644 var/lib/dpkg/info/b.list /lib\n/lib/b\n",
    "- 0644 var/lib/dpkg/info/gone.list /lib/a\n",
];

fn records(built: &Built) -> Vec<&str> {
    let paths = built.layers.iter().flat_map(|layer| layer.keys());
    let mut names = Vec::from_iter(paths.filter_map(|path| path.strip_prefix("/var/lib/dpkg/status.d/")));
    names.sort();
    names
}

#[test]
fn files_of_an_image_bring_their_packages_from_status_or_status_d() {
    let folder = Folder::empty();
    upstream(&folder, "full", DEBIAN);
    for (from, to) in [("full", "distroless"), ("distroless", "again")] {
        folder.write("image.toml", format!("add = [{{ image = 'oci:{from}', include = ['/lib/a'] }}]"));
        let built = Built::read(&folder.path(to), folder.run(&["build", "--out", to]).trim_end());
        assert_eq!(records(&built), ["a", "a.md5sums"]);
        let record = "Package: a\nStatus: install ok installed\nArchitecture: amd64\nVersion: 1\n";
        assert_eq!(
            [built.text(&format!("{STATUS}/a")), built.text(&format!("{STATUS}/a.md5sums"))],
            [record, "11  usr/lib/a\n"]
        );
        assert_eq!([built.text("/etc/debian_version"), built.text("/usr/share/doc/a/copyright")], ["12.5", "c"]);
        assert_mentions(built.text("/usr/lib/os-release"), &["ID=debian"]);
    }
    assert!(records(&folder.write("image.toml", format!("{BARE}add = [{{ image = 'oci:full' }}]")).build()).is_empty());
}

#[test]
fn a_later_entry_brings_back_an_excluded_folder_only_by_naming_it() {
    let shared = deb("shared", &["- 0644 one 1", "d 0755 extra", "- 0644 extra/two 2"]);
    let (first, second) = ([shared.clone()], [deb("b", &["- 0644 b b"]), shared]);
    for (keys, expected) in [("", false), (", include = ['b', 'extra']", true)] {
        let definition = format!("add = [{{ deb = ['shared'], exclude = ['extra'] }}, {{ deb = ['b']{keys} }}]");
        let built = build(&locked(&definition, &[("shared", &first), ("b", &second)]));
        assert_eq!(["/b", "/extra", "/extra/two"].map(|path| built.has(path)), [true, expected, expected]);
    }
}

#[test]
fn files_of_a_root_folder_bring_their_packages() {
    let folder = Folder::with("add = [{ path = 'root', to = '/', include = ['/usr/lib/a'] }]");
    for line in DEBIAN.iter().filter_map(|line| line.strip_prefix("- 0644 ")) {
        let (path, text) = line.split_once(' ').unwrap();
        folder.write(&format!("root/{path}"), text);
    }
    std::os::unix::fs::symlink("usr/lib", folder.path("root/lib")).unwrap();
    let built = folder.build();
    assert_eq!(records(&built), ["a", "a.md5sums"]);
    assert_eq!(built.text(&format!("{STATUS}/a.md5sums")), "11  usr/lib/a\n");
    assert_eq!(built.text("/etc/debian_version"), "12.5");
    assert!(crate::sbom::owners(&folder)["/usr/lib/a"].starts_with("pkg:deb/debian/a@1"));
}

/// Debian 13's package `a`, and Debian 12 in the layout `full`.
fn two_releases(entries: &str) -> Folder {
    let folder = locked(&format!("add = [{entries}]"), &[("a", &[deb("a", &["- 0644 x x"])])]);
    folder.write("up.tar", tar_of(DEBIAN));
    folder.write("up.toml", format!("{BARE}add = [{{ path = 'up.tar', extract = true, to = '/' }}]"));
    folder.run(&["build", "up.toml", "--out", "full", "--platform", "linux/amd64"]);
    folder
}

#[test]
fn packages_of_another_release_than_the_images_are_refused() {
    for entries in [
        "{ deb = ['a'] }, { image = 'oci:full', include = ['/lib/a'] }",
        "{ image = 'oci:full', overwrite = true }, { deb = ['a'] }",
        "{ path = 'up.tar', extract = true, to = '/', include = ['/etc'], overwrite = true }, { deb = ['a'] }",
    ] {
        let expected = ["debian 13", "debian 12", "`suite = \"bookworm\"` under", "`suite = \"trixie\"` in each"];
        assert_mentions(&failed(attempt(&two_releases(entries))), &expected);
    }
}

#[test]
fn an_entry_that_names_its_suite_may_differ_and_both_versions_are_recorded() {
    let folder = two_releases("{ deb = ['a'], suite = 'trixie' }, { image = 'oci:full', include = ['/lib/a'] }");
    assert_eq!(records(&build(&folder)), ["a", "a.md5sums", "a_1_1_0", "a_1_1_0.md5sums"]);
    assert_mentions(&notes(&folder), &["calls itself debian 12", "packages of debian 13"]);
}

#[test]
fn files_of_an_alpine_image_bring_their_apk_records() {
    let folder = Folder::with("add = [{ image = 'oci:alpine', include = ['/lib/a'] }]");
    let database = "- 0644 lib/apk/db/installed C:Q1\nP:a\nV:1-r0\nF:lib\nR:a\na:0:0:755\nZ:Q1a\nR:a2\nZ:Q1b\n\nP:b\nV:2\nF:lib\nR:b\n\n";
    upstream(
        &folder,
        "alpine",
        &[database, "- 0644 lib/a 1", "- 0644 lib/a2 2", "- 0644 lib/b 3", "- 0644 etc/alpine-release 3.20.1"],
    );
    let built = folder.build();
    assert_eq!(built.text("/usr/lib/apk/db/installed"), "C:Q1\nP:a\nV:1-r0\nF:usr/lib\nR:a\nZ:Q1a\n\n");
    assert_eq!(built.text("/etc/alpine-release"), "3.20.1");
}

#[test]
fn the_sbom_gives_a_package_its_source_and_the_files_that_have_no_checksum() {
    let packages = [deb_with("lib", "Source: big (2.0+x)\n", &["- 0644 a 1", "- 0644 b 2", "h 0644 unlisted a"])];
    let definition = "add = [{ deb = ['lib'] }, { text = '', to = '/b', overwrite = true }]";
    let folder = locked(definition, &[("lib", &packages)]);
    let owners = crate::sbom::owners(&folder);
    let url = "pkg:deb/debian/lib@1:1.0?arch=amd64&distro=debian-13&upstream=big%402.0%2Bx";
    assert_eq!(
        ["/a", "/unlisted", &format!("{STATUS}/lib"), "/b"].map(|path| &owners[path]),
        [url, url, url, "text to /b"]
    );
    let statement = crate::sbom::document(&folder, "--provenance", "p.json", &[]);
    assert_mentions(&statement.to_string(), &[&sha256(&packages[0].1)[7..]]);
}

#[test]
fn the_sbom_has_apk_packages_static_libraries_and_no_file_that_was_replaced() {
    let folder = Folder::with(&format!(
        "{BARE}add = [{{ image = 'oci:full' }}, {{ text = '', to = '/lib/b', overwrite = true }}]"
    ));
    let apk = "- 0644 lib/apk/db/installed P:musl\nV:1-r0\nL:MIT\nF:opt\nR:m\n\n";
    let linked = "- 0644 var/lib/dpkg/status.d/x Package: git-static\nVersion: 2\nStatic-Built-Using: zlib (= 1)\n\n\
                  Package: zlib-static\nSource: zlib\nVersion: 1\n";
    upstream(&folder, "full", &[DEBIAN, &[apk, linked, "- 0644 opt/m 1"]].concat());
    let owners = crate::sbom::owners(&folder);
    assert_eq!(
        ["/usr/lib/a", "/usr/lib/b", "/opt/m"].map(|path| owners[path].split('?').next().unwrap()),
        ["pkg:deb/debian/a@1", "text to /lib/b", "pkg:apk/debian/musl@1-r0"]
    );
    let sbom = crate::sbom::document(&folder, "--sbom", "sbom.json", &[]);
    let link =
        sbom["relationships"].as_array().unwrap().iter().find(|it| it["relationshipType"] == "STATIC_LINK").unwrap();
    assert_mentions(&link["spdxElementId"].to_string(), &["git-static"]);
    assert_mentions(&link["relatedSpdxElement"].to_string(), &["zlib-static"]);
}
