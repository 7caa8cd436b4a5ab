//! syft and trivy must name each package as its distribution's, in the right release.

use scratchkit_tests::{Engine, Image, Project, Runc, Sandbox, Succeed, debian_image};
use serde_json::Value;
use std::collections::BTreeSet;

/// The names that both scanners list, each with a package URL that starts with `kind` and has `distro` in it.
pub fn listed(image: &Image, kind: &str, distro: &str) -> Vec<String> {
    let sandbox = Sandbox::start();
    let mut syft = sandbox.command("syft", "syft");
    syft.env("SYFT_CHECK_FOR_APP_UPDATE", "false").arg(format!("oci-dir:{}", image.layout.display()));
    let mut trivy = sandbox.command("trivy", "trivy");
    trivy.args("image --skip-version-check --disable-telemetry --offline-scan --format cyclonedx --input".split(' '));
    let packages = |report: Value| -> BTreeSet<String> {
        let urls = report["components"].as_array().unwrap().iter().filter_map(|component| component["purl"].as_str());
        let ours = urls.filter_map(|url| url.strip_prefix(kind)).inspect(|url| assert!(url.contains(distro), "{url}"));
        ours.map(|url| url.split('@').next().unwrap().replace("%2B", "+")).collect()
    };
    let found = packages(syft.args(["--output", "cyclonedx-json"]).json());
    assert_eq!(found, packages(trivy.arg(&image.archive).json()));
    Vec::from_iter(found)
}

#[test]
fn both_list_the_packages_of_deb_entries() {
    let found = listed(&Image::shipped("glibc"), "pkg:deb/debian/", "distro=debian-13");
    assert_eq!(found, ["gcc-14-base", "libc6", "libgcc-s1", "libstdc++6", "netbase"]);
}

#[test]
fn both_list_the_packages_of_a_program_taken_from_a_full_image() {
    let source = format!("image = 'oci:{}', include = ['/bin/ls'], libs = true", debian_image().layout.display());
    let image = Project::new(&format!("config.entrypoint = ['ls']\nadd = [{{ {source} }}]")).build();
    assert_eq!(Runc::new(&Sandbox::start()).run(&image, &["/usr/bin"]).succeed(), "ls\nscratchkit-init\n");
    let found = listed(&image, "pkg:deb/debian/", "distro=debian-12");
    assert_eq!(found, ["coreutils", "libc-bin", "libc6", "libpcre2-8-0", "libselinux1"]);
}

#[test]
fn both_list_the_apk_packages_that_own_the_files_taken() {
    let upstream = Project::new("system.skeleton = false\nadd = [{ path = 'root', to = '/' }]");
    let package = |name| format!("P:{name}\nV:1.2-r0\nA:x86_64\no:{name}\nF:lib\nR:{name}.txt\n\n");
    upstream.write("root/lib/apk/db/installed", package("zlib") + &package("musl"));
    upstream.write("root/etc/os-release", "ID=alpine\nVERSION_ID=3.20.1\n");
    for name in ["etc/alpine-release", "lib/zlib.txt", "lib/musl.txt"] {
        upstream.write(&format!("root/{name}"), "3.20.1\n");
    }
    let upstream = upstream.build();
    let project =
        Project::new(&format!("add = [{{ image = 'oci:{}', include = ['zlib.txt'] }}]", upstream.layout.display()));
    assert_eq!(listed(&project.build(), "pkg:apk/alpine/", "3.20.1"), ["zlib"]);
}
