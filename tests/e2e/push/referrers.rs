use super::*;
use scratchkit_oci::{Attachment, Descriptor, Staging};

/// For each name, `{"is":"NAME"}` as `application/vnd.example.NAME`.
pub(super) fn attach(image: &Image, names: &[&str]) {
    let mut index: Value = serde_json::from_slice(&fs::read(image.layout.join("index.json")).unwrap()).unwrap();
    let top: Descriptor = serde_json::from_value(index["manifests"][0].take()).unwrap();
    let staging = Staging::open(&image.layout).unwrap();
    for name in names {
        let attachment = Attachment {
            artifact_type: format!("application/vnd.example.{name}"),
            media_type: "application/json".to_owned(),
            bytes: json!({ "is": name }).to_string().into(),
            annotations: [("name".to_owned(), name.to_string())].into(),
        };
        staging.attach(top.digest(), &attachment).unwrap();
    }
    staging.commit(&top, &"app".parse().unwrap(), &["latest".parse().unwrap()]).unwrap();
}

pub(super) fn discover(site: &Site, name: &str) -> Vec<Value> {
    let found = oras(site, &["discover", "--format", "json", &format!("{REGISTRY}/{name}")]).json();
    // The key depends on the version of oras.
    found.get("referrers").unwrap_or(&found["manifests"]).as_array().unwrap().clone()
}

fn oras(site: &Site, arguments: &[&str]) -> Command {
    let mut oras = site.0.command("oras", "oras");
    oras.args(arguments).arg("--plain-http");
    oras
}

#[test]
fn oras_finds_attachments_beside_its_own_and_other_tools_still_open_the_layout() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    let reference = format!("{PROXY}/app:1");
    site.push(&image, &reference).succeed();
    site.write("theirs.txt", "text");
    oras(&site, &["attach", "--artifact-type", "application/vnd.example.theirs", &reference, "theirs.txt"]).succeed();
    attach(&image, &["sbom", "provenance"]);
    site.push(&image, &reference).succeed();
    site.assert_holds("app:1", &image.digest);

    let found = discover(&site, "app:1");
    assert_eq!(found.len(), 3);
    let sbom = found.iter().find(|it| it["artifactType"] == "application/vnd.example.sbom").unwrap();
    assert_eq!(sbom["annotations"], json!({ "name": "sbom" }));
    let at = |described: &Value| format!("{REGISTRY}/app@{}", described["digest"].as_str().unwrap());
    let manifest = oras(&site, &["manifest", "fetch", &at(sbom)]).json();
    assert_eq!(manifest["subject"]["digest"], image.digest);
    let fetched = oras(&site, &["blob", "fetch", "--output", "-", &at(&manifest["layers"][0])]).json();
    assert_eq!(fetched, json!({ "is": "sbom" }));

    site.fault("none");
    site.push(&image, &reference).succeed();
    assert!(site.requests(&["PUT "]).is_empty() && site.requests(&["POST "]).is_empty());

    site.0.command("skopeo", "skopeo").arg("inspect").arg(format!("oci:{}", image.layout.display())).succeed();
    site.0.command("umoci", "umoci").args(["unpack", "--image", &image.layout_reference(), "bundle"]).succeed();
    site.crane().arg("push").arg(&image.layout).arg(format!("{REGISTRY}/crane:1")).succeed();
    site.assert_holds("crane:1", &image.digest);
}

#[test]
fn the_fallback_tag_is_left_out_where_the_registry_lists_referrers_and_never_replaces_an_image() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    let fallback = format!("{PROXY}/taken:{}", image.digest.replace(':', "-"));
    site.push(&image, &fallback).succeed();
    attach(&image, &["sbom"]);
    assert_fails(&mut site.push(&image, &format!("{PROXY}/taken:1")), "not an index of referrers");
    site.fault("referrers");
    for _ in 0..2 {
        site.push(&image, &format!("{PROXY}/app:1")).succeed();
        assert_eq!(site.crane().args(["ls", &format!("{REGISTRY}/app")]).succeed(), "1\n");
    }
}

#[test]
fn cosign_signs_and_verifies_and_a_later_push_keeps_the_signature() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    let cosign = |words: &str| {
        let mut cosign = site.0.command("cosign", "cosign");
        cosign.env("COSIGN_PASSWORD", "").args(words.split(' '));
        cosign
    };
    let tagged = format!("{REGISTRY}/app:1");
    let verify = || cosign(&format!("verify --key cosign.pub --insecure-ignore-tlog {tagged}"));
    attach(&image, &["sbom"]);
    let digest = site.push(&image, &tagged).succeed();
    cosign("generate-key-pair").succeed();
    assert!(!verify().works());
    let sign = "sign -y --key cosign.key --use-signing-config=false --tlog-upload=false";
    cosign(&format!("{sign} {REGISTRY}/app@{}", digest.trim_end())).succeed();
    attach(&image, &["sbom", "provenance"]);
    site.push(&image, &tagged).succeed();
    assert_eq!(verify().json()[0]["critical"]["image"]["docker-manifest-digest"], image.digest);
    assert_eq!(discover(&site, "app:1").len(), 3);
    site.push(&project("2").build(), &tagged).succeed();
    assert!(!verify().works());
}
