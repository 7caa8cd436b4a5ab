use super::*;

#[test]
fn build_pushes_every_platform_and_tag_and_a_second_release_writes_nothing() {
    let (site, project) = (Site::start(Guard::Password), project("1"));
    let build = || {
        let mut build = site.scratchkit();
        build.arg("build").arg(project.path()).args(["--push", "--tag", "1,latest", "--digest-file", "ci/digest"]);
        build.args(["--platform", "linux/amd64,linux/arm64"]);
        build
    };
    let printed = build().succeed();
    let digest = fs::read_to_string(site.0.path().join("ci/digest")).unwrap();
    assert_eq!(printed, format!("{digest}\n"));
    site.assert_holds("app:1", &digest);
    site.assert_holds("app:latest", &digest);
    site.fault("none");
    // Five of the image, an SBOM and a provenance for each of three subjects, and their empty config.
    assert_eq!(counts(build().args(["--out", "layout"])), [0, 0, 12]);
    assert_eq!(site.requests(&["HEAD "]).len() + site.requests(&["GET "]).len(), site.requests(&[]).len());
    let arm = site.crane().args(["digest", "--platform", "linux/arm64", &format!("{REGISTRY}/app:1")]).succeed();
    let referrers = |name: &str| referrers::discover(&site, name).len();
    assert_eq!([referrers("app:1"), referrers(&format!("app@{}", arm.trim_end()))], [2, 2]);
    assert_eq!(site.scratchkit().args(["inspect", "--json", "layout"]).json()["digest"], digest);
}

#[test]
fn blobs_are_mounted_from_the_source_a_flag_or_an_earlier_push() {
    let (site, image) = (Site::start(Guard::Tokens), project("1").build());
    let at = |name: &str| format!("{PROXY}/{name}");
    let push = |from: &str, to: &str, cache: &str| {
        counts(site.scratchkit().args(["push", from, &at(to)]).env("SCRATCHKIT_CACHE", cache))
    };
    let archive = image.archive.to_str().unwrap();
    assert_eq!(push(archive, "first:1", "cache"), [6, 0, 0]);
    // The two documents name their repository.
    assert_eq!(push(archive, "remembered:1", "cache"), [2, 4, 0]);
    site.fault("none");
    assert_eq!(push(&at("first:1"), "promoted:1", "empty"), [0, 6, 0]);
    // The first may not be read, and the second has nothing.
    let flags = ["private", "absent", "first"].map(|name| format!("--mount-from={}", at(name)));
    assert_eq!(counts(site.push(&image, &at("flagged:1")).args(&flags)), [0, 3, 0]);
    assert!(site.requests(&["PUT ", "/blobs/"]).is_empty() && site.requests(&["GET ", "/blobs/"]).is_empty());
    site.fault("no-mount");
    assert_eq!(push(&at("first:1"), "declined:1", "another"), [6, 0, 0]);
    assert_eq!(site.requests(&["POST ", " 202"]).len(), 6);
    for name in ["first:1", "remembered:1", "promoted:1", "flagged:1", "declined:1"] {
        site.assert_holds(name, &image.digest);
    }
}

#[test]
fn a_foreign_index_keeps_its_bytes_and_a_digest_moves_no_tag() {
    let (site, project) = (Site::start(Guard::Password), project("1"));
    let image = project.build_with(Command::new(builder()), &["--platform", "linux/amd64,linux/arm64"]);
    let mut skopeo = site.0.command("skopeo", "skopeo");
    skopeo.args(["copy", "--all", "--format", "v2s2", "--dest-tls-verify=false", "--dest-creds", "ci:correct horse"]);
    skopeo.args([format!("oci:{}", image.layout_reference()), format!("docker://{REGISTRY}/docker:1")]).succeed();
    let source = format!("{REGISTRY}/docker:1");
    let digest = site.crane().args(["digest", &source]).succeed().trim_end().to_owned();
    assert_ne!(digest, image.digest);
    site.crane().args(["pull", "--format", "oci", &source, "pulled"]).succeed();
    for (from, name) in [(source.as_str(), "copied:1"), ("pulled", "reloaded:1")] {
        site.scratchkit().args(["push", from, &format!("{PROXY}/{name}")]).succeed();
        site.assert_holds(name, &digest);
    }
    assert_fails(&mut site.push(&image, &format!("{PROXY}/copied@{digest}")), "the image's digest is");
    site.push(&image, &format!("{PROXY}/copied@{}", image.digest)).succeed();
    site.assert_holds(&format!("copied@{}", image.digest), &image.digest);
    site.assert_holds("copied:1", &digest);
}

#[test]
fn a_definition_without_a_name_is_not_pushed() {
    let (sandbox, project) = (Sandbox::start(), Project::new("runtime.init = false"));
    assert_fails(Site(sandbox).scratchkit().args(["build", "--push"]).arg(project.path()), "set `name`");
}

#[test]
fn several_definitions_are_pushed_in_one_call_and_share_their_blobs() {
    let (site, names) = (Site::start(Guard::Password), ["one", "two"]);
    for name in names {
        let definition = format!("name = '{REGISTRY}/{name}'\nadd = [{{ text = '{name}', to = '/name' }}]");
        site.write(&format!("{name}.toml"), definition);
    }
    let results = site.scratchkit().args(["build", "one.toml", "two.toml", "--push", "--no-attach", "--json"]).json();
    for (name, result) in names.iter().zip(results.as_array().unwrap()) {
        site.assert_holds(&format!("{name}:latest"), result["digest"].as_str().unwrap());
    }
    assert_eq!([0, 1].map(|number| results[number]["pushed"]["mounted"].as_u64()), [Some(0), Some(2)]);
}
