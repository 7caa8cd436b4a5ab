//! What particular registries and proxies do, played by `proxy.py` before the real registry.

use super::referrers::{PROVENANCE, SPDX, kinds};
use super::*;

/// With a layer that is larger than what the sockets' buffers take.
fn large_image() -> (Project, Image) {
    let project = Project::new("runtime.init = false\nadd = [{ path = 'noise', to = '/noise' }]");
    Command::new("sh").args(["-c", "head -c 12M /dev/urandom >noise"]).current_dir(project.path()).succeed();
    let image = project.build();
    (project, image)
}

#[test]
fn a_blocked_image_can_be_pushed_again_and_replaced() {
    let (site, old, new) = (Site::start(Guard::Password), project("1").build(), project("2").build());
    let reference = format!("{PROXY}/app:1");
    site.fault("blocked");
    for image in [&old, &old, &new] {
        site.release(image, &reference).succeed();
        site.assert_holds("app:1", &image.digest);
    }
    assert_fails(site.scratchkit().args(["inspect", &reference]), "the image is not signed");
}

#[test]
fn an_sbom_gets_the_older_media_type_or_the_refusal_is_explained() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    site.fault(&format!("unknown-type {SPDX}"));
    site.release(&image, &format!("{PROXY}/app:1")).succeed();
    assert_eq!(kinds(&site, "app:1"), [PROVENANCE, "text/spdx+json"]);
    site.fault(&format!("unknown-type {PROVENANCE}"));
    for part in ["unknown media type: application/vnd.in-toto+json", "--no-attach"] {
        assert_fails(&mut site.release(&image, &format!("{PROXY}/strict:1")), part);
    }
}

#[test]
fn a_limit_on_requests_leads_to_chunks_and_an_early_refusal_is_read() {
    let (site, (_project, image)) = (Site::start(Guard::Password), large_image());
    site.fault("limit 403");
    assert_fails(&mut site.push(&image, &format!("{PROXY}/app:1")), "403 Forbidden (DENIED: over the quota)");
    site.fault("limit 413");
    site.push(&image, &format!("{PROXY}/app:1")).succeed();
    site.assert_holds("app:1", &image.digest);
    assert_eq!(site.requests(&["PATCH ", " 202"]).len(), 13);
}

#[test]
fn a_mount_that_fails_becomes_an_upload() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    site.push(&image, &format!("{PROXY}/first:1")).succeed();
    for status in [201, 202, 400, 404, 500] {
        site.fault(&format!("bad-mount {status}"));
        let mut push = site.push(&image, &format!("{PROXY}/app{status}:1"));
        assert_eq!(counts(push.arg(format!("--mount-from={PROXY}/first"))), [3, 0, 0], "{status}");
        site.assert_holds(&format!("app{status}:1"), &image.digest);
    }
}

#[test]
fn the_list_of_referrers_is_right_where_its_tag_gives_the_subject_or_a_write_is_lost() {
    let (site, project) = (Site::start(Guard::Password), project("1"));
    let image = project.build_with(Command::new(builder()), &["--platform", "linux/amd64,linux/arm64"]);
    for fault in ["tag-is-digest", "overwrite"] {
        site.fault(fault);
        site.release(&image, &format!("{PROXY}/{fault}:1")).succeed();
        let index = site.crane().args(["manifest", &format!("{REGISTRY}/{fault}:1")]).json();
        let platforms = index["manifests"].as_array().unwrap().iter().map(|it| it["digest"].as_str().unwrap());
        for digest in platforms.chain([&image.digest[..]]) {
            assert_eq!(kinds(&site, &format!("{fault}@{digest}")), [SPDX, PROVENANCE], "{fault}");
        }
    }
}
