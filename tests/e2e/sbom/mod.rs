//! The SBOM and the provenance, against each format's own tools and against what scanners find in the image itself.

mod languages;
mod ntia;

pub use ntia::assert_conforms;

use scratchkit_tests::{Image, Project, Sandbox, Succeed, builder, debian_image, required};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

const PYTHON: &str = "/opt/scratchkit-python/bin/python";
const FILES: [&str; 3] = ["app.spdx.json", "app.cdx.json", "provenance.json"];

/// Writes [`FILES`] into the project, and validates them.
fn build(project: &Project, flags: &[&str]) -> Image {
    let build = |more: &[&str]| project.build_with(Command::new(builder()), &[flags, more].concat());
    let image = build(&["--sbom", FILES[0], "--provenance", FILES[2]]);
    assert_eq!(build(&["--sbom", FILES[1]]).digest, image.digest);
    assert!(Path::new(PYTHON).exists(), "{PYTHON} is missing: run `.ci/install` as root");
    Command::new(PYTHON)
        .args(["-c", include_str!("validate.py")])
        .args(&FILES[1..])
        .current_dir(project.path())
        .succeed();
    ntia::assert_file_conforms(&project.path().join(FILES[0]));
    image
}

fn list<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[key].as_array().into_iter().flatten()
}

fn text(value: &Value, key: &str) -> String {
    value[key].as_str().unwrap_or_default().to_owned()
}

fn read(project: &Project, name: &str) -> Value {
    serde_json::from_slice(&fs::read(project.path().join(name)).unwrap()).unwrap()
}

/// `TYPE NAME VERSION` of each package.
fn syft(sandbox: &Sandbox, source: &[&str]) -> BTreeSet<String> {
    let mut syft = sandbox.command("syft", "syft");
    let report = syft.env("SYFT_CHECK_FOR_APP_UPDATE", "false").args(source).args(["--output", "syft-json"]).json();
    let known =
        list(&report, "artifacts").filter(|it| ["deb", "go-module", "rust-crate"].contains(&&*text(it, "type")));
    let line =
        |it| format!("{} {} {}", text(it, "type"), text(it, "name"), text(it, "version").trim_start_matches("go"));
    known.map(line).collect()
}

/// With the source package, by which it looks up Debian's advisories.
fn trivy(sandbox: &Sandbox, command: &[&str], file: &Path) -> (Value, BTreeSet<String>) {
    let mut trivy = sandbox.command("trivy", "trivy");
    trivy.args(command).arg(file).args("--skip-version-check --disable-telemetry --offline-scan".split(' '));
    let report = trivy.args("--scanners license --list-all-pkgs --format json".split(' ')).json();
    let packages = list(&report, "Results").flat_map(|result| list(result, "Packages"));
    let lines = packages.map(|it| {
        let version = [text(it, "SrcVersion"), text(it, "SrcRelease")].join("-");
        format!("{} {} {}", text(it, "Name"), text(it, "SrcName"), version.trim_end_matches('-'))
    });
    (report["Metadata"]["OS"]["Family"].clone(), lines.collect())
}

#[test]
fn scanners_read_from_both_formats_what_they_find_in_the_image_and_every_file_has_an_owner() {
    let (sandbox, helm) = (Sandbox::start(), required("helm", "kubernetes-helm"));
    let project = Project::new(&format!(
        "name = 'registry.example.com/team/app'\nsystem.tzdata = false\nruntime.tools = ['cp', 'probe']\n\
         add = [{{ image = 'oci:{}', include = ['/bin/ls', '/etc/ld.so.conf.d'], libs = true }},\n\
         {{ path = {:?}, to = '/usr/bin/', package = {{ name = 'helm', license = 'Apache-2.0' }} }}]",
        debian_image().layout.display(),
        helm.get_program(),
    ));
    let image = build(&project, &[]);

    let (mut found, (system, packages)) = (
        syft(&sandbox, &[&format!("oci-dir:{}", image.layout.display())]),
        trivy(&sandbox, &["image", "--input"], &image.archive),
    );
    // It guesses at helm's own version, which the program does not state.
    found.retain(|line| !line.starts_with("go-module helm"));
    for kind in ["deb libc6 ", "rust-crate rustls ", "go-module k8s.io/client-go v", "go-module stdlib 1."] {
        assert!(found.iter().any(|line| line.starts_with(kind)), "{kind}: {found:?}");
    }
    assert!(packages.iter().any(|line| line.starts_with("libc6 glibc 2.")), "{packages:?}");
    for name in &FILES[..2] {
        let file = project.path().join(name);
        let mut listed = syft(&sandbox, &["convert", file.to_str().unwrap()]);
        listed.retain(|line| !line.starts_with("go-module helm") && !line.contains(" webpki-root-certs "));
        assert_eq!(Vec::from_iter(listed.symmetric_difference(&found)), [""; 0], "{name}");
        let (listed_system, listed) = trivy(&sandbox, &["sbom"], &file);
        assert!(listed_system == system && listed.contains("k8s.io/client-go  "), "{name}: {listed:?}");
        assert_eq!(Vec::from_iter(packages.difference(&listed)), [""; 0], "{name}");
    }

    let mut sums = sandbox.command("sh", "dash");
    sums.args(["-c", r#"cd "$0" && find . -type f -exec sha256sum {} +"#]).arg(sandbox.untar(&image.layers()));
    let (mut lines, mut owners) = (BTreeSet::new(), BTreeMap::new());
    for component in list(&read(&project, FILES[1]), "components") {
        for file in list(component, "components") {
            assert!(lines.insert(format!("{}  .{}", text(&file["hashes"][1], "content"), text(file, "name"))));
            owners.insert(text(file, "name"), text(component, "name"));
        }
    }
    assert_eq!(lines, sums.succeed().lines().map(str::to_owned).collect());
    let of = ["/usr/bin/ls", "/etc/ld.so.conf.d/libc.conf", "/usr/bin/helm", "/usr/bin/cp"].map(|path| &owners[path]);
    assert_eq!(of, ["coreutils", "libc-bin", "helm", "scratchkit-runtime"]);
}

#[test]
fn documents_of_two_platforms_with_odd_names_and_licences_are_valid() {
    let project = Project::new(
        r#"runtime.init = false
        system.tzdata = true
        add = [
          { path = "files", to = "/srv", package = { name = "é \"x\" <y>", version = "1+2 b", license = "Ours; ask us" } },
          { text = "a", to = "/a", package = { name = "a", license = "MIT OR GPL-2.0-only WITH Classpath-exception-2.0" } },
          { text = "b", to = "/b", package = { name = "b", license = "LicenseRef-b", purl = "pkg:npm/%40x/b@1?k=v" } },
          { text = "c", to = "/c", package = { name = "c", license = "GPL-2.0+" } },
          { text = "\u007fELF\u0002 cut short", to = "/d" },
        ]"#,
    );
    project.write("files/a b\n\"é\"", "");
    build(&project, &["--platform", "linux/amd64,linux/arm/v7", "--image-revision", "abc"]);
    assert_eq!(list(&read(&project, FILES[0]), "files").filter(|file| file["fileName"] == "./a").count(), 2);
    build(&Project::new("runtime.init = false\nsystem = { skeleton = false, ca-roots = false }"), &[]);
}
