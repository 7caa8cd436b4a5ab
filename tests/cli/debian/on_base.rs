use super::*;
use crate::bases::{Stacked, foreign, refuse_rebase};
use serde_json::json;

/// A base with `libc` in this version, and more paragraphs of dpkg's database.
fn base(folder: &Folder, name: &str, release: &str, version: &str, more: &str) {
    let status =
        format!("- 0644 var/lib/dpkg/status Package: libc\nStatus: install ok installed\nVersion: {version}\n\n{more}");
    let files =
        ["- 0644 usr/lib/c theirs", "- 0644 var/lib/dpkg/info/libc.list /usr/lib/c\n", "d 1777 tmp", "d 1777 var/tmp"];
    let named = [&*format!("- 0644 etc/os-release {release}"), &status, "- 0644 etc/passwd root:x:0:0::/:/x\n"];
    foreign(folder, name, json!({}), &[&files, &named]);
}

fn tool_on_base(named: &str) -> Folder {
    let packages = [
        deb_with("tool", "Depends: libc (>= 1:0.5)\n", &["- 0644 usr/lib/tool t"]),
        deb("libc", &["- 0644 usr/lib/c ours", "- 0644 usr/lib/m ours"]),
    ];
    let definition = format!("base = 'oci:old'\nsystem.ca-roots = false\nadd = [{{ deb = ['{named}'] }}]");
    locked(&definition, &[(named, &packages[usize::from(named.starts_with("libc"))..])])
}

#[test]
fn the_bases_packages_stay_if_they_do_for_the_new_ones() {
    let folder = tool_on_base("tool");
    base(&folder, "old", OS_RELEASE, "1:0.9", "");
    let built = Stacked::of(&folder, &["build"], "app");
    let files =
        Vec::from_iter(built.above(2).into_iter().filter(|path| path.contains("tool") || path.contains("libc")));
    assert_eq!(files, ["/usr/lib/tool", "/var/lib/dpkg/status.d/tool", "/var/lib/dpkg/status.d/tool.md5sums"]);
    for path in ["/usr/lib/c", "/usr/lib/m", "/usr/lib/os-release", "/etc/passwd", "/var/lib/dpkg/status"] {
        assert!(!built.above(2).contains(&path), "{path}");
    }
    let owners = crate::sbom::owners(&folder);
    assert_mentions(&format!("{} {}", owners["/usr/lib/c"], owners["/usr/lib/tool"]), &["libc@1:0.9", "tool@1:1.0"]);

    for (release, version, expected) in [
        (OS_RELEASE, "1:0.4", "tool needs libc (>= 1:0.5), and the base has libc 1:0.4"),
        ("ID=debian\nVERSION_ID=12\nVERSION_CODENAME=bookworm\n", "1:0.9", "suite = \"bookworm\""),
        ("ID=alpine\nVERSION_ID=3.20\n", "1:0.9", "the base is alpine 3.20"),
    ] {
        base(&folder, "old", release, version, "");
        folder.refuse(&[expected]);
    }
}

#[test]
fn a_named_package_completes_the_bases_and_never_mixes_two_versions() {
    let folder = tool_on_base("libc");
    base(&folder, "old", OS_RELEASE, "1:1.0", "");
    let built = Stacked::of(&folder, &["build"], "app");
    assert_eq!(["/usr/lib/c", "/usr/lib/m"].map(|path| built.above(2).contains(&path)), [false, true]);
    base(&folder, "new", OS_RELEASE, "1:1.1", "");
    refuse_rebase(&folder, &["--onto", "new"], &["its libc 1:1.0 would hide the new base's 1:1.1"]);
    base(&folder, "old", OS_RELEASE, "1:0.9", "");
    folder.refuse(&["takes libc 1:1.0, and the base has 1:0.9"]);

    let exact = tool_on_base("libc=1:1.0");
    base(&exact, "old", OS_RELEASE, "1:1.1", "");
    exact.refuse(&["asks for exactly libc 1:1.0, and the base has 1:1.1"]);
}

#[test]
fn a_rebase_keeps_the_applications_packages_only_where_they_fit() {
    let folder = tool_on_base("tool");
    base(&folder, "old", OS_RELEASE, "1:0.9", "");
    folder.run(&["build", "--out", "app"]);
    for (release, version, more, expected) in [
        (OS_RELEASE, "1:0.4", "", "tool needs libc (>= 1:0.5), and the new base has libc 1:0.4"),
        (OS_RELEASE, "1:1.1", "Package: tool\nVersion: 1:1.2\n", "its tool 1:1.0 would hide"),
        ("ID=debian\nVERSION_ID=14\n", "1:1.1", "", "the new base is debian 14"),
    ] {
        base(&folder, "new", release, version, more);
        refuse_rebase(&folder, &["--onto", "new"], &[expected]);
    }
    base(&folder, "old", OS_RELEASE, "1:1.1", "");
    assert_eq!(
        folder.run(&["rebase", "app", "--onto", "old", "--out", "rebased"]),
        folder.run(&["build", "--out", "app"])
    );
}

#[test]
fn a_rebase_loses_nothing_that_the_old_base_supplied_for_an_entry() {
    let folder = tool_on_base("tool");
    base(&folder, "old", OS_RELEASE, "1:1.0", "Package: tool\nVersion: 1:1.1\n");
    folder.run(&["build", "--out", "app"]);
    base(&folder, "new", OS_RELEASE, "1:1.0", "");
    refuse_rebase(&folder, &["--onto", "new"], &["it takes tool from its base"]);

    let packages =
        [deb("tool", &["- 0644 usr/lib/t t", "- 0644 usr/share/doc/tool/copyright See common-licenses/GPL-2."])];
    let folder =
        locked("base = 'oci:old'\nsystem.ca-roots = false\nadd = [{ deb = ['tool'] }]", &[("tool", &packages)]);
    let release = &*format!("- 0644 etc/os-release {OS_RELEASE}");
    foreign(&folder, "old", json!({}), &[&[release, "- 0644 usr/share/common-licenses/GPL-2 g"]]);
    foreign(&folder, "new", json!({}), &[&[release]]);
    folder.run(&["build", "--out", "app"]);
    refuse_rebase(&folder, &["--onto", "new"], &["refers to /usr/share/common-licenses/GPL-2"]);
}

#[test]
fn locking_warns_of_a_fix_that_the_lock_has_and_the_base_lacks() {
    let folder = tool_on_base("tool");
    let lock = std::fs::read_to_string(folder.path("image.lock")).unwrap();
    folder.write("image.lock", lock.replace("'trixie', path = 'pool/libc", "'trixie-security', path = 'pool/libc"));
    for (version, warns) in [("1:0.9", true), ("1:1.0", false)] {
        base(&folder, "old", OS_RELEASE, version, "");
        let output = folder.command(&["lock"]).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            said.contains("the base has libc 1:0.9 (linux/amd64), and lacks the security fixes of 1:1.0"),
            warns,
            "{said}"
        );
        succeeded(output);
    }
}
