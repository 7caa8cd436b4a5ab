use super::*;

pub(super) const SPDX: &str = "application/spdx+json";
pub(super) const PROVENANCE: &str = "application/vnd.in-toto+json";

/// The artifact types of the referrers, sorted, each with its manifest's digest.
pub(super) fn discover(site: &Site, name: &str) -> Vec<(String, String)> {
    let found = oras(site, &["discover", "--format", "json", &format!("{REGISTRY}/{name}")]).json();
    // The key depends on the version of oras.
    let found = found.get("referrers").unwrap_or(&found["manifests"]).as_array().unwrap().iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut found: Vec<_> = found.map(|it| (text(&it["artifactType"]), text(&it["digest"]))).collect();
    found.sort();
    found
}

pub(super) fn kinds(site: &Site, name: &str) -> Vec<String> {
    discover(site, name).into_iter().map(|(kind, _)| kind).collect()
}

pub(super) fn oras(site: &Site, arguments: &[&str]) -> Command {
    let mut oras = site.0.command("oras", "oras");
    oras.args(arguments).arg("--plain-http");
    oras
}

#[test]
fn oras_pulls_the_documents_that_a_build_would_write_and_other_tools_still_open_the_layout() {
    let (site, project) = (Site::start(Guard::Password), project("1"));
    let (image, reference) = (project.build(), format!("{PROXY}/app:1"));
    site.push(&image, &reference).succeed();
    site.write("theirs.txt", "text");
    oras(&site, &["attach", "--artifact-type", "text/theirs", &reference, "theirs.txt"]).succeed();
    site.release(&image, &reference).succeed();
    site.assert_holds("app:1", &image.digest);

    assert_eq!(kinds(&site, "app:1"), [SPDX, PROVENANCE, "text/theirs"]);
    for (_, digest) in discover(&site, "app:1") {
        oras(&site, &["pull", &format!("{REGISTRY}/app@{digest}")]).succeed();
    }
    let names = ["sbom.spdx.json", "provenance.json"];
    project.build_with(Command::new(builder()), &["--sbom", names[0], "--provenance", names[1]]);
    for name in names {
        let [pulled, written] = [site.0.path(), project.path()].map(|it| fs::read_to_string(it.join(name)).unwrap());
        assert_eq!(pulled, written);
    }

    site.fault("none");
    site.release(&image, &reference).succeed();
    assert!(site.requests(&["PUT "]).is_empty() && site.requests(&["POST "]).is_empty());

    site.0.command("skopeo", "skopeo").arg("inspect").arg(format!("oci:{}", image.layout.display())).succeed();
    site.0.command("umoci", "umoci").args(["unpack", "--image", &image.layout_reference(), "bundle"]).succeed();
    site.crane().arg("push").arg(&image.layout).arg(format!("{REGISTRY}/crane:1")).succeed();
    site.assert_holds("crane:1", &image.digest);

    // The files are not read a second time.
    fs::remove_file(&image.layers()[0]).unwrap();
    assert_eq!(counts(site.release(&image, &reference).args(["--sbom-format", "cyclonedx"])), [1, 0, 5]);
    assert_eq!(kinds(&site, "app:1")[1], "application/vnd.cyclonedx+json");
}

#[test]
fn the_fallback_tag_is_left_out_where_the_registry_lists_referrers_and_never_replaces_an_image() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    let fallback = format!("{PROXY}/taken:{}", image.digest.replace(':', "-"));
    site.push(&image, &fallback).succeed();
    assert_fails(&mut site.release(&image, &format!("{PROXY}/taken:1")), "not an index of referrers");
    site.fault("referrers");
    for _ in 0..2 {
        site.release(&image, &format!("{PROXY}/app:1")).succeed();
        assert_eq!(site.crane().args(["ls", &format!("{REGISTRY}/app")]).succeed(), "1\n");
    }
}

#[test]
fn verify_finds_the_provenance_either_way_and_pulls_layers_only_to_explain_a_mismatch() {
    let (site, project, edited) = (Site::start(Guard::Tokens), project("1"), project("2"));
    let image = project.build();
    let layer = image.manifest()["layers"][0]["digest"].as_str().unwrap().to_owned();
    let verify = |project: &Project, name: &str| {
        let mut verify = site.scratchkit();
        verify.env("SCRATCHKIT_CACHE", name).arg("verify").arg(project.path()).arg(format!("{PROXY}/{name}:1"));
        verify
    };
    let explanation = |name: &str| String::from_utf8(verify(&edited, name).output().unwrap().stdout).unwrap();
    for (fault, name) in [("none", "tagged"), ("referrers", "listed")] {
        site.fault(fault);
        site.release(&image, &format!("{PROXY}/{name}:1")).succeed();
        assert_eq!(verify(&project, name).succeed().trim_end(), image.digest);
        assert!(site.requests(&["GET ", &layer]).is_empty());
        let said = explanation(name);
        assert!(said.contains("~ /version: content") && said.contains("inputs\n  ~ image.toml: "), "{said}");
    }
    site.fault("none");
    site.push(&image, &format!("{PROXY}/bare:1")).succeed();
    assert!(explanation("bare").contains("has no provenance"));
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
    let digest = site.release(&image, &tagged).succeed();
    cosign("generate-key-pair").succeed();
    assert!(!verify().works());
    let sign = "sign -y --key cosign.key --use-signing-config=false --tlog-upload=false";
    cosign(&format!("{sign} {REGISTRY}/app@{}", digest.trim_end())).succeed();
    site.release(&image, &tagged).args(["--sbom-format", "cyclonedx"]).succeed();
    assert_eq!(verify().json()[0]["critical"]["image"]["docker-manifest-digest"], image.digest);
    assert_eq!(discover(&site, "app:1").len(), 4);
    site.release(&project("2").build(), &tagged).succeed();
    assert!(!verify().works());
}

#[test]
fn an_archive_gets_the_documents_of_its_layout_for_each_platform_and_the_index() {
    let site = Site::start(Guard::Password);
    let project = Project::new("runtime.init = false\nplatforms = ['linux/amd64', 'linux/arm64']");
    let (image, reference) = (project.build(), format!("{PROXY}/app:1"));
    let mut push = site.scratchkit();
    // One empty config, and two documents for each of three subjects.
    let [with_documents, ..] = counts(push.arg("push").arg(&image.archive).arg(&reference));
    assert_eq!(counts(&mut site.push(&image, &reference)).iter().sum::<u64>() + 7, with_documents);
    assert_eq!(kinds(&site, "app:1"), [SPDX, PROVENANCE]);

    site.fault("none");
    site.release(&image, &reference).succeed();
    assert!(site.requests(&["PUT "]).is_empty() && site.requests(&["POST "]).is_empty());
}
