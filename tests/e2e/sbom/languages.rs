//! Python, npm and Maven packages, against what syft and trivy find in the same image.

use super::{FILES, PYTHON, build, list, read, text};
use scratchkit_tests::{Project, Sandbox, Succeed, language_packages, required};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

/// A jar as Spring Boot makes it: a launch script, and then a zip archive in which jars are stored.
fn write_boot_jar(project: &Project) {
    project.write("boot/META-INF/MANIFEST.MF", "Manifest-Version: 1.0\r\nImplementation-Version: 1.2\r\n");
    for name in ["commons-io", "commons-lang3", "guava", "jsr305"] {
        let jar = fs::read(format!("/usr/share/java/{name}.jar")).expect("run `.ci/install` as root");
        project.write(&format!("boot/BOOT-INF/lib/{name}.jar"), jar);
    }
    required("zip", "zip").args("-rn .jar ../boot.zip .".split(' ')).current_dir(project.path().join("boot")).succeed();
    let zip = fs::read(project.path().join("boot.zip")).unwrap();
    project.write("service.jar", [b"#!/bin/sh\nexec java -jar \"$0\"\n", &zip[..]].concat());
}

/// The scanners disagree on capitals, and on dots in Python's names.
fn plain(url: &str) -> Option<String> {
    let (name, version) = url.split_once('@').unwrap_or((url, ""));
    let name = if name.starts_with("pkg:pypi/") { name.replace('.', "-") } else { name.to_owned() };
    let is_wanted = ["pkg:pypi/", "pkg:npm/", "pkg:maven/"].iter().any(|start| name.starts_with(start));
    is_wanted.then(|| format!("{}@{version}", name.to_lowercase()))
}

fn syft(sandbox: &Sandbox, source: &[&str]) -> BTreeSet<String> {
    let mut syft = sandbox.command("syft", "syft");
    let report = syft.env("SYFT_CHECK_FOR_APP_UPDATE", "false").args(source).args(["--output", "syft-json"]).json();
    list(&report, "artifacts").filter_map(|it| plain(&text(it, "purl"))).collect()
}

fn trivy(sandbox: &Sandbox, command: &[&str], file: &Path) -> BTreeSet<String> {
    let cache = sandbox.new_folder("trivy");
    Command::new(PYTHON).args(["-c", include_str!("empty_java_db.py")]).arg(&cache).succeed();
    let mut trivy = sandbox.command("trivy", "trivy");
    trivy.args(command).arg(file).arg("--cache-dir").arg(cache);
    trivy.args("--skip-version-check --disable-telemetry --offline-scan --skip-java-db-update".split(' '));
    // It reads jars only for an SBOM or for vulnerabilities.
    let report = trivy.args(["--format", "cyclonedx"]).json();
    list(&report, "components").filter_map(|it| plain(&text(it, "purl"))).collect()
}

#[test]
fn the_sbom_has_the_python_npm_and_maven_packages_that_scanners_find() {
    let project = Project::new(&format!(
        "runtime.init = false\nadd = [{{ path = {:?}, to = '/app' }}, {{ path = 'service.jar', to = '/app/' }}]",
        language_packages()
    ));
    write_boot_jar(&project);
    let (image, sandbox) = (build(&project, &[]), Sandbox::start());
    let by_syft = syft(&sandbox, &[&format!("oci-dir:{}", image.layout.display())]);
    let by_trivy = trivy(&sandbox, &["image", "--input"], &image.archive);
    for start in ["pkg:pypi/jaraco-text@", "pkg:npm/%40babel/", "pkg:maven/org.apache.pdfbox/", "pkg:maven/commons-io/"]
    {
        for found in [&by_syft, &by_trivy] {
            assert!(found.iter().any(|url| url.starts_with(start)), "{start}: {found:?}");
        }
    }
    let found = &by_syft | &by_trivy;
    for name in &FILES[..2] {
        let file = project.path().join(name);
        for listed in [syft(&sandbox, &["convert", file.to_str().unwrap()]), trivy(&sandbox, &["sbom"], &file)] {
            assert_eq!(Vec::from_iter(listed.symmetric_difference(&found)), [""; 0], "{name}");
        }
    }

    let sbom = read(&project, FILES[1]);
    let components = BTreeMap::<_, &Value>::from_iter(list(&sbom, "components").map(|it| (text(it, "name"), it)));
    for (name, license, file) in [
        ("Flask", "BSD-3-Clause", Some("/app/python/flask/app.py")),
        ("requests", "Apache-2.0", Some("/app/python/requests/api.py")),
        ("jaraco.text", "MIT", Some("/app/python/setuptools/_vendor/jaraco/text/__init__.py")),
        ("exit", "MIT", Some("/app/node/node_modules/exit/lib/exit.js")),
        ("commons-lang3", "Apache-2.0", None),
    ] {
        assert_eq!(components[name]["licenses"][0]["expression"], license, "{name}");
        assert!(file.is_none_or(|file| list(components[name], "components").any(|it| it["name"] == file)), "{name}");
    }
}
