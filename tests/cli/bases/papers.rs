//! What the SBOM and the licence texts say of an image on a base.

use super::*;
use crate::sbom::document;

fn package<'a>(sbom: &'a Value, name: &str) -> &'a Value {
    sbom["packages"].as_array().unwrap().iter().find(|it| it["name"] == name).expect(name)
}

#[test]
fn the_base_keeps_its_supplier_and_its_declared_packages_and_the_application_its_own() {
    let folder = Folder::empty();
    let os = "config.labels.org.opencontainers.image.vendor = 'OS Corp'\n\
              add = [{ text = 'h', to = '/helm', package = { name = 'helm', version = '3' } }, { text = 'o', to = '/o' }]";
    folder.write("os.toml", format!("{BARE}{os}")).run(&["build", "os.toml", "--out", "os"]);
    define(&folder, "os", "name = 'shop.test/team/app'\nadd = [{ text = 'a', to = '/a' }]");
    let built = document(&folder, "--sbom", "built.json", &[]);
    folder.run(&["rebase", "out", "--onto", "os", "--archive", "rebased.tar", "--sbom", "rebased.json"]);
    let rebased = serde_json::from_slice(&std::fs::read(folder.path("rebased.json")).unwrap()).unwrap();
    for sbom in [&built, &rebased] {
        let suppliers = ["base", "helm", "text to /a"].map(|name| &package(sbom, name)["supplier"]);
        assert_eq!(suppliers, ["Organization: OS Corp", "Organization: OS Corp", "Organization: shop.test/team"]);
        assert_eq!(package(sbom, "helm")["versionInfo"], "3");
    }
}

#[test]
fn our_programs_bring_their_licences_onto_a_base() {
    let folder = Folder::empty();
    foreign(&folder, "os", json!({}), &[SYSTEM]);
    define(&folder, "os", "runtime.tools = ['cat']\nconfig.entrypoint = ['cat']");
    let built = build(&folder, "app");
    assert!(built.above(1).iter().any(|path| path.starts_with("/usr/share/licenses/scratchkit-runtime/crates-")));
    assert_eq!(Stacked::of(&folder, &["rebase", "app", "--onto", "os"], "rebased").digest, built.digest);
    refuse_rebase(&folder, &["--onto", "app"], &["--onto names the image itself"]);
}

#[test]
fn another_builders_time_becomes_one_that_spdx_takes() {
    let folder = Folder::empty();
    foreign(&folder, "os", json!({}), &[SYSTEM]);
    for (config, created) in [
        (json!({ "created": "2026-01-02T05:04:05.425201652+02:00" }), "2026-01-02T03:04:05Z"),
        (json!({}), "1970-01-01T00:00:00Z"),
    ] {
        foreign(&folder, "app", config, &[SYSTEM, &["- 0644 srv/a a"]]);
        let sbom = folder.run(&["rebase", "app", "--onto", "os", "--old-base", "os", "--sbom", "-"]);
        assert_eq!(serde_json::from_str::<Value>(&sbom).unwrap()["creationInfo"]["created"], created);
    }
}
