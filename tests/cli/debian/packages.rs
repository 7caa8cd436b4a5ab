use super::*;
use crate::server::Server;
use std::fs;
use std::io::Write;

const APP: &str = "add = [{ deb = ['app'] }]";

#[test]
fn every_compression_gives_the_same_image() {
    let files = ["- 4755 ./usr/share/app/file x"];
    type Packer = fn(&[u8]) -> Vec<u8>;
    let packers: [(&str, Packer); 3] = [
        ("gz", |tar| {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            packer.write_all(tar).and_then(|()| packer.finish()).unwrap()
        }),
        ("xz", |tar| {
            let mut packer = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
            packer.write_all(tar).and_then(|()| packer.finish()).unwrap()
        }),
        ("zst", |tar| zstd::encode_all(tar, 1).unwrap()),
    ];
    let plain = build(&locked(APP, &[("app", &[deb("app", &files)])]));
    assert_eq!(plain.get("/usr/share/app/file").summary, "- 4755 1000:1000");
    for (ending, pack) in packers {
        let package = ar(&[
            ("debian-binary/", b"2.0\n"),
            (&format!("control.tar.{ending}/"), &pack(&control_tar("app", "", &files))),
            ("_extension", b"odd"),
            (&format!("data.tar.{ending}/"), &pack(&tar_of(&files))),
        ]);
        assert_eq!(build(&locked(APP, &[("app", &[("app", package)])])).digest, plain.digest, "{ending}");
    }
}

#[test]
fn a_damaged_package_is_named_with_its_fault() {
    let (good, control) = (deb("app", &["- 0644 a x"]).1, control_tar("app", "", &[]));
    let with = |format: &[u8], control: &[u8], data: &[u8]| {
        ar(&[("debian-binary", format), ("control.tar", control), ("data.tar", data)])
    };
    let cases = [
        (b"<html>".to_vec(), "not a Debian package"),
        (good[..good.len() - 100].to_vec(), "cut short"),
        ([&good[..56], b"-1", &good[58..]].concat(), "header in it is damaged"),
        (ar(&[("debian-binary", b"2.0\n"), ("control.tar", &control)]), "no data.tar"),
        (ar(&[("x", &b""[..]); 65]), "limit of 64"),
        (with(b"3.0\n", &control, &tar_of(&[])), "version 2"),
        (with(b"2.0\n", &tar_of(&[]), &tar_of(&[])), "no control file"),
        (with(b"2.0\n", &control, b"\x1f\x8bnot gzip"), "data.tar is unusable"),
        (with(b"2.0\n", &control, &tar_of(&["- 0644 ../a x"])), "`..`"),
        (with(b"2.0\n", &control_tar("../../a", "", &[]), &tar_of(&[])), "not a package's name"),
    ];
    for (package, fault) in cases {
        assert_mentions(&failed(attempt(&locked(APP, &[("app", &[("app", package)])]))), &["app 1:1.0", fault]);
    }
}

#[test]
fn unmerged_paths_land_in_usr_and_their_links_still_lead_there() {
    let files = [
        "d 0755 lib",
        "- 0644 lib/libx.so.1 x",
        "l 0777 lib/libx.so libx.so.1",
        "l 0777 lib/settings ../etc/settings",
        "- 0644 etc/settings y",
        "- 0644 bin/one 1",
        "l 0777 usr/bin/one /bin/one",
        "- 0644 usr/sbin/two 2",
        "l 0777 sbin/two ../usr/sbin/two",
    ];
    for system in ["", "system.skeleton = false\n"] {
        let built = build(&locked(&format!("{system}{APP}"), &[("app", &[deb("app", &files)])]));
        let paths =
            ["/lib", "/usr/lib/libx.so.1", "/usr/lib/libx.so", "/usr/lib/settings", "/usr/bin/one", "/usr/sbin/two"];
        assert_eq!(paths.map(|path| built.text(path)), ["usr/lib", "x", "libx.so.1", "/etc/settings", "1", "2"]);
        assert_mentions(built.text("/var/lib/dpkg/status.d/app.md5sums"), &["sum-of-x  usr/lib/libx.so.1\n"]);
    }
}

#[test]
fn docs_go_and_copyright_stays_even_behind_a_link() {
    let packages = [
        deb("app", &["- 0644 usr/lib/app x", "l 0777 usr/share/doc/app common", "- 0644 usr/share/man/man1/app.1 m"]),
        deb("common", &["- 0644 usr/share/doc/common/copyright c", "- 0644 usr/share/doc/common/NEWS n"]),
        deb("extra", &["- 0644 usr/share/doc/extra/copyright e", "l 0777 usr/lib/NEWS ../share/doc/common/NEWS"]),
    ];
    let with = |keys: &str| build(&locked(&format!("add = [{{ deb = ['app'], {keys} }}]"), &[("app", &packages)]));
    let paths = ["doc/app", "doc/common/copyright", "doc/extra/copyright", "doc/common/NEWS", "man", "../lib/NEWS"];
    let paths = paths.map(|path| format!("/usr/share/{path}").replace("share/../", ""));
    let has = |keys| {
        paths.clone().map({
            let built = with(keys);
            move |path| built.has(&path)
        })
    };
    assert_eq!(has(""), [true, true, true, false, false, false]);
    assert_eq!(has("include = ['/lib/app']"), [true, true, false, false, false, false]);
    assert_eq!(has("docs = true"), [true; 6]);
    assert_eq!(has("exclude = ['/usr/share']"), [true, true, false, false, false, false]);

    let alone = locked("add = [{ deb = ['app'], depends = false }]", &[("app (alone)", &packages[..1])]);
    assert!(!build(&alone).has("/usr/share/doc/app"));
    assert_mentions(&notes(&alone), &["no copyright file came along for app"]);
}

