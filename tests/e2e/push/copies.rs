//! Images and referrers that other tools have made or moved.

use super::referrers::{PROVENANCE, SPDX, discover, kinds, oras};
use super::*;
use scratchkit_tests::Containerd;
use std::process::Stdio;

const OTHER: &str = "127.0.0.1:5003";

/// Returns the referrer's digest.
fn attach(site: &Site, reference: &str, kind: &str, text: &str) -> String {
    site.write("sbom.spdx.json", text);
    let file = format!("sbom.spdx.json:{kind}");
    let attached = oras(site, &["attach", "--format", "json", "--artifact-type", kind, reference, &file]).json();
    attached["digest"].as_str().unwrap().to_owned()
}

/// Pushes `text` as the one layer under a tag, as cosign 2 does with a signature.
fn sign_by_tag(site: &Site, reference: &str, text: &str) {
    site.write("payload", text);
    oras(site, &["push", reference, "payload:application/vnd.dev.cosign.simplesigning.v1+json"]).succeed();
}

fn copy(site: &Site, from: &str, to: &str) -> Command {
    let mut push = site.scratchkit();
    push.args(["push", from, to]);
    push
}

#[test]
fn a_copy_carries_referrers_and_signatures_from_a_registry_or_a_layout() {
    let (site, project) = (Site::start(Guard::Password), project("1"));
    let image = project.build_with(Command::new(builder()), &["--platform", "linux/amd64,linux/arm64"]);
    Registry::start(&site.0, 5003);
    let (source, signature) = (format!("{OTHER}/app:1"), format!("{}.sig", image.digest.replace(':', "-")));
    let cosign =
        |words: &str| site.0.command("cosign", "cosign").env("COSIGN_PASSWORD", "").args(words.split(' ')).succeed();
    site.release(&image, &source).succeed();
    cosign("generate-key-pair");
    cosign(&format!("sign -y --key cosign.key --use-signing-config=false --tlog-upload=false {source}"));
    let scan = attach(&site, &source, "text/scan", "clean");
    attach(&site, &format!("{OTHER}/app@{scan}"), "text/approval", "approved");
    site.0
        .command("oras", "oras")
        .args(["cp", "-r", "--from-plain-http", "--to-oci-layout", &source, "saved:1"])
        .succeed();

    let arm = site.crane().args(["digest", "--platform", "linux/arm64", &source]).succeed();
    for (from, name) in [(source.as_str(), "copied"), ("saved:1", "loaded")] {
        copy(&site, from, &format!("{REGISTRY}/{name}:1")).succeed();
        site.assert_holds(&format!("{name}:1"), &image.digest);
        cosign(&format!("verify --key cosign.pub --insecure-ignore-tlog {REGISTRY}/{name}:1"));
        assert_eq!(discover(&site, &format!("{name}:1")).len(), 4, "{name}");
        assert_eq!(kinds(&site, &format!("{name}@{scan}")), ["text/approval"], "{name}");
        assert_eq!(kinds(&site, &format!("{name}@{}", arm.trim_end())), [SPDX, PROVENANCE], "{name}");
    }

    sign_by_tag(&site, &format!("{OTHER}/app:{signature}"), "theirs");
    sign_by_tag(&site, &format!("{REGISTRY}/copied:{signature}"), "ours");
    copy(&site, &source, &format!("{REGISTRY}/copied:1")).succeed();
    let signatures = site.crane().args(["manifest", &format!("{REGISTRY}/copied:{signature}")]).json();
    assert_eq!(signatures["layers"].as_array().unwrap().len(), 2);
    copy(&site, &source, &format!("{REGISTRY}/bare:1")).arg("--no-attach").succeed();
    assert_eq!(site.crane().args(["ls", &format!("{REGISTRY}/bare")]).succeed(), "1\n");
}

#[test]
fn new_documents_replace_ours_and_no_one_elses() {
    let site = Site::start(Guard::Password);
    // The documents name the source, and the image does not.
    let [old, new] = ["text", "path"]
        .map(|source| Project::new(&format!("runtime.init = false\nadd = [{{ {source} = 'a', to = '/a' }}]")));
    new.write("a", "a");
    let (old, new) = (old.build(), new.build());
    assert_eq!(old.digest, new.digest);

    let reference = format!("{PROXY}/app:1");
    site.release(&old, &reference).succeed();
    site.release(&old, &reference).args(["--sbom-format", "cyclonedx"]).succeed();
    let earlier = discover(&site, "app:1");
    let theirs = attach(&site, &reference, SPDX, "about scratchkit");
    site.release(&new, &reference).succeed();
    let now = discover(&site, "app:1");
    assert_eq!((earlier.len(), kinds(&site, "app:1")), (3, [SPDX, SPDX, PROVENANCE].map(String::from).to_vec()));
    assert!(now.iter().any(|(_, digest)| *digest == theirs) && now.iter().all(|it| !earlier.contains(it)));

    site.fault("referrers");
    for image in [&old, &new] {
        site.release(image, &format!("{PROXY}/listed:1")).succeed();
    }
    assert_eq!(site.requests(&["DELETE ", "/manifests/", " 202"]).len(), 2);
}

#[test]
fn pushes_at_once_lose_no_referrer() {
    let (site, image) = (Site::start(Guard::Password), project("1").build());
    let sources = Vec::from_iter((0..6).map(|number| format!("{REGISTRY}/source{number}:1")));
    for source in &sources {
        site.push(&image, source).succeed();
        attach(&site, source, "text/note", source);
    }
    let start = |source: &String| {
        copy(&site, source, &format!("{REGISTRY}/all:1")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    };
    for push in Vec::from_iter(sources.iter().map(start)) {
        let output = push.unwrap().wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(discover(&site, "all:1").len(), sources.len());
}

#[test]
fn archives_of_crane_and_of_containerd_with_one_platform_are_pushed_whole() {
    let (site, project) = (Site::start(Guard::Password), project("1"));
    let image = project.build_with(Command::new(builder()), &["--platform", "linux/amd64,linux/arm64"]);
    let source = format!("{REGISTRY}/app:1");
    site.push(&image, &source).succeed();
    site.crane().args(["pull", "--platform", "linux/arm64", &source, "crane.tar"]).succeed();
    let containerd = Containerd::start(&site.0);
    let login = ["--plain-http", "--user", "ci:correct horse"];
    containerd.ctr().args(["content", "fetch", "--platform", "linux/arm64"]).args(login).arg(&source).succeed();
    containerd.ctr().args(["image", "export", "--platform", "linux/arm64", "containerd.tar", &source]).succeed();
    for name in ["crane", "containerd"] {
        let pushed = format!("{REGISTRY}/{name}:1");
        copy(&site, &format!("{name}.tar"), &pushed).succeed();
        site.crane().args(["validate", "--remote", &pushed]).succeed();
        assert_eq!(site.crane().args(["config", &pushed]).json()["architecture"], "arm64");
        let manifest = site.crane().args(["manifest", &pushed]).json();
        assert_eq!(manifest["layers"][0]["mediaType"], "application/vnd.oci.image.layer.v1.tar+gzip");
    }
}
