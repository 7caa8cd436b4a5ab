//! syft and trivy find the crates of each Rust program in an image.

use scratchkit_tests::{Image, Project, Sandbox, Succeed, dist_builder};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

/// `NAME@VERSION`, by the program's name.
type Lists = BTreeMap<String, BTreeSet<String>>;

fn listed_by_both(image: &Image) -> Lists {
    let sandbox = Sandbox::start();
    let all = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let note = |lists: &mut Lists, path: &Value, name: &Value, version: &Value| {
        let [path, name, version] = [path, name, version].map(|text| text.as_str().unwrap());
        lists.entry(path.rsplit('/').next().unwrap().to_owned()).or_default().insert(format!("{name}@{version}"));
    };
    let [mut by_syft, mut by_trivy] = [Lists::new(), Lists::new()];

    let mut syft = sandbox.command("syft", "syft");
    syft.env("SYFT_CHECK_FOR_APP_UPDATE", "false").arg(format!("oci-dir:{}", image.layout.display()));
    for found in all(&syft.args(["--output", "syft-json"]).json()["artifacts"]) {
        assert_eq!(found["type"], "rust-crate");
        note(&mut by_syft, &found["locations"][0]["path"], &found["name"], &found["version"]);
    }

    let mut trivy = sandbox.command("trivy", "trivy");
    trivy.args("image --skip-version-check --disable-telemetry --offline-scan --format cyclonedx --input".split(' '));
    let report = trivy.arg(&image.archive).json();
    let components = all(&report["components"]);
    for program in components.iter().filter(|component| component["type"] == "application") {
        let mut unseen = vec![program["bom-ref"].clone()];
        while let Some(next) = unseen.pop() {
            let edges = all(&report["dependencies"]).into_iter().filter(|edge| edge["ref"] == next);
            for used in edges.flat_map(|edge| all(&edge["dependsOn"])) {
                let found = components.iter().find(|component| component["bom-ref"] == used).unwrap();
                note(&mut by_trivy, &program["name"], &found["name"], &found["version"]);
                unseen.push(used);
            }
        }
    }
    assert_eq!(by_syft, by_trivy);
    by_syft
}

fn names(list: &BTreeSet<String>) -> Vec<&str> {
    list.iter().map(|entry| entry.split('@').next().unwrap()).collect()
}

#[test]
fn of_every_runtime_program_and_of_the_builder() {
    let builder = format!("add = [{{ path = {:?}, to = '/opt/', platforms = ['linux/amd64'] }}]", dist_builder());
    let project = Project::new(&format!("{}\n{builder}", crate::platforms::every_program()));
    let programs: BTreeSet<&str> = scratchkit_embed::PROGRAMS.iter().map(|program| program.name).collect();
    for (platform, has_builder) in [("linux/amd64", true), ("linux/arm64", false)] {
        let mut lists = listed_by_both(&project.build_with(Command::new(dist_builder()), &["--platform", platform]));
        assert_eq!(lists.remove("scratchkit").is_some_and(|list| names(&list).contains(&"clap")), has_builder);
        assert_eq!(BTreeSet::from_iter(lists.keys().map(String::as_str)), programs);
        let init = ["bitflags", "linux-raw-sys", "rustix", "scratchkit-bare", "scratchkit-init", "scratchkit-syntax"];
        assert_eq!(names(&lists["scratchkit-init"]), init);
        assert!(names(&lists["probe"]).contains(&"rustls") && names(&lists["cp"]).contains(&"sha2"));
    }
}

#[test]
fn of_a_cargo_source_without_what_is_not_linked() {
    let project = Project::new("runtime.init = false\nadd = [{ cargo = 'app', features = ['chosen'] }]");
    let app = "dependencies.plain.path = '../plain'
        dependencies.chosen = { path = '../chosen', optional = true }
        dependencies.unchosen = { path = '../unchosen', optional = true }
        dependencies.macros.path = '../macros'
        build-dependencies.building.path = '../building'
        dev-dependencies.testing.path = '../testing'
        target.'cfg(windows)'.dependencies.elsewhere.path = '../elsewhere'";
    let special = [
        ("app", app),
        ("plain", "dependencies.deep.path = '../deep'"),
        ("macros", "lib.proc-macro = true\ndependencies.building.path = '../building'"),
        ("sibling", "dependencies.app = { path = '../app', features = ['unchosen'] }"),
    ];
    let leaves = ["chosen", "unchosen", "deep", "building", "testing", "elsewhere"].map(|name| (name, ""));
    for (name, rest) in special.into_iter().chain(leaves) {
        let manifest = format!("package = {{ name = '{name}', version = '1.2.3', edition = '2024' }}\n{rest}");
        project.write(&format!("crates/{name}/Cargo.toml"), manifest);
        project.write(&format!("crates/{name}/src/lib.rs"), "");
    }
    project.write("crates/app/src/main.rs", "fn main() {}");
    project.write("Cargo.toml", "workspace = { resolver = '3', members = ['crates/*'] }");
    let expected = ["app@1.2.3", "chosen@1.2.3", "deep@1.2.3", "plain@1.2.3"];
    assert_eq!(Vec::from_iter(&listed_by_both(&project.build())["app"]), expected);
}