#[test]
fn a_package_takes_the_place_of_what_it_replaces_and_of_the_systems_stand_ins() {
    let packages = [
        deb_with("app", "Replaces: other, old (<< 2:0)\n", &["- 0644 etc/shared new"]),
        deb("old", &["- 0644 etc/shared old"]),
        deb("tzdata", &["- 0644 usr/share/zoneinfo/Etc/UTC zone", "l 0777 usr/share/zoneinfo/UTC Etc/UTC"]),
    ];
    let built = build(&locked(&format!("system.tzdata = true\n{APP}"), &[("app", &packages)]));
    let paths = ["/etc/shared", "/usr/share/zoneinfo/Etc/UTC", "/usr/share/zoneinfo/UTC"];
    assert_eq!(paths.map(|path| built.text(path)), ["new", "zone", "Etc/UTC"]);
}

#[test]
fn three_hundred_packages_need_few_open_files() {
    let names = (0..300).map(|number| &*format!("p{number}").leak());
    let packages = Vec::from_iter(names.map(|name| deb(name, &[&format!("- 0644 {name} {}", name.repeat(5000))])));
    let one_entry = locked("add = [{ deb = ['p0'] }]", &[("p0", &packages)]);
    let definition: String = packages.iter().map(|(name, _)| format!("[[add]]\ndeb = ['{name}']\n")).collect();
    let entries = Vec::from_iter(packages.iter().map(|package| (package.0, std::slice::from_ref(package))));
    for folder in [one_entry, locked(&definition, &entries)] {
        let plain = folder.command(&[]);
        let mut limited = std::process::Command::new("/bin/sh");
        limited.args(["-c", "ulimit -n 256 && exec \"$0\" build --out out"]).arg(plain.get_program());
        limited.current_dir(folder.path("")).envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let built = Built::read(&folder.path("out"), succeeded(limited.output().unwrap()).trim_end());
        assert!(packages.iter().all(|(name, _)| built.text(&format!("/{name}")) == name.repeat(5000)));
    }
}

#[test]
fn a_named_mirror_serves_a_lock_without_apt() {
    let (server, package) = (Server::start(), deb("app", &["- 0644 a x"]));
    let repositories = format!("debian.repositories = ['http://{0}/other', 'HTTP://{0}/debian/']\n", server.host);
    let folder = locked(&format!("{repositories}{APP}"), &[("app", std::slice::from_ref(&package))]);
    fs::remove_file(folder.path(&format!("image.vendor/blobs/{}", sha256(&package.1).replace(':', "/")))).unwrap();
    assert_mentions(&failed(attempt(&folder)), &["app 1:1.0", "/debian/pool/app.deb", "404", "vendor"]);
    server.put("/debian/pool/app.deb", &package.1);
    assert_eq!(build(&folder).text("/a"), "x");
}

#[test]
fn what_needs_apt_says_so() {
    let folder = locked(APP, &[("app", &[deb("app", &[])])]);
    fs::remove_dir_all(folder.path("image.vendor")).unwrap();
    assert_mentions(&failed(attempt(&folder)), &["needs apt", "vendor folder"]);
    fs::remove_file(folder.path("image.lock")).unwrap();
    assert_mentions(&failed(attempt(&folder)), &["add.deb", "needs apt"]);
    assert_mentions(&folder.fail(&["build", "--out", "out", "--offline"]), &["--offline", "scratchkit vendor"]);
}

#[test]
fn nothing_reaches_apt_that_it_would_read_as_an_option_or_a_pattern() {
    let cases = [
        ("add = [{ deb = ['-oDir=/'] }]", "hint"),
        ("add = [{ deb = ['?essential'] }]", "not a package's name"),
        ("add = [{ deb = ['curl git'] }]", "its own string"),
        ("add = [{ deb = ['curl>=8'] }]", "no exact version"),
        ("add = [{ deb = [] }]", "no package"),
        ("add = [{ deb = ['curl', 'curl=1'] }]", "both curl and curl=1"),
        ("add = [{ deb = ['curl'], without = ['curl'] }]", "both `deb` and `without`"),
        ("add = [{ deb = ['curl'], without = ['a'], depends = false }]", "no effect"),
        ("add = [{ deb = ['curl'], suite = 'sid main' }]", "not the name of a suite"),
        ("add = [{ text = '', to = '/a', docs = true }]", "goes with deb"),
        ("debian.repositories = ['[trusted=yes] http://127.0.0.1:1']", "HTTP or HTTPS URL"),
    ];
    for (definition, fault) in cases {
        let error = failed(attempt(&Folder::with(definition)));
        assert!(error.contains(fault) && !error.contains("needs apt"), "{definition}: {error}");
    }
}
